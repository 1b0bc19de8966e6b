//! What the CRD's rules can't say about a spec. The CLI checks it first, and the operator again.

mod memory;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use kondor_classad::Ad;
use kondor_protocol::paths::{self, BadPath};

use crate::{
    JobBatch, JobTemplate, OutputFile,
    ads::{BadExpression, variant_ad},
    quantity::{self, BadQuantity},
};
pub use memory::{TooLittleMemory, enough_memory};

#[derive(Debug, thiserror::Error)]
pub enum BadSpec {
    #[error(transparent)]
    Expression(#[from] BadExpression),
    #[error("job.retryMemory: {0}")]
    MemoryStep(#[from] BadQuantity),
    #[error("job.{0}: {1}")]
    Name(&'static str, BadPath),
    #[error("job.{0}: {1}")]
    Memory(&'static str, TooLittleMemory),
    #[error("job.resources.requests.{}: {request} is more than its limit, {limit}", name.escape_debug())]
    AboveLimit { name: String, request: String, limit: String },
    #[error("job.outputs[].to: two outputs would both be {0:?}")]
    SameOutput(String),
    #[error("job.outputs[].to: {inner:?} is below another output, {outer:?}")]
    NestedOutput { inner: String, outer: String },
}

/// Returns the ad of a good spec.
pub fn check(batch: &JobBatch) -> Result<Ad, BadSpec> {
    check_job(batch, &batch.spec.job)
}

/// The same, with `job` in place of the batch's own.
pub fn check_job(batch: &JobBatch, job: &JobTemplate) -> Result<Ad, BadSpec> {
    for step in &job.retry_memory {
        quantity::bytes(step)?;
        enough_memory(&step.0).map_err(|why| BadSpec::Memory("retryMemory", why))?;
    }
    check_resources(job)?;
    for (field, name) in file_names(job) {
        paths::check(name).map_err(|why| BadSpec::Name(field, why))?;
    }
    check_destinations(job)?;
    Ok(variant_ad(batch, job)?)
}

fn check_resources(job: &JobTemplate) -> Result<(), BadSpec> {
    let Some(resources) = &job.resources else { return Ok(()) };
    let limit = |name: &str| resources.limits.as_ref()?.get(name);
    let request = |name: &str| resources.requests.as_ref()?.get(name);
    let (field, most) = match limit("memory") {
        Some(limit) => ("resources.limits.memory", Some(limit)),
        None => ("resources.requests.memory", request("memory")),
    };
    if let Some(most) = most {
        enough_memory(&most.0).map_err(|why| BadSpec::Memory(field, why))?;
    }
    for (name, request) in resources.requests.iter().flatten() {
        if let Some(limit) = limit(name)
            && let [Ok(asked), Ok(allowed)] = [request, limit].map(|it| quantity::parse(&it.0, 3))
            && asked > allowed
        {
            let (request, limit) = (request.0.clone(), limit.0.clone());
            return Err(BadSpec::AboveLimit { name: name.clone(), request, limit });
        }
    }
    Ok(())
}

/// Names that are written alike expand alike, so variables need no values here.
fn check_destinations(job: &JobTemplate) -> Result<(), BadSpec> {
    let mut names = BTreeSet::new();
    for name in job.outputs.iter().flatten().filter_map(destination) {
        if let Some(name) = names.replace(name) {
            return Err(BadSpec::SameOutput(name));
        }
    }
    // In S3, one key may begin with another.
    for name in names.iter().filter(|name| !name.contains("://")) {
        let mut folders = name.match_indices('/').map(|(end, _)| &name[..end]);
        if let Some(outer) = folders.find(|folder| names.contains(*folder)) {
            return Err(BadSpec::NestedOutput { inner: name.clone(), outer: outer.into() });
        }
    }
    Ok(())
}

fn destination(output: &OutputFile) -> Option<String> {
    let to = output.to.as_ref()?;
    let last = output.path.rsplit('/').next().filter(|_| to.ends_with('/'));
    Some(format!("{to}{}", last.unwrap_or_default()))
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
