//! What the CRD's rules say of the fields that a variant can change.

use std::{collections::BTreeSet, time::Duration};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kondor_protocol::paths;

use super::BadVariant;
use crate::{
    InputFile, JobPolicy, JobTemplate, MAX_IMAGE_LENGTH, OutputFile, is_limit_name, quantity,
    schema::bounds::*,
};

const MILLISECOND: Duration = Duration::from_millis(1);
const DAY: Duration = Duration::from_hours(24);
const YEAR: Duration = Duration::from_hours(8760);

type Verdict = Result<(), BadVariant>;

macro_rules! demand {
    ($holds:expr, $field:expr, $($why:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(BadVariant::Invalid($field.into(), format!($($why)+)));
        }
    };
}

pub fn check(job: &JobTemplate, unpatched: &JobTemplate) -> Verdict {
    counts(job)?;
    image(job)?;
    process(job, unpatched)?;
    amounts(job)?;
    durations(job)?;
    retries(job)?;
    matching(job)?;
    job.inputs.iter().try_for_each(|it| input(it, job))?;
    job.outputs.iter().flatten().try_for_each(output)?;
    other_files(job)
}

fn counts(job: &JobTemplate) -> Verdict {
    for (field, count, most) in [
        ("attributes", job.attributes.len(), MAX_ENTRIES),
        ("concurrencyLimits", job.concurrency_limits.len(), MAX_ENTRIES),
        ("env", job.env.len(), MAX_ENV),
        ("envFromMachine", job.env_from_machine.len(), MAX_ENTRIES),
        ("inputs", job.inputs.len(), MAX_FILES),
        ("noRetryExitCodes", job.no_retry_exit_codes.len(), EXIT_CODES),
        ("outputs", job.outputs.as_ref().map_or(0, Vec::len), MAX_FILES),
        ("queueAttributes", job.queue_attributes.len(), MAX_QUEUE_ATTRIBUTES),
        ("retryMemory", job.retry_memory.len(), MAX_MEMORY_STEPS),
        ("successExitCodes", job.success_exit_codes.len(), EXIT_CODES),
    ] {
        demand!(count <= most, field, "can have at most {most} entries");
    }
    Ok(())
}

fn image(job: &JobTemplate) -> Verdict {
    demand!(
        is_made_of(&job.image, MAX_IMAGE_LENGTH, |it| it.is_ascii_graphic()),
        "image",
        "must name an image, with no spaces and at most {MAX_IMAGE_LENGTH} characters"
    );
    demand!(
        job.image_pull_policy.as_deref().is_none_or(|it| PULL_POLICIES.contains(&it)),
        "imagePullPolicy",
        "must be one of {}",
        PULL_POLICIES.join(", ")
    );
    Ok(())
}

fn process(job: &JobTemplate, unpatched: &JobTemplate) -> Verdict {
    demand!(
        !job.command.first().is_some_and(String::is_empty),
        "command",
        "must begin with a program"
    );
    demand!(
        job.working_dir.as_ref().is_none_or(|it| fits(it, MAX_PATH_LENGTH)),
        "workingDir",
        "can have at most {MAX_PATH_LENGTH} characters"
    );
    let names = job.env.iter().map(|it| ("env", &it.name));
    for (field, name) in names.chain(job.env_from_machine.keys().map(|it| ("envFromMachine", it))) {
        demand!(
            is_made_of(name, MAX_ENV_NAME_LENGTH, |it| matches!(it, b' '..=b'<' | b'>'..=b'~')),
            field,
            "{name:?} must be at most {MAX_ENV_NAME_LENGTH} printable ASCII characters other than '='"
        );
    }
    demand!(
        job.env.iter().all(|it| it.value_from.is_none() || unpatched.env.contains(it)),
        "env",
        "a variant can use valueFrom only as the batch's job does"
    );
    Ok(())
}

fn amounts(job: &JobTemplate) -> Verdict {
    let Some(resources) = &job.resources else { return Ok(()) };
    demand!(
        resources.claims.as_ref().is_none_or(Vec::is_empty),
        "resources.claims",
        "are not supported"
    );
    for (name, amount) in resources.requests.iter().chain(&resources.limits).flatten() {
        demand!(
            bytes(amount).is_some(),
            "resources",
            "{name:?} must be an amount, such as 2, 500m or 4Gi"
        );
    }
    Ok(())
}

fn durations(job: &JobTemplate) -> Verdict {
    for (field, given, range, in_words) in [
        ("expectedRuntime", job.expected_runtime, MILLISECOND..=YEAR, "1ms to 8760h"),
        ("retryBackoff", job.retry_backoff, Duration::ZERO..=DAY, "0s to 24h"),
        ("timeLimit", job.time_limit, MILLISECOND..=YEAR, "1ms to 8760h"),
    ] {
        demand!(
            given.is_none_or(|it| !it.is_negative() && range.contains(&Duration::from(it))),
            field,
            "must be a duration from {in_words}"
        );
    }
    Ok(())
}

