//! The one loop: do what the slot asks, wait, and tell it what happened.

use std::{
    io,
    net::SocketAddr,
    os::fd::AsFd,
    process::ExitStatus,
    time::{Duration, Instant, SystemTime},
};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{Run, to_slot::Message},
};
use nix::{
    errno::Errno,
    poll::{PollFd, PollFlags, PollTimeout, poll},
    sys::signal::Signal,
};

use super::{
    Context, Error, Settings,
    cgroup::CpuTime,
    job::{Job, Launcher},
    link::Link,
    log,
    processes::FirstProcess,
    signals::Signals,
    slate::Slate,
    sys,
};
use crate::slot::{Action, Ending, Slot};

pub struct EventLoop {
    slot: Slot,
    first: FirstProcess,
    signals: Signals,
    launcher: Launcher,
    slate: Slate,
    cpu_time: CpuTime,
    startd: SocketAddr,
    link: Option<Link>,
    /// Keeps an outage to one line of the log.
    outage_logged: bool,
    job: Option<Job>,
    job_was_evicted: bool,
    /// Between SIGTERM and SIGKILL a job lasts as long as any of its processes, so that one can save
    /// its work although the shell that started it has died.
    in_grace: bool,
    buffer: Vec<u8>,
}

struct Ready {
    signals: bool,
    link: bool,
    pipes: bool,
}

impl EventLoop {
    pub fn new(settings: Settings) -> Result<Self, Error> {
        let Settings { startd, access_point, claim, scratch, wipe } = settings;
        let first = FirstProcess::claim()?;
        Ok(Self {
            slot: Slot::new(access_point, claim, fastrand::Rng::new(), Instant::now()),
            first,
            signals: Signals::watch().to("watch signals")?,
            launcher: Launcher::new(&scratch)?,
            slate: Slate::record(first, wipe.into_iter().chain([scratch]))?,
            cpu_time: CpuTime::open(),
            startd,
            link: None,
            outage_logged: false,
            job: None,
            job_was_evicted: false,
            in_grace: false,
            buffer: vec![0; MAX_CHUNK_BYTES],
        })
    }

    /// When PID 1 exits, the kernel kills whatever is left of the job.
    pub fn run(mut self) -> Result<(), Error> {
        loop {
            while let Some(action) = self.slot.next_action(Instant::now()) {
                match action {
                    Action::Dial => self.dial(),
                    Action::HangUp => self.drop_link("the schedd gave no fitting answer in time"),
                    Action::Start(run) => self.start(run),
                    Action::Suspend => self.first.signal_others(Signal::SIGSTOP),
                    Action::Continue => self.first.signal_others(Signal::SIGCONT),
                    Action::Terminate => {
                        self.in_grace = true;
                        self.first.signal_others(Signal::SIGTERM);
                    }
                    Action::Kill => {
                        self.in_grace = false;
                        self.first.kill_others();
                        self.reap();
                    }
                    Action::GiveUp => return Err(Error::LeaseExpired),
                    Action::Exit => {
                        self.send();
                        // The kubelet can forget why it evicted a pod that then exits with 0.
                        return if self.job_was_evicted { Err(Error::Evicted) } else { Ok(()) };
                    }
                }
            }
            self.send();
            let ready = self.wait().to("wait for events")?;
            self.slot.set_wall_clock(unix_millis(), Instant::now());
            if ready.signals {
                self.handle_signals()?;
            }
            if ready.pipes {
                self.read_output();
            }
            if ready.link
                && let Err(error) = self.receive()
            {
                self.link_failed(&error);
            }
        }
    }

