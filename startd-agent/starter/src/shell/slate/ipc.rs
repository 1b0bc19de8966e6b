//! System V IPC objects, which outlive the processes that made them.

use std::{fs, io};

use crate::shell::{
    if_present,
    processes::FirstProcess,
    sys::{IpcKind, remove_ipc_object},
};

const TABLES: [(IpcKind, &str); 3] = [
    (IpcKind::Memory, "/proc/sysvipc/shm"),
    (IpcKind::Queue, "/proc/sysvipc/msg"),
    (IpcKind::Semaphores, "/proc/sysvipc/sem"),
];

pub fn clear(_: FirstProcess) -> io::Result<()> {
    for (kind, path) in TABLES {
        let table = if_present(fs::read_to_string(path))?.unwrap_or_default();
        for row in table.lines().skip(1) {
            let id = row.split_whitespace().nth(1).and_then(|id| id.parse().ok());
            remove_ipc_object(kind, id.ok_or(io::ErrorKind::InvalidData)?)?;
        }
    }
    Ok(())
}
