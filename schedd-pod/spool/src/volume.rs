//! The room on the volume that the spool shares with the queue.
//!
//! The queue stands still while it can't write. So files give way first, then logs, and then new work.

use std::{fs::File, io};

/// The spool leaves the queue a tenth of the volume, up to this.
const MAX_RESERVE_BYTES: u64 = 1 << 30;

#[derive(Clone, Copy)]
pub struct Volume {
    total_bytes: u64,
    free_bytes: u64,
}

impl Volume {
    pub fn of(file: &File) -> io::Result<Self> {
        let volume = rustix::fs::fstatvfs(file)?;
        let bytes = |blocks: u64| blocks.saturating_mul(volume.f_frsize);
        Ok(Self { total_bytes: bytes(volume.f_blocks), free_bytes: bytes(volume.f_bavail) })
    }

    pub fn room_for_files(self) -> u64 {
        self.free_bytes.saturating_sub(self.reserve())
    }

    /// What is left is for results, and no longer for logs.
    pub fn is_nearly_full(self) -> bool {
        self.free_bytes < self.reserve() / 2
    }

    /// What is left is for the results of the jobs that run.
    pub fn is_full(self) -> bool {
        self.free_bytes < self.reserve() / 4
    }

    fn reserve(self) -> u64 {
        MAX_RESERVE_BYTES.min(self.total_bytes / 10)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_give_way_before_logs_and_logs_before_new_work() {
        for (total_bytes, reserve) in [(1000, 100), (1 << 40, 1 << 30)] {
            let with = |free_bytes| {
                let volume = Volume { total_bytes, free_bytes };
                (volume.room_for_files(), volume.is_nearly_full(), volume.is_full())
            };
            let levels = [reserve + 7, reserve / 2, reserve / 2 - 1, reserve / 4 - 1];
            assert_eq!(
                levels.map(with),
                [(7, false, false), (0, false, false), (0, true, false), (0, true, true)]
            );
        }
    }
}
