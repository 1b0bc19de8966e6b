//! System V IPC objects, which outlive the processes that made them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Seek},
};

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

/// The kernel's lists, kept open because they are read after every job.
pub struct IpcTables(Vec<(IpcKind, File)>);

impl IpcTables {
    pub fn open() -> io::Result<Self> {
        let mut tables = Vec::new();
        for (kind, path) in TABLES {
            tables.extend(if_present(File::open(path))?.map(|table| (kind, table)));
        }
        Ok(Self(tables))
    }

    pub fn clear(&self, _: FirstProcess) -> io::Result<()> {
        for (kind, table) in &self.0 {
            let mut table = BufReader::new(table);
            table.rewind()?;
            let rows: Vec<_> = table.lines().collect::<Result<_, _>>()?;
            for row in rows.iter().skip(1) {
                let id = row.split_whitespace().nth(1).and_then(|id| id.parse().ok());
                remove_ipc_object(*kind, id.ok_or(io::ErrorKind::InvalidData)?)?;
            }
        }
        Ok(())
    }
}
