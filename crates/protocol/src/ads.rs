//! The attributes of a job's ad that only a schedd sets.

/// How a job stands. Policy expressions and constraints can read these, and matching can't.
pub const JOB_STATE_ATTRIBUTES: &[&str] = &[
    "CompletionDate",
    "EnteredCurrentStatus",
    "ExitBySignal",
    "ExitCode",
    "HoldReason",
    "HoldReasonCode",
    "HoldReasonSubCode",
    "JobCurrentStartDate",
    "JobStatus",
    "LastRemoteHost",
    "MemoryUsage",
    "NumHolds",
    "RemoteHost",
    "RemoteUserCpu",
    "RemoteWallClockTime",
];
