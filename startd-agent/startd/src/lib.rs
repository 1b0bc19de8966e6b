//! Kondor's agent on each node: a relay that carries its starters' messages over one stream to each
//! schedd. It keeps nothing that they can't repeat, so its remedy for any doubt is to close a
//! connection.

mod admission;
mod closed;
pub mod heartbeat;
mod metrics;
mod schedds;
pub mod starters;
mod switchboard;

pub use metrics::Metrics;
pub use schedds::Schedds;
