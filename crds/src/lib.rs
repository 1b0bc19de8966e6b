//! Kondor's Kubernetes resources, and the names that its parts agree on.

mod access_point;
pub mod ads;
pub mod check;
mod fair_share;
mod job_batch;
mod job_files;
mod job_policy;
mod job_template;
pub mod labels;
mod limit;
mod node_group;
mod pool;
mod pool_status;
pub mod quantity;
pub mod queue;
pub mod reasons;
pub mod schema;
mod slot_spec;
pub mod tenure;
mod variant;

pub use access_point::*;
pub use fair_share::*;
pub use job_batch::*;
pub use job_files::*;
pub use job_policy::*;
pub use job_template::*;
pub use limit::*;
pub use node_group::*;
pub use pool::*;
pub use pool_status::*;
pub use slot_spec::*;
pub use variant::*;

/// The name of the chart's Pool and of its AccessPoint.
fn default_name() -> String {
    "default".to_owned()
}

/// For a field that is left out of the JSON while it is not set.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The reason of a condition that says that a spec can't be used.
pub const INVALID_SPEC: &str = "InvalidSpec";
