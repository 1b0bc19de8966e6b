//! Tells a memory kill from any other SIGKILL.

use std::{fs::File, os::unix::fs::FileExt};

/// Where a container sees its own cgroup's counter, under cgroup v2 and v1.
const COUNTERS: [&str; 2] =
    ["/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"];

pub struct OomKills(File);

impl OomKills {
    pub fn open() -> Option<Self> {
        COUNTERS.into_iter().find_map(|path| File::open(path).ok()).map(Self)
    }

    pub fn count(&self) -> Option<u64> {
        let mut buffer = [0; 512];
        let length = self.0.read_at(&mut buffer, 0).ok()?;
        let text = str::from_utf8(&buffer[..length]).ok()?;
        text.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok())
    }
}
