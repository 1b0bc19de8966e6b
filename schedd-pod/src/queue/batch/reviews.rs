//! What happens to jobs with time: back-offs end, and periodic expressions are evaluated.
//!
//! A span is reviewed when it changes, before any of its jobs starts. It is reviewed again only if
//! an expression's value can change by itself.

use std::ops::Range;

use kondor_classad::Ad;
use kondor_protocol::v1::{Amendment, JobState};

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
    Hold(HoldKind, String),
    Release(String),
    Remove(String),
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
                    continue;
                }
                Finding::Hold(kind, why) => {
                    self.hold(indexes, kind, &Event::automatic(EventKind::Held, why, now))
                }
                Finding::Release(why) => {
                    self.release(indexes, &Event::automatic(EventKind::Released, why, now))
                }
                Finding::Remove(why) => {
                    self.remove(indexes, &Event::automatic(EventKind::Removed, why, now))
                }
            }
            has_changed = true;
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
        let template = job.variant.template;
        let Some(rules) = self.rules(template) else {
            return (span, Finding::Nothing { again: None });
        };
        let (now, steps_before) = (meter.now, meter.steps);
        let (amendment, assignment) =
            (self.record.amendment(job.variant), self.record.assignment());
        let mut ad = rules.ads.of(span.start, job, &amendment, now);
        self.personalise(&mut ad, span.start, rules, &amendment, meter);
        let verdict = rules.verdict(job, &ad, meter);
        let mut cost = (meter.steps - steps_before + WAKE_STEPS) as u64;
        let (mut end, first_ad) = (span.end, verdict.map(|_| ad.clone()).unwrap_or_default());
        if verdict.is_some_and(|(_, rule)| rule.explanation_reads_index) {
            end = span.start + 1;
        } else if rules.periodic(job).any(|(_, rule)| rule.reads_index) {
            let differs = |index: &u32| {
                self.personalise(&mut ad, *index, rules, &amendment, meter);
                !meter.has_steps_for_a_review()
                    || rules.verdict(job, &ad, meter).map(|it| it.0) != verdict.map(|it| it.0)
            };
            end = assignment.jobs(template, span.start + 1..span.end).find(differs).unwrap_or(end);
            cost *= u64::from(self.record.total);
        } else {
            cost *= self.jobs.span_count() as u64;
        }
        let drifts = |(_, rule): &(Verdict, Rule)| rule.drifts(job);
        let finding = match verdict {
            Some((Verdict::Release, _)) if now < earliest_release(job) => {
                Finding::Nothing { again: Some(earliest_release(job)) }
            }
            Some((Verdict::Release, rule)) => Finding::Release(rule.finding(true)),
            Some((Verdict::Remove, rule)) => Finding::Remove(rule.finding(true)),
            Some((Verdict::Hold, rule)) => {
                let (kind, reason) = rule.explain(&first_ad, meter);
                let usual = || reasons::held_by_policy(&self.record, &rule.finding(true));
                Finding::Hold(kind, reason.unwrap_or_else(usual))
            }
            None => {
                let interval = (now.since(job.since) / 10)
                    .clamp(SHORTEST_INTERVAL_MILLIS, LONGEST_INTERVAL_MILLIS)
                    .max(cost / STEPS_PER_MILLI);
                Finding::Nothing {
                    again: rules.periodic(job).any(drifts).then(|| now.after(interval)),
                }
            }
        };
        (assignment.trim(template, span.start..end).unwrap_or(span), finding)
    }

    /// Makes the ad that of job `index`, which stands as the one that it was made for.
    pub(super) fn personalise(
        &self,
        ad: &mut Ad,
        index: u32,
        rules: &Rules,
        amendment: &Amendment,
        meter: &mut Meter,
    ) {
        ad.insert(INDEX_ATTRIBUTE, i64::from(index));
        if rules.reading.is_personal {
            let attributes = rules.ads.personal(&rules.reading, amendment, &self.variables(index));
            meter.personalise(ad, attributes);
        }
    }
}
