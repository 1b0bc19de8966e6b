//! How messages are framed on both of a starter's links.

use std::io;

use futures::StreamExt;
use kondor_protocol::limits::{MAX_CHUNK_BYTES, MAX_FRAME_BYTES};
use prost::Message;
use tokio::{
    io::{ReadHalf, WriteHalf},
    net::TcpStream,
};
use tokio_rustls::server::TlsStream;
use tokio_util::codec::{FramedRead, FramedWrite, LengthDelimitedCodec};

use crate::closed::Closed;

/// A starter's largest message is a chunk of output or of a file, or as much of a job's ad. Anyone
/// may connect, so no more is buffered.
pub const MAX_INBOUND_BYTES: usize = MAX_CHUNK_BYTES + 4096;

pub type Reader = ReadHalf<TlsStream<TcpStream>>;
pub type Writer = WriteHalf<TlsStream<TcpStream>>;
pub type Frames = FramedRead<Reader, LengthDelimitedCodec>;
pub type FrameSink = FramedWrite<Writer, LengthDelimitedCodec>;

pub fn inbound(reader: Reader) -> Frames {
    LengthDelimitedCodec::builder().max_frame_length(MAX_INBOUND_BYTES).new_read(reader)
}

pub fn outbound(writer: Writer) -> FrameSink {
    LengthDelimitedCodec::builder().max_frame_length(MAX_FRAME_BYTES).new_write(writer)
}

pub async fn read<T: Message + Default>(frames: &mut Frames) -> Result<T, Closed> {
    // A frame has its length, so a starter need not end TLS with a goodbye.
    let is_end = |error: &io::Error| error.kind() == io::ErrorKind::UnexpectedEof;
    let frame = frames.next().await.filter(|frame| !frame.as_ref().is_err_and(is_end));
    Ok(T::decode(frame.ok_or(Closed::HungUp)??)?)
}
