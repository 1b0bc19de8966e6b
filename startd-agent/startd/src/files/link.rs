//! The two directions of a slot's link for files.

use bytes::Bytes;
use futures::SinkExt;
use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, MAX_FRAME_BYTES},
    v1::{Piece, Transfer, piece::Piece as Kind, transfer::Transfer as Asked},
};
use prost::Message;

use super::failure::Fault;
use crate::{
    closed::Closed,
    frames::{self, FrameSink, Frames, MAX_INBOUND_BYTES, Writer},
};

pub struct Incoming {
    frames: Frames,
    /// A save has been announced, and its End has not been read.
    pub is_within_set: bool,
}

pub struct Outgoing(FrameSink);

impl Incoming {
    pub fn new(frames: Frames) -> Self {
        Self { frames, is_within_set: false }
    }

    /// A list of inputs can be as long as a Run.
    pub fn allow_long_frames(&mut self, is_allowed: bool) {
        let most = if is_allowed { MAX_FRAME_BYTES } else { MAX_INBOUND_BYTES };
        self.frames.decoder_mut().set_max_frame_length(most);
    }

    pub async fn transfer(&mut self) -> Result<Transfer, Closed> {
        let transfer: Transfer = frames::read(&mut self.frames).await?;
        self.is_within_set = matches!(transfer.transfer, Some(Asked::Save(_)));
        Ok(transfer)
    }

    /// The next pieces, until they have `MAX_CHUNK_BYTES` together or the set ends.
    pub async fn bundle(&mut self) -> Result<Vec<Piece>, Closed> {
        let (mut pieces, mut bytes) = (Vec::new(), 0);
        while self.is_within_set && bytes < MAX_CHUNK_BYTES {
            let piece: Piece = frames::read(&mut self.frames).await?;
            let kind = piece.piece.as_ref().ok_or(Closed::OutOfOrder)?;
            self.is_within_set = !matches!(kind, Kind::End(_));
            bytes += piece.encoded_len();
            pieces.push(piece);
        }
        Ok(pieces)
    }

    pub async fn skip_rest_of_set(&mut self) -> Result<(), Closed> {
        while self.is_within_set {
            self.bundle().await?;
        }
        Ok(())
    }

    /// For work during which the starter has nothing to say.
    pub async fn unless_abandoned(
        &mut self,
        work: impl Future<Output = Result<(), Fault>>,
    ) -> Result<(), Fault> {
        tokio::select! {
            done = work => done,
            said = self.transfer() => Err(said.err().unwrap_or(Closed::OutOfOrder).into()),
        }
    }
}

impl Outgoing {
    pub fn new(writer: Writer) -> Self {
        Self(frames::outbound(writer))
    }

    /// Small pieces are written together, with the End at the latest.
    pub async fn send(&mut self, kind: Kind) -> Result<(), Closed> {
        let is_last = matches!(kind, Kind::End(_));
        let frame = Bytes::from(Piece { piece: Some(kind) }.encode_to_vec());
        Ok(if is_last { self.0.send(frame).await } else { self.0.feed(frame).await }?)
    }
}
