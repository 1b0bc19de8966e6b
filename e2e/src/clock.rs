//! The machine's clock, which every worker shares.

use std::thread;

use jiff::{SignedDuration, Timestamp};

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
