//! What each of the commands does to a job, and HTCondor's words for it.

use kondor_crds::queue::Verb;

use super::jobs::Status;
use crate::condor::arguments::JobId;

#[derive(Clone, Copy, PartialEq)]
pub enum Deed {
    Hold,
    Release,
    Remove,
    /// `condor_rm -forcex`
    Force,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Done,
    NotFound,
    AlreadyHeld,
    WrongState,
}

impl Deed {
    pub fn command(self) -> &'static str {
        match self {
            Self::Hold => "condor_hold",
            Self::Release => "condor_release",
            Self::Remove | Self::Force => "condor_rm",
        }
    }

    /// A removal leaves nothing to force.
    pub(super) fn verb(self) -> Option<Verb> {
        match self {
            Self::Hold => Some(Verb::Hold),
            Self::Release => Some(Verb::Release),
            Self::Remove => Some(Verb::Remove),
            Self::Force => None,
        }
    }

    /// For a job that is in the queue.
    pub(super) fn verdict(self, status: Status) -> Verdict {
        match (self, status) {
            (Self::Hold, Status::Active) | (Self::Release, Status::Held) | (Self::Remove, _) => {
                Verdict::Done
            }
            (Self::Hold, Status::Held) => Verdict::AlreadyHeld,
            _ => Verdict::WrongState,
        }
    }

    pub(super) fn leads_to(self, status: Status) -> bool {
        match self {
            Self::Hold => status == Status::Held,
            Self::Release => matches!(status, Status::Active | Status::Completed),
            Self::Remove | Self::Force => matches!(status, Status::Removed | Status::Completed),
        }
    }

    pub(super) fn to_do(self) -> &'static str {
        match self {
            Self::Hold => "hold",
            Self::Release => "release",
            Self::Remove | Self::Force => "remove",
        }
    }

    pub(super) fn done(self) -> &'static str {
        match self {
            Self::Hold => "held",
            Self::Release => "released",
            Self::Remove => "marked for removal",
            Self::Force => "removed locally (remote state unknown)",
        }
    }

    pub(super) fn report(self, id: JobId, verdict: Verdict) -> String {
        match (verdict, self) {
            (Verdict::Done, _) => format!("Job {id} {}", self.done()),
            (Verdict::NotFound, _) => format!("Job {id} not found"),
            (Verdict::AlreadyHeld, _) => format!("Job {id} already held"),
            (Verdict::WrongState, Self::Hold) => format!("Permission denied to hold job {id}"),
            (Verdict::WrongState, Self::Release) => format!("Job {id} not held to be released"),
            (Verdict::WrongState, Self::Remove | Self::Force) => {
                format!("Job {id} not in `X' state to be forcibly removed")
            }
        }
    }
}
