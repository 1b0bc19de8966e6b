//! Which batches share slots: those that matching can't tell apart.

use std::collections::BTreeMap;

use kondor_classad::{Expr, Name, Scope};
use kondor_protocol::{
    ShapeKey,
    v1::{Attribute, Significant},
};
use ring::digest::{Context, SHA256};

use super::{Queue, records::BatchRecord};

/// Matching reads these whatever the Pool's expressions are.
const ALWAYS_READ: [&str; 3] = ["Requirements", "Rank", "ConcurrencyLimitsExpr"];
const KEY_BYTES: usize = 16;

/// A batch as matching sees it.
pub struct Group {
    pub shape: ShapeKey,
    /// In the order of their names.
    pub attributes: Vec<Attribute>,
}

impl Group {
    pub fn of(batch: &BatchRecord, significant: &Significant) -> Self {
        let attributes = read_by_matching(batch, significant);
        let key = batch.template.shape.as_ref().map_or("", |shape| &shape.key);
        let shape = if attributes.is_empty() { key.into() } else { digest(key, &attributes) };
        Self { shape, attributes }
    }
}

fn read_by_matching(batch: &BatchRecord, significant: &Significant) -> Vec<Attribute> {
    let mut unread: BTreeMap<_, _> = batch.ad().map(|it| (Name::from(&*it.name), it)).collect();
    let mut read = BTreeMap::new();
    let roots = significant.names.iter().map(String::as_str).chain(ALWAYS_READ);
    let mut wanted: Vec<_> = roots.map(Name::from).collect();
    let mut reads_all = significant.all;
    while let Some(name) = wanted.pop() {
        let Some(attribute) = unread.remove(&name) else { continue };
        match own_references(&attribute.expression) {
            Some(names) => wanted.extend(names),
            None => reads_all = true,
        }
        read.insert(name, attribute);
    }
    if reads_all {
        read.append(&mut unread);
    }
    read.into_values().collect()
}

/// The job's attributes that one of its expressions can read, if they can be named. Those that it
/// reaches by way of a machine's attributes are significant anyway.
fn own_references(expression: &str) -> Option<impl Iterator<Item = Name> + use<>> {
    let reads = expression.parse::<Expr>().ok()?.reads();
    let own = reads.references.into_iter().filter(|it| it.scope != Scope::Target);
    (!reads.is_open).then(|| own.map(|it| it.name))
}

/// Slot pods carry the result, and outlive an upgrade: it must never change.
fn digest(key: &str, attributes: &[Attribute]) -> ShapeKey {
    let mut context = Context::new(&SHA256);
    let mut add = |text: &str| {
        context.update(&(text.len() as u64).to_be_bytes());
        context.update(text.as_bytes());
    };
    add(key);
    for Attribute { name, expression } in attributes {
        add(&name.to_ascii_lowercase());
        add(expression);
    }
    let hex = |byte| format!("{byte:02x}");
    context.finish().as_ref()[..KEY_BYTES].iter().map(hex).collect::<String>().into()
}

impl Queue {
    /// Running jobs stay where they are. A slot of a shape that is gone just gets no further job.
    pub(super) fn regroup(&mut self, significant: Significant) {
        self.unreported.grouping = true;
        if significant == self.significant {
            return;
        }
        self.significant = significant;
        let moved: Vec<_> = (self.batches.iter())
            .map(|(cluster, batch)| (*cluster, Group::of(&batch.record, &self.significant)))
            .filter(|(cluster, group)| group.shape != self.batches[cluster].group.shape)
            .collect();
        for (cluster, group) in moved {
            self.set_waiting(cluster, false);
            self.batches.entry(cluster).and_modify(|batch| batch.group = group);
            self.batch_changed(cluster);
        }
    }
}
