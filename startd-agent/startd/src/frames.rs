//! How messages are framed on both of a starter's links.

use futures::StreamExt;
use kondor_protocol::limits::{MAX_CHUNK_BYTES, MAX_FRAME_BYTES};
use prost::Message;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use crate::closed::Closed;

/// A starter's largest message is a chunk of output or of a file, or as much of a job's ad. Anyone
/// may connect, so no more is buffered.
pub const MAX_INBOUND_BYTES: usize = MAX_CHUNK_BYTES + 4096;

pub type Frames = FramedRead<OwnedReadHalf, LengthDelimitedCodec>;
pub type FrameSink = FramedWrite<OwnedWriteHalf, LengthDelimitedCodec>;

pub fn inbound(reader: OwnedReadHalf) -> Frames {
    LengthDelimitedCodec::builder().max_frame_length(MAX_INBOUND_BYTES).new_read(reader)
}

pub fn outbound(writer: OwnedWriteHalf) -> FrameSink {
    LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME_BYTES).new_write(writer)
}

pub async fn read<T: Message + Default>(frames: &mut Frames) -> Result<T, Closed> {
    Ok(T::decode(frames.next().await.ok_or(Closed::HungUp)??)?)
}
