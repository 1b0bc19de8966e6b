//! Machines as ClassAds, and what expressions make of a machine and a job.

mod bargain;
mod machine;
mod reading;

use kondor_classad::{Ad, Context, Expr, Value};
use kondor_protocol::v1::Attribute;

use super::clock::Clock;
pub use bargain::{Bargain, JobAd, Score};
pub use machine::{BY_HARDWARE, BY_LOAD, LABELS, MachineAd};
pub use reading::Reading;

/// `random()` gives the same throughout a second.
pub fn eval(expr: &Expr, my: &Ad, target: &Ad, clock: &Clock) -> Value {
    let now = clock.wall.as_second();
    expr.eval(&Context { my, target, now, seed: now.cast_unsigned() })
}

pub fn attributes(ad: &Ad) -> Vec<Attribute> {
    ad.iter().map(|(name, expr)| Attribute::new(name, expr)).collect()
}
