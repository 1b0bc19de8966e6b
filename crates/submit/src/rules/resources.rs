//! `request_*`, and what goes with them.

use kondor_classad::{Value, is_attribute_name};

use super::{Outcome, custom};
use crate::Refusal;
use crate::jobs::{Draft, Spellings};
use crate::macros::Given;
use crate::values::{KIB, MIB, size};

const DEFAULT_DISK: &str = "MAX({1024, (TransferInputSizeMB + 1) * 1.25}) * 1024";
const OTHER_RESOURCES: &str = "Count licences with concurrency_limits. For a device, add its Kubernetes resource \
    to job.resources.requests in the JobBatch that `kubectl kondor convert` prints without this line.";
const MAX_MEMORY_STEPS: usize = 100;

pub fn requests(job: &mut Draft) -> Outcome {
    if !request(job, &["request_cpus", "RequestCpus"], None)? {
        job.default("RequestCpus", 1);
    }
    if !request(job, &["request_memory", "RequestMemory"], Some(MIB))? {
        job.default("RequestMemory", 128);
    }
    if !request(job, &["request_disk", "RequestDisk"], Some(KIB))? {
        let default = job.parse("RequestDisk", DEFAULT_DISK, None)?;
        job.default("RequestDisk", default);
    }
    request(job, &["request_gpus", "RequestGPUs"], None).map(drop)
}

/// Sets the attribute that is the last spelling, and says whether the command is given.
fn request(job: &mut Draft, spellings: Spellings, unit: Option<u64>) -> Result<bool, Refusal> {
    let Some(given) = job.command(spellings)? else { return Ok(false) };
    let name = spellings.last().unwrap_or(&"");
    match unit.map(|unit| size(&given.text, unit)) {
        _ if given.text.eq_ignore_ascii_case("undefined") => {}
        Some(Some(amount)) => job.set(name, amount, &given),
        Some(None) => job.set_expression(name, &given).map_err(|refusal| {
            refusal.way_round("A size is a number with K, M, G or T, such as 2G or 2GB.")
        })?,
        None => job.set_expression(name, &given)?,
    }
    Ok(true)
}

pub fn other_requests(job: &mut Draft) -> Outcome {
    const PREFIX: &str = "request_";
    for command in custom::names(job, PREFIX)? {
        let tag = &command.as_str()[PREFIX.len()..];
        match tag.to_ascii_lowercase().as_str() {
            "cpus" | "memory" | "disk" | "gpus" => {}
            typo @ ("cpu" | "gpu") => job.macros.site.warn(
                None,
                format!("{command} is not a valid submit keyword, did you mean request_{typo}s?"),
            ),
            "gpu_memory" | "gpus_memory" => {}
            _ if !is_attribute_name(tag) => {}
            _ => {
                if let Some(given) = job.macros.get(&command)?.filter(|it| !it.text.is_empty()) {
                    if job.macros.site.evaluate(&given.text)?.as_number() != Some(0.0) {
                        return Err(given
                            .refuse(format!("Kondor does not support {command}"))
                            .way_round(OTHER_RESOURCES));
                    }
                    job.set_expression(&format!("Request{tag}"), &given)?;
                }
            }
        }
    }
    Ok(())
}

/// Each command, and the property of a GPU that it bounds.
const GPU_BOUNDS: [(Spellings, &str, &str); 4] = [
    (&["gpus_minimum_capability", "GPUsMinCapability"], "Capability", ">="),
    (&["gpus_maximum_capability", "GPUsMaxCapability"], "Capability", "<="),
    (&["gpus_minimum_memory", "GPUsMinMemory"], "GlobalMemoryMb", ">="),
    (&["gpus_minimum_runtime", "GPUsMinRuntime"], "MaxSupportedVersion", ">="),
];

pub fn gpu_properties(job: &mut Draft) -> Outcome {
    if job.attribute("RequestGPUs").is_none() {
        return Ok(());
    }
    let mut all = job.command(&["require_gpus", "RequireGPUs"])?;
    let own = all.as_ref().map(|given| given.text.to_ascii_lowercase()).unwrap_or_default();
    if let Some(given) = all.as_mut().filter(|_| own.contains(['|', '?'])) {
        given.text = format!("({})", given.text);
    }
    for (spellings, property, operator) in GPU_BOUNDS {
        let (Some(given), [_, name]) = (job.command(spellings)?, spellings) else { continue };
        let number = match property {
            "GlobalMemoryMb" => size(&given.text, MIB),
            "MaxSupportedVersion" => runtime_version(&given.text),
            _ => None,
        };
        match number {
            Some(number) => job.set(name, number, &given),
            None => job.set_expression(name, &given)?,
        }
        if !own.contains(&property.to_ascii_lowercase()) {
            let clause = format!("{property} {operator} {name}");
            let text = all.map_or(clause.clone(), |all| format!("{} && {clause}", all.text));
            all = Some(Given { text, ..given });
        }
    }
    all.map_or(Ok(()), |all| job.set_expression("RequireGPUs", &all))
}

/// CUDA writes 12.1 as 12010.
fn runtime_version(text: &str) -> Option<i64> {
    let (major, minor) = text.split_once('.').unwrap_or((text, "0"));
    let (major, minor) = (major.parse::<u8>().ok()?, minor.parse::<u8>().ok()?);
    Some(i64::from(major) * 1000 + i64::from(minor) * 10)
}

/// Either form becomes the list `RetryRequestMemory`.
pub fn retry_memory(job: &mut Draft) -> Outcome {
    let megabytes = |text: &str, given: &Given| {
        size(text.trim(), MIB).filter(|amount| *amount > 0).ok_or_else(|| {
            given
                .refuse(format!("'{}' is not a size", text.trim()))
                .way_round("List the sizes, as in `retry_request_memory = 2G, 4G`.")
        })
    };
    let (sizes, given) = if let Some(given) = job.command(&["retry_request_memory"])? {
        let sizes = given.text.split(',').map(|text| megabytes(text, &given));
        (sizes.collect::<Result<Vec<_>, _>>()?, given)
    } else if let Some(given) = job.command(&["retry_request_memory_max"])? {
        let max = megabytes(&given.text, &given)?;
        let step = job.command(&["retry_request_memory_increase"])?;
        let step = step.map_or(Ok(max), |step| megabytes(&step.text, &step))?;
        let first = job.constant("RequestMemory").and_then(|value| value.as_number());
        let next = |size: &i64| Some(size.saturating_add(step));
        let sizes = std::iter::successors(first.map(|first| first as i64), next).skip(1);
        let below = sizes.take_while(|size| *size < max).take(MAX_MEMORY_STEPS);
        (below.chain([max]).collect(), given)
    } else {
        return Ok(());
    };
    if !sizes.is_sorted_by(|earlier, later| earlier < later) {
        return Err(given.refuse("retry_request_memory must have an increasing sequence of values"));
    }
    job.set("RetryRequestMemory", Vec::from_iter(sizes.into_iter().map(Value::Int)), &given);
    Ok(())
}
