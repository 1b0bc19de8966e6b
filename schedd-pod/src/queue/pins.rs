//! What each image's name stood for when a batch first ran it.
//!
//! Each batch keeps its own pins. Those that have not ended and could share slots are given the
//! same, so a name is looked up afresh once the last of them has ended.

use std::slice;

use kondor_protocol::v1::{ImagePin, ShapePin};

use super::{Queue, batch::Batch, records::ClusterId};

impl Queue {
    pub(super) fn note_pin(&mut self, ShapePin { shape, pin }: ShapePin) -> Option<()> {
        let pin = pin?;
        let find = |batch: &Batch| {
            let terms = batch.all_terms().find(|it| it.shape.as_str() == shape)?;
            Some((batch.record.cluster, terms.image.clone()))
        };
        let (cluster, image) =
            self.batches.values().filter(|it| !it.is_finished()).find_map(find)?;
        let alike = self.alike(cluster).filter(|it| it.record.image() == image);
        for cluster in alike.map(|it| it.record.cluster).chain([cluster]).collect::<Vec<_>>() {
            self.add_pins(cluster, &image, slice::from_ref(&pin));
        }
        Some(())
    }

    pub(super) fn inherit_pins(&mut self, cluster: ClusterId) -> Option<()> {
        let image = self.batches.get(&cluster)?.record.image().to_owned();
        let pins = (self.alike(cluster).filter(|it| it.record.cluster != cluster))
            .find_map(|it| it.pins.get(&image).cloned())?;
        self.add_pins(cluster, &image, &pins);
        Some(())
    }

    /// The batches that have not ended, and whose templates have the same shape as this one's.
    fn alike(&self, cluster: ClusterId) -> impl Iterator<Item = &Batch> {
        let key = self.batches.get(&cluster).map(|it| it.record.shape_key());
        (self.batches.values())
            .filter(move |it| !it.is_finished() && Some(it.record.shape_key()) == key)
    }

    fn add_pins(&mut self, cluster: ClusterId, image: &str, new: &[ImagePin]) {
        let Some(batch) = self.batches.get_mut(&cluster) else { return };
        let mut pins = batch.pins.clone();
        add_missing(pins.entry(image.to_owned()).or_default(), new);
        if pins != batch.pins {
            batch.set_pins(pins);
            self.batch_changed(cluster);
        }
    }
}

/// The first for an architecture stands.
pub fn add_missing(pins: &mut Vec<ImagePin>, new: &[ImagePin]) {
    for pin in new {
        if let Err(place) = pins.binary_search_by(|it| it.architecture.cmp(&pin.architecture)) {
            pins.insert(place, pin.clone());
        }
    }
}
