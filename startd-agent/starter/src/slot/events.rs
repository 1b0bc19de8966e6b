//! What a slot asks of its shell, and what it is told in return.

use std::time::Duration;

use kondor_protocol::v1::{Run, Saved};

#[cfg(doc)]
use super::Slot;

#[derive(Debug, PartialEq)]
pub enum Action {
    /// To be followed by [`Slot::connected`] or [`Slot::disconnected`].
    Dial,
    HangUp,
    /// Make the job's folder and bring its files. To be followed by [`Slot::prepared`] or
    /// [`Slot::job_ended`].
    Prepare(Box<Run>),
    /// Start the job's process. To be followed by [`Slot::job_ended`].
    Launch,
    /// SIGSTOP for all of the job.
    Suspend,
    /// SIGCONT for all of the job.
    Continue,
    /// SIGTERM for all of the job.
    Terminate,
    /// SIGKILL for all of the job.
    Kill,
    /// To be followed by [`Slot::saved`].
    Save(Saved),
    /// Cut short the transfer that is under way, if any. Its end is reported as usual.
    Abandon,
    /// To be followed by [`Slot::cleaned`].
    Clean,
    /// The slot is leaving and holds nothing.
    Exit,
    /// The lease has run out. The job is to die with the starter.
    GiveUp,
}

#[derive(Debug, PartialEq)]
pub enum Ending {
    Exited(Exit, Usage),
    /// A signal ended the main process, and since any SIGTERM no other has exited by itself. So
    /// what they were writing may be torn.
    Signalled(Exit, Usage),
    /// The kernel killed one of the job's processes, and the main one ended so.
    OutOfMemory(Exit, Usage),
    CannotStart(String),
    InputFailed(String),
    /// No process ran, through no fault of the job's.
    Interrupted(String),
}

/// How a job's main process ended.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exit {
    Code(i32),
    Signal(i32),
}

/// What all the processes of one attempt took.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Usage {
    pub cpu_time: Duration,
    pub peak_memory_bytes: u64,
}

#[derive(Debug, PartialEq)]
pub enum Saving {
    /// A problem is one that the user has to mend.
    Done { is_in_spool: bool, problem: Option<String> },
    /// Through no fault of the job's.
    Interrupted(String),
}

impl Saving {
    pub const NOTHING_TO_SAVE: Self = Self::Done { is_in_spool: false, problem: None };
}
