//! Signals, as a file to poll.

use std::os::fd::{AsFd, BorrowedFd};

use nix::{
    libc::SI_USER,
    sys::{
        signal::{SigSet, Signal},
        signalfd::{SfdFlags, SignalFd},
    },
};

/// The kubelet sends SIGTERM, unless the image's STOPSIGNAL names another.
const STOP_SIGNALS: [Signal; 7] = [
    Signal::SIGTERM,
    Signal::SIGINT,
    Signal::SIGQUIT,
    Signal::SIGHUP,
    Signal::SIGUSR1,
    Signal::SIGUSR2,
    Signal::SIGWINCH,
];

pub struct Signals(SignalFd);

impl Signals {
    pub fn watch() -> nix::Result<Self> {
        let watched: SigSet = STOP_SIGNALS.into_iter().chain([Signal::SIGCHLD]).collect();
        watched.thread_block()?;
        SignalFd::with_flags(&watched, SfdFlags::SFD_NONBLOCK | SfdFlags::SFD_CLOEXEC).map(Self)
    }

    /// Takes the pending signals, and says whether one of them orders the slot to stop.
    pub fn drain(&self) -> nix::Result<bool> {
        let mut stop = false;
        while let Some(signal) = self.0.read_signal()? {
            // Only a sender outside the container has no PID in it. With a code other than
            // SI_USER, the sender may have filled in the field itself.
            stop |= signal.ssi_pid == 0 && signal.ssi_code == SI_USER;
        }
        Ok(stop)
    }
}

impl AsFd for Signals {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
