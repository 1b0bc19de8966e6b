//! The machine's clock, which every worker shares.

use std::thread;

use jiff::{SignedDuration, Timestamp};

/// For a busy machine to deliver a signal, and for a shell to act on it.
pub const SLACK: SignedDuration = secs(1);
/// The clocks agree only this well.
pub const JITTER: SignedDuration = SignedDuration::from_millis(50);

pub const fn secs(seconds: i64) -> SignedDuration {
    SignedDuration::from_secs(seconds)
}

/// A whole second that is at least this far away.
pub fn from_now(seconds: i64) -> Timestamp {
    Timestamp::UNIX_EPOCH + secs(Timestamp::now().as_second() + 1 + seconds)
}

/// Only for what is itself promised by the clock, such as a window's close.
pub fn sleep_until(time: Timestamp) {
    thread::sleep(time.duration_since(Timestamp::now()).try_into().unwrap_or_default());
}
