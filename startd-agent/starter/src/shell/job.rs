//! A job's main process and its two pipes.

use std::{
    env,
    ffi::OsStr,
    fs::{self, File},
    io::{self, PipeReader, PipeWriter, Read},
    os::{
        fd::{AsFd, AsRawFd, BorrowedFd},
        unix::{ffi::OsStrExt, process::ExitStatusExt},
    },
    path::{Path, PathBuf},
    process::ExitStatus,
    time::Instant,
};

use kondor_protocol::v1::Stream;
use nix::{
    errno::Errno,
    fcntl::{FcntlArg, OFlag, fcntl},
    spawn::{PosixSpawnAttr, PosixSpawnFileActions, PosixSpawnFlags, posix_spawn},
    sys::signal::SigSet,
    unistd::{AccessFlags, Pid, access},
};

use super::{
    Context, Error,
    cgroup::{MemoryInUse, OomKills},
    log,
    meter::Meter,
    offline, sys,
};
use crate::{
    invocation::{Invalid, Invocation, Quoted},
    slot::{Ending, Exit},
};

/// The most that a job can make a pipe hold, by default.
const MAX_PIPE_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
pub enum CannotStart {
    #[error(transparent)]
    Invalid(#[from] Invalid),
    #[error("could not make or enter the workingDir {0}: {1}")]
    WorkingDir(Quoted, io::Error),
    #[error("the program {0} was not found in PATH {1}")]
    NotInPath(Quoted, Quoted),
    #[error("could not execute {0}: the interpreter or loader that it names is not in the image")]
    NoInterpreter(Quoted),
    #[error("could not execute {0}: it lacks a #! line, or is for another kind of machine")]
    NotAProgram(Quoted),
    #[error("could not execute {0}: {1}")]
    Execute(Quoted, io::Error),
    #[error(
        "{0}. The image names it without a full path, and a job does not start in the image's \
         WORKDIR unless `workingDir` says so"
    )]
    NotInWorkingDir(Box<CannotStart>),
}

/// The job inherits it. The starter has no use for one.
pub fn enter(working_dir: &Path) -> Result<(), CannotStart> {
    env::set_current_dir(working_dir)
        .or_else(|_| {
            fs::create_dir_all(working_dir).and_then(|()| env::set_current_dir(working_dir))
        })
        .map_err(|error| CannotStart::WorkingDir(Quoted::new(working_dir), error))
}

pub struct Launcher {
    null: File,
    oom_kills: Option<OomKills>,
    memory: Option<MemoryInUse>,
}

impl Launcher {
    pub fn new() -> Result<Self, Error> {
        let oom_kills = OomKills::open();
        if oom_kills.is_none() {
            log("no memory cgroup is in sight, so a memory kill will look like exit code 137");
        }
        // The machine's root cgroup counts no kills, and its memory is not the job's.
        let memory = oom_kills.as_ref().and_then(|_| MemoryInUse::open());
        Ok(Self { null: File::open("/dev/null").to("open /dev/null")?, oom_kills, memory })
    }

    pub fn launch(&self, invocation: &Invocation, stdin: Option<File>) -> Result<Job, CannotStart> {
        self.execute(invocation, stdin.as_ref().unwrap_or(&self.null)).map_err(|cause| {
            let is_not_found = match &cause {
                CannotStart::Execute(_, error) => error.kind() == io::ErrorKind::NotFound,
                other => matches!(other, CannotStart::NotInPath(..)),
            };
            let is_relative = Path::new(&invocation.program).is_relative();
            if is_not_found && is_relative && invocation.is_from_image {
                CannotStart::NotInWorkingDir(cause.into())
            } else {
                cause
            }
        })
    }

    fn execute(&self, invocation: &Invocation, stdin: &File) -> Result<Job, CannotStart> {
        let program = find(&invocation.program, &invocation.search_path)?;
        let spawn = || self.spawn(&program, invocation, stdin);
        let job = if invocation.is_offline { offline::confined(spawn) } else { spawn() };
        job.map_err(|error| {
            let name = Quoted::new(&program);
            match error.raw_os_error().map(Errno::from_raw) {
                Some(Errno::ENOENT) if program.is_file() => CannotStart::NoInterpreter(name),
                Some(Errno::ENOEXEC) => CannotStart::NotAProgram(name),
                _ => CannotStart::Execute(name, error),
            }
        })
    }

