//! All that a job can leave behind in its container, processes aside, and how it is undone.

mod ads;
mod folders;
mod heritage;
mod inode;
mod ipc;
mod mounts;
mod tree;

use std::{
    fs::{self, File},
    io,
    path::PathBuf,
};

use super::{Context, Error, if_present, processes::FirstProcess};
pub use ads::AdFiles;
use folders::Folder;
use heritage::Heritage;
use inode::Inode;
use ipc::IpcTables;
use mounts::Mounts;

const RUNTIME_FOLDERS: [&str; 2] = ["/dev/shm", "/dev/mqueue"];
const TERMINATION_LOG: &str = "/dev/termination-log";
const MOUNT_TABLE: &str = "/proc/self/mountinfo";

pub struct Slate {
    first: FirstProcess,
    heritage: Heritage,
    ipc: IpcTables,
    folders: Vec<Folder>,
    termination_log: Option<Inode>,
}

impl Slate {
    /// Notes how things stand before the first job.
    pub fn record(first: FirstProcess, wipe: impl Iterator<Item = PathBuf>) -> Result<Self, Error> {
        let runtime = RUNTIME_FOLDERS.map(PathBuf::from).into_iter().filter(|path| path.exists());
        let roots = wipe
            .chain(runtime)
            .map(|path| path.canonicalize().to(format_args!("find {}", path.display())))
            .collect::<Result<_, _>>()?;
        let table = fs::read(MOUNT_TABLE).to(format_args!("read {MOUNT_TABLE}"))?;
        let folders = Mounts::parse(&table)
            .plan(roots)
            .into_iter()
            .filter(|(path, _)| path.is_dir())
            .map(|(path, kept)| {
                Folder::record(&path, kept).to(format_args!("open {}", path.display()))
            })
            .collect::<Result<_, _>>()?;
        let log = File::options().write(true).open(TERMINATION_LOG).and_then(Inode::record);
        Ok(Self {
            first,
            heritage: Heritage::record().to("read the starter's limits")?,
            ipc: IpcTables::open().to("open the lists of System V IPC")?,
            folders,
            termination_log: if_present(log).to(format_args!("open {TERMINATION_LOG}"))?,
        })
    }

    /// No other process may be alive. After an error the slot is unfit for another job.
    pub fn restore(&self) -> Result<(), Error> {
        self.heritage.restore().to("restore what jobs inherit from the starter")?;
        self.ipc.clear(self.first).to("clear System V IPC")?;
        for folder in &self.folders {
            folder.empty().to(format_args!("empty {}", folder.path().display()))?;
        }
        self.termination_log.iter().try_for_each(truncate).to("empty the termination log")
    }
}

fn truncate(log: &Inode) -> io::Result<()> {
    if log.restore()?.len() > 0 { log.file().set_len(0) } else { Ok(()) }
}
