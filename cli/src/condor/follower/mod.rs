//! The follower, which brings the events and the files of jobs into the folders that they were
//! submitted from. `docs/follower.md` describes it.
//!
//! A `supervisor` runs one `errand` for each submission, and one `feed` for each queue. An errand
//! gives its events to a `ledger`, which says what files need `delivery` and what the `journal`
//! logs after that.

mod delivery;
mod errand;
mod fault;
mod feed;
mod handover;
mod home;
mod inbox;
mod index_set;
mod jobs;
mod journal;
mod ledger;
mod places;
mod position;
mod process;
mod record;
mod streams;
mod supervisor;
mod trouble;

use std::{collections::BTreeSet, time::Duration};

use kondor_crds::queue::ClusterSummary;
use tokio::{
    task::LocalSet,
    time::{sleep, timeout},
};

use self::{
    home::{Home, QueueKey, Shelf, SubmissionId},
    journal::Progress,
    record::Record,
};
use crate::{cluster::Cluster, error::Error, output::note};
pub use {
    delivery::{Parcels, deliver},
    handover::{Submission, record},
    index_set::IndexSet,
    jobs::{Destinations, JobFiles, Jobs, NULL_DEVICE},
    ledger::Harvest,
};

/// The name by which this program is the follower.
pub const NAME: &str = "kondor-follower";
const CATCH_UP_TIME: Duration = Duration::from_secs(5);
const CATCH_UP_PAUSE: Duration = Duration::from_millis(20);

pub async fn run() -> Result<(), Error> {
    Ok(LocalSet::new().run_until(supervisor::supervise()).await?)
}

/// Starts the follower if it has work and is not running, and tells the user what is stuck.
pub fn revive() {
    revive_quietly().iter().for_each(note);
}

/// Gives the lines that [`revive`] would print.
pub fn revive_quietly() -> Vec<String> {
    let home = Home::locate().ok().filter(|home| home.unfinished().next().is_some());
    let Some(home) = home else { return Vec::new() };
    match process::start(&home) {
        Ok(()) => trouble::warnings(&home),
        Err(fault) => vec![format!("WARNING: the follower can't be started: {fault}")],
    }
}

/// Waits a little, until the follower has written all that has happened to these clusters so far, or
/// to any if none is named. It does not wait for one that is stuck.
pub async fn catch_up(cluster: &Cluster, access_point: &str, clusters: &[u64]) {
    let Ok(home) = Home::locate() else { return };
    let (queue, wanted) = (QueueKey::of(cluster, access_point), BTreeSet::from_iter(clusters));
    let followed = home.unfinished().filter_map(|id| Some((id.cluster_in(&queue)?, id)));
    let (numbers, ids): (Vec<_>, Vec<_>) =
        followed.filter(|(number, _)| wanted.is_empty() || wanted.contains(number)).unzip();
    if ids.is_empty() {
        return;
    }
    let wait = async {
        let listed = feed::list(cluster, access_point, &numbers).await.unwrap_or_default();
        for (number, id) in numbers.iter().zip(&ids) {
            while listed.get(number).is_some_and(|summary| is_behind(&home, id, summary)) {
                sleep(CATCH_UP_PAUSE).await;
            }
        }
    };
    let _ = timeout(CATCH_UP_TIME, wait).await;
}

fn is_behind(home: &Home, id: &SubmissionId, summary: &ClusterSummary) -> bool {
    let has_reached = |progress: Progress| progress.has_reached(summary.last_event);
    summary.last_event > 0
        && (home.has(Shelf::Incoming, id) || home.has(Shelf::Following, id))
        && !home.has(Shelf::Troubles, id)
        && !home.load(Shelf::Progress, id).is_ok_and(|progress| progress.is_some_and(has_reached))
}

/// What `condor_submit` recorded of a cluster on this host.
pub struct Recorded {
    home: Home,
    id: SubmissionId,
    pub jobs: Jobs,
}

impl Recorded {
    pub fn find(cluster: &Cluster, access_point: &str, summary: &ClusterSummary) -> Option<Self> {
        let (home, queue) = (Home::locate().ok()?, QueueKey::of(cluster, access_point));
        [Shelf::Spooled, Shelf::Incoming, Shelf::Following].into_iter().find_map(|shelf| {
            let ids = home.list(shelf).ok()?;
            ids.filter(|id| id.cluster_in(&queue) == Some(summary.cluster)).find_map(|id| {
                let Record { batch, jobs, .. } = home.load(shelf, &id).ok()??;
                (batch == summary.batch).then(|| Self { home: home.clone(), id, jobs })
            })
        })
    }

    /// None of its jobs has files left to fetch.
    pub fn discard(self) {
        self.home.remove(Shelf::Spooled, &self.id);
    }
}
