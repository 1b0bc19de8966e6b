//! Machines as ClassAds, and what expressions make of a machine and a job.

mod bargain;
mod machine;
mod reading;

use kondor_classad::{Ad, Context, Expr, Value};
use kondor_protocol::v1::Attribute;

use super::clock::Clock;
pub use bargain::{Bargain, JobAd, MAX_MATCH_STEPS, Score};
pub use machine::{BY_HARDWARE, BY_LOAD, LABELS, MachineAd};
pub use reading::Reading;

/// `random()` gives the same throughout a second.
fn context<'a>(my: &'a Ad, target: &'a Ad, clock: &Clock) -> Context<'a> {
    let now = clock.wall.as_second();
    Context { my, target, now, seed: now.cast_unsigned() }
}

fn eval(expr: &Expr, my: &Ad, target: &Ad, clock: &Clock) -> Value {
    expr.eval(&context(my, target, clock))
}

pub fn attributes(ad: &Ad) -> Vec<Attribute> {
    ad.iter().map(|(name, expr)| Attribute::new(name, expr)).collect()
}
