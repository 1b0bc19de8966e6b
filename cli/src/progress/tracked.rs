//! One batch that is followed, and whether there is anything left to wait for.

use std::time::{Duration, Instant};

use kondor_crds::{
    INVALID_SPEC,
    queue::{BatchOutline, BatchReport},
    reasons::{AFTER_CYCLE, AFTER_FAILED, AFTER_MISSING},
};
use kube::ResourceExt;

use super::pace::Pace;
use crate::{
    output::amounts::counted,
    standing::{Standing, State, tally},
};

/// What a refused batch lacks may be on its way, as from the same `kubectl apply`.
const GRACE: Duration = Duration::from_secs(5);
/// The reason of the one refusal that passes by itself.
const SCHEDD_AWAY: &str = "AccessPointUnavailable";
/// The reasons of `Blocked` that say that `after` will not be met unless somebody acts.
const DEAD_ENDS: [&str; 3] = [AFTER_FAILED, AFTER_CYCLE, AFTER_MISSING];

#[derive(Debug, PartialEq)]
pub enum Outlook {
    Going,
    /// Nothing will happen unless somebody acts.
    Stuck(String),
    /// Unless it is Complete, with the cause.
    Ended(Result<(), String>),
}

pub struct Tracked {
    pub batch: BatchOutline,
    pub standing: Standing,
    is_deleted: bool,
    /// The status says that no job is idle or runs, which a retry or a release may have outdated.
    is_in_doubt: bool,
    refused_since: Option<Instant>,
    pace: Pace,
}

impl Tracked {
    pub fn new(batch: BatchOutline, now: Instant) -> Self {
        let mut tracked = Self {
            standing: Standing::of(&batch),
            batch,
            is_deleted: false,
            is_in_doubt: false,
            refused_since: None,
            pace: Pace::default(),
        };
        tracked.take_stock(now);
        tracked
    }

    pub fn update(&mut self, batch: BatchOutline, now: Instant) {
        // The time before its jobs could start says nothing about their pace.
        if self.standing.counts.running == 0 && batch.status.running > 0 {
            self.pace.restart();
        }
        (self.standing, self.batch, self.is_deleted) = (Standing::of(&batch), batch, false);
        self.take_stock(now);
    }

    fn take_stock(&mut self, now: Instant) {
        self.is_in_doubt = self.standing.state == State::Failed || self.standing.is_all_held();
        self.refused_since = self.refusal().and(self.refused_since.or(Some(now)));
        self.pace.record(self.standing.ended_jobs(), now);
    }

    pub fn delete(&mut self) {
        (self.is_deleted, self.is_in_doubt) = (true, false);
    }

    pub fn is_in_doubt(&self) -> bool {
        self.is_in_doubt
    }

    pub fn believe_status(&mut self) {
        (self.standing, self.is_in_doubt) = (Standing::of(&self.batch), false);
    }

    /// If the schedd has jobs to run, the doubt stays: should they soon fail as before, the status
    /// would never change.
    pub fn confirm(&mut self, report: &BatchReport) {
        self.standing = Standing::by_report(&self.batch, report);
        self.is_in_doubt = self.standing.counts.idle > 0 || self.standing.counts.running > 0;
    }

    /// `flags` go into the command that it suggests.
    pub fn outlook(&self, flags: &str, now: Instant) -> Outlook {
        let (name, Standing { state, reason, counts }) = (self.batch.name_any(), &self.standing);
        let cause = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let advice = format!("see `kubectl kondor describe {flags} {name}`");
        match state {
            State::Complete => Outlook::Ended(Ok(())),
            _ if self.is_in_doubt => Outlook::Going,
            State::Failed => {
                let tally = tally(*counts).unwrap_or_default();
                Outlook::Ended(Err(format!("{name} has Failed: {tally}{cause}; {advice}")))
            }
            _ if self.is_deleted => Outlook::Ended(Err(format!("{name} was deleted"))),
            _ if self.standing.is_all_held() => {
                let jobs = counted(counts.held, "held job");
                Outlook::Stuck(format!("all that is left of {name} is {jobs}{cause}; {advice}"))
            }
            _ => match self.refusal().zip(self.refused_since) {
                Some((reason, since)) if reason == INVALID_SPEC || now >= since + GRACE => {
                    Outlook::Stuck(format!("{name} cannot run{cause}"))
                }
                _ => Outlook::Going,
            },
        }
    }

