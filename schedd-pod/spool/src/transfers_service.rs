//! Serves jobs, by way of their startds.

use std::sync::Arc;

use futures::{StreamExt, TryFutureExt, stream};
use kondor_protocol::v1::{
    AttemptId, Chunk, Piece, Pieces, ReadInputRequest, RestoreRequest, SaveReply, SaveRequest,
    Saved, transfers_server::Transfers,
};
use prost::Message;
use tokio::time::timeout;
use tonic::{Request, Response, Status, Streaming};

use crate::{
    Answer, Error, Spool,
    batches::ClusterId,
    blocking,
    contents::{Content, Draft, MAX_INLINE_BYTES},
    intake::{Intake, data_bytes, entry_bytes},
    outflow::{Outflow, Replies},
    store::uploads::{Name, Upload},
};

pub struct TransfersService(pub Arc<Spool>);

/// A save that has begun.
struct Saving {
    attempt: AttemptId,
    kind: Saved,
    intake: Intake,
}

#[tonic::async_trait]
impl Transfers for TransfersService {
    type ReadInputStream = Replies<Chunk>;
    type ReadListingStream = Replies<Chunk>;
    type RestoreStream = Replies<Pieces>;
    type SaveStream = Replies<SaveReply>;

    async fn read_input(&self, call: Request<ReadInputRequest>) -> Answer<Replies<Chunk>> {
        let (upload, content, outflow) = self.0.open_input(call.into_inner()).await?;
        let sent = self.0.metrics.sent_bytes.clone();
        Ok(Response::new(outflow.chunks(content, upload.size, Some(sent))))
    }

    async fn read_listing(&self, call: Request<ReadInputRequest>) -> Answer<Replies<Chunk>> {
        let (upload, content, outflow) = self.0.open_input(call.get_ref().clone()).await?;
        if !upload.is_sealed {
            return Err(Error::NoSuchUpload(call.into_inner().sha256).into());
        }
        Ok(Response::new(outflow.chunks(content, upload.size, None)))
    }

    async fn restore(&self, call: Request<RestoreRequest>) -> Answer<Replies<Pieces>> {
        let (spool, attempt) = (&self.0, call.into_inner().attempt.unwrap_or_default());
        let turn = spool.to_nodes.wait().await?;
        let open = spool.store.write(move |change| match change.restore(attempt)? {
            Some(save) => Ok((change.view.content(save.id)?, change.view.saved_files(save)?)),
            None => Ok((Content::Inline(Vec::new()), Vec::new())),
        });
        let (content, files) = open.await?;
        Ok(Response::new(Outflow::new(Some(turn), spool.patience.stall).set(content, files)))
    }

    async fn save_small(&self, call: Request<SaveRequest>) -> Answer<SaveReply> {
        let (spool, request) = (&self.0, call.into_inner());
        let room = spool.small_saves.try_acquire_many(request.encoded_len() as u32);
        let _room = room.map_err(|_| Error::Busy)?;
        let mut saving = spool.begin_save(&request).await?;
        saving.intake = spool.take(saving.intake, request.pieces).await?;
        Ok(Response::new(spool.finish_save(saving).await?))
    }

    async fn save(&self, call: Request<Streaming<SaveRequest>>) -> Answer<Replies<SaveReply>> {
        let (spool, mut requests) = (self.0.clone(), call.into_inner());
        let first = spool.next(&mut requests).await?;
        let mut saving = spool.begin_save(&first).await?;
        let turn = spool.from_nodes.wait().await?;
        let reply = async move {
            let _turn = turn;
            while !saving.intake.has_ended {
                let pieces = spool.next(&mut requests).await?.pieces;
                saving.intake = spool.take(saving.intake, pieces).await?;
            }
            spool.finish_save(saving).await
        };
        Ok(Response::new(stream::once(reply.map_err(Status::from)).boxed()))
    }
}

impl Spool {
    async fn open_input(
        &self,
        request: ReadInputRequest,
    ) -> Result<(Upload, Content, Outflow), Error> {
        let namespace = self.namespace_of(ClusterId(request.batch)).await?;
        let name = Name::checked(namespace, request.sha256)?;
        let open = || {
            let name = name.clone();
            self.store.read(move |view| view.open_upload(&name))
        };
        if let (upload, content @ Content::Inline(_)) = open().await? {
            return Ok((upload, content, Outflow::new(None, self.patience.stall)));
        }
        // It is opened anew, so that those who wait hold no file.
        let turn = self.to_nodes.wait().await?;
        let (upload, content) = open().await?;
        Ok((upload, content, Outflow::new(Some(turn), self.patience.stall)))
    }

    async fn begin_save(&self, first: &SaveRequest) -> Result<Saving, Error> {
        let (Some(attempt), kind @ (Saved::Outputs | Saved::Checkpoint)) =
            (first.attempt, first.kind())
        else {
            return Err(Error::Invalid("a save must name its attempt and its kind".into()));
        };
        let namespace = self.namespace_of(ClusterId(attempt.batch)).await?;
        let draft = Draft::new(&self.store.folder, self.store.quota.open_charge(&namespace));
        Ok(Saving { attempt, kind, intake: Intake::new(draft) })
    }

    async fn next(&self, requests: &mut Streaming<SaveRequest>) -> Result<SaveRequest, Error> {
        let next = timeout(self.patience.stall, requests.message()).await;
        next.ok().and_then(Result::ok).flatten().ok_or(Error::Stalled)
    }

    async fn take(&self, mut intake: Intake, pieces: Vec<Piece>) -> Result<Intake, Error> {
        let (bytes, entries) = (data_bytes(&pieces), entry_bytes(&pieces));
        self.grow(&mut intake.draft.charge, bytes + entries).await?;
        intake.draft.entry_bytes += entries;
        if intake.draft.length() + bytes <= MAX_INLINE_BYTES as u64 {
            return intake.take(pieces);
        }
        blocking(move || intake.take(pieces)).await
    }

    async fn finish_save(&self, saving: Saving) -> Result<SaveReply, Error> {
        let Saving { attempt, kind, intake: Intake { draft, files, has_ended, .. } } = saving;
        if !has_ended {
            return Err(Error::Invalid("the set of files has no end".into()));
        }
        let (bytes, batches) = (draft.length(), self.batches.clone());
        let storing = self.store.write(move |change| {
            // Checked by the writer, so that no save follows its batch's purge.
            if batches.borrow().namespace(ClusterId(attempt.batch)).is_none() {
                return Err(Error::UnknownBatch(attempt.batch));
            }
            change.add_save(attempt, kind, draft, files.into_values())
        });
        storing.await?;
        self.metrics.saved_bytes.inc_by(bytes);
        Ok(SaveReply {})
    }
}
