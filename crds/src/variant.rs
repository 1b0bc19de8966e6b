//! Jobs of one batch that differ by more than `$(name)` can say.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The variable by which an item names its variant.
pub const VARIANT_VARIABLE: &str = "variant";
pub const MAX_VARIANTS: usize = 2_000;

/// A JSON merge patch of a `JobTemplate`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variant(pub Map<String, Value>);
