//! What the CRD's rules can't say about a spec.

use kondor_classad::Ad;
use kondor_crds::{
    JobBatch, JobTemplate,
    ads::{BadExpression, variant_ad},
    quantity::{self, BadQuantity},
};
use kondor_protocol::paths::{self, BadPath};

#[derive(Debug, thiserror::Error)]
pub enum BadSpec {
    #[error(transparent)]
    Expression(#[from] BadExpression),
    #[error("job.retryMemory: {0}")]
    MemoryStep(#[from] BadQuantity),
    #[error("job.{0}: {1}")]
    Name(&'static str, BadPath),
}

/// Returns the ad of a good spec.
pub fn check(batch: &JobBatch) -> Result<Ad, BadSpec> {
    check_job(batch, &batch.spec.job)
}

/// The same, with `job` in place of the batch's own.
pub fn check_job(batch: &JobBatch, job: &JobTemplate) -> Result<Ad, BadSpec> {
    for step in &job.retry_memory {
        quantity::bytes(step)?;
    }
    for (field, name) in file_names(job) {
        paths::check(name).map_err(|why| BadSpec::Name(field, why))?;
    }
    Ok(variant_ad(batch, job)?)
}

/// Those that would fail in every slot alike.
fn file_names(job: &JobTemplate) -> impl Iterator<Item = (&'static str, &str)> {
    let outputs = || job.outputs.iter().flatten();
    let inputs = job.inputs.iter().filter_map(|it| it.name.as_deref());
    let remaps = outputs().filter(|it| !it.goes_to_url()).filter_map(|it| it.to.as_deref());
    let checkpoints = job.checkpoint.iter().flat_map(|it| &it.paths);
    (inputs.map(|it| ("inputs[].name", it)))
        .chain(outputs().map(|it| ("outputs[].path", it.path.as_str())))
        .chain(remaps.map(|it| ("outputs[].to", it.trim_end_matches('/'))))
        .chain(checkpoints.map(|it| ("checkpoint.paths", it.as_str())))
}
