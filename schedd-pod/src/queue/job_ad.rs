//! A job as policy expressions and constraints see it.

use std::collections::BTreeSet;

use kondor_classad::{Ad, Context, Expr, MAX_STEPS, Name, Value};
use kondor_protocol::v1::{Amendment, Attribute, JobState};

use super::{
    records::{BatchRecord, UnixMillis},
    standing::Standing,
};

pub const INDEX_ATTRIBUTE: &str = "ProcId";
/// The only attribute that changes while a job stays in its state, and only while it runs.
pub const WALL_CLOCK_ATTRIBUTE: &str = "RemoteWallClockTime";

/// What an evaluation costs besides its own steps.
const OVERHEAD_STEPS: usize = 100;

/// Makes the ads of one batch's jobs.
pub struct JobAds {
    shared: Ad,
}

impl JobAds {
    pub fn new(batch: &BatchRecord) -> Self {
        Self { shared: batch.ad(&Amendment::default()).filter_map(|it| parse(&it)).collect() }
    }

    pub fn of(&self, index: u32, job: &Standing, amendment: &Amendment, now: UnixMillis) -> Ad {
        let mut ad = self.shared.clone();
        ad.extend(amendment.attributes.iter().filter_map(parse));
        ad.insert(INDEX_ATTRIBUTE, i64::from(index));
        ad.insert("NumJobStarts", i64::from(job.starts));
        ad.extend(state_attributes(job, now).filter_map(|(name, value)| Some((name, value?))));
        ad
    }

    pub fn reading(&self, expr: &Expr) -> Reading {
        let mut reading = Reading::default();
        let mut unread = vec![expr];
        while let Some(next) = unread.pop() {
            let reads = next.reads();
            reading.is_open |= reads.is_open;
            reading.is_volatile |= reads.is_volatile || reads.is_open;
            for name in reads.references.into_iter().map(|it| it.name) {
                let definition = self.shared.get(&name);
                if reading.names.insert(name) {
                    unread.extend(definition);
                }
            }
        }
        reading
    }
}

/// What an expression's value can depend on, by way of the batch's attributes too.
#[derive(Default)]
pub struct Reading {
    names: BTreeSet<Name>,
    is_open: bool,
    pub is_volatile: bool,
}

impl Reading {
    pub fn reads(&self, name: &str) -> bool {
        self.is_open || self.names.contains(&Name::from(name))
    }
}

/// Counts the work of evaluations, so that a caller can stop between two of them.
pub struct Meter {
    pub now: UnixMillis,
    pub steps: usize,
}

impl Meter {
    pub fn new(now: UnixMillis) -> Self {
        Self { now, steps: 0 }
    }

    pub fn eval(&mut self, expr: &Expr, ad: &Ad) -> Value {
        let seed = self.now.0.cast_unsigned().rotate_left(32) ^ self.steps as u64;
        let context = Context { my: ad, target: &Ad::default(), now: self.now.seconds(), seed };
        let mut steps_left = MAX_STEPS;
        let value = expr.eval_within(&context, &mut steps_left);
        self.steps += OVERHEAD_STEPS + MAX_STEPS - steps_left;
        value
    }
}

fn parse(attribute: &Attribute) -> Option<(Name, Expr)> {
    Some((attribute.name.as_str().into(), attribute.expression.parse().ok()?))
}

fn state_attributes(
    job: &Standing,
    now: UnixMillis,
) -> impl Iterator<Item = (&'static str, Option<Value>)> {
    let number = |number: u32| Value::Int(number.into());
    let seconds = |millis: u64| Value::Real(millis as f64 / 1000.0);
    let latest = job.latest.as_ref();
    let (exit_code, usage) = (latest.and_then(|it| it.exit_code), latest.and_then(|it| it.usage));
    let node = latest.map(|it| Value::from(it.node.as_str()));
    let held = |value: Value| (job.state == JobState::Held).then_some(value);
    let running = latest.filter(|it| job.state == JobState::Running && it.ended.is_none());
    let wall_millis = job.wall_millis.saturating_add(running.map_or(0, |it| now.since(it.started)));
    let has_completed = matches!(job.state, JobState::Succeeded | JobState::Failed);
    [
        ("CompletionDate", has_completed.then(|| job.since.seconds().into())),
        ("EnteredCurrentStatus", Some(job.since.seconds().into())),
        // A starter reports a signal as a shell does, in the exit code.
        ("ExitBySignal", exit_code.map(|_| false.into())),
        ("ExitCode", exit_code.map(|it| Value::Int(it.into()))),
        ("HoldReason", held(Value::String(job.detail.clone()))),
        ("HoldReasonCode", held(Value::Int(i32::from(job.hold.code).into()))),
        ("HoldReasonSubCode", held(number(job.hold.subcode))),
        ("JobCurrentStartDate", latest.map(|it| it.started.seconds().into())),
        ("JobStatus", Some(number(job_status(job.state)))),
        ("LastRemoteHost", node.clone().filter(|_| job.state != JobState::Running)),
        ("MemoryUsage", usage.map(|it| Value::Int(it.peak_memory_bytes.div_ceil(1 << 20) as i64))),
        ("NumHolds", Some(number(job.holds))),
        ("RemoteHost", node.filter(|_| job.state == JobState::Running)),
        ("RemoteUserCpu", usage.map(|it| seconds(it.cpu_millis))),
        (WALL_CLOCK_ATTRIBUTE, Some(seconds(wall_millis))),
    ]
    .into_iter()
}

/// HTCondor's numbers, in which a job that failed has completed too.
fn job_status(state: JobState) -> u32 {
    match state {
        JobState::Idle => 1,
        JobState::Running => 2,
        JobState::Removed => 3,
        JobState::Succeeded | JobState::Failed => 4,
        JobState::Held => 5,
    }
}

#[cfg(test)]
mod tests {
    use kondor_protocol::ads::JOB_STATE_ATTRIBUTES;

    use super::*;

    #[test]
    fn the_attributes_are_those_that_are_reserved_for_them() {
        let job = Standing::default();
        let names: Vec<_> = state_attributes(&job, UnixMillis(0)).map(|it| it.0).collect();
        assert_eq!(names, JOB_STATE_ATTRIBUTES);
    }
}
