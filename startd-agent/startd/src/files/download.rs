//! Reads an upload from the spool, and checks it by its hash.

use kondor_protocol::v1::{Chunk, ReadInputRequest};
use ring::digest::{Context, SHA256};
use tonic::{Response, Streaming};

use super::{Source, failure::Failure};

pub struct Download {
    chunks: Streaming<Chunk>,
    sha256: String,
    hash: Context,
}

impl Source {
    pub async fn read_input(&self, sha256: &str) -> Result<Download, Failure> {
        Ok(Download::new(self.spool.clone().read_input(self.request(sha256)).await?, sha256))
    }

    pub async fn permit(&self, listing: &str) -> Result<(), Failure> {
        self.spool.clone().permit(self.request(listing)).await?;
        Ok(())
    }

    fn request(&self, sha256: &str) -> ReadInputRequest {
        ReadInputRequest { holder: self.holder(), sha256: sha256.to_owned() }
    }
}

impl Download {
    fn new(answer: Response<Streaming<Chunk>>, sha256: &str) -> Self {
        Self { chunks: answer.into_inner(), sha256: sha256.to_owned(), hash: Context::new(&SHA256) }
    }

    pub async fn whole(mut self) -> Result<Vec<u8>, Failure> {
        let mut whole = Vec::new();
        while let Some(data) = self.next().await? {
            whole.extend(data);
        }
        Ok(whole)
    }

    /// Nothing, once all has come and has the right hash.
    pub async fn next(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        if let Some(Chunk { data }) = self.chunks.message().await? {
            self.hash.update(&data);
            return Ok(Some(data));
        }
        if hex::encode(self.hash.clone().finish()) == self.sha256 {
            return Ok(None);
        }
        Err(Failure::Lasting(format!("the spool's copy of upload {} is damaged", self.sha256)))
    }
}
