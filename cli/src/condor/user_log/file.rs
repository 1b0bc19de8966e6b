//! Appending to a log that others write too, so that a repeat after a kill doubles nothing.

use std::{
    fs::File,
    io::{self, ErrorKind, Write},
    os::unix::fs::{FileExt, FileTypeExt, OpenOptionsExt},
    path::Path,
    thread::sleep,
    time::Duration,
};

use nix::{
    errno::Errno,
    fcntl::{FcntlArg, fcntl},
    libc,
};

use super::{END, Reader};

const LOCK_TRIES: u32 = 100;
const LOCK_PAUSE: Duration = Duration::from_millis(5);
/// More than any event that is written here.
const TAIL_BYTES: u64 = 16 << 10;

/// Opens a file that the user named, and makes it if it is missing. `None` is a device such as
/// `/dev/null`, which gets nothing.
pub fn open_for_writing(path: &Path, appends: bool) -> io::Result<Option<File>> {
    let mut options = File::options();
    // Opening a FIFO would wait for its other end.
    options.custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY);
    let file = options.read(appends).append(appends).write(true).create(true).open(path)?;
    match file.metadata()?.file_type() {
        kind if kind.is_file() => Ok(Some(file)),
        kind if kind.is_char_device() => Ok(None),
        _ => Err(io::Error::other("it is not a regular file")),
    }
}

/// The length of the log. No event that is appended later begins before it.
pub fn mark(path: &Path) -> io::Result<u64> {
    let Some(file) = open_for_writing(path, true)? else { return Ok(0) };
    claim(&file)
}

/// Appends the events, but for those at their start that are already in the log, after `mark`.
pub fn append(path: &Path, mark: u64, events: &[String]) -> io::Result<()> {
    let Some(file) = open_for_writing(path, true)? else { return Ok(()) };
    // A log that has shrunk is a new one.
    let from = if claim(&file)? < mark { 0 } else { mark };
    let (mut present, mut missing) = (Reader::at(&file, from)?, events);
    while let (Some(text), [next, rest @ ..]) = (present.next()?, missing) {
        if text == next.as_bytes() {
            missing = rest;
        }
    }
    (&file).write_all(missing.concat().as_bytes())?;
    // Closing would unlock too, but the other writers need not wait for the disk.
    let _ = set_lock(&file, libc::F_UNLCK);
    file.sync_data()
}

/// Locks the log until it is closed, makes it end with a whole event, and gives its length.
fn claim(mut file: &File) -> io::Result<u64> {
    let is_locked = lock(file)?;
    let length = file.metadata()?.len();
    let mut tail = vec![0; length.min(TAIL_BYTES) as usize];
    let start = length - tail.len() as u64;
    file.read_exact_at(&mut tail, start)?;
    let rest = after_last_event(&tail);
    if is_locked && is_torn(rest) {
        // Its writer was killed, and will write it again.
        file.set_len(length - rest.len() as u64)?;
    } else if !rest.is_empty() {
        // Readers would take the next event for a part of this text.
        let newline = if rest.ends_with(b"\n") { "" } else { "\n" };
        file.write_all(format!("{newline}{END}").as_bytes())?;
    }
    Ok(file.metadata()?.len())
}

fn after_last_event(tail: &[u8]) -> &[u8] {
    let lines = tail.split_inclusive(|byte| *byte == b'\n').rev();
    let length: usize = lines.take_while(|line| *line != END.as_bytes()).map(<[u8]>::len).sum();
    &tail[tail.len() - length..]
}

/// Whether it is the start of an event, or the zeros that a power cut leaves in place of one.
fn is_torn(text: &[u8]) -> bool {
    let fits = |(byte, model): (&u8, &u8)| match model {
        b'0' => byte.is_ascii_digit(),
        _ => byte == model,
    };
    !text.is_empty() && text.iter().take_while(|byte| **byte != 0).zip(b"000 (0").all(fits)
}

/// False on a file system that has no locks.
fn lock(file: &File) -> io::Result<bool> {
    for _ in 0..LOCK_TRIES {
        match set_lock(file, libc::F_WRLCK) {
            Err(Errno::EAGAIN | Errno::EACCES) => sleep(LOCK_PAUSE),
            outcome => return Ok(outcome.is_ok()),
        }
    }
    Err(io::Error::new(ErrorKind::WouldBlock, "another program keeps it locked"))
}

/// This kind of lock excludes HTCondor's, and unlike that also this process's other threads.
fn set_lock(file: &File, kind: i32) -> nix::Result<i32> {
    let whole = libc::flock { l_type: kind as _, l_whence: 0, l_start: 0, l_len: 0, l_pid: 0 };
    fcntl(file, FcntlArg::F_OFD_SETLK(&whole))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use tempfile::NamedTempFile;

    use super::*;

    fn event(cluster: u32) -> String {
        format!("012 ({cluster:03}.000.000) 2027-01-01 00:00:00 Held.\n\t...\n...\n")
    }

    #[test]
    fn a_write_that_is_cut_at_any_byte_is_completed_whoever_writes_next() {
        let (log, ours, theirs) = (NamedTempFile::new().unwrap(), event(1), event(2));
        let events = [ours.clone(), ours.clone()];
        for cut in 0..=2 * ours.len() {
            for zeros in ["", "\0\0\0"] {
                fs::write(&log, format!("{ours}{}{zeros}", &events.concat()[..cut])).unwrap();
                append(log.path(), mark(log.path()).unwrap(), &[event(2)]).unwrap();
                append(log.path(), ours.len() as u64, &events).unwrap();
                let (before, after) = (1 + cut / ours.len(), 2 - cut / ours.len());
                let expected = ours.repeat(before) + &theirs + &ours.repeat(after);
                assert_eq!(fs::read_to_string(&log).unwrap(), expected, "{cut}");
            }
        }
    }

    #[test]
    fn other_text_is_kept_apart() {
        let log = NamedTempFile::new().unwrap();
        fs::write(&log, "12 notes").unwrap();
        append(log.path(), mark(log.path()).unwrap(), &[event(1)]).unwrap();
        assert_eq!(fs::read_to_string(&log).unwrap(), format!("12 notes\n...\n{}", event(1)));
    }

    #[test]
    fn a_log_that_is_kept_locked_is_left_alone() {
        let log = NamedTempFile::new().unwrap();
        set_lock(log.as_file(), libc::F_RDLCK).unwrap();
        assert_eq!(append(log.path(), 0, &[event(1)]).unwrap_err().kind(), ErrorKind::WouldBlock);
        assert_eq!(fs::read(&log).unwrap(), b"");
    }
}
