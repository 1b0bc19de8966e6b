//! What a job needs of a machine, and of the Pool's limits.

use std::collections::BTreeMap;

use kondor_classad::{Expr, Value};
use kondor_submit::Refusal;
use serde_json::json;

use super::{
    job::Job,
    matching::show_attributes,
    part::{Fields, Part},
};

/// Kondor's default, and the least that HTCondor gives a slot.
const LEAST_MEMORY_MIB: u64 = 128;
/// The steps that are worked out of a request that grows with each try.
const COMPUTED_MEMORY_STEPS: i64 = 4;
const OUT_OF_MEMORY_HOLD: i64 = 34;

pub fn requests(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let mut requests = Fields::new();
    if let Some(cpus @ 2..) = job.number::<u32>("RequestCpus")? {
        requests.insert("cpu".into(), cpus.to_string().into());
    }
    let memory = job.number::<u64>("RequestMemory")?.unwrap_or_default().max(LEAST_MEMORY_MIB);
    if memory > LEAST_MEMORY_MIB {
        requests.insert("memory".into(), quantity(memory, 1).into());
    }
    if job.expr("RequestDisk").is_some_and(|expr| !is_estimate(expr))
        && let Some(disk @ 1..) = job.number::<u64>("RequestDisk")?
    {
        requests.insert("ephemeral-storage".into(), quantity(disk, 0).into());
    }
    if let Some(gpus @ 1..) = job.number::<u32>("RequestGPUs")? {
        requests.insert(job.site.gpu_resource.into(), gpus.to_string().into());
        if job.expr("RequireGPUs").is_some() {
            let text = "Kondor knows no properties of GPUs: choose nodes by their Labels instead";
            part.warnings.push(job.warning("RequireGPUs", text));
        }
    }
    if !requests.is_empty() {
        part.set("resources", json!({"requests": requests}));
    }
    let steps = memory_steps(job, memory).into_iter().map(|step| quantity(step, 1));
    part.set_list("retryMemory", steps.collect());
    Ok(())
}

/// As HTCondor's default is, which says little about what the job will write.
fn is_estimate(disk: &Expr) -> bool {
    let is_size = |name: &str| ["DiskUsage", "TransferInputSizeMB"].contains(&name);
    disk.reads().references.iter().any(|it| is_size(it.name.as_str()))
}

/// `unit` is 0 for KiB and 1 for MiB.
fn quantity(mut amount: u64, mut unit: usize) -> String {
    const UNITS: [&str; 4] = ["Ki", "Mi", "Gi", "Ti"];
    while amount.is_multiple_of(1024) && unit + 1 < UNITS.len() {
        (amount, unit) = (amount / 1024, unit + 1);
    }
    format!("{amount}{}", UNITS[unit])
}

/// Those of `retry_request_memory`, or else what the request gives each time the job has run out.
fn memory_steps(job: &Job, first: u64) -> Vec<u64> {
    let mut steps = vec![first];
    let mut add = |step: &dyn Fn(u64) -> Option<f64>| {
        let last = steps.last().copied().unwrap_or(first);
        steps.extend(step(last).map(|it| it.ceil() as u64).filter(|step| *step > last));
    };
    match (job.value("RetryRequestMemory"), job.expr("RequestMemory")) {
        (Value::List(listed), _) => {
            listed.iter().for_each(|step| add(&|_| step.as_number()));
        }
        (Value::Int(step), _) => add(&|_| Some(step as f64)),
        (_, Some(request)) => (1..=COMPUTED_MEMORY_STEPS).for_each(|tries| {
            add(&|last| {
                let last = i64::try_from(last).ok()?;
                let history = [
                    ("MemoryUsage", last),
                    ("MemoryProvisioned", last),
                    ("NumJobStarts", tries),
                    ("NumHolds", tries),
                    ("LastHoldReasonCode", OUT_OF_MEMORY_HOLD),
                ];
                job.evaluate(request, &history).as_number()
            });
        }),
        _ => {}
    }
    steps.split_off(1)
}

pub fn limits(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    const ATTRIBUTE: &str = "ConcurrencyLimits";
    let Some(expr) = job.expr(ATTRIBUTE) else { return Ok(()) };
    if !expr.reads().references.is_empty() {
        show_attributes(job, part, ATTRIBUTE, expr)?;
        part.set("concurrencyLimitsExpr", expr.to_string());
        return Ok(());
    }
    let mut limits = BTreeMap::<String, u32>::new();
    let list = job.text(ATTRIBUTE).unwrap_or_default();
    for limit in list.split([',', ' ', '\t']).filter(|limit| !limit.is_empty()) {
        let (name, units) = limit.split_once(':').unwrap_or((limit, "1"));
        // HTCondor takes what it can't read as 1.
        let units = units.parse().map_or(1, |units: f64| units.ceil() as u32).max(1);
        let sum = limits.entry(name.to_ascii_lowercase()).or_default();
        *sum = sum.saturating_add(units);
    }
    if !limits.is_empty() {
        part.set("concurrencyLimits", json!(limits));
    }
    Ok(())
}
