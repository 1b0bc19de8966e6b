//! The attempt that a slot holds, from its `Run` until it is settled.

use std::{
    mem::replace,
    time::{Duration, Instant},
};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{
        AttemptId, Attribute, Finished, JobStatus, Outcome, Output, Preempted, Stream,
        from_slot::Message,
    },
};
use prost::Message as _;

use super::{Action, Ending, PREEMPTED, activity::Activity, capture::Capture};

/// Output waits this long, so that a short job's goes with its result, and a chatty job's in bulk.
pub const OUTPUT_DELAY: Duration = Duration::from_millis(100);

const OUT_OF_MEMORY: &str = "a process was killed for going over the job's memory limit";
/// The most that a tag and a length add to an attribute.
const FRAMING_BYTES: usize = 4;

pub struct Attempt {
    pub id: AttemptId,
    ad: Vec<Attribute>,
    ad_sent: bool,
    activity: Activity,
    /// By [`Stream`].
    output: [Capture; 2],
    release_at: Option<Instant>,
    /// Why the job was told to stop.
    vacated: Option<&'static str>,
    kill_at: Option<Instant>,
    result: Option<Finished>,
    preemption_sent: bool,
    result_sent: bool,
}

impl Attempt {
    pub fn new(id: AttemptId, ad: Vec<Attribute>, now: Instant) -> Self {
        Self {
            id,
            ad,
            ad_sent: false,
            activity: Activity::new(now),
            output: Default::default(),
            release_at: None,
            vacated: None,
            kill_at: None,
            result: None,
            preemption_sent: false,
            result_sent: false,
        }
    }

    /// An attempt that is handed back without being started.
    pub fn declined(id: AttemptId, why: &str, now: Instant) -> Self {
        let mut attempt = Self::new(id, Vec::new(), now);
        attempt.finish(Outcome::Vacated, None, why, now);
        attempt
    }

    pub fn is_running(&self) -> bool {
        self.result.is_none()
    }

    /// A job that has been told to stop is left to do so.
    pub fn is_under_policy(&self) -> bool {
        self.is_running() && self.vacated.is_none()
    }

    pub fn awaits_settling(&self) -> bool {
        self.result_sent
    }

    pub fn wrote(&mut self, stream: Stream, data: &[u8], now: Instant) {
        self.output[stream as usize].append(data);
        self.release_at.get_or_insert(now + OUTPUT_DELAY);
    }

    /// Each order stops the job anew, since a timer of its own can wake a process.
    pub fn suspend(&mut self, now: Instant) -> Action {
        self.activity.suspend(now);
        Action::Suspend
    }

    pub fn resume(&mut self, now: Instant) -> Option<Action> {
        self.activity.resume(now).then_some(Action::Continue)
    }

    /// A second order to stop can only bring the kill forward.
    pub fn vacate(
        &mut self,
        why: &'static str,
        kill_at: Option<Instant>,
        now: Instant,
    ) -> Vec<Action> {
        if !self.is_running() {
            return Vec::new();
        }
        self.kill_at = self.kill_at.into_iter().chain(kill_at).min();
        let terminate = self.vacated.replace(why).is_none().then_some(Action::Terminate);
        self.resume(now).into_iter().chain(terminate).collect()
    }

    pub fn ended(&mut self, ending: Ending, now: Instant) {
        match (ending, self.vacated) {
            (Ending::CannotStart(why), _) => self.finish(Outcome::CannotStart, None, &why, now),
            (Ending::Exited(code) | Ending::OutOfMemory(code), Some(why)) => {
                self.finish(Outcome::Vacated, Some(code), why, now);
            }
            (Ending::OutOfMemory(code), None) => {
                self.finish(Outcome::OutOfMemory, Some(code), OUT_OF_MEMORY, now);
            }
            (Ending::Exited(code), None) => self.finish(Outcome::Exited, Some(code), "", now),
        }
    }

    fn finish(&mut self, outcome: Outcome, exit_code: Option<i32>, detail: &str, now: Instant) {
        self.output.iter_mut().for_each(Capture::close);
        (self.release_at, self.kill_at) = (None, None);
        let (attempt, outcome, detail) = (Some(self.id), outcome.into(), detail.into());
        self.activity.resume(now);
        let runtime_millis = self.activity.status(now).runtime_millis;
        self.result = Some(Finished { attempt, outcome, exit_code, detail, runtime_millis });
    }

    pub fn deadline(&self) -> Option<Instant> {
        [self.release_at, self.kill_at, self.activity.lapses_at()].into_iter().flatten().min()
    }

    pub fn tick(&mut self, now: Instant) -> Option<Action> {
        if self.release_at.take_if(|at| *at <= now).is_some() {
            self.output.iter_mut().for_each(Capture::release);
        }
        if self.activity.lapses_at().is_some_and(|at| at <= now) {
            return self.resume(now);
        }
        self.kill_at.take_if(|at| *at <= now).map(|_| Action::Kill)
    }

    /// Everything is to be said again, on a new connection.
    pub fn rewind(&mut self) {
        self.output.iter_mut().for_each(Capture::rewind);
        (self.ad_sent, self.preemption_sent, self.result_sent) = (false, false, false);
    }

    pub fn status(&mut self, now: Instant) -> JobStatus {
        let attributes = if replace(&mut self.ad_sent, true) { Vec::new() } else { self.abridge() };
        JobStatus { attempt: Some(self.id), attributes, ..self.activity.status(now) }
    }

    /// The smallest attributes, as many as the startd takes in one message.
    fn abridge(&mut self) -> Vec<Attribute> {
        self.ad.sort_by_key(Attribute::encoded_len);
        let mut bytes = 0;
        let fitting = self.ad.iter().take_while(|attribute| {
            bytes += attribute.encoded_len() + FRAMING_BYTES;
            bytes <= MAX_CHUNK_BYTES
        });
        fitting.cloned().collect()
    }

    pub fn next_message(&mut self) -> Option<Message> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            if let Some((offset, data)) = self.output[stream as usize].next_chunk() {
                let (attempt, stream) = (Some(self.id), stream.into());
                return Some(Message::Output(Output { attempt, stream, offset, data }));
            }
        }
        let result = self.result.as_ref().filter(|_| !self.result_sent)?;
        if self.vacated == Some(PREEMPTED) && !replace(&mut self.preemption_sent, true) {
            return Some(Message::Preempted(Preempted {}));
        }
        self.result_sent = true;
        Some(Message::Finished(result.clone()))
    }
}