    fn spawn(&self, program: &Path, invocation: &Invocation, stdin: &File) -> io::Result<Job> {
        let ((stdout, stdout_end), (stderr, stderr_end)) = (pipe()?, pipe()?);
        let mut files = PosixSpawnFileActions::init()?;
        files.add_dup2(stdin.as_raw_fd(), 0)?;
        files.add_dup2(stdout_end.as_raw_fd(), 1)?;
        let for_stderr = if invocation.merges_stderr { &stdout_end } else { &stderr_end };
        files.add_dup2(for_stderr.as_raw_fd(), 2)?;

        let mut attributes = PosixSpawnAttr::init()?;
        attributes.set_sigmask(&SigSet::empty())?;
        attributes.set_sigdefault(&SigSet::all())?;
        attributes.set_flags(
            PosixSpawnFlags::POSIX_SPAWN_SETSIGMASK
                | PosixSpawnFlags::POSIX_SPAWN_SETSIGDEF
                | PosixSpawnFlags::POSIX_SPAWN_SETPGROUP,
        )?;

        let earlier_oom_kills = self.oom_kills();
        let pid = posix_spawn(program, &files, &attributes, &invocation.argv, &invocation.env)?;
        let pipes = vec![(Stream::Stdout, stdout), (Stream::Stderr, stderr)];
        Ok(Job {
            pid,
            status: None,
            has_seen_exit: false,
            pipes,
            earlier_oom_kills,
            meter: Meter::new(Instant::now()),
        })
    }

    pub fn sample(&self, job: &mut Job, now: Instant) {
        job.meter.tick(now, || self.memory.as_ref().map_or(0, MemoryInUse::bytes));
    }

    /// Under cgroup v2 a memory kill takes the whole container. So that v1 gives the same result,
    /// the kill of any process counts, whatever the main one made of it.
    pub fn ending(&self, job: &Job, status: ExitStatus) -> Ending {
        let exit =
            status.signal().map_or(Exit::Code(status.code().unwrap_or_default()), Exit::Signal);
        match job.earlier_oom_kills.zip(self.oom_kills()) {
            Some((before, after)) if after > before => Ending::OutOfMemory(exit, job.meter.usage()),
            _ if status.code().is_none() && !job.has_seen_exit => {
                Ending::Signalled(exit, job.meter.usage())
            }
            _ => Ending::Exited(exit, job.meter.usage()),
        }
    }

    fn oom_kills(&self) -> Option<u64> {
        self.oom_kills.as_ref()?.count()
    }
}

fn find(program: &OsStr, search_path: &OsStr) -> Result<PathBuf, CannotStart> {
    if program.as_bytes().contains(&b'/') {
        return Ok(program.into());
    }
    env::split_paths(search_path)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file() && access(path, AccessFlags::X_OK).is_ok())
        .ok_or_else(|| CannotStart::NotInPath(Quoted::new(program), Quoted::new(search_path)))
}

fn pipe() -> io::Result<(PipeReader, PipeWriter)> {
    let (reader, writer) = io::pipe()?;
    fcntl(&reader, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok((reader, writer))
}

pub struct Job {
    pid: Pid,
    status: Option<ExitStatus>,
    /// One of its processes has exited by itself, since the SIGTERM if there was one.
    pub has_seen_exit: bool,
    /// Those that are still open.
    pipes: Vec<(Stream, PipeReader)>,
    earlier_oom_kills: Option<u64>,
    meter: Meter,
}

impl Job {
    /// When its memory is next to be sampled.
    pub fn deadline(&self) -> Instant {
        self.meter.deadline()
    }

    pub fn pipes(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.pipes.iter().map(|(_, pipe)| pipe.as_fd())
    }

    /// Reads all that the pipes held at the call, but does not chase a job that writes without end.
    pub fn read(&mut self, buffer: &mut [u8], mut keep: impl FnMut(Stream, &[u8])) {
        self.pipes.retain_mut(|(stream, pipe)| {
            let mut total = 0;
            while total < MAX_PIPE_BYTES {
                match pipe.read(buffer) {
                    Ok(0) => return false,
                    Ok(length) => {
                        keep(*stream, &buffer[..length]);
                        total += length;
                    }
                    Err(error) => return error.kind() == io::ErrorKind::WouldBlock,
                }
            }
            true
        });
    }

    /// Collects every child that has ended, orphans included, and gives the main process's status
    /// once it has one.
    pub fn reap(&mut self) -> Option<ExitStatus> {
        while let Some((pid, status, usage)) = sys::reap() {
            self.meter.add(usage);
            self.has_seen_exit |= status.code().is_some();
            self.status = self.status.or((pid == self.pid).then_some(status));
        }
        self.status
    }
}
