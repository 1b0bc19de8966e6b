//! Jobs of one batch that differ by more than `$(name)` can say.

mod rules;
#[cfg(test)]
mod tests;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::JobTemplate;

/// The variable by which an item names its variant.
pub const VARIANT_VARIABLE: &str = "variant";
pub const MAX_VARIANTS: usize = 2_000;

/// The API server does not look inside a variant. So none of these bears on a pod's rights or its
/// volumes, and `rules` checks each as the CRD would.
pub const VARIABLE_FIELDS: [&str; 33] = [
    "args",
    "attributes",
    "checkpoint",
    "command",
    "concurrencyLimits",
    "concurrencyLimitsExpr",
    "env",
    "envFromMachine",
    "expectedRuntime",
    "image",
    "imagePullPolicy",
    "inputs",
    "keepWholeLogs",
    "leaveInQueue",
    "maxRetries",
    "mergeStderr",
    "network",
    "noRetryExitCodes",
    "outputDestination",
    "outputs",
    "policy",
    "priority",
    "queueAttributes",
    "rank",
    "requirements",
    "resources",
    "retryBackoff",
    "retryMemory",
    "startHeld",
    "stdin",
    "successExitCodes",
    "timeLimit",
    "workingDir",
];

/// A JSON merge patch of a `JobTemplate`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Variant(pub Map<String, Value>);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadVariant {
    #[error("{0:?} is not one of the fields that a variant can change: {all}", all = VARIABLE_FIELDS.join(", "))]
    Fixed(String),
    #[error("there is no field {0:?}")]
    Unknown(String),
    /// A field, and what is wrong with it.
    #[error("{0}: {1}")]
    Invalid(String, String),
}

impl Variant {
    /// The patched job, if the CRD's rules would take it. Its expressions are for `ads` to check.
    pub fn apply(&self, job: &JobTemplate) -> Result<JobTemplate, BadVariant> {
        if let Some(field) = self.0.keys().find(|it| !VARIABLE_FIELDS.contains(&it.as_str())) {
            return Err(BadVariant::Fixed(field.clone()));
        }
        let patch = Value::Object(self.0.clone());
        let mut merged = json(job)?;
        json_patch::merge(&mut merged, &patch);
        let patched = serde_path_to_error::deserialize(merged)
            .map_err(|it| BadVariant::Invalid(it.path().to_string(), it.inner().to_string()))?;
        if let Some(path) = dropped(&patch, &json(&patched)?) {
            return Err(BadVariant::Unknown(path));
        }
        rules::check(&patched, job)?;
        Ok(patched)
    }
}

fn json(job: &JobTemplate) -> Result<Value, BadVariant> {
    serde_json::to_value(job).map_err(|it| BadVariant::Invalid("job".into(), it.to_string()))
}

/// The path of a setting that did not outlast being read, as one with an unknown name does not.
fn dropped(given: &Value, kept: &Value) -> Option<String> {
    let below = |step: &dyn std::fmt::Display, given, kept| match dropped(given, kept)? {
        rest if rest.is_empty() => Some(step.to_string()),
        rest => Some(format!("{step}.{rest}")),
    };
    match given {
        Value::Object(fields) => fields.iter().find_map(|(key, it)| below(key, it, &kept[key])),
        Value::Array(items) => {
            items.iter().enumerate().find_map(|(place, it)| below(&place, it, &kept[place]))
        }
        // Defaults are not written.
        Value::Null | Value::Bool(false) => None,
        _ => (kept.is_null() && *given != 0).then(String::new),
    }
}
