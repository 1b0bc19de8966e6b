//! The link on which files travel to and from the startd.

use std::{io, os::fd::AsFd, time::Duration};

use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, MAX_FRAME_BYTES},
    v1::{self, End, FromSlot, Transfer, from_slot, piece::Piece, transfer},
};
use nix::poll::PollFlags;
use prost::Message;

use super::{Errand, Problem, Site, worker::Leash};
use crate::{
    shell::{log, wire::Wire},
    slot::CONNECT_TIMEOUT,
};

const FIRST_PAUSE: Duration = Duration::from_millis(50);
const LONGEST_PAUSE: Duration = Duration::from_secs(5);
/// Damage that is still there after so many tries is in the stored file.
const MAX_DAMAGED_TRIES: u32 = 3;

pub struct Connection {
    wire: Wire,
    buffer: Vec<u8>,
}

impl Connection {
    fn open(site: &Site, leash: &Leash) -> io::Result<Self> {
        // No time limit on unread data: a transfer may wait long for its turn.
        let wire = site.startd.dial(None)?;
        leash.wait_for(wire.as_fd(), PollFlags::POLLOUT, Some(CONNECT_TIMEOUT))?;
        wire.check_dial()?;
        let mut connection = Self { wire, buffer: vec![0; MAX_CHUNK_BYTES] };
        while connection.wire.is_handshaking() {
            connection.flush(leash)?;
            connection.read(leash)?;
        }
        let hello = from_slot::Message::OpenFiles(site.hello.clone());
        connection.wire.put(&FromSlot { message: Some(hello) })?;
        Ok(connection)
    }

    fn flush(&mut self, leash: &Leash) -> io::Result<()> {
        loop {
            leash.wait_for(self.wire.as_fd(), PollFlags::POLLOUT, None)?;
            self.wire.write()?;
            if !self.wire.is_clogged() {
                return Ok(());
            }
        }
    }

    fn read(&mut self, leash: &Leash) -> io::Result<()> {
        leash.wait_for(self.wire.as_fd(), PollFlags::POLLIN, None)?;
        self.wire.read(&mut self.buffer)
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
        let unsent = self.connection.wire.put(&v1::Piece { piece: Some(piece) }).map_err(broken)?;
        if unsent < MAX_CHUNK_BYTES { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<(), Problem> {
        self.connection.flush(self.leash).map_err(broken)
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
        loop {
            if let Some(piece) = self.connection.wire.take()? {
                return Ok(piece);
            }
            self.connection.read(self.leash)?;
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
            let open = || Connection::open(self.site, self.leash);
            let mut connection = kept.take().map_or_else(open, Ok).map_err(broken)?;
            connection.wire.put(&request).map_err(broken)?;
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
