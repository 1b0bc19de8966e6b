//! The counters of the container's own cgroup, under cgroup v2 and v1.

use std::{fs::File, os::unix::fs::FileExt, time::Duration};

use super::log;

/// Tells a memory kill from any other SIGKILL.
pub struct OomKills(Counter);

impl OomKills {
    pub fn open() -> Option<Self> {
        let paths = ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];
        paths.into_iter().find_map(|path| Counter::open(path, "oom_kill ")).map(Self)
    }

    pub fn count(&self) -> Option<u64> {
        self.0.read()
    }
}

/// The memory that can't be given back: the processes' own, and shared memory such as `/dev/shm`.
pub struct MemoryInUse([Counter; 2]);

impl MemoryInUse {
    pub fn open() -> Option<Self> {
        let open = |path, own, shared| {
            Some(Self([Counter::open(path, own)?, Counter::open(path, shared)?]))
        };
        open("/sys/fs/cgroup/memory.stat", "anon ", "shmem ")
            .or_else(|| open("/sys/fs/cgroup/memory/memory.stat", "total_rss ", "total_shmem "))
    }

    pub fn bytes(&self) -> u64 {
        self.0.iter().filter_map(Counter::read).fold(0, u64::saturating_add)
    }
}

type Unit = fn(u64) -> Duration;

pub struct CpuTime(Option<(Counter, Unit)>);

impl CpuTime {
    pub fn open() -> Self {
        if let Some(counter) = Counter::open("/sys/fs/cgroup/cpu.stat", "usage_usec ") {
            Self(Some((counter, Duration::from_micros)))
        } else if let Some(counter) = Counter::open("/sys/fs/cgroup/cpuacct/cpuacct.usage", "") {
            Self(Some((counter, Duration::from_nanos)))
        } else {
            log("no CPU cgroup is in sight, so jobs will count as the load of the node's owner");
            Self(None)
        }
    }

    /// All that the container has used.
    pub fn read(&self) -> Duration {
        self.0.as_ref().and_then(|(counter, unit)| counter.read().map(unit)).unwrap_or_default()
    }
}

struct Counter {
    file: File,
    /// What comes before the number on its line.
    label: &'static str,
}

impl Counter {
    fn open(path: &str, label: &'static str) -> Option<Self> {
        File::open(path).ok().map(|file| Self { file, label })
    }

    fn read(&self) -> Option<u64> {
        let mut buffer = [0; 4096];
        let length = self.file.read_at(&mut buffer, 0).ok()?;
        let text = str::from_utf8(&buffer[..length]).ok()?;
        text.lines().find_map(|line| line.strip_prefix(self.label)?.parse().ok())
    }
}
