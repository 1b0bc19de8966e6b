//! What each image's name stood for when a batch first ran it.
//!
//! Each batch keeps its own pins. Those that could share slots are given the same, so a name is
//! looked up afresh once the last of them has ended and its slots have gone.

use std::{
    collections::{BTreeMap, BTreeSet},
    slice,
};

use kondor_protocol::v1::{ImagePin, ShapePin, Variable};

use super::{
    Queue,
    batch::Batch,
    grouping::{Terms, digest},
    records::{ClusterId, PinKey, Write},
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

    /// For a batch that is new, edited or retried. If it brings a pin that those beside it don't
    /// have, each could get the other's slots, so it is set apart.
    pub(super) fn inherit_pins(&mut self, cluster: ClusterId) -> Option<()> {
        let batch = self.batches.get(&cluster).filter(|it| !it.is_finished())?;
        let own: BTreeMap<_, _> =
            batch.all_terms().filter_map(|it| Some((it.spec_key.as_ref()?, &it.pin))).collect();
        let mut inherited = BTreeMap::new();
        for (other, terms) in self.live_terms().filter(|(other, _)| *other != cluster) {
            if terms.spec_key.as_ref().is_some_and(|key| own.get(key) == Some(&&terms.pin)) {
                let theirs = self.batches.get(&other)?.pins.get(&terms.pin);
                let pins: &mut Vec<_> = inherited.entry(terms.pin.clone()).or_default();
                add_missing(pins, theirs.map_or(&[], Vec::as_slice));
            }
        }
        let brings_another = |(key, theirs): (&PinKey, &Vec<ImagePin>)| {
            batch.pins.get(key).into_iter().flatten().any(|pin| {
                !theirs
                    .iter()
                    .any(|it| (&it.architecture, &it.digest) == (&pin.architecture, &pin.digest))
            })
        };
        if inherited.iter().any(brings_another) {
            return self.set_apart(cluster);
        }
        inherited.retain(|_, pins| !pins.is_empty());
        inherited.iter().for_each(|(key, pins)| self.add_pins(cluster, key, pins));
        Some(())
    }

    /// The keys last until the template is next replaced, when the pins are compared again.
    fn set_apart(&mut self, cluster: ClusterId) -> Option<()> {
        let batch = self.batches.get_mut(&cluster)?;
        let record = &mut batch.record;
        let mark = [Variable::new("", record.uid.as_str())];
        let mut variants = record.variants.templates.to_vec();
        let templates = variants.iter_mut().filter_map(|it| it.template.as_mut());
        for shape in templates.chain([&mut record.template]).filter_map(|it| it.shape.as_mut()) {
            shape.key = digest(&shape.key, &[], &mark).to_string();
        }
        record.variants.templates = variants.into();
        self.effects.writes.push(Write::Template {
            cluster,
            generation: record.generation,
            template: Box::new(record.template.clone()),
            variants: record.variants.clone(),
        });
        batch.regroup(self.significant.clone());
        self.batch_changed(cluster);
        Some(())
    }

    /// Of the batches that have not ended, or whose slots are still warm.
    fn live_terms(&self) -> impl Iterator<Item = (ClusterId, &Terms)> {
        let warm: BTreeSet<_> = (self.claims.values().filter(|claim| !claim.retired))
            .filter_map(|claim| Some((claim.last_batch?, &claim.granted.as_ref()?.shape)))
            .collect();
        let live = self.batches.values().filter(move |batch| {
            !batch.is_finished()
                || batch.all_terms().any(|it| warm.contains(&(batch.record.cluster, &it.shape)))
        });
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
