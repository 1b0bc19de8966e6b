//! Serves a slot's link for files: inputs from the node's cache, and the rest to and from the spool.

mod cache;
mod download;
mod failure;
mod inputs;
mod link;
mod listings;
mod lru;
mod resolve;
mod saves;

use std::{convert::Infallible, io, path::Path, sync::Arc, time::Duration};

use kondor_daemon::link::Link;
use kondor_protocol::{
    AccessPointName, ClaimId,
    v1::{
        AttemptId, End, Transfer, piece::Piece as Kind, transfer::Transfer as Asked,
        transfers_client::TransfersClient,
    },
};
use tokio::{net::tcp::OwnedWriteHalf, time::timeout};

use crate::{Metrics, Schedds, closed::Closed, frames::Frames};
use cache::Cache;
use failure::{Failure, Fault};
use link::{Incoming, Outgoing};
use listings::Listings;

/// How often an idle link checks that its slot is still attached.
const IDLE_CHECK: Duration = Duration::from_secs(5);

pub struct Files {
    schedds: Arc<Schedds>,
    cache: Arc<Cache>,
    listings: Listings,
    metrics: Metrics,
}

/// The spool, as one attempt reaches it.
#[derive(Clone)]
struct Source {
    access_point: AccessPointName,
    spool: TransfersClient<Link>,
    attempt: AttemptId,
}

impl Files {
    /// The cache starts empty.
    pub fn new(
        schedds: Arc<Schedds>,
        cache: &Path,
        cache_bytes: u64,
        metrics: Metrics,
    ) -> io::Result<Self> {
        let cache = Cache::open(cache, cache_bytes, metrics.clone())?;
        Ok(Self { schedds, cache, listings: Listings::default(), metrics })
    }

    pub(crate) async fn serve(
        &self,
        access_point: AccessPointName,
        claim: ClaimId,
        frames: Frames,
        writer: OwnedWriteHalf,
    ) -> Result<Infallible, Closed> {
        let (mut incoming, mut outgoing) = (Incoming::new(frames), Outgoing::new(writer));
        loop {
            let is_attached = || self.schedds.is_attached(&access_point, &claim);
            incoming.allow_long_frames(is_attached());
            let Transfer { attempt, transfer } =
                match timeout(IDLE_CHECK, incoming.transfer()).await {
                    Ok(transfer) => transfer?,
                    Err(_) if is_attached() => continue,
                    Err(_) => return Err(Closed::NotAttached),
                };
            incoming.allow_long_frames(false);
            let source = attempt.and_then(|attempt| {
                let spool = self.schedds.spool_for(&access_point, &claim, attempt)?;
                Some(Source { access_point: access_point.clone(), spool, attempt })
            });
            let asked = transfer.ok_or(Closed::OutOfOrder)?;
            let end = match self.transfer(source, asked, &mut incoming, &mut outgoing).await {
                Ok(()) => End::default(),
                Err(Fault::Failed(failure)) => failure.into(),
                Err(Fault::Closed(why)) => return Err(why),
            };
            incoming.skip_rest_of_set().await?;
            outgoing.send(Kind::End(end)).await?;
        }
    }

    /// Sends all of the answer but its End.
    async fn transfer(
        &self,
        source: Option<Source>,
        asked: Asked,
        incoming: &mut Incoming,
        outgoing: &mut Outgoing,
    ) -> Result<(), Fault> {
        let source = source.ok_or_else(|| {
            Failure::Passing("the slot is not attached to its schedd with this attempt".into())
        })?;
        match asked {
            Asked::Inputs(inputs) => {
                incoming.unless_abandoned(self.send_inputs(&source, inputs, outgoing)).await
            }
            Asked::Restore(number) => {
                incoming.unless_abandoned(saves::restore(source, number, outgoing)).await
            }
            Asked::Save(kind) => saves::save(source, kind, incoming).await,
        }
    }
}
