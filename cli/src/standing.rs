//! How a batch stands, and why.

use std::fmt;

use kondor_crds::{
    JobBatchStatus,
    queue::{BatchOutline, BatchReport, Counts},
};
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub enum State {
    /// No schedd has accepted it.
    Pending,
    Idle,
    Running,
    Blocked,
    Suspended,
    /// Every job that has not ended is held.
    Held,
    Complete,
    Failed,
}

impl State {
    pub fn has_ended(self) -> bool {
        matches!(self, Self::Complete | Self::Failed)
    }

    fn by_counts(counts: Counts) -> Self {
        match counts {
            Counts { running: 1.., .. } => Self::Running,
            Counts { idle: 1.., .. } => Self::Idle,
            Counts { held: 1.., .. } => Self::Held,
            Counts { failed: 0, removed: 0, .. } => Self::Complete,
            _ => Self::Failed,
        }
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Standing {
    pub state: State,
    pub reason: Option<String>,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Standing {
    /// By its status. The weightiest condition gives the state.
    pub fn of(batch: &BatchOutline) -> Self {
        let JobBatchStatus { total, idle, running, held, succeeded, failed, removed, .. } =
            batch.status;
        let counts = Counts { total, idle, running, held, succeeded, failed, removed };
        let quote = |type_, status| {
            batch.condition(type_, status).map(|it| format!("{}: {}", it.reason, it.message))
        };
        let (state, reason) = if quote("Complete", true).is_some() {
            (State::Complete, None)
        } else if let reason @ Some(_) = quote("Failed", true) {
            (State::Failed, reason)
        } else if let reason @ Some(_) = quote("Accepted", false) {
            (State::Pending, reason)
        } else if quote("Suspended", true).is_some() {
            (State::Suspended, None)
        } else if State::by_counts(counts) == State::Held {
            (State::Held, quote("Held", true))
        } else if let reason @ Some(_) = quote("Blocked", true) {
            (State::Blocked, reason)
        } else if batch.status.cluster.is_none() {
            (State::Pending, None)
        } else {
            let reason = quote("Held", true).or_else(|| quote("Waiting", true));
            (if running > 0 { State::Running } else { State::Idle }, reason)
        };
        Self { state, reason, counts }
    }

    /// A status lags behind its schedd, whose counts win.
    pub fn by_report(batch: &BatchOutline, report: &BatchReport) -> Self {
        let (Self { state, reason, counts: lagging }, counts) = (Self::of(batch), report.counts);
        let present = State::by_counts(counts);
        let still_waits =
            matches!(state, State::Pending | State::Blocked | State::Suspended) && counts.idle > 0;
        if counts == lagging || still_waits || (state == present && !state.has_ended()) {
            Self { state, reason, counts }
        } else {
            Self { state: present, reason: None, counts }
        }
    }

    pub fn is_all_held(&self) -> bool {
        State::by_counts(self.counts) == State::Held
    }

    pub fn ended_jobs(&self) -> u32 {
        let Counts { succeeded, failed, removed, .. } = self.counts;
        succeeded.saturating_add(failed).saturating_add(removed)
    }
}

/// Such as `7 idle, 2 succeeded`. `None` if there are no jobs.
pub fn tally(counts: Counts) -> Option<String> {
    let Counts { idle, running, held, succeeded, failed, removed, .. } = counts;
    let states = [
        (idle, "idle"),
        (running, "running"),
        (held, "held"),
        (succeeded, "succeeded"),
        (failed, "failed"),
        (removed, "removed"),
    ];
    let present = states.iter().filter(|(jobs, _)| *jobs > 0);
    let parts: Vec<_> = present.map(|(jobs, state)| format!("{jobs} {state}")).collect();
    (!parts.is_empty()).then(|| parts.join(", "))
}

#[cfg(test)]
pub mod tests {
    use serde_json::{Value, json};

    use super::{State::*, *};

    /// Each condition is a type, a status and a reason.
    pub fn batch(mut status: Value, conditions: &[(&str, &str, &str)]) -> BatchOutline {
        let condition = |(type_, status, reason): &(&str, &str, &str)| {
            json!({
                "type": type_, "status": status, "reason": reason, "message": "why",
                "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z",
            })
        };
        status["conditions"] = conditions.iter().map(condition).collect();
        let metadata = json!({"namespace": "lab", "name": "sweep", "generation": 1});
        let batch = json!({"metadata": metadata, "spec": {"accessPoint": "a"}, "status": status});
        serde_json::from_value(batch).unwrap()
    }

    #[test]
    fn the_weightiest_condition_gives_the_state() {
        let stands = |running: u32, held: u32, conditions: &[_]| {
            let status = json!({"cluster": 1, "running": running, "held": held});
            let Standing { state, reason, .. } = Standing::of(&batch(status, conditions));
            (state, reason)
        };
        let (blocked, refused) = (("Blocked", "True", "B"), ("Accepted", "False", "A"));
        assert_eq!(stands(0, 0, &[("Blocked", "False", "B")]), (Idle, None));
        assert_eq!(stands(2, 1, &[("Held", "True", "H")]), (Running, Some("H: why".into())));
        assert_eq!(stands(2, 0, &[("Waiting", "True", "W")]), (Running, Some("W: why".into())));
        assert_eq!(stands(2, 0, &[blocked]), (Blocked, Some("B: why".into())));
        assert_eq!(stands(0, 1, &[("Held", "True", "H")]), (Held, Some("H: why".into())));
        assert_eq!(stands(0, 0, &[blocked, ("Suspended", "True", "S")]), (Suspended, None));
        assert_eq!(stands(0, 0, &[blocked, refused]), (Pending, Some("A: why".into())));
        assert_eq!(stands(0, 0, &[refused, ("Complete", "True", "C")]), (Complete, None));
    }
}
