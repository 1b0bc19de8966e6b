//! A thread whose every wait the event loop can cut short.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::Shutdown,
    os::{
        fd::{AsFd, BorrowedFd},
        unix::net::UnixStream,
    },
    sync::mpsc::{Receiver, SyncSender, sync_channel},
    thread,
    time::Duration,
};

use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
};

type Task<T> = Box<dyn FnOnce(&Leash) -> T + Send>;

/// It is kept from task to task, since making a thread costs as much as moving a small file.
pub struct Worker<T> {
    tasks: SyncSender<Task<T>>,
    results: Receiver<T>,
    /// The thread sends a byte for each result, and sees only the end of this side.
    leash: Leash,
    is_cut: bool,
}

impl<T: Send + 'static> Worker<T> {
    pub fn spawn() -> io::Result<Self> {
        let (near, far) = UnixStream::pair()?;
        let ((tasks, inbox), (outbox, results)) = (sync_channel::<Task<T>>(1), sync_channel(1));
        let far = Leash(far);
        thread::Builder::new().spawn(move || {
            inbox.iter().try_for_each(|task| {
                outbox.send(task(&far)).ok()?;
                (&far.0).write_all(&[0]).ok()
            })
        })?;
        Ok(Self { tasks, results, leash: Leash(near), is_cut: false })
    }

    /// A thread that has died counts as done, with no result.
    pub fn begin(&self, task: impl FnOnce(&Leash) -> T + Send + 'static) {
        let _ = self.tasks.send(Box::new(task));
    }

    pub fn watched(&self) -> BorrowedFd<'_> {
        self.leash.0.as_fd()
    }

    pub fn cut_leash(&mut self) -> io::Result<()> {
        self.is_cut = true;
        self.leash.0.shutdown(Shutdown::Write)
    }

    pub fn is_done(&self) -> bool {
        self.leash.is_cut()
    }

    /// The result, and the worker if it can take another task.
    pub fn collect(mut self) -> Option<(T, Option<Self>)> {
        self.leash.0.read_exact(&mut [0]).ok()?;
        Some((self.results.try_recv().ok()?, (!self.is_cut).then_some(self)))
    }
}

pub struct Leash(UnixStream);

impl Leash {
    pub fn is_cut(&self) -> bool {
        !self.holds_for(Duration::ZERO)
    }

    /// Sleeps, unless the leash is cut.
    pub fn holds_for(&self, time: Duration) -> bool {
        wait(&mut [self.interest()], Some(time)).is_ok_and(|ready| ready == 0)
    }

    pub fn wait_for(
        &self,
        file: BorrowedFd,
        events: PollFlags,
        patience: Option<Duration>,
    ) -> io::Result<()> {
        let mut files = [self.interest(), PollFd::new(file, events)];
        match wait(&mut files, patience)? {
            0 => Err(ErrorKind::TimedOut.into()),
            _ if files[0].any() == Some(false) => Ok(()),
            _ => Err(ErrorKind::ConnectionAborted.into()),
        }
    }

    /// A file that is written to must be one that never blocks.
    pub fn tie<F>(&self, file: F) -> Tied<'_, F> {
        Tied { leash: self, file }
    }

    fn interest(&self) -> PollFd<'_> {
        PollFd::new(self.0.as_fd(), PollFlags::POLLIN)
    }
}

fn wait(files: &mut [PollFd], patience: Option<Duration>) -> nix::Result<i32> {
    let timeout =
        patience.map_or(PollTimeout::NONE, |it| it.try_into().unwrap_or(PollTimeout::MAX));
    loop {
        match poll(files, timeout) {
            Err(Errno::EINTR) => {}
            other => return other,
        }
    }
}

/// Reads and writes that wait, and that fail once the leash is cut.
pub struct Tied<'a, F> {
    leash: &'a Leash,
    file: F,
}

impl<F: AsFd> Tied<'_, F> {
    fn when(
        &mut self,
        events: PollFlags,
        mut call: impl FnMut(&mut F) -> io::Result<usize>,
    ) -> io::Result<usize> {
        loop {
            self.leash.wait_for(self.file.as_fd(), events, None)?;
            match call(&mut self.file) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                other => return other,
            }
        }
    }
}

impl<F: AsFd + Read> Read for Tied<'_, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.when(PollFlags::POLLIN, |file| file.read(buffer))
    }
}

impl<F: AsFd + Write> Write for Tied<'_, F> {
    fn write(&mut self, data: &[u8]) -> io::Result<usize> {
        self.when(PollFlags::POLLOUT, |file| file.write(data))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