    fn wait(&self) -> nix::Result<Ready> {
        let readable = |fd| PollFd::new(fd, PollFlags::POLLIN);
        let mut files = vec![readable(self.signals.as_fd())];
        files.extend(self.link.as_ref().map(Link::interest));
        let first_pipe = files.len();
        files.extend(self.job.iter().flat_map(Job::pipes).map(readable));

        let timeout = self.slot.deadline().map_or(PollTimeout::NONE, |deadline| {
            // poll counts whole milliseconds, and waking early would spin.
            let left =
                deadline.saturating_duration_since(Instant::now()) + Duration::from_millis(1);
            left.try_into().unwrap_or(PollTimeout::MAX)
        });
        match poll(&mut files, timeout) {
            Ok(_) | Err(Errno::EINTR) => {}
            Err(error) => return Err(error),
        }
        let any = |files: &[PollFd]| files.iter().any(|file| file.any().unwrap_or(true));
        Ok(Ready {
            signals: any(&files[..1]),
            link: any(&files[1..first_pipe]),
            pipes: any(&files[first_pipe..]),
        })
    }

    fn handle_signals(&mut self) -> Result<(), Error> {
        // Before reaping: a node that shuts down signals the job too, and its exit is no success.
        if self.signals.drain().to("read signals")? {
            self.job_was_evicted |= self.job.is_some();
            self.slot.evict(Instant::now());
        }
        self.reap();
        Ok(())
    }

    fn reap(&mut self) {
        match self.job.as_mut().map(Job::reap) {
            Some(Some(_)) if self.in_grace && self.first.has_children() => {}
            Some(Some(status)) => self.finish(status),
            Some(None) => {}
            None => while sys::reap().is_some() {},
        }
    }

    fn start(&mut self, run: Run) {
        self.in_grace = false;
        match self.launcher.launch(run) {
            Ok(job) => self.job = Some(job),
            Err(cause) => {
                self.restore_slate();
                self.slot.job_ended(Ending::CannotStart(cause.to_string()), Instant::now());
            }
        }
    }

    fn read_output(&mut self) {
        if let Some(job) = &mut self.job {
            let now = Instant::now();
            job.read(&mut self.buffer, |stream, data| self.slot.job_wrote(stream, data, now));
        }
    }

    fn finish(&mut self, status: ExitStatus) {
        let ended = Instant::now();
        if let Err(error) = self.first.be_alone() {
            self.retire(&error);
        }
        self.read_output();
        self.restore_slate();
        if let Some(job) = self.job.take() {
            self.slot.job_ended(self.launcher.ending(&job, status), ended);
        }
    }

    fn restore_slate(&mut self) {
        if !self.slot.is_leaving()
            && let Err(error) = self.slate.restore()
        {
            self.retire(&error);
        }
    }

    fn retire(&mut self, why: &Error) {
        log(format_args!("this slot takes no further job: {why}"));
        self.slot.retire();
    }

    fn dial(&mut self) {
        match Link::dial(self.startd) {
            Ok(link) => self.link = Some(link),
            Err(error) => self.link_failed(&error),
        }
    }

    fn send(&mut self) {
        let now = Instant::now();
        if let Some(link) = &mut self.link
            && let Err(error) = link.send(|| self.slot.next_message(now, || self.cpu_time.read()))
        {
            self.link_failed(&error);
        }
    }

    fn receive(&mut self) -> io::Result<()> {
        let Some(link) = &mut self.link else { return Ok(()) };
        let now = Instant::now();
        if link.finish_dialling()? {
            self.slot.connected(now);
            return Ok(());
        }
        for message in link.receive(&mut self.buffer)? {
            let is_from_schedd = !matches!(message.message, Some(Message::Ruling(_)));
            if is_from_schedd && std::mem::take(&mut self.outage_logged) {
                log("reached the schedd");
            }
            self.slot.received(message, now);
        }
        Ok(())
    }

    fn link_failed(&mut self, error: &io::Error) {
        self.drop_link(&error.to_string());
        self.slot.disconnected(Instant::now());
    }

    fn drop_link(&mut self, why: &str) {
        self.link = None;
        if !std::mem::replace(&mut self.outage_logged, true) {
            log(format_args!("no link through the startd at {}: {why}; retrying", self.startd));
        }
    }
}

fn unix_millis() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64)
}
