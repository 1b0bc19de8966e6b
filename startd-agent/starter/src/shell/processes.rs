//! What only the first process of a container may do.

use std::{
    io, thread,
    time::{Duration, Instant},
};

use nix::{
    errno::Errno,
    sys::{
        prctl,
        signal::{Signal, kill},
        wait::{Id, WaitPidFlag, waitid},
    },
    unistd::Pid,
};

use super::{Context, Error};

/// A killed process can take seconds to free its memory, and for ever to leave a dead file server.
const DEATH_TIMEOUT: Duration = Duration::from_secs(5);
const DEATH_POLL: Duration = Duration::from_micros(500);

/// Proof that this is PID 1, so that every other process in sight is the job's.
#[derive(Clone, Copy)]
pub struct FirstProcess(());

impl FirstProcess {
    pub fn claim() -> Result<Self, Error> {
        if std::process::id() != 1 {
            return Err(Error::NotFirstProcess);
        }
        // Jobs have the same user, and could otherwise trace the starter and read its memory.
        prctl::set_dumpable(false).to("hide from jobs")?;
        Ok(Self(()))
    }

    /// Reaches every group and session, and a child that is just being forked. A shell would pass
    /// no signal on to the program that it waits for.
    pub fn signal_others(self, signal: Signal) {
        // It fails only if there is none.
        let _ = kill(Pid::from_raw(-1), signal);
    }

    /// Every process of a job descends from this one, which also inherits the orphans.
    pub fn has_children(self) -> bool {
        let peek = WaitPidFlag::WEXITED | WaitPidFlag::WNOHANG | WaitPidFlag::WNOWAIT;
        waitid(Id::All, peek | WaitPidFlag::__WALL) != Err(Errno::ECHILD)
    }

    /// `reap` is to collect the children that have ended.
    pub fn be_alone(self, mut reap: impl FnMut()) -> Result<(), Error> {
        let deadline = Instant::now() + DEATH_TIMEOUT;
        // It succeeds while there is any other process, dead or alive.
        while kill(Pid::from_raw(-1), Signal::SIGKILL).is_ok() {
            if Instant::now() > deadline {
                return Err(io::ErrorKind::TimedOut).to("kill the job's last processes");
            }
            thread::sleep(DEATH_POLL);
            reap();
        }
        Ok(())
    }
}
