//! The jobs of one shape that wait in one queue, and what has gone wrong with their slots.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use kondor_crds::{SlotSpec, tenure::Closing};
use kondor_protocol::NodeName;

use super::{
    Moment,
    clock::Clock,
    facts::{Charge, Trouble, TroubleKind},
};
use crate::{
    resources::{PODS, Resources},
    slot_pod,
};

const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

pub struct Demand {
    pub spec: Arc<SlotSpec>,
    pub idle_jobs: u64,
    pub shortest_runtime: Duration,
    /// Since when some of the jobs have had no slot in sight.
    pub unplaced_since: Option<Moment>,
    /// Of concurrency limits, for each slot.
    pub units: Resources,
    /// What a slot takes of a quota.
    pub charge: Charge,
    /// What one slot takes: by the spec at first, and then as its latest pod was admitted.
    pub requests: Resources,
    requests_by_spec: Resources,
    pub setback: Option<Setback>,
}

/// While one lasts, slots are made one at a time and with pauses, so that a shape which can't run
/// neither fills the pool nor floods the API server.
pub struct Setback {
    pub trouble: Trouble,
    pub retry_at: Moment,
    pub failed_nodes: BTreeSet<NodeName>,
    pause: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum BadSpec {
    #[error("the negotiator can't read the job's template: {0}")]
    Json(#[from] serde_json::Error),
    #[error("in job.resources, {0}")]
    Quantity(#[from] crate::resources::BadQuantity),
}

impl Demand {
    pub fn new(spec: &str) -> Result<Self, BadSpec> {
        let spec: SlotSpec = serde_json::from_str(spec)?;
        let requests = Resources::parse(&slot_pod::requests(&spec.job))?.with(PODS, 1);
        Ok(Self {
            idle_jobs: 0,
            shortest_runtime: Duration::ZERO,
            unplaced_since: None,
            units: (&spec.job.concurrency_limits).into(),
            charge: slot_pod::quota_charge(&spec.job)?,
            requests_by_spec: requests.clone(),
            requests,
            setback: None,
            spec: Arc::new(spec),
        })
    }

    /// Whether one of the jobs could end before it would be told to stop, if it began after `delay`.
    pub fn can_finish(&self, closing: Option<Closing>, delay: Duration, clock: &Clock) -> bool {
        let needed = self.shortest_runtime.saturating_add(delay);
        closing.is_none_or(|it| {
            !clock.reached(clock.now + clock.until(it.vacate_at).saturating_sub(needed))
        })
    }

    /// The pause grows only when a probe fails, not with each slot of the first wave.
    pub fn suffer(&mut self, trouble: Trouble, node: NodeName, was_probe: bool, now: Moment) {
        let (pause, mut failed_nodes) = match self.setback.take() {
            Some(it) if was_probe => (LONGEST_PAUSE.min(it.pause * 2), it.failed_nodes),
            Some(it) => (it.pause, it.failed_nodes),
            None => (FIRST_PAUSE, BTreeSet::new()),
        };
        failed_nodes.insert(node);
        // What admission added may be the trouble, and may be mended by the next try.
        self.requests = self.requests_by_spec.clone();
        self.setback = Some(Setback { trouble, retry_at: now + pause, failed_nodes, pause });
    }

    pub fn was_refused(&self) -> bool {
        self.setback.as_ref().is_some_and(|it| it.trouble.kind == TroubleKind::Refused)
    }

    pub fn has_failed_on(&self, node: &NodeName) -> bool {
        self.setback.as_ref().is_some_and(|it| it.failed_nodes.contains(node))
    }
}
