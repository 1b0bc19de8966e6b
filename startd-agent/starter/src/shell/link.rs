//! The connection on which the startd is spoken to. Nothing here blocks.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    os::fd::AsFd,
    time::Duration,
};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{FromSlot, ToSlot},
};
use nix::poll::{PollFd, PollFlags};

use super::wire::{self, put_frame, take_frame};

/// How long data or a keepalive probe may go unacknowledged.
const USER_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Link {
    stream: TcpStream,
    connected: bool,
    unread: Vec<u8>,
    unsent: Vec<u8>,
}

impl Link {
    pub fn dial(address: SocketAddr) -> io::Result<Self> {
        let stream = wire::dial(address, Some(USER_TIMEOUT))?;
        Ok(Self { stream, connected: false, unread: Vec::new(), unsent: Vec::new() })
    }

    pub fn interest(&self) -> PollFd<'_> {
        let mut events = PollFlags::POLLIN;
        events.set(PollFlags::POLLOUT, !self.connected || !self.unsent.is_empty());
        PollFd::new(self.stream.as_fd(), events)
    }

    /// For when the socket is ready. True the first time, if the dial has succeeded.
    pub fn finish_dialling(&mut self) -> io::Result<bool> {
        if self.connected {
            return Ok(false);
        }
        self.connected = true;
        self.stream.take_error()?.map_or(Ok(true), Err)
    }

    /// Reads once, and gives the messages that are now whole.
    pub fn receive(&mut self, buffer: &mut [u8]) -> io::Result<Vec<ToSlot>> {
        match self.stream.read(buffer) {
            Ok(0) => return Err(io::Error::other("it closed the connection")),
            Ok(length) => self.unread.extend_from_slice(&buffer[..length]),
            Err(error) if error.kind() == ErrorKind::WouldBlock => {}
            Err(error) => return Err(error),
        }
        std::iter::from_fn(|| take_frame(&mut self.unread).transpose()).collect()
    }

    /// Writes until the socket is full or `next` has no more. Small messages share one write.
    pub fn send(&mut self, mut next: impl FnMut() -> Option<FromSlot>) -> io::Result<()> {
        loop {
            while self.unsent.len() < MAX_CHUNK_BYTES
                && let Some(message) = next()
            {
                put_frame(&message, &mut self.unsent)?;
            }
            if self.unsent.is_empty() {
                return Ok(());
            }
            match self.stream.write(&self.unsent) {
                Ok(length) => drop(self.unsent.drain(..length)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(error) => return Err(error),
            }
        }
    }
}
