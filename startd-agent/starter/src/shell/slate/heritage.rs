//! What a job can change in the starter's own process, for the next job to inherit.

use std::io;

use nix::{
    libc::{c_long, rlim_t},
    sched::{CpuSet, sched_getaffinity, sched_setaffinity},
    sys::resource::{Resource, getrlimit},
    unistd::Pid,
};

use crate::shell::sys;

const THIS_PROCESS: Pid = Pid::from_raw(0);
const RESOURCES: [Resource; 16] = {
    use Resource::*;
    [
        RLIMIT_AS,
        RLIMIT_CORE,
        RLIMIT_CPU,
        RLIMIT_DATA,
        RLIMIT_FSIZE,
        RLIMIT_LOCKS,
        RLIMIT_MEMLOCK,
        RLIMIT_MSGQUEUE,
        RLIMIT_NICE,
        RLIMIT_NOFILE,
        RLIMIT_NPROC,
        RLIMIT_RSS,
        RLIMIT_RTPRIO,
        RLIMIT_RTTIME,
        RLIMIT_SIGPENDING,
        RLIMIT_STACK,
    ]
};

pub struct Heritage {
    limits: Vec<(rlim_t, rlim_t)>,
    priorities: [c_long; 3],
    cpus: CpuSet,
}

impl Heritage {
    pub fn record() -> nix::Result<Self> {
        Ok(Self {
            limits: RESOURCES.into_iter().map(getrlimit).collect::<Result<_, _>>()?,
            priorities: sys::priorities(),
            cpus: sched_getaffinity(THIS_PROCESS)?,
        })
    }

    /// Without privileges, a lowered limit or priority can't be raised again.
    pub fn restore(&self) -> io::Result<()> {
        let now = Self::record()?;
        if now.limits != self.limits {
            return Err(io::Error::other("a resource limit has changed"));
        }
        if now.priorities != self.priorities {
            return Err(io::Error::other("a scheduling priority has changed"));
        }
        if now.cpus != self.cpus {
            sched_setaffinity(THIS_PROCESS, &self.cpus)?;
        }
        Ok(())
    }
}
