//! A job's two streams, and when what it wrote is sent.
//!
//! Under cgroup v2 a memory kill takes the starter too, and with it all that is unsent. So output
//! goes at once, until a job has written so often that it is better sent in bulk.

use std::time::{Duration, Instant};

use kondor_protocol::v1::{AttemptId, Output, Stream};

use super::capture::Capture;

/// Output waits this long, so that a short job's goes with its result.
pub const OUTPUT_DELAY: Duration = Duration::from_millis(3);
/// In the long run, output is sent no more often than this.
pub const BULK_INTERVAL: Duration = Duration::from_millis(100);
/// How far a job may run ahead of that pace.
pub const HEAD_START: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Transcript {
    /// By [`Stream`].
    streams: [Capture; 2],
    release_at: Option<Instant>,
    /// When the sendings so far would be over, had each taken a [`BULK_INTERVAL`].
    paced_until: Option<Instant>,
}

impl Transcript {
    pub fn append(&mut self, stream: Stream, data: &[u8], now: Instant) {
        self.streams[stream as usize].append(data);
        if self.release_at.is_none() {
            let turn = self.paced_until.map_or(now, |until| until.max(now));
            self.paced_until = Some(turn + BULK_INTERVAL);
            self.release_at = Some(now + (turn - now).saturating_sub(HEAD_START).max(OUTPUT_DELAY));
        }
    }

    pub fn of(&self, stream: Stream) -> &Capture {
        &self.streams[stream as usize]
    }

    pub fn close(&mut self) {
        self.streams.iter_mut().for_each(Capture::close);
        self.release_at = None;
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.release_at
    }

    pub fn tick(&mut self, now: Instant) {
        if self.release_at.take_if(|at| *at <= now).is_some() {
            self.streams.iter_mut().for_each(Capture::release);
        }
    }

    pub fn rewind(&mut self) {
        self.streams.iter_mut().for_each(Capture::rewind);
    }

    pub fn next_output(&mut self, attempt: AttemptId) -> Option<Output> {
        [Stream::Stdout, Stream::Stderr].into_iter().find_map(|stream| {
            let (offset, data) = self.streams[stream as usize].next_chunk()?;
            Some(Output { attempt: Some(attempt), stream: stream.into(), offset, data })
        })
    }
}
