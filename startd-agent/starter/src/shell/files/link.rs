//! The link on which files travel to and from the startd.

use std::{
    io::{self, Read, Write},
    net::{SocketAddr, TcpStream},
    os::fd::AsFd,
    time::Duration,
};

use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, MAX_FRAME_BYTES},
    v1::{self, End, FromSlot, OpenFiles, Transfer, from_slot, piece::Piece, transfer},
};
use nix::poll::PollFlags;
use prost::Message;

use super::{Errand, Problem, worker::Leash};
use crate::{
    shell::{log, wire},
    slot::CONNECT_TIMEOUT,
};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Damage that is still there after so many tries is in the stored file.
const MAX_DAMAGED_TRIES: u32 = 3;

pub struct Startd {
    pub address: SocketAddr,
    pub hello: OpenFiles,
}

pub struct Connection {
    stream: TcpStream,
    unread: Vec<u8>,
    unsent: Vec<u8>,
}

impl Connection {
    fn open(startd: &Startd, leash: &Leash) -> io::Result<Self> {
        // No time limit on unread data: a transfer may wait long for its turn.
        let stream = wire::dial(startd.address, None)?;
        leash.wait_for(stream.as_fd(), PollFlags::POLLOUT, Some(CONNECT_TIMEOUT))?;
        stream.take_error()?.map_or(Ok(()), Err)?;
        let hello = FromSlot { message: Some(from_slot::Message::OpenFiles(startd.hello.clone())) };
        let mut unsent = Vec::new();
        wire::put_frame(&hello, &mut unsent)?;
        Ok(Self { stream, unread: Vec::new(), unsent })
    }
}

/// One `Transfer`, and the pieces that follow it.
pub struct Exchange<'a> {
    connection: &'a mut Connection,
    leash: &'a Leash,
}

impl Exchange<'_> {
    /// Small pieces share one write.
    pub fn send(&mut self, piece: Piece) -> Result<(), Problem> {
        let unsent = &mut self.connection.unsent;
        wire::put_frame(&v1::Piece { piece: Some(piece) }, unsent).map_err(broken)?;
        if unsent.len() < MAX_CHUNK_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), Problem> {
        let Connection { stream, unsent, .. } = self.connection;
        self.leash.tie(stream).write_all(unsent).map_err(broken)?;
        unsent.clear();
        Ok(())
    }

    /// Gives nothing at a good end, and makes a problem of any other.
    pub fn receive(&mut self) -> Result<Option<Piece>, Problem> {
        self.flush()?;
        match self.next_frame().map_err(broken)?.piece.ok_or_else(out_of_turn)? {
            Piece::End(End { error, .. }) if error.is_empty() => Ok(None),
            Piece::End(End { error, is_transient: true }) => Err(Problem::Outage(error)),
            Piece::End(End { error, is_transient: false }) => Err(Problem::Refused(error)),
            piece => Ok(Some(piece)),
        }
    }

    fn next_frame(&mut self) -> io::Result<v1::Piece> {
        let Connection { stream, unread, .. } = self.connection;
        loop {
            if let Some(piece) = wire::take_frame(unread)? {
                return Ok(piece);
            }
            let known = unread.len();
            unread.resize(known + MAX_CHUNK_BYTES, 0);
            let length = self.leash.tie(&*stream).read(&mut unread[known..])?;
            unread.truncate(known + length);
            if length == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
        }
    }
}

impl Errand<'_> {
    /// Asks again after each outage, until the leash is cut. A connection outlives only a success,
    /// since a failure may leave it in the middle of a set.
    pub(super) fn exchange<T>(
        &self,
        kept: &mut Option<Connection>,
        request: transfer::Transfer,
        mut talk: impl FnMut(&mut Exchange) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        let request = Transfer { attempt: Some(self.invocation.attempt), transfer: Some(request) };
        if request.encoded_len() > MAX_FRAME_BYTES {
            return Err(Problem::TooManyInputs);
        }
        let mut try_once = || {
            let open = || Connection::open(&self.site.startd, self.leash);
            let mut connection = kept.take().map_or_else(open, Ok).map_err(broken)?;
            wire::put_frame(&request, &mut connection.unsent).map_err(broken)?;
            let result = talk(&mut Exchange { connection: &mut connection, leash: self.leash })?;
            *kept = Some(connection);
            Ok(result)
        };
        let (mut pause, mut damaged_tries) = (FIRST_PAUSE, 1);
        loop {
            match try_once() {
                Err(_) if self.leash.is_cut() => return Err(Problem::Abandoned),
                Err(Problem::Outage(why)) if pause == FIRST_PAUSE => {
                    log(format_args!("a transfer failed: {why}; retrying"));
                }
                Err(Problem::Outage(_)) => {}
                Err(Problem::Damaged(_)) if damaged_tries < MAX_DAMAGED_TRIES => damaged_tries += 1,
                result => return result,
            }
            if !self.leash.holds_for(pause.mul_f64(0.5 + fastrand::f64() / 2.0)) {
                return Err(Problem::Abandoned);
            }
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }
}

fn broken(error: io::Error) -> Problem {
    Problem::Outage(format!("no link to the startd: {error}"))
}

pub fn out_of_turn() -> Problem {
    Problem::Outage("the startd sent a piece out of turn".into())
}