    /// The reason of a condition about the present spec that keeps the batch from running.
    fn refusal(&self) -> Option<&str> {
        let batch = &self.batch;
        // After a refused edit the queue goes on with the last good spec.
        let goes_on = |reason: &str| {
            reason == SCHEDD_AWAY || (reason == INVALID_SPEC && batch.status.cluster.is_some())
        };
        let refused = batch.condition("Accepted", false).filter(|it| !goes_on(&it.reason));
        let blocked =
            batch.condition("Blocked", true).filter(|it| DEAD_ENDS.contains(&&*it.reason));
        let condition = refused.or(blocked)?;
        (condition.observed_generation >= batch.metadata.generation).then_some(&condition.reason)
    }

    pub fn forecast(&self, now: Instant) -> Option<String> {
        let remaining = self.standing.counts.idle.saturating_add(self.standing.counts.running);
        self.pace.forecast(remaining, now).filter(|_| remaining > 0 && !self.is_deleted)
    }

    /// Such as `Running: 7 idle, 2 running`.
    pub fn headline(&self) -> String {
        let Standing { state, counts, .. } = self.standing;
        let is_gone = self.is_deleted && !state.has_ended();
        let state = if is_gone { "Deleted".into() } else { state.to_string() };
        tally(counts).map_or(state.clone(), |tally| format!("{state}: {tally}"))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::standing::tests::batch;

    /// Whether it is stuck at once, and after the grace.
    fn is_stuck(status: Value, condition: (&str, &str, &str), generation: i64) -> [bool; 2] {
        let (mut batch, now) = (batch(status, &[condition]), Instant::now());
        batch.metadata.generation = Some(generation);
        let mut tracked = Tracked::new(batch.clone(), now);
        tracked.update(batch, now + GRACE / 2);
        [now, now + GRACE].map(|time| matches!(tracked.outlook("", time), Outlook::Stuck(_)))
    }

    #[test]
    fn the_time_in_the_queue_does_not_lower_the_rate() {
        let start = Instant::now();
        let at = |second| start + Duration::from_secs(second);
        let mut tracked = Tracked::new(batch(json!({"cluster": 1, "idle": 30}), &[]), start);
        for (second, idle, succeeded) in [(3600, 29, 0), (3605, 19, 10)] {
            let status = json!({"cluster": 1, "idle": idle, "running": 1, "succeeded": succeeded});
            tracked.update(batch(status, &[]), at(second));
        }
        assert_eq!(tracked.forecast(at(3605)).unwrap(), "2.0 jobs/s, 10s left");
    }

    #[test]
    fn only_a_lasting_refusal_of_the_present_spec_ends_the_wait() {
        let (new, queued) = (json!({}), json!({"cluster": 1, "idle": 1}));
        for (status, condition, generation, stuck) in [
            (&new, ("Accepted", "False", INVALID_SPEC), 1, [true, true]),
            (&new, ("Accepted", "False", INVALID_SPEC), 2, [false, false]),
            (&queued, ("Accepted", "False", INVALID_SPEC), 1, [false, false]),
            (&new, ("Accepted", "False", "AccessPointNotFound"), 1, [false, true]),
            (&new, ("Accepted", "False", SCHEDD_AWAY), 1, [false, false]),
            (&queued, ("Accepted", "False", "QueueLost"), 1, [false, true]),
            (&queued, ("Blocked", "True", AFTER_FAILED), 1, [false, true]),
            (&queued, ("Blocked", "True", "NoMatchingNode"), 1, [false, false]),
        ] {
            assert_eq!(is_stuck(status.clone(), condition, generation), stuck, "{condition:?}");
        }
    }
}
