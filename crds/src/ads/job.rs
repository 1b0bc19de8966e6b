//! A batch's jobs, as expressions see them.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kondor_classad::{Ad, Scope, Value};
use kube::ResourceExt;

use super::{BadExpression, parse_attributes, per_job::parse_for_matching};
use crate::{DEFAULT_OWNER, JobBatch, JobTemplate, is_gpu, quantity};

/// What `job_ad` can set, and then what the schedd adds.
pub const RESERVED_ATTRIBUTES: [&str; 24] = [
    "AcctGroup",
    "AcctGroupUser",
    "Cmd",
    "ConcurrencyLimits",
    "ConcurrencyLimitsExpr",
    "DockerImage",
    "ExpectedRuntime",
    "JobBatchName",
    "JobPrio",
    "JobUniverse",
    "MaxRetries",
    "Namespace",
    "Owner",
    "QDate",
    "Rank",
    "RequestCpus",
    "RequestDisk",
    "RequestGPUs",
    "RequestMemory",
    "Requirements",
    "WantDocker",
    "ClusterId",
    "NumJobStarts",
    "ProcId",
];

/// In HTCondor a docker job is a vanilla one that has `WantDocker`.
const VANILLA_UNIVERSE: i64 = 5;

/// The ad that all of a batch's jobs share.
pub fn job_ad(batch: &JobBatch) -> Result<Ad, BadExpression> {
    let job = &batch.spec.job;
    let mut ad = parse_attributes("job.attributes", &job.attributes, &RESERVED_ATTRIBUTES)?;
    for (name, field, text) in [
        ("Requirements", "job.requirements", &job.requirements),
        ("Rank", "job.rank", &job.rank),
        ("ConcurrencyLimitsExpr", "job.concurrencyLimitsExpr", &job.concurrency_limits_expr),
    ] {
        if let Some(text) = text {
            ad.insert(name, parse_for_matching(field, text, &ad, Scope::My)?);
        }
    }
    ad.extend(requests(job)?);
    ad.extend(description(batch));
    if let Some(runtime) = job.expected_runtime {
        let seconds = Duration::from(runtime).as_secs_f64().ceil();
        ad.insert("ExpectedRuntime", seconds as i64);
    }
    if !job.concurrency_limits.is_empty() {
        ad.insert("ConcurrencyLimits", limits(&job.concurrency_limits));
    }
    Ok(ad)
}

fn description(batch: &JobBatch) -> [(&'static str, Value); 12] {
    let job = &batch.spec.job;
    let namespace = Value::from(batch.namespace().unwrap_or_default());
    let owner = Value::from(batch.spec.owner.as_deref().unwrap_or(DEFAULT_OWNER));
    [
        ("Owner", owner.clone()),
        ("Namespace", namespace.clone()),
        ("AcctGroup", namespace),
        ("AcctGroupUser", owner),
        ("JobBatchName", batch.name_any().into()),
        ("JobPrio", i64::from(job.priority).into()),
        ("QDate", batch.creation_timestamp().map_or(0, |it| it.0.as_second()).into()),
        ("JobUniverse", VANILLA_UNIVERSE.into()),
        ("WantDocker", true.into()),
        ("DockerImage", job.image.as_str().into()),
        ("Cmd", job.command.first().map_or("", String::as_str).into()),
        ("MaxRetries", i64::from(job.max_retries).into()),
    ]
}

/// In HTCondor's units, rounded up. Only cores may be a fraction.
fn requests(job: &JobTemplate) -> Result<[(&'static str, Value); 4], BadExpression> {
    let requests = job.requests();
    let total = |counts: fn(&str) -> bool, decimals| {
        let mut amounts = requests.iter().filter(|(name, _)| counts(name));
        amounts.try_fold(0_i64, |sum, (name, Quantity(amount))| {
            let field = format!("job.resources.requests.{name}");
            let amount = quantity::parse(amount, decimals);
            Ok(sum.saturating_add(amount.map_err(|error| BadExpression::new(field, error))?))
        })
    };
    let in_units =
        |bytes: i64, unit| Value::Int(bytes.cast_unsigned().div_ceil(unit).cast_signed());
    let cpus = match total(|it| it == "cpu", 3)? {
        millicores if millicores % 1000 == 0 => Value::Int(millicores / 1000),
        millicores => Value::Real(millicores as f64 / 1000.0),
    };
    Ok([
        ("RequestCpus", cpus),
        ("RequestMemory", in_units(total(|it| it == "memory", 0)?, 1 << 20)),
        ("RequestDisk", in_units(total(|it| it == "ephemeral-storage", 0)?, 1 << 10)),
        ("RequestGPUs", total(is_gpu, 0)?.into()),
    ])
}

/// Such as `db:2,net`.
fn limits(limits: &BTreeMap<String, u32>) -> String {
    let limit = |(name, units): (&String, &u32)| match units {
        1 => name.to_ascii_lowercase(),
        _ => format!("{}:{units}", name.to_ascii_lowercase()),
    };
    let mut limits: Vec<_> = limits.iter().map(limit).collect();
    limits.sort();
    limits.join(",")
}
