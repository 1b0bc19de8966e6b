//! Streams stored content to a caller, a chunk at a time.

use std::{mem::take, time::Duration};

use futures::{
    FutureExt, StreamExt,
    future::ready,
    stream::{self, BoxStream},
};
use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{Chunk, End, Piece, Pieces, piece::Piece as Kind},
};
use prometheus::IntCounter;
use prost::Message;
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;
use tonic::Status;

use crate::{Error, contents::Content, store::saves::SavedFile, turns::Place};

pub type Replies<T> = BoxStream<'static, Result<T, Status>>;

/// How one caller is sent to.
pub struct Outflow {
    _turn: Option<Place>,
    stall: Duration,
}

struct Outlet<T> {
    replies: mpsc::Sender<T>,
    outflow: Outflow,
}

impl Outflow {
    pub fn new(turn: Option<Place>, stall: Duration) -> Self {
        Self { _turn: turn, stall }
    }

    pub fn chunks(self, content: Content, size: u64, sent: Option<IntCounter>) -> Replies<Chunk> {
        self.spawn(move |outlet| async move {
            for start in (0..size).step_by(MAX_CHUNK_BYTES) {
                let data = content.read(start, size, MAX_CHUNK_BYTES).await?;
                let length = data.len() as u64;
                outlet.send(Chunk { data }).await?;
                sent.iter().for_each(|sent| sent.inc_by(length));
            }
            Ok(())
        })
    }

    pub fn set(self, content: Content, files: Vec<SavedFile>) -> Replies<Pieces> {
        self.spawn(move |outlet| async move {
            let mut bundler = Bundler { outlet, pieces: Vec::new(), bytes: 0 };
            for file in files {
                let (start, end, mut entry) = (file.start, file.end(), file.entry);
                let sha256 = take(&mut entry.sha256);
                let is_folder = entry.is_folder;
                bundler.add(Kind::Begin(entry)).await?;
                for start in (start..end).step_by(MAX_CHUNK_BYTES) {
                    let data = content.read(start, end, MAX_CHUNK_BYTES).await?;
                    bundler.add(Kind::Data(data)).await?;
                }
                if !is_folder {
                    bundler.add(Kind::Sha256(sha256)).await?;
                }
            }
            bundler.add(Kind::End(End::default())).await
        })
    }

    /// The work has a task of its own, because the stream of a caller that does not read is never
    /// polled, and so could not give its turn back.
    fn spawn<T, Work>(self, work: impl FnOnce(Outlet<T>) -> Work) -> Replies<T>
    where
        T: Send + 'static,
        Work: Future<Output = Result<(), Error>> + Send + 'static,
    {
        let (replies, unsent) = mpsc::channel(1);
        let task = tokio::spawn(work(Outlet { replies, outflow: self }));
        let failure = task.map(|ended| ended.unwrap_or(Err(Error::Stopping)).err());
        let failure = stream::once(failure).filter_map(ready).map(|error| Err(error.into()));
        ReceiverStream::new(unsent).map(Ok).chain(failure).boxed()
    }
}

impl<T> Outlet<T> {
    async fn send(&self, reply: T) -> Result<(), Error> {
        self.replies.send_timeout(reply, self.outflow.stall).await.map_err(|_| Error::Stalled)
    }
}

struct Bundler {
    outlet: Outlet<Pieces>,
    pieces: Vec<Piece>,
    bytes: usize,
}

impl Bundler {
    async fn add(&mut self, kind: Kind) -> Result<(), Error> {
        let is_last = matches!(kind, Kind::End(_));
        let piece = Piece { piece: Some(kind) };
        self.bytes += piece.encoded_len();
        self.pieces.push(piece);
        if is_last || self.bytes >= MAX_CHUNK_BYTES {
            self.bytes = 0;
            self.outlet.send(Pieces { pieces: take(&mut self.pieces) }).await?;
        }
        Ok(())
    }
}
