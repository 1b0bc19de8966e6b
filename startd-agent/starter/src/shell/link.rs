//! The connection on which the startd is spoken to. Nothing here blocks.

use std::{io, os::fd::AsFd, time::Duration};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{FromSlot, ToSlot},
};
use nix::poll::{PollFd, PollFlags};

use super::wire::{Startd, Wire};

/// How long data or a keepalive probe may go unacknowledged.
const USER_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Link {
    wire: Wire,
    connected: bool,
}

impl Link {
    pub fn dial(startd: &Startd) -> io::Result<Self> {
        Ok(Self { wire: startd.dial(Some(USER_TIMEOUT))?, connected: false })
    }

    pub fn interest(&self) -> PollFd<'_> {
        let mut events = PollFlags::POLLIN;
        events.set(PollFlags::POLLOUT, !self.connected || self.wire.is_clogged());
        PollFd::new(self.wire.as_fd(), events)
    }

    /// For when the socket is ready. True the first time, if the dial has succeeded.
    pub fn finish_dialling(&mut self) -> io::Result<bool> {
        if self.connected {
            return Ok(false);
        }
        self.connected = true;
        self.wire.check_dial().map(|()| true)
    }

    /// Reads once, and gives the messages that are now whole.
    pub fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Vec<ToSlot>> {
        self.wire.read(buffer)?;
        std::iter::from_fn(|| self.wire.take().transpose()).collect()
    }

    /// Writes until the socket is full or `next` has no more. Small messages share one write.
    pub fn send(&mut self, mut next: impl FnMut() -> Option<FromSlot>) -> io::Result<()> {
        if !self.connected {
            return Ok(());
        }
        self.wire.write()?;
        while !self.wire.is_handshaking() && !self.wire.is_clogged() {
            let mut unsent = 0;
            while unsent < MAX_CHUNK_BYTES
                && let Some(message) = next()
            {
                unsent = self.wire.put(&message)?;
            }
            if unsent == 0 {
                break;
            }
            self.wire.write()?;
        }
        Ok(())
    }
}
