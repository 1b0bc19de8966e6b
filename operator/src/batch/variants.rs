//! A spec's variants, each as a whole template.

use kondor_crds::{
    BadVariant, JobBatch,
    check::{BadSpec, check_job},
};
use kondor_protocol::{limits::MAX_MESSAGE_BYTES, v1::Variant};
use prost::Message;

use super::request;

#[derive(Debug, thiserror::Error)]
pub enum BadVariants {
    #[error("variants: a name can't be empty")]
    Nameless,
    #[error("variants.{}: {}", .0.escape_debug(), .1)]
    Patch(String, BadVariant),
    #[error("variants.{}: {}", .0.escape_debug(), .1)]
    Job(String, Box<BadSpec>),
    #[error(
        "variants: each is a whole copy of job, and they come to more than {} MiB: use $(name) in \
         place of some, or split the batch",
        MAX_MESSAGE_BYTES >> 20
    )]
    TooLarge,
    #[error("variants: {0}")]
    Json(#[from] serde_json::Error),
}

/// It stops at the limit, since a small spec can stand for gigabytes.
pub fn expand(batch: &JobBatch) -> Result<Vec<Variant>, BadVariants> {
    let (mut variants, mut bytes) = (Vec::new(), 0);
    for (name, patch) in &batch.spec.variants {
        if name.is_empty() {
            return Err(BadVariants::Nameless);
        }
        let job =
            patch.apply(&batch.spec.job).map_err(|it| BadVariants::Patch(name.clone(), it))?;
        let ad = check_job(batch, &job).map_err(|it| BadVariants::Job(name.clone(), it.into()))?;
        let template = request::template(batch, &job, &ad)?;
        bytes += template.encoded_len();
        if bytes > MAX_MESSAGE_BYTES {
            return Err(BadVariants::TooLarge);
        }
        variants.push(Variant { name: name.clone(), template: Some(template) });
    }
    Ok(variants)
}
