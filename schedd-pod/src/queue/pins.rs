//! What each image's name stood for when a batch first ran it.
//!
//! Each batch keeps its own pins. Those that have not ended and could share slots are given the
//! same, so a name is looked up afresh once the last of them has ended.

use std::{collections::BTreeMap, slice};

use kondor_protocol::v1::{ImagePin, ShapePin};

use super::{
    Queue,
    batch::Batch,
    grouping::Terms,
    records::{ClusterId, PinKey},
};

impl Queue {
    pub(super) fn note_pin(&mut self, ShapePin { shape, pin }: ShapePin) -> Option<()> {
        let pin = pin?;
        let (cluster, found) = self.live_terms().find(|(_, it)| it.shape.as_str() == shape)?;
        let shares = |terms: &Terms| {
            terms.spec_key.is_some() && terms.spec_key == found.spec_key && terms.pin == found.pin
        };
        let alike = self.live_terms().filter(|(_, terms)| shares(terms)).map(|it| it.0);
        let (mut clusters, key) = (Vec::from_iter(alike.chain([cluster])), found.pin.clone());
        clusters.dedup();
        for cluster in clusters {
            self.add_pins(cluster, &key, slice::from_ref(&pin));
        }
        Some(())
    }

    pub(super) fn inherit_pins(&mut self, cluster: ClusterId) -> Option<()> {
        let own: BTreeMap<_, _> = (self.batches.get(&cluster)?.all_terms())
            .filter_map(|it| Some((it.spec_key.as_ref()?, &it.pin)))
            .collect();
        let mut inherited = BTreeMap::new();
        for (other, terms) in self.live_terms().filter(|(other, _)| *other != cluster) {
            if terms.spec_key.as_ref().is_some_and(|key| own.get(key) == Some(&&terms.pin))
                && let Some(pins) = self.batches.get(&other)?.pins.get(&terms.pin)
            {
                inherited.entry(terms.pin.clone()).or_insert_with(|| pins.clone());
            }
        }
        inherited.iter().for_each(|(key, pins)| self.add_pins(cluster, key, pins));
        Some(())
    }

    /// Of the batches that have not ended.
    fn live_terms(&self) -> impl Iterator<Item = (ClusterId, &Terms)> {
        let live = self.batches.values().filter(|it| !it.is_finished());
        live.flat_map(|batch| batch.all_terms().map(|terms| (batch.record.cluster, terms)))
    }

    fn add_pins(&mut self, cluster: ClusterId, key: &PinKey, new: &[ImagePin]) {
        let Some(batch) = self.batches.get_mut(&cluster) else { return };
        let mut pins = batch.pins.clone();
        add_missing(pins.entry(key.clone()).or_default(), new);
        if pins != batch.pins {
            batch.set_pins(pins);
            self.batch_changed(cluster);
        }
    }
}

impl Batch {
    /// A pin with the image's entrypoint serves a shape that has a command too, but not the reverse.
    pub(super) fn pins_for(&self, key: &PinKey) -> impl Iterator<Item = &Vec<ImagePin>> {
        let fuller = PinKey { has_entrypoint: true, ..key.clone() };
        self.pins.range(key.clone()..=fuller).map(|(_, pins)| pins)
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
