//! The attributes that tell how a job stands.

use std::sync::Arc;

use kondor_classad::Value;
use kondor_protocol::v1::{HoldCode, JobState};

use super::{job_ad::WALL_CLOCK_ATTRIBUTE, records::UnixMillis, standing::Standing};

/// Those that apply.
pub fn state(
    job: &Standing,
    now: UnixMillis,
) -> impl Iterator<Item = (&'static str, Value)> + use<> {
    let known = state_attributes(job, now).filter_map(|(name, value)| Some((name, value?)));
    known.chain([("NumJobStarts", Value::Int(job.starts.into()))])
}

fn state_attributes(
    job: &Standing,
    now: UnixMillis,
) -> impl Iterator<Item = (&'static str, Option<Value>)> + use<> {
    let number = |number: u32| Value::Int(number.into());
    let seconds = |millis: u64| Value::Real(millis as f64 / 1000.0);
    let latest = job.latest.as_ref();
    let (exit_code, usage) = (latest.and_then(|it| it.exit_code), latest.and_then(|it| it.usage));
    let signal = latest.and_then(|it| it.signal);
    let text = |text: &Arc<str>| (!text.is_empty()).then(|| Value::String(text.clone()));
    let node = latest.map(|it| Value::from(it.node.as_str()));
    let held = |value: Value| (job.state == JobState::Held).then_some(value);
    let running = latest.filter(|it| job.state == JobState::Running && it.ended.is_none());
    let wall_millis = job.wall_millis.saturating_add(running.map_or(0, |it| now.since(it.started)));
    let last_hold_code = Some(job.last_hold_code).filter(|it| *it != HoldCode::None);
    let has_completed = matches!(job.state, JobState::Succeeded | JobState::Failed);
    [
        ("CompletionDate", has_completed.then(|| job.since.seconds().into())),
        // A node suspends a job without telling the schedd.
        ("CumulativeSuspensionTime", Some(number(0))),
        ("EnteredCurrentStatus", Some(job.since.seconds().into())),
        ("ExitBySignal", Some(signal.is_some().into())),
        ("ExitCode", exit_code.map(|it| Value::Int(it.into()))),
        ("ExitSignal", signal.map(|it| Value::Int(it.into()))),
        ("ExitStatus", Some(Value::Int(exit_code.filter(|_| has_completed).unwrap_or(0).into()))),
        ("HoldReason", held(Value::String(job.detail.clone()))),
        ("HoldReasonCode", held(Value::Int(i32::from(job.hold.code).into()))),
        ("HoldReasonSubCode", held(number(job.hold.subcode))),
        ("JobCurrentStartDate", latest.map(|it| it.started.seconds().into())),
        ("JobRunCount", Some(number(job.starts))),
        ("JobStartDate", job.first_started.map(|it| it.seconds().into())),
        ("JobStatus", Some(number(job_status(job.state)))),
        ("LastHoldReason", text(&job.last_hold_reason)),
        ("LastHoldReasonCode", last_hold_code.map(|it| Value::Int(i32::from(it).into()))),
        ("LastRemoteHost", node.clone().filter(|_| job.state != JobState::Running)),
        ("MemoryUsage", usage.map(|it| Value::Int(it.peak_memory_bytes.div_ceil(1 << 20) as i64))),
        ("NumHolds", Some(number(job.holds))),
        ("NumJobCompletions", Some(number(job.completions))),
        ("NumShadowStarts", Some(number(job.starts))),
        ("NumSystemHolds", Some(number(job.system_holds))),
        ("ReleaseReason", text(&job.release_reason)),
        ("RemoteHost", node.filter(|_| job.state == JobState::Running)),
        ("RemoteUserCpu", usage.map(|it| seconds(it.cpu_millis))),
        (WALL_CLOCK_ATTRIBUTE, Some(seconds(wall_millis))),
        ("RemoveReason", text(&job.detail).filter(|_| job.state == JobState::Removed)),
        ("ShadowBday", running.map(|it| it.started.seconds().into())),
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
