//! The attempt that a slot holds, from its `Run` until it is settled.

use std::time::{Duration, Instant};

use kondor_protocol::v1::{AttemptId, Finished, Outcome, Output, Stream, from_slot::Message};

use super::{Action, Ending, capture::Capture};

/// Output waits this long, so that a short job's goes with its result, and a chatty job's in bulk.
pub const OUTPUT_DELAY: Duration = Duration::from_millis(100);

const OUT_OF_MEMORY: &str = "a process was killed for going over the job's memory limit";

pub struct Attempt {
    pub id: AttemptId,
    began: Instant,
    /// By [`Stream`].
    output: [Capture; 2],
    release_at: Option<Instant>,
    /// Why the job was told to stop.
    vacated: Option<&'static str>,
    kill_at: Option<Instant>,
    result: Option<Finished>,
    result_sent: bool,
}

impl Attempt {
    pub fn new(id: AttemptId, now: Instant) -> Self {
        Self {
            id,
            began: now,
            output: Default::default(),
            release_at: None,
            vacated: None,
            kill_at: None,
            result: None,
            result_sent: false,
        }
    }

    /// An attempt that is handed back without being started.
    pub fn declined(id: AttemptId, why: &str, now: Instant) -> Self {
        let mut attempt = Self::new(id, now);
        attempt.finish(Outcome::Vacated, None, why, now);
        attempt
    }

    pub fn is_running(&self) -> bool {
        self.result.is_none()
    }

    pub fn awaits_settling(&self) -> bool {
        self.result_sent
    }

    pub fn wrote(&mut self, stream: Stream, data: &[u8], now: Instant) {
        self.output[stream as usize].append(data);
        self.release_at.get_or_insert(now + OUTPUT_DELAY);
    }

    /// A second order to stop can only bring the kill forward.
    pub fn vacate(&mut self, why: &'static str, kill_at: Option<Instant>) -> Option<Action> {
        if !self.is_running() {
            return None;
        }
        self.kill_at = self.kill_at.into_iter().chain(kill_at).min();
        self.vacated.replace(why).is_none().then_some(Action::Terminate)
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
        let runtime_millis = now.duration_since(self.began).as_millis() as u64;
        self.result = Some(Finished { attempt, outcome, exit_code, detail, runtime_millis });
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.release_at.into_iter().chain(self.kill_at).min()
    }

    pub fn tick(&mut self, now: Instant) -> Option<Action> {
        if self.release_at.take_if(|at| *at <= now).is_some() {
            self.output.iter_mut().for_each(Capture::release);
        }
        self.kill_at.take_if(|at| *at <= now).map(|_| Action::Kill)
    }

    /// Everything is to be said again, on a new connection.
    pub fn rewind(&mut self) {
        self.output.iter_mut().for_each(Capture::rewind);
        self.result_sent = false;
    }

    pub fn next_message(&mut self) -> Option<Message> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            if let Some((offset, data)) = self.output[stream as usize].next_chunk() {
                let (attempt, stream) = (Some(self.id), stream.into());
                return Some(Message::Output(Output { attempt, stream, offset, data }));
            }
        }
        let result = self.result.as_ref().filter(|_| !self.result_sent)?;
        self.result_sent = true;
        Some(Message::Finished(result.clone()))
    }
}
