//! A job's two streams, and when what it wrote is sent.
//!
//! Under cgroup v2 a memory kill takes the starter too, and with it all that is unsent. So output
//! goes at once, until a job has written so often that it is better sent in bulk.

use std::time::{Duration, Instant};

use kondor_protocol::{
    limits::OUTPUT_TAIL_BYTES,
    v1::{AttemptId, Output, Stream},
};

use super::capture::Capture;

/// Output waits this long, so that a short job's goes with its result.
pub const OUTPUT_DELAY: Duration = Duration::from_millis(3);
/// In the long run, output is sent no more often than this.
pub const BULK_INTERVAL: Duration = Duration::from_millis(100);
/// How far a job may run ahead of that pace.
pub const HEAD_START: Duration = Duration::from_secs(2);
/// In the long run, a tail's worth of bytes is sent no more often than this.
pub const TAIL_INTERVAL: Duration = Duration::from_secs(2);
/// How far a job may run ahead of that pace.
const TAIL_HEAD_START: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Transcript {
    /// By [`Stream`].
    streams: [Capture; 2],
    release_at: Option<Instant>,
    /// When the sendings so far would be over, had each taken a [`BULK_INTERVAL`].
    paced_until: Option<Instant>,
    release_tails_at: Option<Instant>,
    /// When the tails so far would be over, at the pace of [`TAIL_INTERVAL`].
    tails_paced_until: Option<Instant>,
}

impl Transcript {
    pub fn append(&mut self, stream: Stream, data: &[u8], now: Instant) {
        self.streams[stream as usize].append(data);
        if self.release_at.is_none() {
            let turn = self.paced_until.map_or(now, |until| until.max(now));
            self.paced_until = Some(turn + BULK_INTERVAL);
            self.release_at = Some(now + (turn - now).saturating_sub(HEAD_START).max(OUTPUT_DELAY));
        }
        if self.release_tails_at.is_none() && self.streams[stream as usize].has_tail() {
            let wait = self.tails_paced_until.map_or(OUTPUT_DELAY, |until| {
                let ahead = until.saturating_duration_since(now);
                ahead.saturating_sub(TAIL_HEAD_START).max(BULK_INTERVAL)
            });
            self.release_tails_at = Some(now + wait);
        }
    }

    pub fn of(&self, stream: Stream) -> &Capture {
        &self.streams[stream as usize]
    }

    pub fn close(&mut self) {
        self.release_all();
        (self.release_at, self.release_tails_at) = (None, None);
    }

    fn release_all(&mut self) -> usize {
        self.streams.iter_mut().map(Capture::release_all).sum()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.release_at.into_iter().chain(self.release_tails_at).min()
    }

    pub fn tick(&mut self, now: Instant) {
        if self.release_at.take_if(|at| *at <= now).is_some() {
            self.streams.iter_mut().for_each(Capture::release_head);
        }
        if self.release_tails_at.take_if(|at| *at <= now).is_some() {
            let time = TAIL_INTERVAL * self.release_all() as u32 / OUTPUT_TAIL_BYTES as u32;
            let turn = self.tails_paced_until.map_or(now, |until| until.max(now));
            self.tails_paced_until = Some(turn + time);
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
