//! What to do about a batch's troubles, and about requests that are far from its use.

use kondor_crds::{
    quantity,
    queue::{BatchReport, JobState, Trouble},
};
use kondor_protocol::v1::HoldCode;

use crate::output::amounts::{bytes, cores};

const MIB: u64 = 1 << 20;
/// To request less than this saves nothing worth a hint.
const NOTABLE_BYTES: u64 = 256 * MIB;
/// The CPU use of shorter jobs is mostly that of their start.
const NOTABLE_MILLIS: u64 = 5_000;

/// The commands that look into a trouble and mend it, in their order. Capitals are to be filled in.
pub fn commands(namespace: &str, report: &BatchReport, trouble: &Trouble) -> Vec<String> {
    let command = |verb, rest: &str| {
        format!("kubectl kondor {verb} -n {namespace} {} {rest}", report.batch).trim_end().into()
    };
    let jobs = choice(trouble);
    if trouble.state == JobState::Failed {
        let logs =
            trouble.indexes.first().map(|index| command("logs", &format!("{index} --stderr")));
        return logs.into_iter().chain([command("retry", &jobs)]).collect();
    }
    let edit = match hold_code(trouble) {
        Some(HoldCode::Image) => Some("--image IMAGE".into()),
        Some(HoldCode::Resources) if is_about_memory(trouble) => {
            let peak = report.peak_memory_bytes.as_ref().map(|spread| spread.max);
            let outgrown = requested(report, "memory", 0).max(peak);
            Some(format!("--memory {}", outgrown.map_or("SIZE".into(), |it| roomy(it, 200))))
        }
        Some(HoldCode::Resources) => Some("--request ephemeral-storage=SIZE".into()),
        _ => None,
    };
    let edit = edit.map(|change| command("edit", &format!("{jobs} {change}")));
    edit.into_iter().chain([command("release", &jobs)]).collect()
}

fn hold_code(trouble: &Trouble) -> Option<HoldCode> {
    HoldCode::try_from(i32::try_from(trouble.hold_code?).ok()?).ok()
}

/// Memory and disk have one hold code.
fn is_about_memory(trouble: &Trouble) -> bool {
    trouble.cause.contains("out of memory")
}

/// The arguments that choose a trouble's jobs, as nearly as a report allows.
fn choice(trouble: &Trouble) -> String {
    if trouble.jobs as usize == trouble.indexes.len() {
        return Vec::from_iter(trouble.indexes.iter().map(u32::to_string)).join(",");
    }
    let exit_code = trouble.cause.strip_prefix("exit code ").and_then(|it| it.parse::<u32>().ok());
    let constraint = match (trouble.hold_code, exit_code) {
        (Some(code), _) if hold_code(trouble) == Some(HoldCode::Resources) => {
            let relation = if is_about_memory(trouble) { "==" } else { "!=" };
            format!("HoldReasonCode == {code} && HoldReasonSubCode {relation} 102")
        }
        (Some(code), _) => format!("HoldReasonCode == {code}"),
        (None, Some(code)) => format!("ExitCode == {code}"),
        (None, None) => return String::new(),
    };
    format!("--constraint '{constraint}'")
}

pub fn hints(report: &BatchReport) -> Vec<String> {
    [memory_hint(report), cpu_hint(report)].into_iter().flatten().collect()
}

fn memory_hint(report: &BatchReport) -> Option<String> {
    let (request, peak) = (requested(report, "memory", 0)?, report.peak_memory_bytes.as_ref()?.max);
    let used =
        format!("the jobs request {} of memory and used up to {}", bytes(request), bytes(peak));
    if peak < request / 3 && request - peak >= NOTABLE_BYTES {
        Some(format!("{used}. With {}, more of them would run at once.", roomy(peak, 150)))
    } else if peak > request / 10 * 9 {
        Some(format!("{used}. A job that passes its request is killed: try {}.", roomy(peak, 150)))
    } else {
        None
    }
}

fn cpu_hint(report: &BatchReport) -> Option<String> {
    report.wall_millis.as_ref().filter(|wall| wall.mean >= NOTABLE_MILLIS)?;
    let (request, spread) = (requested(report, "cpu", 3)?, report.millicpus.as_ref()?);
    let used = format!("the jobs request {} cores and used {}", cores(request), cores(spread.mean));
    if spread.max < request / 3 && request >= 1_000 {
        Some(format!("{used} on average. With fewer, more of them would run at once."))
    } else if spread.mean / 2 > request {
        Some(format!("{used} on average. On a full node they get only their request."))
    } else {
        None
    }
}

fn requested(report: &BatchReport, resource: &str, decimals: i32) -> Option<u64> {
    quantity::parse(report.requests.get(resource)?, decimals).ok()?.try_into().ok()
}

/// So many per cent of an amount, rounded up to a quantity that one would type.
fn roomy(amount: u64, percent: u64) -> String {
    match (amount / 100).saturating_mul(percent).div_ceil(64 * MIB).max(1) * 64 {
        mebibytes @ ..1024 => format!("{mebibytes}Mi"),
        mebibytes => format!("{}Gi", mebibytes.div_ceil(1024)),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Of jobs that request 2 cores and 4Gi.
    fn hints_for(wall_millis: u64, millicpus: u64, mebibytes: u64) -> String {
        let spread = |amount| json!({"mean": amount, "max": amount});
        let report = json!({
            "batch": "sweep", "expired": false, "troubles": [],
            "counts": kondor_crds::queue::Counts::default(),
            "requests": {"cpu": "2", "memory": "4Gi"}, "wallMillis": spread(wall_millis),
            "millicpus": spread(millicpus), "peakMemoryBytes": spread(mebibytes * MIB),
        });
        hints(&serde_json::from_value(report).unwrap()).join("\n")
    }

    #[test]
    fn only_use_that_is_far_from_the_request_or_at_its_limit_gets_a_hint() {
        assert_eq!(hints_for(60_000, 1_500, 3_000), "");
        assert_eq!(hints_for(100, 10, 3_000), "");
        assert!(hints_for(60_000, 1_500, 100).contains("With 192Mi, more"));
        assert!(hints_for(60_000, 1_500, 4_000).ends_with("try 6Gi."));
        assert!(
            hints_for(60_000, 200, 3_000).contains("2 cores and used 0.2 on average. With fewer")
        );
        assert!(hints_for(60_000, 8_000, 3_000).contains("only their request"));
    }
}
