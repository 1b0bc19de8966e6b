//! What one attempt takes of CPU and memory.
//!
//! A cgroup's own peak covers the slot's whole life and its page cache, and can't be reset through
//! a read-only mount. The kernel gives each process's peak as it is reaped; samples add them up.

use std::time::{Duration, Instant};

use crate::slot::Usage;

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_millis(500);

pub struct Meter {
    usage: Usage,
    pause: Duration,
    sample_at: Instant,
}

impl Meter {
    pub fn new(now: Instant) -> Self {
        Self { usage: Usage::default(), pause: FIRST_PAUSE, sample_at: now + FIRST_PAUSE }
    }

    pub fn add(&mut self, usage: Usage) {
        self.usage.cpu_time += usage.cpu_time;
        self.usage.peak_memory_bytes = self.usage.peak_memory_bytes.max(usage.peak_memory_bytes);
    }

    pub fn deadline(&self) -> Instant {
        self.sample_at
    }

    pub fn tick(&mut self, now: Instant, bytes_in_use: impl FnOnce() -> u64) {
        if self.sample_at <= now {
            self.add(Usage { peak_memory_bytes: bytes_in_use(), ..Usage::default() });
            self.pause = LONGEST_PAUSE.min(self.pause * 2);
            self.sample_at = now + self.pause;
        }
    }

    pub fn usage(&self) -> Usage {
        self.usage
    }
}
