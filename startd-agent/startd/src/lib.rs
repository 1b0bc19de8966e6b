//! Kondor's agent on each node: a relay that carries its starters' messages over one stream to each
//! schedd. It keeps nothing that they can't repeat, so its remedy for any doubt is to close a
//! connection. It also passes files on and caches inputs, measures the node's load, and holds
//! running jobs to the node's policy.

mod admission;
mod closed;
pub mod cpu;
mod files;
mod frames;
pub mod heartbeat;
pub mod machine;
mod metrics;
mod schedds;
pub mod starters;
pub mod switchboard;
mod warden;

pub use files::Files;
use kondor_daemon::lock;
pub use metrics::Metrics;
pub use schedds::{ScheddClients, Schedds};
pub use warden::Warden;
