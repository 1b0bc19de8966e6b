//! What happens to jobs with time: back-offs end, and periodic expressions are evaluated.
//!
//! A span is reviewed when it changes, before any of its jobs starts. It is reviewed again only if
//! an expression's value can change by itself.

use std::ops::Range;

use kondor_protocol::v1::{HoldCode, JobState};

use super::{
    Batch, Rules,
    jobs::Schedule,
    policy::{Rule, Verdict},
    reasons,
};
use crate::queue::{
    job_ad::{INDEX_ATTRIBUTE, Meter},
    records::{Event, EventKind, UnixMillis},
    standing::{HoldKind, Standing},
};

/// The work of all reviews in one flush. What is left over is due at once.
const STEPS_PER_FLUSH: usize = 200_000;
/// What waking a span costs besides its evaluations.
const WAKE_STEPS: usize = 100;
/// The pace of one batch's repeated reviews. It stretches the interval for very many spans.
const STEPS_PER_MILLI: u64 = 500;
const SHORTEST_INTERVAL_MILLIS: u64 = 1000;
/// HTCondor's PERIODIC_EXPR_INTERVAL.
const LONGEST_INTERVAL_MILLIS: u64 = 60_000;

impl Meter {
    pub fn has_steps_for_a_review(&self) -> bool {
        self.steps < STEPS_PER_FLUSH
    }
}

pub fn first_schedule(rules: Option<&Rules>, job: &Standing, now: UnixMillis) -> Schedule {
    if rules.is_some_and(|it| it.periodic(job).next().is_some()) {
        return Schedule { is_ready: false, wake: Some(now) };
    }
    schedule(job, None, now)
}

fn schedule(job: &Standing, review: Option<UnixMillis>, now: UnixMillis) -> Schedule {
    let backoff = job.retry_at.filter(|at| *at > now);
    Schedule {
        is_ready: job.state == JobState::Idle && backoff.is_none() && !job.is_in_slot(),
        wake: backoff.into_iter().chain(review).min(),
    }
}

/// A hold lasts longer each time, so that expressions which undo each other cost little.
fn earliest_release(job: &Standing) -> UnixMillis {
    let doublings = job.holds.saturating_sub(1).min(16);
    job.since.after((SHORTEST_INTERVAL_MILLIS << doublings).min(LONGEST_INTERVAL_MILLIS))
}

enum Finding {
    Nothing { again: Option<UnixMillis> },
    Verdict(Verdict, String),
}

impl Batch {
    /// Looks at the spans that are due, while the meter allows. Says whether anything changed.
    pub fn review(&mut self, meter: &mut Meter) -> bool {
        let (now, mut has_changed) = (meter.now, false);
        while meter.has_steps_for_a_review()
            && let Some((_, span)) = self.jobs.next_wake().filter(|(at, _)| *at <= now)
            && let Some(job) = self.jobs.get(span.start)
        {
            meter.steps += WAKE_STEPS;
            let (indexes, finding) = self.examine_span(span, job, meter);
            match finding {
                Finding::Nothing { again } => {
                    let schedule = schedule(job, again, now);
                    has_changed |= self.jobs.reschedule(&indexes, schedule);
                }
                Finding::Verdict(verdict, finding) => {
                    self.carry_out(verdict, indexes, finding, now);
                    has_changed = true;
                }
            }
        }
        has_changed
    }

    /// The finding for the span's first job, and the jobs that are known to share it.
    fn examine_span(
        &self,
        span: Range<u32>,
        job: &Standing,
        meter: &mut Meter,
    ) -> (Range<u32>, Finding) {
        let Some(rules) = &self.rules else { return (span, Finding::Nothing { again: None }) };
        let (now, steps_before) = (meter.now, meter.steps);
        let mut ad = rules.ads.of(span.start, job, &self.record.amendment(job.variant), now);
        let verdict = rules.verdict(job, &ad, meter);
        let mut cost = (meter.steps - steps_before + WAKE_STEPS) as u64;
        let mut end = span.end;
        if rules.periodic(job).any(|(_, rule)| rule.reads_index) {
            let differs = |index: &u32| {
                ad.insert(INDEX_ATTRIBUTE, i64::from(*index));
                !meter.has_steps_for_a_review()
                    || rules.verdict(job, &ad, meter).map(|it| it.0) != verdict.map(|it| it.0)
            };
            end = (span.start + 1..span.end).find(differs).unwrap_or(end);
            cost *= u64::from(self.record.total);
        } else {
            cost *= self.jobs.span_count() as u64;
        }
        let drifts = |(_, rule): &(Verdict, Rule)| rule.drifts(job);
        let finding = match verdict {
            Some((Verdict::Release, _)) if now < earliest_release(job) => {
                Finding::Nothing { again: Some(earliest_release(job)) }
            }
            Some((verdict, rule)) => Finding::Verdict(*verdict, rule.finding(true)),
            None => {
                let interval = (now.since(job.since) / 10)
                    .clamp(SHORTEST_INTERVAL_MILLIS, LONGEST_INTERVAL_MILLIS)
                    .max(cost / STEPS_PER_MILLI);
                Finding::Nothing {
                    again: rules.periodic(job).any(drifts).then(|| now.after(interval)),
                }
            }
        };
        (span.start..end, finding)
    }

    fn carry_out(&mut self, verdict: Verdict, jobs: Range<u32>, finding: String, now: UnixMillis) {
        match verdict {
            Verdict::Hold => {
                let reason = reasons::held_by_policy(&self.record.name, &finding);
                let event = Event::automatic(EventKind::Held, reason, now);
                self.hold(jobs, HoldKind::of(HoldCode::Policy), &event);
            }
            Verdict::Release => {
                self.release(jobs, &Event::automatic(EventKind::Released, finding, now));
            }
            Verdict::Remove => {
                self.remove(jobs, &Event::automatic(EventKind::Removed, finding, now));
            }
        }
    }
}
