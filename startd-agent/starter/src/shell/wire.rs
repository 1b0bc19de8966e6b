//! What both links to the startd have in common: frames, in TLS, on a socket that never blocks.

use std::{
    io::{self, ErrorKind, Read, Write},
    net::{SocketAddr, TcpStream},
    os::fd::{AsFd, BorrowedFd},
    sync::{Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use kondor_certificates::Trust;
use kondor_protocol::limits::MAX_FRAME_BYTES;
use nix::libc::EINPROGRESS;
use prost::Message;
use rustls::{ClientConnection, pki_types::ServerName};
use socket2::{Domain, Socket, TcpKeepalive, Type};

const KEEPALIVE: Duration = Duration::from_secs(5);

/// Where the startd is, and how it is known.
pub struct Startd {
    pub address: SocketAddr,
    name: String,
    trust: Mutex<Trust>,
}

impl Startd {
    pub fn new(address: SocketAddr, name: String, trust: Trust) -> Self {
        Self { address, name, trust: trust.into() }
    }

    /// For the connections that are made from now on.
    pub fn adopt(&self, authorities: &str) -> io::Result<()> {
        *self.trust() = authorities.parse().map_err(io::Error::other)?;
        Ok(())
    }

    fn trust(&self) -> MutexGuard<'_, Trust> {
        self.trust.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Begins to connect. The wire turns writable when the dial has ended.
    pub fn dial(&self, user_timeout: Option<Duration>) -> io::Result<Wire> {
        let config = self.trust().client(None).map_err(io::Error::other)?;
        let name = ServerName::try_from(self.name.clone()).map_err(io::Error::other)?;
        let mut tls = ClientConnection::new(config, name).map_err(io::Error::other)?;
        // Its callers add frames only while little waits.
        tls.set_buffer_limit(None);

        let socket =
            Socket::new(Domain::for_address(self.address), Type::STREAM.nonblocking(), None)?;
        socket.set_tcp_nodelay(true)?;
        socket.set_tcp_keepalive(
            &TcpKeepalive::new().with_time(KEEPALIVE).with_interval(KEEPALIVE),
        )?;
        socket.set_tcp_user_timeout(user_timeout)?;
        match socket.connect(&self.address.into()) {
            Err(error) if error.raw_os_error() != Some(EINPROGRESS) => Err(error),
            _ => Ok(Wire { socket: socket.into(), tls, unread: Vec::new(), unsent: Vec::new() }),
        }
    }
}

pub struct Wire {
    socket: TcpStream,
    tls: ClientConnection,
    unread: Vec<u8>,
    /// Small frames share one record.
    unsent: Vec<u8>,
}

impl Wire {
    pub fn check_dial(&self) -> io::Result<()> {
        self.socket.take_error()?.map_or(Ok(()), Err)
    }

    pub fn is_handshaking(&self) -> bool {
        self.tls.is_handshaking()
    }

    /// Whether something waits for room in the socket.
    pub fn is_clogged(&self) -> bool {
        self.tls.wants_write()
    }

    /// Gives the bytes that now wait for [`Self::write`].
    pub fn put(&mut self, message: &impl Message) -> io::Result<usize> {
        self.unsent.extend((message.encoded_len() as u32).to_be_bytes());
        message.encode(&mut self.unsent)?;
        Ok(self.unsent.len())
    }

    /// Writes until the socket is full.
    pub fn write(&mut self) -> io::Result<()> {
        self.tls.writer().write_all(&self.unsent)?;
        self.unsent.clear();
        while self.tls.wants_write() {
            match self.tls.write_tls(&mut self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                written => drop(written?),
            }
        }
        Ok(())
    }

    /// Reads once. All of it is decrypted, since no poll would tell of a rest.
    pub fn read(&mut self, buffer: &mut [u8]) -> io::Result<()> {
        let mut received = match self.socket.read(buffer) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
            length => &buffer[..length?],
        };
        loop {
            if self.tls.read_tls(&mut received)? == 0 {
                return Err(io::Error::other("it closed the connection"));
            }
            let state = self.tls.process_new_packets().map_err(io::Error::other)?;
            let known = self.unread.len();
            self.unread.resize(known + state.plaintext_bytes_to_read(), 0);
            self.tls.reader().read_exact(&mut self.unread[known..])?;
            if received.is_empty() {
                return Ok(());
            }
        }
    }

    /// The next frame, if all of it has been read.
    pub fn take<M: Message + Default>(&mut self) -> io::Result<Option<M>> {
        let Some((prefix, rest)) = self.unread.split_first_chunk() else { return Ok(None) };
        let length = u32::from_be_bytes(*prefix) as usize;
        if length > MAX_FRAME_BYTES {
            return Err(io::Error::other(format!("it announced a message of {length} bytes")));
        }
        let Some(body) = rest.get(..length) else { return Ok(None) };
        let message = M::decode(body)?;
        self.unread.drain(..size_of::<u32>() + length);
        Ok(Some(message))
    }
}

impl AsFd for Wire {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}
