//! What new values for HTCondor's attributes mean to Kondor's queue.

use std::collections::BTreeMap;

use kondor_classad::{Ad, Context, Expr, Value, is_attribute_name};
use kondor_crds::queue::Edits;

const IMMUTABLE: [&str; 7] =
    ["ClusterId", "CurrentTime", "MyType", "Owner", "ProcId", "TargetType", "User"];

/// These became parts of the JobBatch, or of the follower's record, when the job was submitted. A
/// new value in the ad would be shown and do nothing.
const SETTLED: &[(&str, &[&str])] = &[
    (
        "remove the job, and submit it again",
        &[
            "AccountingGroup",
            "AcctGroup",
            "AcctGroupUser",
            "Args",
            "Arguments",
            "Cmd",
            "DockerNetworkType",
            "DockerOverrideEntrypoint",
            "Env",
            "Environment",
            "Err",
            "In",
            "Iwd",
            "JobUniverse",
            "LeaveJobInQueue",
            "Out",
            "OutputDestination",
            "PreserveRelativePaths",
            "ShouldTransferFiles",
            "StreamErr",
            "StreamOut",
            "TransferCheckpoint",
            "TransferExecutable",
            "TransferInput",
            "TransferOutput",
            "TransferOutputRemaps",
            "UserLog",
            "WhenToTransferOutput",
        ],
    ),
    (
        "change it for the whole cluster with `kubectl edit jobbatch`",
        &[
            "AllowedExecuteDuration",
            "AllowedJobDuration",
            "ConcurrencyLimits",
            "JobMaterializeLimit",
            "JobMaxRetries",
            "JobMaxVacateTime",
            "KillSig",
            "OnExitHold",
            "OnExitHoldReason",
            "OnExitHoldSubCode",
            "OnExitRemove",
            "PeriodicHold",
            "PeriodicHoldReason",
            "PeriodicHoldSubCode",
            "PeriodicRelease",
            "PeriodicRemove",
            "SuccessCheckpointExitCode",
        ],
    ),
    (
        "use condor_hold, condor_release or condor_rm",
        &["HoldReason", "HoldReasonCode", "HoldReasonSubCode", "JobStatus"],
    ),
];

#[derive(Debug, thiserror::Error)]
pub enum Refusal {
    #[error("Update aborted, illegal attribute-name specified for attribute \"{0}\".")]
    Name(String),
    #[error("Update aborted, illegal value for : {0}")]
    Syntax(String),
    #[error("Update of immutable attribute \"{0}\" is not allowed.")]
    Immutable(String),
    #[error("Update of attribute \"{name}\" would have no effect in Kondor: {way_round}.")]
    Settled { name: String, way_round: &'static str },
    #[error("Update aborted, {name} must be {wanted}, and refer to no attribute.")]
    Value { name: String, wanted: &'static str },
}

#[derive(Default)]
pub struct Plan {
    pub edits: Edits,
    /// A request whose resource only the AccessPoint can name.
    pub gpus: Option<String>,
}

impl Plan {
    pub fn new(values: &BTreeMap<String, String>) -> Result<Self, Refusal> {
        let mut plan = Self::default();
        values.iter().try_for_each(|(name, text)| plan.add(name, text))?;
        Ok(plan)
    }

    fn add(&mut self, name: &str, text: &str) -> Result<(), Refusal> {
        let expr = checked(name, text)?;
        let nobody = Ad::default();
        let value = expr.eval(&Context { my: &nobody, target: &nobody, now: 0, seed: 0 });
        let unfit = |wanted| Refusal::Value { name: name.into(), wanted };
        let amount = || {
            let number = value.as_number().filter(|it| it.is_finite() && *it >= 0.0);
            number.map(f64::abs).ok_or_else(|| unfit("a number from 0"))
        };
        let Edits { image, requests, priority, attributes } = &mut self.edits;
        let mut request = |resource: &str, quantity| requests.insert(resource.into(), quantity);
        match name.to_ascii_lowercase().as_str() {
            "requestcpus" => drop(request("cpu", format!("{}m", (amount()? * 1000.0).round()))),
            "requestmemory" => drop(request("memory", format!("{}Mi", amount()?.ceil()))),
            "requestdisk" => drop(request("ephemeral-storage", format!("{}Ki", amount()?.ceil()))),
            "requestgpus" => self.gpus = Some(amount()?.ceil().to_string()),
            "jobprio" => {
                let Value::Int(number) = value else { return Err(unfit("an integer")) };
                *priority = Some(number.try_into().map_err(|_| unfit("an integer of 32 bits"))?);
            }
            "dockerimage" | "containerimage" => {
                let text = value.as_str().ok_or_else(|| unfit("a string in double quotes"))?;
                *image = Some(text.strip_prefix("docker://").unwrap_or(text).into());
            }
            _ => drop(attributes.insert(name.into(), expr.to_string())),
        }
        Ok(())
    }
}

fn checked(name: &str, text: &str) -> Result<Expr, Refusal> {
    let is_among = |names: &[&str]| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    if !is_attribute_name(name) {
        return Err(Refusal::Name(name.into()));
    }
    let expr = text.parse().map_err(|_| Refusal::Syntax(name.into()))?;
    if is_among(&IMMUTABLE) {
        return Err(Refusal::Immutable(name.into()));
    }
    match SETTLED.iter().find(|(_, names)| is_among(names)) {
        Some((way_round, _)) => Err(Refusal::Settled { name: name.into(), way_round }),
        None => Ok(expr),
    }
}
