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

use super::{Context, Error, sys};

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

    /// Says whether there was any other process, dead or alive.
    pub fn kill_others(self) -> bool {
        kill(Pid::from_raw(-1), Signal::SIGKILL).is_ok()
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

    pub fn be_alone(self) -> Result<(), Error> {
        let deadline = Instant::now() + DEATH_TIMEOUT;
        while self.kill_others() {
            if Instant::now() > deadline {
                return Err(io::ErrorKind::TimedOut).to("kill the job's last processes");
            }
            thread::sleep(DEATH_POLL);
            while sys::reap().is_some() {}
        }
        Ok(())
    }
}
