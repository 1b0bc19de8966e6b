//! What is wrong with a finished manifest, or likely to be.

use kondor_crds::{
    JobBatch, VARIANT_VARIABLE,
    check::{check, check_job},
};
use kondor_protocol::variables::{Piece, pieces};
use serde::Deserialize;
use serde_json::Value;

/// What the operator would refuse, by which time the batch would have taken its name.
pub fn check_spec(manifest: &Value) -> Result<(), String> {
    let batch = JobBatch::deserialize(manifest).map_err(|why| why.to_string())?;
    check(&batch).map_err(|why| why.to_string())?;
    for (name, variant) in &batch.spec.variants {
        let fault = |why: String| format!("variants.{name}: {why}");
        let job = variant.apply(&batch.spec.job).map_err(|why| fault(why.to_string()))?;
        check_job(&batch, &job).map_err(|why| fault(why.to_string()))?;
    }
    Ok(())
}

/// Whether the items' variables make any difference to the jobs.
pub fn uses_any(spec: &Value, variables: &[String]) -> bool {
    let chooses_variant =
        spec["variants"].is_object() && variables.iter().any(|name| name == VARIANT_VARIABLE);
    chooses_variant || mentions_any(spec, variables)
}

fn mentions_any(value: &Value, variables: &[String]) -> bool {
    match value {
        Value::String(text) => pieces(text).any(|piece| {
            matches!(piece, Piece::Variable { name, .. } if variables.iter().any(|it| it == name))
        }),
        Value::Array(items) => items.iter().any(|item| mentions_any(item, variables)),
        Value::Object(fields) => fields.values().any(|field| mentions_any(field, variables)),
        _ => false,
    }
}
