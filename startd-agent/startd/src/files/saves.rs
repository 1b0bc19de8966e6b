//! Passes outputs and checkpoints to the spool, and checkpoints back.

use futures::{StreamExt, stream};
use kondor_protocol::{
    paths,
    v1::{RestoreRequest, SaveRequest, piece::Piece as Kind},
};
use tokio::sync::mpsc;
use tokio_stream::wrappers::ReceiverStream;

use super::{
    Source,
    failure::{Failure, Fault},
    link::{Incoming, Outgoing},
};

pub async fn save(mut source: Source, kind: i32, incoming: &mut Incoming) -> Result<(), Fault> {
    let first = SaveRequest { holder: source.holder(), kind, pieces: Vec::new() };
    let mut pieces = incoming.bundle().await?;
    if !incoming.is_within_set {
        source.spool.save_small(SaveRequest { pieces, ..first }).await?;
        return Ok(());
    }
    let (requests, unsent) = mpsc::channel(1);
    let call = source.spool.save(stream::iter([first]).chain(ReceiverStream::new(unsent)));
    let mut replies = call.await?.into_inner();
    while !pieces.is_empty() {
        let request = SaveRequest { pieces, ..SaveRequest::default() };
        tokio::select! {
            biased;
            // So early, it can only be a refusal.
            reply = replies.message() => {
                return Err(reply.err().map_or_else(Failure::broken_off, Failure::from).into());
            }
            sent = requests.send(request) => if sent.is_err() { break },
        }
        pieces = incoming.bundle().await?;
    }
    drop(requests);
    replies.message().await?.ok_or_else(Failure::broken_off)?;
    Ok(())
}

pub async fn restore(
    mut source: Source,
    number: u32,
    outgoing: &mut Outgoing,
) -> Result<(), Fault> {
    let request = RestoreRequest { holder: source.holder(), saved_by: number };
    let mut bundles = source.spool.restore(request).await?.into_inner();
    while let Some(bundle) = bundles.message().await? {
        for kind in bundle.pieces.into_iter().filter_map(|piece| piece.piece) {
            match &kind {
                Kind::End(_) => return Ok(()),
                Kind::Begin(entry) => paths::check(&entry.path)?,
                Kind::Data(_) | Kind::Sha256(_) => {}
            }
            outgoing.send(kind).await?;
        }
    }
    Err(Failure::broken_off().into())
}
