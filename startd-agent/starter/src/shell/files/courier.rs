//! The program that speaks HTTP and S3, run with the job's own environment.

use std::{
    ffi::{CString, OsStr},
    io::{self, Read, Write},
    os::unix::ffi::OsStrExt,
    path::Path,
    process::{Child, Command, Stdio},
};

use rustix::fs::{OFlags, fcntl_setfl};

use super::worker::Leash;
use crate::invocation::Url;

const MAX_COMPLAINT_BYTES: u64 = 1000;

/// Reading takes its output, and writing gives it input.
pub struct Courier<'a> {
    child: Child,
    leash: &'a Leash,
}

impl<'a> Courier<'a> {
    pub fn start(
        program: &Path,
        arguments: [&str; 2],
        environment: &[CString],
        leash: &'a Leash,
    ) -> io::Result<Self> {
        let variables = environment.iter().filter_map(|assignment| {
            let mut sides = assignment.as_bytes().splitn(2, |byte| *byte == b'=');
            Some((OsStr::from_bytes(sides.next()?), OsStr::from_bytes(sides.next()?)))
        });
        let mut command = Command::new(program);
        command.args(arguments).env_clear().envs(variables);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let child = command.spawn().map_err(|error| {
            io::Error::other(format!("could not run {}: {error}", program.display()))
        })?;
        let courier = Self { child, leash };
        courier.child.stdin.iter().try_for_each(|pipe| fcntl_setfl(pipe, OFlags::NONBLOCK))?;
        Ok(courier)
    }

    /// Ends its input, and waits for its verdict.
    pub fn finish(mut self) -> io::Result<()> {
        self.child.stdin = None;
        let mut complaint = Vec::new();
        let mut stderr = self.leash.tie(open(&mut self.child.stderr)?);
        stderr.by_ref().take(MAX_COMPLAINT_BYTES).read_to_end(&mut complaint)?;
        if io::copy(&mut stderr, &mut io::sink())? > 0 {
            // Half a URL might not be known for one.
            complaint.truncate(complaint.iter().rposition(u8::is_ascii_whitespace).unwrap_or(0));
        }
        match (self.child.wait()?, Url::censor(&String::from_utf8_lossy(&complaint))) {
            (status, _) if status.success() => Ok(()),
            (status, line) if line.is_empty() => {
                Err(io::Error::other(format!("the courier ended with {status}")))
            }
            (_, line) => Err(io::Error::other(line)),
        }
    }
}

impl Read for Courier<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.leash.tie(open(&mut self.child.stdout)?).read(buffer)
    }
}

impl Write for Courier<'_> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.leash.tie(open(&mut self.child.stdin)?).write(data)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// It dies before its input ends, so that it stores no half of a file.
impl Drop for Courier<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

fn open<T>(pipe: &mut Option<T>) -> io::Result<&mut T> {
    pipe.as_mut().ok_or_else(|| io::ErrorKind::BrokenPipe.into())
}
