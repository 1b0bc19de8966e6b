//! The headlines and notes that neither a schedd nor a negotiator words.

use jiff::Timestamp;
use kondor_crds::{
    queue::{BatchJob, BatchOutline, JobState, Note, elapsed},
    reasons::{AFTER, AFTER_CYCLE, AFTER_FAILED, AFTER_MISSING},
};
use kondor_protocol::v1::{BatchSummary, Counts, Obstacle};

pub const JOBS_HELD: &str = "JobsHeld";

pub fn blocked(reason: &str, message: impl Into<String>) -> Obstacle {
    Obstacle { reason: reason.into(), message: message.into(), is_turn: false }
}

/// A headline that says that nothing is in the way.
pub fn in_order(reason: &str, message: impl Into<String>) -> Obstacle {
    Obstacle { is_turn: true, ..blocked(reason, message) }
}

pub fn suspended() -> Obstacle {
    in_order("Suspended", "no job starts while spec.suspend is true")
}

pub fn unheard() -> Obstacle {
    in_order("NotYetConsidered", "the negotiator does not know of these jobs yet: ask again")
}

pub fn nothing_in_the_way() -> Obstacle {
    in_order("NothingInTheWay", "the negotiator sees nothing that keeps these jobs from a slot")
}

pub fn earlier_spec() -> Note {
    let text =
        "the queue does not have the latest edit, and goes by the spec that it last accepted";
    Note { topic: "Edit".into(), text: text.into() }
}

/// The operator judges `after`, and says in the conditions what it found.
pub fn gated(outline: &BatchOutline) -> Obstacle {
    let waiting = outline.condition("Waiting", true).filter(|it| it.reason == AFTER);
    let fault = outline
        .condition("Blocked", true)
        .filter(|it| [AFTER_CYCLE, AFTER_FAILED, AFTER_MISSING].contains(&&*it.reason));
    match (fault, waiting) {
        (Some(fault), _) => blocked(&fault.reason, &fault.message),
        (None, Some(waiting)) => in_order(AFTER, &waiting.message),
        (None, None) => in_order(AFTER, "it waits for the batches in spec.after to complete"),
    }
}

pub fn ended(summary: &BatchSummary) -> Option<Obstacle> {
    let Counts { total, idle, running, held, succeeded, failed, removed } = summary.counts?;
    ([idle, running, held] == [0; 3]).then(|| match (failed, removed) {
        (0, 0) => in_order("Completed", format!("{succeeded} of {total} jobs succeeded")),
        (0, _) => in_order("JobsRemoved", format!("{removed} of {total} jobs were removed")),
        _ => {
            let first = &summary.first_failure;
            in_order("JobsFailed", format!("{failed} of {total} jobs failed; first {first}"))
        }
    })
}

pub fn none_idle(summary: &BatchSummary) -> Option<Obstacle> {
    (summary.counts?.idle == 0).then(|| match holds(summary) {
        Some(holds) => blocked(JOBS_HELD, holds),
        None => in_order("NoIdleJobs", "no job waits for a slot: each has started or ended"),
    })
}

pub fn some_held(summary: &BatchSummary) -> Option<Note> {
    holds(summary).map(|text| Note { topic: "Hold".into(), text })
}

fn holds(summary: &BatchSummary) -> Option<String> {
    let Counts { total, held, .. } = summary.counts?;
    let reason = &summary.hold_reason;
    (held > 0).then(|| format!("{held} of {total} jobs are held until they are released: {reason}"))
}

pub fn not_idle(job: &BatchJob, now: Timestamp) -> Option<Obstacle> {
    let what = match job.state {
        JobState::Idle => return None,
        JobState::Running => {
            let time = part(job.started_at, |start| format!(" for {}", elapsed(start, now)));
            format!("has been running{}{time}", place(job))
        }
        JobState::Held => {
            let code = part(job.hold_code, |code| format!(" with code {code}"));
            format!("is held{code}{}", cause(job))
        }
        JobState::Succeeded => format!("succeeded{}", place_and_end(job, now)),
        JobState::Failed => format!("failed{}{}", place_and_end(job, now), cause(job)),
        JobState::Removed => format!("was removed{}", cause(job)),
    };
    let attempt = part((job.starts > 1).then_some(job.starts), |it| format!(" (attempt {it})"));
    let headline = in_order(&job.state.to_string(), format!("job {} {what}{attempt}", job.index));
    Some(Obstacle { is_turn: job.state != JobState::Held, ..headline })
}

/// What became of the last attempt of a job that is idle again.
pub fn earlier_attempt(job: &BatchJob, now: Timestamp) -> Option<Note> {
    let BatchJob { index, starts, state, .. } = *job;
    (state == JobState::Idle && starts > 0).then(|| {
        let (end, cause) = (place_and_end(job, now), cause(job));
        let text = format!("job {index} is back in the queue; attempt {starts} ended{end}{cause}");
        Note { topic: "Attempt".into(), text }
    })
}

fn place(job: &BatchJob) -> String {
    part(job.node.as_ref(), |node| format!(" on {node}"))
}

fn place_and_end(job: &BatchJob, now: Timestamp) -> String {
    place(job) + &part(job.ended_at, |end| format!(" {} ago", elapsed(end, now)))
}

fn cause(job: &BatchJob) -> String {
    part(job.hold_reason.as_ref().or(job.reason.as_ref()), |reason| format!(": {reason}"))
}

/// A part of a sentence that is left out if its fact is not known.
fn part<T>(fact: Option<T>, words: impl FnOnce(T) -> String) -> String {
    fact.map(words).unwrap_or_default()
}
