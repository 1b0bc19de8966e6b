//! Which batches share slots: those that matching can't tell apart.

use std::{collections::BTreeMap, sync::Arc};

use kondor_classad::{Expr, Name, Scope};
use kondor_protocol::{
    ShapeKey,
    v1::{Amendment, Attribute, Significant, Variable},
};
use ring::digest::{Context, SHA256};

use super::{
    Queue,
    amendments::Variant,
    records::{BatchRecord, PinKey},
};

/// Matching reads these whatever the Pool's expressions are.
const ALWAYS_READ: [&str; 4] = ["Requirements", "Rank", "ConcurrencyLimitsExpr", "EnvFromMachine"];
const KEY_BYTES: usize = 16;

/// What the jobs of one variant ask for.
pub struct Terms {
    pub shape: ShapeKey,
    /// Those that matching reads, in the order of their names.
    pub attributes: Vec<Attribute>,
    pub pin: PinKey,
    /// Batches with the same share their pins. Absent if the image is an amendment's.
    pub spec_key: Option<String>,
    pub priority: i32,
    pub memory_bytes: u64,
    pub amendment: Amendment,
}

impl Terms {
    pub fn of(batch: &BatchRecord, variant: Variant, significant: &Significant) -> Self {
        let (amendment, template) = (batch.amendment(variant), batch.template_of(variant.template));
        let attributes = read_by_matching(batch.ad(variant.template, &amendment), significant);
        let (key, own_image) =
            template.shape.as_ref().map_or(("", ""), |it| (it.key.as_str(), it.image.as_str()));
        let has_entrypoint = template.process.as_ref().is_none_or(|it| it.command.is_empty());
        let image = if amendment.image.is_empty() { own_image } else { &amendment.image };
        let mut changes = amendment.requests.clone();
        if image != own_image {
            // The spec says whether batches may share slots, but only of its own image.
            changes.extend([image, batch.uid.as_str()].map(|it| Variable::new("", it)));
        }
        let is_plain = attributes.is_empty() && changes.is_empty();
        Self {
            shape: if is_plain { key.into() } else { digest(key, &attributes, &changes) },
            attributes,
            pin: PinKey { image: image.to_owned(), has_entrypoint },
            spec_key: (image == own_image).then(|| key.to_owned()),
            priority: amendment.priority.unwrap_or(template.priority),
            memory_bytes: amendment.memory_bytes.unwrap_or(template.memory_bytes),
            amendment,
        }
    }
}

fn read_by_matching(
    ad: impl Iterator<Item = Attribute>,
    significant: &Significant,
) -> Vec<Attribute> {
    let mut unread: BTreeMap<_, _> = ad.map(|it| (Name::from(&*it.name), it)).collect();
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
pub(super) fn digest(key: &str, attributes: &[Attribute], changes: &[Variable]) -> ShapeKey {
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
    for Variable { name, value } in changes {
        // No attribute has an empty name.
        ["", name, value].into_iter().for_each(&mut add);
    }
    let hex = |byte| format!("{byte:02x}");
    context.finish().as_ref()[..KEY_BYTES].iter().map(hex).collect::<String>().into()
}

impl Queue {
    /// Running jobs stay where they are. A slot of a shape that is gone just gets no further job.
    pub(super) fn regroup(&mut self, significant: Significant) {
        self.unreported.grouping = true;
        if significant == *self.significant {
            return;
        }
        self.significant = Arc::new(significant);
        let moved: Vec<_> = (self.batches.iter_mut())
            .filter_map(|(cluster, it)| it.regroup(self.significant.clone()).then_some(*cluster))
            .collect();
        moved.into_iter().for_each(|cluster| self.batch_changed(cluster));
    }
}
