//! Starting the one follower. Whoever gets the lock starts it, and hands the lock over as its stdin.

use std::{
    env,
    fs::{self, File, TryLockError},
    io,
    os::{
        fd::{AsFd, RawFd},
        unix::{fs::FileExt, process::CommandExt},
    },
    path::Path,
    process::{self, Command, Stdio},
    thread,
};

use nix::{libc::O_CLOEXEC, unistd};

use super::{
    NAME,
    fault::{At, Fault},
    home::Home,
};

const MAX_LOG_BYTES: u64 = 1 << 20;
const DESCRIPTORS: &str = "/proc/self/fdinfo";

/// Does nothing if one is running.
pub fn start(home: &Home) -> Result<(), Fault> {
    let (lock_path, log_path) = (home.lock(), home.log());
    let lock = File::options().write(true).create(true).truncate(false).open(&lock_path);
    let lock = lock.at(&lock_path)?;
    if !try_lock(&lock).at(&lock_path)? {
        return Ok(());
    }
    if fs::metadata(&log_path).is_ok_and(|log| log.len() > MAX_LOG_BYTES) {
        fs::rename(&log_path, log_path.with_added_extension("old")).at(&log_path)?;
    }
    let log = File::options().append(true).create(true).open(&log_path).at(&log_path)?;
    let program = env::current_exe().at(NAME.as_ref())?;
    let mut command = Command::new(&program);
    command.arg0(NAME).current_dir("/").stdin(lock).stdout(Stdio::null()).stderr(log);
    let mut follower = command.spawn().at(&program)?;
    // A command that outlives it leaves no zombie.
    thread::spawn(move || follower.wait());
    Ok(())
}

/// Leaves the caller's terminal and pipes, and gives the lock.
pub fn detach(home: &Home) -> Result<File, Fault> {
    unistd::setsid().at(NAME.as_ref())?;
    close_inherited().at(DESCRIPTORS.as_ref())?;
    let lock = File::from(io::stdin().as_fd().try_clone_to_owned().at(&home.lock())?);
    // A full disk must not keep it from running.
    let _ = lock.set_len(0).and(lock.write_all_at(format!("{}\n", process::id()).as_bytes(), 0));
    Ok(lock)
}

/// False if another process has the lock.
pub fn try_lock(file: &File) -> io::Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}

/// Whoever ran `condor_submit` may wait for the end of any pipe that it passed on. All that this
/// program opens itself is closed on exec.
fn close_inherited() -> io::Result<()> {
    let inherited = |info: &Path| {
        let descriptor: RawFd = info.file_name()?.to_str()?.parse().ok()?;
        let info = fs::read_to_string(info).ok()?;
        let flags = info.lines().find_map(|line| line.strip_prefix("flags:"))?;
        let flags = i32::from_str_radix(flags.trim(), 8).ok()?;
        (descriptor > 2 && flags & O_CLOEXEC == 0).then_some(descriptor)
    };
    for entry in fs::read_dir(DESCRIPTORS)? {
        inherited(&entry?.path()).map_or(Ok(()), unistd::close)?;
    }
    Ok(())
}
