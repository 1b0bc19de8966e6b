//! HTCondor's ClassAd language, with no clock and no I/O. `docs/classads.md` describes it.
//!
//! ```
//! use kondor_classad::{Ad, Context, Expr};
//!
//! let job = Ad::from_iter([("RequestMemory", 2048)]);
//! let machine = Ad::from_iter([("Memory", 4096)]);
//! let fits: Expr = "TARGET.Memory >= RequestMemory".parse()?;
//! assert!(fits.eval(&Context { my: &job, target: &machine, now: 0, seed: 0 }).is_true());
//! # Ok::<(), kondor_classad::ParseError>(())
//! ```

mod ad;
mod eval;
mod expr;
mod functions;
mod limits;
mod name;
mod reads;
mod syntax;
mod time;
mod value;

pub use ad::Ad;
pub use eval::Context;
pub use expr::Expr;
pub use functions::Functions;
pub use limits::*;
pub use name::Name;
pub use reads::{Reads, Reference, Scope};
pub use syntax::{ParseError, is_attribute_name};
pub use value::Value;
