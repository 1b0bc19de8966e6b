//! The attributes of a job's ad that only a schedd sets.

/// How a job stands. Policy expressions and constraints can read these, and matching can't.
pub const JOB_STATE_ATTRIBUTES: &[&str] = &[
    "CompletionDate",
    "CumulativeSuspensionTime",
    "EnteredCurrentStatus",
    "ExitBySignal",
    "ExitCode",
    "ExitSignal",
    "ExitStatus",
    "HoldReason",
    "HoldReasonCode",
    "HoldReasonSubCode",
    "JobCurrentStartDate",
    "JobStartDate",
    "JobStatus",
    "LastHoldReason",
    "LastRemoteHost",
    "MemoryUsage",
    "NumHolds",
    "NumJobCompletions",
    "ReleaseReason",
    "RemoteHost",
    "RemoteUserCpu",
    "RemoteWallClockTime",
    "RemoveReason",
    "ShadowBday",
];
