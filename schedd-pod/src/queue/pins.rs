//! What each image's name stood for when a batch first ran it.
//!
//! Each batch keeps its own pins. Those that could share slots are given the same, so a name is
//! looked up afresh once the last of them has ended and its slots have gone.

use std::{collections::BTreeSet, slice};

use kondor_protocol::v1::{ImagePin, ShapePin, Variable};

use super::{
    Queue,
    batch::Batch,
    grouping::digest,
    records::{ClusterId, Write},
};

impl Queue {
    pub(super) fn note_pin(&mut self, ShapePin { shape, pin }: ShapePin) -> Option<()> {
        let pin = pin?;
        let find = |batch: &Batch| {
            let terms = batch.all_terms().find(|it| it.shape.as_str() == shape)?;
            Some((batch.record.cluster, terms.image.clone()))
        };
        let (cluster, image) = self.batches_in_play().find_map(find)?;
        let alike = self.alike(cluster).filter(|it| it.record.image() == image);
        for cluster in alike.map(|it| it.record.cluster).chain([cluster]).collect::<Vec<_>>() {
            self.add_pins(cluster, &image, slice::from_ref(&pin));
        }
        Some(())
    }

    /// For a batch that is new, edited or retried. If it brings a pin that those beside it don't
    /// have, each could get the other's slots, so it is set apart.
    pub(super) fn inherit_pins(&mut self, cluster: ClusterId) -> Option<()> {
        let batch = self.batches.get(&cluster).filter(|it| !it.is_finished())?;
        let image = batch.record.image().to_owned();
        let other = self.alike(cluster).find(|it| it.record.cluster != cluster)?;
        let [own, theirs] =
            [batch, other].map(|it| it.pins.get(&image).cloned().unwrap_or_default());
        let is_shared = |pin: &ImagePin| {
            theirs.iter().any(|it| it.architecture == pin.architecture && it.digest == pin.digest)
        };
        if !own.iter().all(is_shared) {
            return self.set_apart(cluster);
        }
        if !theirs.is_empty() {
            self.add_pins(cluster, &image, &theirs);
        }
        Some(())
    }

    /// The key lasts until the template is next replaced, when the pins are compared again.
    fn set_apart(&mut self, cluster: ClusterId) -> Option<()> {
        let batch = self.batches.get_mut(&cluster)?;
        let record = &mut batch.record;
        let shape = record.template.shape.as_mut()?;
        shape.key = digest(&shape.key, &[], &[Variable::new("", record.uid.as_str())]).to_string();
        let (generation, template) = (record.generation, Box::new(record.template.clone()));
        self.effects.writes.push(Write::Template { cluster, generation, template });
        batch.regroup(self.significant.clone());
        self.batch_changed(cluster);
        Some(())
    }

    /// The batches that have not ended, or whose slots are still warm.
    fn batches_in_play(&self) -> impl Iterator<Item = &Batch> {
        let warm: BTreeSet<_> = (self.claims.values().filter(|claim| !claim.retired))
            .filter_map(|claim| Some((claim.last_batch?, &claim.granted.as_ref()?.shape)))
            .collect();
        self.batches.values().filter(move |batch| {
            !batch.is_finished()
                || batch.all_terms().any(|it| warm.contains(&(batch.record.cluster, &it.shape)))
        })
    }

    /// Those of them whose templates have the same shape as this one's.
    fn alike(&self, cluster: ClusterId) -> impl Iterator<Item = &Batch> {
        let key = self.batches.get(&cluster).map(|it| it.record.shape_key());
        self.batches_in_play().filter(move |it| Some(it.record.shape_key()) == key)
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
