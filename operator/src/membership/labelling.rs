//! Which of Kondor's labels a Node should have.

use std::collections::BTreeMap;

use kondor_crds::{
    labels,
    tenure::{Kind, State},
};
use serde_json::{Map, Value, json};

use super::Claim;

pub struct Observed<'a> {
    pub claim: Option<Claim<'a>>,
    /// The Pool whose label the node has may still have slots there, which need their startd.
    pub is_occupied: bool,
    pub has_refuge: bool,
}

/// The labels to merge into a Node's, if they are wrong.
pub fn relabel(node: &BTreeMap<String, String>, observed: &Observed) -> Option<Value> {
    let current = |key: &str| node.get(key).map(String::as_str);
    let kept = (current(labels::POOL), current(labels::GROUP));
    let (member, mark) = match &observed.claim {
        None => ((None, None), None),
        Some(Claim::Frozen) => (kept, current(labels::TRANSIENT)),
        // One that is retiring stays only while it is occupied.
        Some(Claim::Held(pool, tenure))
            if matches!(tenure.state, State::Open | State::Vacating) =>
        {
            ((pool.metadata.name.as_deref(), Some(tenure.group_name())), mark(tenure.kind))
        }
        Some(Claim::Held(_, tenure)) => ((None, None), mark(tenure.kind)),
    };
    // The old Pool would go on filling the node for as long as it had the label.
    let is_taken = matches!(&observed.claim, Some(Claim::Held(pool, _)) if pool.metadata.name.as_deref() != kept.0);
    let stays = observed.is_occupied && !is_taken && member.0.is_none();
    let (pool, group) = if stays { kept } else { member };
    let mark = mark.filter(|_| observed.has_refuge);
    let changes: Map<_, _> =
        [(labels::POOL, pool), (labels::GROUP, group), (labels::TRANSIENT, mark)]
            .into_iter()
            .filter(|(key, wanted)| current(key) != *wanted)
            .map(|(key, wanted)| (key.to_owned(), json!(wanted)))
            .collect();
    (!changes.is_empty()).then(|| changes.into())
}

fn mark(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::Own => None,
        Kind::Borrowed => Some(labels::TRANSIENT_BORROWED),
        Kind::Burst => Some(labels::TRANSIENT_BURST),
    }
}
