use std::{collections::HashMap, time::Duration};

use kondor_protocol::BatchUid;
use tokio::time::Instant;

const INTERVAL: Duration = Duration::from_secs(1);

/// Holds each batch to one status write a second. It remembers only the last second's writes.
#[derive(Default)]
pub struct Throttle(HashMap<BatchUid, Instant>);

impl Throttle {
    /// Counts a write now, or else says how long it must wait.
    pub fn admit(&mut self, batch: &BatchUid, now: Instant) -> Option<Duration> {
        self.0.retain(|_, next| *next > now);
        let wait = self.0.get(batch).map(|next| *next - now);
        self.0.entry(batch.clone()).or_insert(now + INTERVAL);
        wait
    }
}
