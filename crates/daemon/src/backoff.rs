use std::time::Duration;

const FIRST: Duration = Duration::from_millis(100);
const LONGEST: Duration = Duration::from_secs(2);

/// Pauses between tries to reach a peer. They are jittered, so that a restarted daemon is not met
/// by every node at once.
pub struct Backoff(Duration);

impl Default for Backoff {
    fn default() -> Self {
        Self(FIRST)
    }
}

impl Backoff {
    pub async fn pause(&mut self) {
        tokio::time::sleep(self.0.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
        self.0 = LONGEST.min(self.0 * 2);
    }

    pub fn reset(&mut self) {
        self.0 = FIRST;
    }
}
