use std::{
    thread,
    time::{Duration, Instant},
};

use anyhow::Result;

/// How long anything may take. It bounds a failure, and is no measure of speed.
pub const PATIENCE: Duration = Duration::from_secs(90);

const FIRST_PAUSE: Duration = Duration::from_millis(100);
/// A probe is often a `kubectl`, which takes the cores that the cluster needs.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);

/// Repeats the probe until it succeeds. Its error should say what it saw: the last one is reported.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Result<T>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    let mut pause = FIRST_PAUSE;
    loop {
        match probe() {
            Ok(found) => return Ok(found),
            Err(seen) if Instant::now() >= deadline => {
                return Err(seen.context(format!("gave up waiting until {what}")));
            }
            Err(_) => thread::sleep(pause),
        }
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
