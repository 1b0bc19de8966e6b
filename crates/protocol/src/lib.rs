//! The messages between Kondor's parts. The `.proto` files say what each one means.

pub mod address;
pub mod ads;
pub mod gpus;
mod identity;
mod ids;
pub mod image_lookup;
pub mod limits;
pub mod paths;
pub mod slot_key;
pub mod variables;
mod version;

pub use identity::Identity;
pub use ids::{AccessPointName, BatchUid, ClaimId, NodeName, ShapeKey};
pub use version::Incompatible;

/// The generated messages and, with the `grpc` feature, their clients and servers.
#[expect(clippy::large_enum_variant, reason = "the large variants are the common ones")]
pub mod v1 {
    include!(concat!(env!("OUT_DIR"), "/kondor.v1.rs"));

    impl Attribute {
        pub fn new(name: impl ToString, expression: impl ToString) -> Self {
            Self { name: name.to_string(), expression: expression.to_string() }
        }
    }

    impl Variable {
        pub fn new(name: impl Into<String>, value: impl Into<String>) -> Self {
            Self { name: name.into(), value: value.into() }
        }
    }
}
