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

use std::{
    convert::Infallible,
    io,
    path::Path,
    sync::{Arc, Mutex},
    time::Duration,
};

use kondor_daemon::link::Link;
use kondor_protocol::{
    AccessPointName,
    v1::{
        AttemptId, End, Holder, Transfer, piece::Piece as Kind, transfer::Transfer as Asked,
        transfers_client::TransfersClient,
    },
};
use tokio::{sync::oneshot, time::timeout};

use crate::{
    Metrics, Schedds,
    closed::Closed,
    frames::{Frames, Writer},
    lock,
    switchboard::{Claimant, ConnectionId, Switchboard},
};
use cache::Cache;
use failure::{Failure, Fault};
use inputs::Permit;
use link::{Incoming, Outgoing};
use listings::Listings;

/// How often an idle link checks that its slot is still attached.
const IDLE_CHECK: Duration = Duration::from_secs(5);

pub struct Files {
    schedds: Arc<Schedds>,
    cache: Arc<Cache>,
    listings: Listings,
    /// Each link can hold a long frame, so a slot has one.
    links: Mutex<Switchboard<oneshot::Sender<()>>>,
    metrics: Metrics,
}

/// The spool, as one attempt reaches it.
#[derive(Clone)]
struct Source {
    spool: TransfersClient<Link>,
    claimant: Claimant,
    attempt: AttemptId,
}

impl Source {
    fn holder(&self) -> Option<Holder> {
        let Claimant { claim, key } = &self.claimant;
        Some(Holder { claim: claim.to_string(), key: key.clone(), attempt: Some(self.attempt) })
    }
}

/// A link's entry among [`Files::links`].
struct Enrolled<'a>(&'a Files, ConnectionId);

impl Drop for Enrolled<'_> {
    fn drop(&mut self) {
        lock(&self.0.links).detach(self.1);
    }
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
        Ok(Self { schedds, cache, listings: Listings::default(), links: Mutex::default(), metrics })
    }

    pub(crate) async fn serve(
        &self,
        access_point: AccessPointName,
        claimant: Claimant,
        frames: Frames,
        writer: Writer,
    ) -> Result<Infallible, Closed> {
        let (line, displaced) = oneshot::channel();
        let _enrolled = Enrolled(self, lock(&self.links).attach(claimant.clone(), line).0);
        let (incoming, outgoing) = (Incoming::new(frames), Outgoing::new(writer));
        tokio::select! {
            ended = self.converse(access_point, claimant, incoming, outgoing) => ended,
            _ = displaced => Err(Closed::Superseded),
        }
    }

    async fn converse(
        &self,
        access_point: AccessPointName,
        claimant: Claimant,
        mut incoming: Incoming,
        mut outgoing: Outgoing,
    ) -> Result<Infallible, Closed> {
        let mut permit = None;
        loop {
            let is_attached = || self.schedds.is_attached(&access_point, &claimant);
            incoming.allow_long_frames(is_attached());
            let Transfer { attempt, transfer } =
                match timeout(IDLE_CHECK, incoming.transfer()).await {
                    Ok(transfer) => transfer?,
                    Err(_) if is_attached() => continue,
                    Err(_) => return Err(Closed::NotAttached),
                };
            incoming.allow_long_frames(false);
            let source = attempt.and_then(|attempt| {
                let spool = self.schedds.spool_for(&access_point, &claimant, attempt)?;
                Some(Source { spool, claimant: claimant.clone(), attempt })
            });
            let asked = transfer.ok_or(Closed::OutOfOrder)?;
            let end =
                match self.transfer(source, asked, &mut permit, &mut incoming, &mut outgoing).await
                {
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
        permit: &mut Option<Permit>,
        incoming: &mut Incoming,
        outgoing: &mut Outgoing,
    ) -> Result<(), Fault> {
        let source = source.ok_or_else(|| {
            Failure::Passing("the slot is not attached to its schedd with this attempt".into())
        })?;
        match asked {
            Asked::Inputs(inputs) => {
                incoming.unless_abandoned(self.send_inputs(&source, inputs, permit, outgoing)).await
            }
            Asked::Restore(number) => {
                incoming.unless_abandoned(saves::restore(source, number, outgoing)).await
            }
            Asked::Save(kind) => saves::save(source, kind, incoming).await,
        }
    }
}
