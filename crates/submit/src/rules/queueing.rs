//! A job's place and state in the queue.

use super::Outcome;
use crate::Refusal;
use crate::jobs::{Draft, Spellings};
use crate::values::unquote;

const IDLE: i64 = 1;
const HELD: i64 = 5;
const SUBMITTED_ON_HOLD: i64 = 15;

const COUNTS: &str = "CommittedSlotTime CommittedSuspensionTime CommittedTime CumulativeSlotTime \
    CumulativeSuspensionTime CurrentHosts ExitStatus JobNotification JobPrio JobSubmitMethod \
    LastSuspensionTime NumCkpts NumJobCompletions NumJobStarts NumRestarts NumSystemHolds \
    TotalSuspensions";
const TIMES: &str = "CumulativeRemoteSysCpu CumulativeRemoteUserCpu RemoteSysCpu RemoteUserCpu \
    RemoteWallClockTime";

/// What every job starts with. The jobs after the first inherit it.
pub fn new_job(job: &mut Draft) -> Outcome {
    COUNTS.split(' ').for_each(|name| job.default(name, 0));
    TIMES.split(' ').for_each(|name| job.default(name, 0.0));
    let (request, now) = (job.request, job.macros.site.now);
    job.default("ClusterId", super::program::as_integer(request.cluster));
    job.default("Owner", request.owner);
    job.default("QDate", now);
    job.default("EnteredCurrentStatus", now);
    job.default("MyType", "Job");
    job.default("TargetType", "Machine");
    job.default("MinHosts", 1);
    job.default("MaxHosts", 1);
    job.default("ExitBySignal", false);
    job.default("LeaveJobInQueue", false);
    job.default("JobLeaseDuration", 2400);
    if request.file_name != "-" {
        job.default("JobSubmitFile", request.file_name);
    }
    Ok(())
}

pub fn state(job: &mut Draft) -> Outcome {
    if let Some((true, given)) = job.boolean(&["hold"])? {
        job.set("JobStatus", HELD, &given);
        job.put("HoldReason", "submitted on hold at user's request", None);
        job.put("HoldReasonCode", SUBMITTED_ON_HOLD, None);
    } else {
        job.put("JobStatus", IDLE, None);
    }

    let Some(given) = job.command(&["notification", "JobNotification"])? else { return Ok(()) };
    let occasions = ["never", "always", "complete", "error", "start"];
    let occasion = occasions.iter().position(|word| word.eq_ignore_ascii_case(&given.text));
    let occasion = occasion.ok_or_else(|| {
        given.refuse("Notification must be 'Never', 'Always', 'Complete', 'Start', or 'Error'")
    })?;
    job.set("JobNotification", occasion as i64, &given);
    job.findings.ignored.extend((occasion > 0).then_some("notification"));
    Ok(())
}

pub fn batch_name(job: &mut Draft) -> Outcome {
    if let Some(given) = job.command(&["batch_name", "JobBatchName"])? {
        job.set("JobBatchName", unquote(&given.text), &given);
    }
    if let Some(given) = job.command(&["description", "JobDescription"])? {
        job.set("JobDescription", given.text.as_str(), &given);
    }
    Ok(())
}

pub fn accounting(job: &mut Draft) -> Outcome {
    let mut group = job.command(&["accounting_group", "AccountingGroup"])?;
    let user = job.command(&["accounting_group_user", "AcctGroupUser"])?;
    for (name, given) in [("accounting_group", &group), ("accounting_group_user", &user)] {
        if let Some(given) = given.as_ref().filter(|given| given.text.contains(char::is_whitespace))
        {
            return Err(given.refuse(format!("Invalid {name}: {}", given.text)));
        }
    }
    if let Some((true, mut given)) = job.boolean(&["nice_user", "NiceUser"])? {
        job.set("MaxJobRetirementTime", 0, &given);
        given.text = "nice-user".into();
        group = group.or(Some(given));
    }
    let Some(cause) = group.as_ref().or(user.as_ref()) else { return Ok(()) };
    let user = user.as_ref().map_or(job.request.owner, |user| &user.text);
    job.set("AcctGroupUser", user, cause);
    if let Some(group) = &group {
        job.set("AcctGroup", group.text.as_str(), group);
        job.set("AccountingGroup", format!("{}.{user}", group.text), group);
    } else {
        job.set("AccountingGroup", user, cause);
    }
    Ok(())
}

/// The commands that are about the submission as a whole.
pub fn submission(job: &mut Draft) -> Outcome {
    let max_idle = limit(job, &["max_idle", "materialize_max_idle", "JobMaterializeMaxIdle"])?;
    max_idle.inspect(|&jobs| job.put("JobMaterializeMaxIdle", i64::from(jobs), None));
    job.findings.max_idle = max_idle;
    job.findings.max_materialize = limit(job, &["max_materialize", "JobMaterializeLimit"])?;
    let only_warns = job.command(&["skip_filechecks"])?.is_some_and(|given| given.text == "warn");
    job.findings.skips_file_checks |=
        only_warns || job.boolean(&["skip_filechecks"])?.is_some_and(|(skips, _)| skips);
    Ok(())
}

fn limit(job: &mut Draft, spellings: Spellings) -> Result<Option<u32>, Refusal> {
    let Some((jobs, given)) = job.integer(spellings)? else { return Ok(None) };
    if jobs < 1 {
        return Err(given.refuse(format!("a limit of {jobs} jobs would let none start")));
    }
    Ok(Some(jobs.try_into().unwrap_or(u32::MAX)))
}
