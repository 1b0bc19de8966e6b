//! Serves jobs, by way of their startds.

use std::sync::Arc;

use futures::{StreamExt, TryFutureExt, future::BoxFuture, stream};
use kondor_protocol::{
    Identity,
    v1::{
        AttemptId, Chunk, Holder, PermitReply, Piece, Pieces, ReadInputRequest, RestoreRequest,
        SaveReply, SaveRequest, Saved, transfers_server::Transfers,
    },
};
use prost::Message;
use tokio::time::timeout;
use tonic::{Extensions, Request, Response, Status, Streaming};

use crate::{
    Answer, Error, Spool,
    batches::ClusterId,
    blocking,
    contents::{Content, Draft, MAX_INLINE_BYTES},
    intake::{Intake, data_bytes, entry_bytes},
    outflow::{Outflow, Replies},
    store::uploads::{Name, Standing, Upload},
};

/// Asks the queue whether a caller's slot holds an attempt. Gives the upload that its batch names.
pub type Permits = Arc<
    dyn Fn(Option<Identity>, Holder) -> BoxFuture<'static, Result<String, Status>> + Send + Sync,
>;

pub struct TransfersService {
    pub spool: Arc<Spool>,
    pub permits: Permits,
}

/// An attempt that its caller does hold.
struct Held {
    attempt: AttemptId,
    namespace: String,
    upload: String,
}

/// A save that has begun.
struct Saving {
    attempt: AttemptId,
    kind: Saved,
    intake: Intake,
}

#[tonic::async_trait]
impl Transfers for TransfersService {
    type ReadInputStream = Replies<Chunk>;
    type RestoreStream = Replies<Pieces>;
    type SaveStream = Replies<SaveReply>;

    async fn permit(&self, call: Request<ReadInputRequest>) -> Answer<PermitReply> {
        self.input(call, |it| it.is_listing).await.map(|_| Response::new(PermitReply {}))
    }

    async fn read_input(&self, call: Request<ReadInputRequest>) -> Answer<Replies<Chunk>> {
        let name = self.input(call, |it| it.is_listing || it.is_member).await?;
        let (upload, content, outflow) = self.spool.open_input(name).await?;
        let sent = (!upload.is_sealed).then(|| self.spool.metrics.sent_bytes.clone());
        Ok(Response::new(outflow.chunks(content, upload.size, sent)))
    }

    async fn restore(&self, call: Request<RestoreRequest>) -> Answer<Replies<Pieces>> {
        let (spool, (_, caller, RestoreRequest { holder, saved_by })) =
            (&self.spool, call.into_parts());
        let held = self.held(&caller, holder).await?;
        let attempt = AttemptId { number: saved_by, ..held.attempt };
        let turn = spool.to_nodes.wait(&held.namespace).await?;
        let open = spool.store.write(move |change| match change.restore(attempt)? {
            Some(save) => Ok((change.view.content(save.id)?, change.view.saved_files(save)?)),
            None => Ok((Content::Inline(Vec::new()), Vec::new())),
        });
        let (content, files) = open.await?;
        Ok(Response::new(Outflow::new(Some(turn), spool.patience.stall).set(content, files)))
    }

    async fn save_small(&self, call: Request<SaveRequest>) -> Answer<SaveReply> {
        let (spool, (_, caller, request)) = (&self.spool, call.into_parts());
        let room = spool.small_saves.try_acquire_many(request.encoded_len() as u32);
        let _room = room.map_err(|_| Error::Busy)?;
        let mut saving = self.begin_save(&caller, &request).await?;
        saving.intake = spool.take(saving.intake, request.pieces).await?;
        Ok(Response::new(spool.finish_save(saving).await?))
    }

    async fn save(&self, call: Request<Streaming<SaveRequest>>) -> Answer<Replies<SaveReply>> {
        let (spool, (_, caller, mut requests)) = (self.spool.clone(), call.into_parts());
        let first = spool.next(&mut requests).await?;
        let mut saving = self.begin_save(&caller, &first).await?;
        let turn = spool.from_nodes.wait(saving.intake.draft.charge.namespace()).await?;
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

impl TransfersService {
    async fn held(&self, call: &Extensions, holder: Option<Holder>) -> Result<Held, Status> {
        let holder = holder.unwrap_or_default();
        let attempt = holder.attempt.unwrap_or_default();
        let upload = (self.permits)(call.get().cloned(), holder).await?;
        Ok(Held {
            attempt,
            namespace: self.spool.namespace_of(ClusterId(attempt.batch)).await?,
            upload,
        })
    }

    /// An upload that the attempt has no right to is refused as one that does not exist.
    async fn input(
        &self,
        call: Request<ReadInputRequest>,
        may_read: fn(Standing) -> bool,
    ) -> Result<Name, Status> {
        let (_, caller, ReadInputRequest { holder, sha256 }) = call.into_parts();
        let Held { attempt, namespace, upload } = self.held(&caller, holder).await?;
        let name = Name::checked(namespace, sha256)?;
        let check = self.spool.store.read(move |view| {
            let is_allowed = may_read(view.standing(&name, attempt.batch, &upload)?);
            if is_allowed { Ok(name) } else { Err(Error::NoSuchUpload(name.sha256)) }
        });
        Ok(check.await?)
    }

    async fn begin_save(&self, call: &Extensions, first: &SaveRequest) -> Result<Saving, Status> {
        let kind @ (Saved::Outputs | Saved::Checkpoint) = first.kind() else {
            return Err(Error::Invalid("a save must name its kind".into()).into());
        };
        let Held { attempt, namespace, .. } = self.held(call, first.holder.clone()).await?;
        let store = &self.spool.store;
        let draft = Draft::new(&store.folder, store.quota.open_charge(&namespace));
        Ok(Saving { attempt, kind, intake: Intake::new(draft) })
    }
}

impl Spool {
    async fn open_input(&self, name: Name) -> Result<(Upload, Content, Outflow), Error> {
        let open = || {
            let name = name.clone();
            self.store.read(move |view| view.open_upload(&name))
        };
        if let (upload, content @ Content::Inline(_)) = open().await? {
            return Ok((upload, content, Outflow::new(None, self.patience.stall)));
        }
        // It is opened anew, so that those who wait hold no file.
        let turn = self.to_nodes.wait(&name.namespace).await?;
        let (upload, content) = open().await?;
        Ok((upload, content, Outflow::new(Some(turn), self.patience.stall)))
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
