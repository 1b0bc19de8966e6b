//! The commands that each become one attribute.

use self::Kind::{Boolean, Expression, Integer, Text};
use super::Outcome;
use crate::jobs::{Draft, Spellings};
use crate::values::unquote;

#[derive(Clone, Copy)]
enum Kind {
    Expression,
    Text,
    Boolean,
    Integer,
}

/// The last spelling of each is its attribute's name.
const EFFECTIVE: &[(Spellings, Kind)] = &[
    (&["periodic_hold", "PeriodicHold"], Expression),
    (&["periodic_hold_reason", "PeriodicHoldReason"], Expression),
    (&["periodic_hold_subcode", "PeriodicHoldSubCode"], Expression),
    (&["periodic_release", "PeriodicRelease"], Expression),
    (&["periodic_remove", "PeriodicRemove"], Expression),
    (&["on_exit_hold", "OnExitHold"], Expression),
    (&["on_exit_hold_reason", "OnExitHoldReason"], Expression),
    (&["on_exit_hold_subcode", "OnExitHoldSubCode"], Expression),
    (&["leave_in_queue", "LeaveJobInQueue"], Expression),
    (&["allowed_job_duration", "AllowedJobDuration"], Expression),
    (&["allowed_execute_duration", "AllowedExecuteDuration"], Expression),
    (&["priority", "prio", "JobPrio"], Integer),
    (&["rank", "preferences", "Rank"], Expression),
    (&["batch_id", "JobBatchId"], Text),
    (&["project_name", "ProjectName"], Text),
    (&["docker_network_type", "DockerNetworkType"], Text),
    (&["docker_pull_policy", "DockerPullPolicy"], Text),
    (&["docker_override_entrypoint", "DockerOverrideEntrypoint"], Boolean),
    (&["preserve_relative_paths", "PreserveRelativePaths"], Boolean),
    (&["transfer_checkpoint_files", "TransferCheckpoint"], Text),
];

/// Likewise, but nothing in Kondor acts on them.
const IGNORED: &[(Spellings, Kind)] = &[
    (&["container_target_dir", "ContainerTargetDir"], Text),
    (&["core_size", "CoreSize"], Integer),
    (&["email_attributes", "EmailAttributes"], Text),
    (&["job_ad_information_attrs", "JobAdInformationAttrs"], Text),
    (&["job_lease_duration", "JobLeaseDuration"], Expression),
    (&["job_machine_attrs", "JobMachineAttrs"], Text),
    (&["job_max_vacate_time", "JobMaxVacateTime"], Expression),
    (&["keep_claim_idle", "KeepClaimIdle"], Expression),
    (&["kill_sig_timeout", "KillSigTimeout"], Integer),
    (&["max_job_retirement_time", "MaxJobRetirementTime"], Expression),
    (&["max_transfer_input_mb", "MaxTransferInputMB"], Expression),
    (&["max_transfer_output_mb", "MaxTransferOutputMB"], Expression),
    (&["next_job_start_delay", "NextJobStartDelay"], Expression),
    (&["notify_user", "NotifyUser"], Text),
    (&["periodic_vacate", "PeriodicVacate"], Expression),
    (&["run_as_owner", "RunAsOwner"], Boolean),
    (&["stack_size", "StackSize"], Expression),
    (&["submit_event_notes", "SubmitEventNotes"], Text),
    (&["want_graceful_removal", "WantGracefulRemoval"], Expression),
    (&["want_io_proxy", "WantIOProxy"], Boolean),
];

pub fn commands(job: &mut Draft) -> Outcome {
    // Unlike other attributes, a rank is not inherited.
    job.put("Rank", 0.0, None);
    for &(spellings, kind) in EFFECTIVE {
        set(job, spellings, kind)?;
    }
    for &(spellings, kind) in IGNORED {
        if set(job, spellings, kind)? {
            job.findings.ignored.extend(spellings.first());
        }
    }
    Ok(())
}

/// Whether the command is given.
fn set(job: &mut Draft, spellings: Spellings, kind: Kind) -> Result<bool, crate::Refusal> {
    let name = spellings.last().unwrap_or(&"");
    let done = match kind {
        Boolean => job.boolean(spellings)?.map(|(value, given)| job.set(name, value, &given)),
        Integer => job.integer(spellings)?.map(|(value, given)| job.set(name, value, &given)),
        Text => job.command(spellings)?.map(|given| job.set(name, unquote(&given.text), &given)),
        Expression => {
            job.command(spellings)?.map(|given| job.set_expression(name, &given)).transpose()?
        }
    };
    Ok(done.is_some())
}