fn retries(job: &JobTemplate) -> Verdict {
    demand!(job.max_retries <= MAX_RETRIES, "maxRetries", "can be at most {MAX_RETRIES}");
    let steps = [Some(0)].into_iter().chain(job.retry_memory.iter().map(bytes));
    demand!(steps.is_sorted_by(|a, b| a < b), "retryMemory", "must be rising amounts above 0");
    let (success, fatal) = (&job.success_exit_codes, &job.no_retry_exit_codes);
    for (field, codes) in [("successExitCodes", success), ("noRetryExitCodes", fatal)] {
        demand!(codes.iter().all(|it| u8::try_from(*it).is_ok()), field, "must be from 0 to 255");
    }
    let success = if success.is_empty() { &[0][..] } else { success };
    demand!(
        !fatal.iter().any(|it| success.contains(it)),
        "noRetryExitCodes",
        "can't have a code that means success"
    );
    Ok(())
}

fn matching(job: &JobTemplate) -> Verdict {
    let own = [
        ("requirements", job.requirements.as_deref()),
        ("rank", job.rank.as_deref()),
        ("concurrencyLimitsExpr", job.concurrency_limits_expr.as_deref()),
    ];
    let expressions = (own.into_iter())
        .chain(job.policy.iter().flat_map(JobPolicy::expressions))
        .chain(job.attributes.values().map(|it| ("attributes", Some(it.as_str()))))
        .chain(job.env_from_machine.values().map(|it| ("envFromMachine", Some(it.as_str()))));
    for (field, text) in expressions {
        demand!(
            text.is_none_or(|it| fits(it, MAX_EXPRESSION_LENGTH)),
            field,
            "an expression can have at most {MAX_EXPRESSION_LENGTH} characters"
        );
    }
    let limits = &job.concurrency_limits;
    demand!(
        limits.is_empty() || job.concurrency_limits_expr.is_none(),
        "concurrencyLimits",
        "can't be used together with concurrencyLimitsExpr"
    );
    let mut seen = BTreeSet::new();
    for (name, units) in limits {
        demand!(
            is_limit_name(name) && *units > 0 && seen.insert(name.to_ascii_lowercase()),
            "concurrencyLimits",
            "{name:?} must be a limit's name, given once and with at least 1 unit"
        );
    }
    Ok(())
}

fn input(input: &InputFile, job: &JobTemplate) -> Verdict {
    match (&input.path, &input.url) {
        (Some(path), None) => {
            demand!(job.upload.is_some(), "inputs[].path", "needs the batch's upload");
            if path != "./" {
                let path = path.strip_prefix("./").unwrap_or(path);
                name("inputs[].path", path.strip_suffix('/').unwrap_or(path))?;
            }
        }
        (None, Some(url)) => {
            let has_scheme = ["http://", "https://", "s3://"].iter().any(|it| is_url(url, it));
            demand!(
                has_scheme || url.starts_with("$(") && fits(url, MAX_URL_LENGTH),
                "inputs[].url",
                "must be an http, https or s3 URL of at most {MAX_URL_LENGTH} characters, or start with a variable"
            );
        }
        _ => {
            return Err(BadVariant::Invalid(
                "inputs[]".into(),
                "must have either path or url".into(),
            ));
        }
    }
    demand!(
        input.sha256.as_ref().is_none_or(|hash| paths::is_sha256(&hash.to_ascii_lowercase())
            && input.url.as_ref().is_some_and(|it| !it.ends_with('/'))),
        "inputs[].sha256",
        "must be 64 hex digits, and needs the url of a single file"
    );
    input.name.iter().try_for_each(|it| name("inputs[].name", it))
}

fn output(output: &OutputFile) -> Verdict {
    name("outputs[].path", &output.path)?;
    let mut remap = output.to.iter().filter(|it| !is_url(it, "s3://"));
    remap.try_for_each(|to| name("outputs[].to", to.strip_suffix('/').unwrap_or(to)))
}

fn other_files(job: &JobTemplate) -> Verdict {
    job.stdin.iter().try_for_each(|it| name("stdin", it.strip_prefix('/').unwrap_or(it)))?;
    demand!(
        job.output_destination.as_ref().is_none_or(|it| is_url(it, "s3://")),
        "outputDestination",
        "must be an S3 prefix, such as s3://bucket/results"
    );
    let Some(checkpoint) = &job.checkpoint else { return Ok(()) };
    demand!(
        (1..=MAX_CHECKPOINT_PATHS).contains(&checkpoint.paths.len()),
        "checkpoint.paths",
        "must have from 1 to {MAX_CHECKPOINT_PATHS} entries"
    );
    checkpoint.paths.iter().try_for_each(|it| name("checkpoint.paths", it))
}

fn name(field: &str, name: &str) -> Verdict {
    paths::check(name).map_err(|why| BadVariant::Invalid(field.into(), why.to_string()))
}

fn is_url(text: &str, scheme: &str) -> bool {
    let host = text.strip_prefix(scheme).and_then(|rest| rest.split('/').next());
    host.is_some_and(|it| !it.is_empty()) && fits(text, MAX_URL_LENGTH)
}

fn bytes(amount: &Quantity) -> Option<u64> {
    quantity::bytes(amount).ok().filter(|_| amount.0.len() <= quantity::MAX_LENGTH)
}

fn fits(text: &str, most: usize) -> bool {
    text.chars().count() <= most
}

fn is_made_of(text: &str, most: usize, is_allowed: impl Fn(u8) -> bool) -> bool {
    (1..=most).contains(&text.len()) && text.bytes().all(is_allowed)
}
