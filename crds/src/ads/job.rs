//! A batch's jobs, as expressions see them.

use std::{collections::BTreeMap, time::Duration};

use kondor_classad::{Ad, Expr, Scope, Value};
use kondor_protocol::variables::fixed_text;
use kube::ResourceExt;

use super::{
    BadExpression, check_names, parse, parse_attributes,
    per_job::{self, parse_for_matching},
    requests,
};
use crate::{DEFAULT_OWNER, JobBatch, JobPolicy, JobTemplate};

/// What `job_ad` can set, and the batch's number, which the schedd adds.
const BATCH_ATTRIBUTES: [&str; 23] = [
    "AcctGroup",
    "AcctGroupUser",
    "Cmd",
    "ConcurrencyLimits",
    "ConcurrencyLimitsExpr",
    "DockerImage",
    "EnvFromMachine",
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
];

/// In HTCondor a docker job is a vanilla one that has `WantDocker`.
const VANILLA_UNIVERSE: i64 = 5;

/// Those that Kondor sets, and a batch therefore can't.
pub fn reserved_attributes() -> Vec<&'static str> {
    BATCH_ATTRIBUTES.into_iter().chain(per_job::attributes()).collect()
}

/// The ad that all of a batch's jobs share. An error in any of the batch's expressions is found here.
pub fn job_ad(batch: &JobBatch) -> Result<Ad, BadExpression> {
    variant_ad(batch, &batch.spec.job)
}

/// The same, with `job` in place of the batch's own.
pub fn variant_ad(batch: &JobBatch, job: &JobTemplate) -> Result<Ad, BadExpression> {
    check_queue_attributes(&job.queue_attributes)?;
    let mut ad = parse_attributes("job.attributes", &job.attributes, &reserved_attributes())?;
    for (name, field, text) in [
        ("Requirements", "job.requirements", &job.requirements),
        ("Rank", "job.rank", &job.rank),
        ("ConcurrencyLimitsExpr", "job.concurrencyLimitsExpr", &job.concurrency_limits_expr),
    ] {
        if let Some(text) = text {
            ad.insert(name, parse_for_matching(field, text, &ad, Scope::My)?);
        }
    }
    if !job.env_from_machine.is_empty() {
        ad.insert("EnvFromMachine", env_from_machine(job, &ad)?);
    }
    for (field, text) in job.policy.iter().flat_map(JobPolicy::expressions) {
        if let Some(text) = text {
            parse(&format!("job.policy.{field}"), text)?;
        }
    }
    ad.extend([("RequestDisk", Value::Int(0)), ("RequestGPUs", Value::Int(0))]);
    let requests = job.requests();
    let amounts = requests.iter().map(|(name, amount)| (name.as_str(), amount.0.as_str()));
    ad.extend(requests::attributes("job.resources.requests", amounts)?);
    ad.extend(description(batch, job));
    if let Some(runtime) = job.expected_runtime {
        let seconds = Duration::from(runtime).as_secs_f64().ceil();
        ad.insert("ExpectedRuntime", seconds as i64);
    }
    if !job.concurrency_limits.is_empty() {
        ad.insert("ConcurrencyLimits", limits(&job.concurrency_limits));
    }
    Ok(ad)
}

/// One with a variable can be parsed only for each job.
fn check_queue_attributes(attributes: &BTreeMap<String, String>) -> Result<(), BadExpression> {
    let reserved: Vec<_> = per_job::attributes().chain(["ClusterId"]).collect();
    check_names("job.queueAttributes", attributes, &reserved)?;
    let mut fixed = attributes.iter().filter_map(|(name, text)| Some((name, fixed_text(text)?)));
    fixed
        .try_for_each(|(name, text)| parse(&format!("job.queueAttributes.{name}"), &text).map(drop))
}

/// A list of the expressions. It is in the ad so that the negotiator is told what they refer to.
fn env_from_machine(job: &JobTemplate, own: &Ad) -> Result<Expr, BadExpression> {
    let checked = |(name, text): (&String, &String)| {
        let field = format!("job.envFromMachine.{name}");
        Ok(parse_for_matching(&field, text, own, Scope::My)?.to_string())
    };
    let all: Vec<_> =
        job.env_from_machine.iter().map(checked).collect::<Result<_, BadExpression>>()?;
    parse("job.envFromMachine", &format!("{{{}}}", all.join(", ")))
}

fn description(batch: &JobBatch, job: &JobTemplate) -> [(&'static str, Value); 12] {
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
