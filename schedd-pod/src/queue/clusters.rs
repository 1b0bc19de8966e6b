//! A namespace's batches, as `condor_q` sums them up.

use std::collections::{BTreeMap, BTreeSet};

use kondor_protocol::{
    BatchUid,
    v1::{Attribute, BatchSummary, Cluster, ClusterList, ListClustersRequest, Scope},
};

use super::{Queue, batch::Batch, queue_attributes::Expander, records::ClusterId};

const HEADLINE: [&str; 5] = ["Owner", "JobBatchName", "Cmd", "QDate", "SubmitFile"];

/// The batches as they were last stored. Queries read this, and so never wait for a commit.
#[derive(Default)]
pub struct Board {
    clusters: BTreeMap<ClusterId, Cluster>,
    numbers: BTreeMap<BatchUid, ClusterId>,
}

impl Board {
    pub fn list(&self, request: &ListClustersRequest) -> ClusterList {
        let is_wanted = |cluster: &&Cluster| {
            let Some(summary) = &cluster.summary else { return false };
            let counts = summary.counts.unwrap_or_default();
            let queued = counts.idle + counts.running + counts.held + cluster.lingering;
            summary.namespace == request.namespace
                && match request.scope() {
                    Scope::Queue => queued > 0,
                    Scope::History => queued < counts.total,
                    Scope::All => true,
                }
        };
        let numbers = BTreeSet::from_iter(request.clusters.iter().copied().map(ClusterId));
        let named = numbers.iter().filter_map(|number| self.clusters.get(number));
        let all = self.clusters.values().take_while(|_| numbers.is_empty());
        ClusterList { clusters: named.chain(all).filter(is_wanted).cloned().collect() }
    }

    pub fn summary_of(&self, uid: &BatchUid) -> Option<BatchSummary> {
        self.clusters.get(self.numbers.get(uid)?)?.summary.clone()
    }
}

impl Queue {
    /// Brings the board up to date for these batches. That agrees with the store only between a
    /// commit and the next event.
    pub fn post(&self, board: &mut Board, clusters: impl IntoIterator<Item = ClusterId>) {
        for number in clusters {
            let Some(batch) = self.batches.get(&number) else {
                let gone = board.clusters.remove(&number).and_then(|it| it.summary);
                let uid = BatchUid::from(gone.unwrap_or_default().uid);
                // A batch that was put back has a new number.
                if board.numbers.get(&uid) == Some(&number) {
                    board.numbers.remove(&uid);
                }
                continue;
            };
            let cluster = Cluster {
                summary: Some(self.summary(batch)),
                lingering: batch.lingering.len() as u32,
                queued: batch.queued_indexes(),
                attributes: headline(batch),
                last_event: batch.progress.last_event,
            };
            if board.clusters.insert(number, cluster).is_none() {
                board.numbers.insert(batch.record.uid.clone(), number);
            }
        }
    }

    pub fn board(&self) -> Board {
        let mut board = Board::default();
        self.post(&mut board, self.batches.keys().copied());
        board
    }
}

/// Only the store has the edits of a job that has ended, so they are those of the first that has not.
fn headline(batch: &Batch) -> Vec<Attribute> {
    let record = &batch.record;
    let (template, variables) =
        (record.template_of(record.assignment().template(0)), batch.variables(0));
    let edit = batch.jobs.first().and_then(|job| record.edit_of(job.variant));
    let attribute = |name: &str| {
        let is_it = |it: &&Attribute| it.name.eq_ignore_ascii_case(name);
        let edited = edit.and_then(|it| it.attributes.iter().find(is_it)).cloned();
        let queued = || {
            let mut attribute = template.queue_attributes.iter().find(is_it)?.clone();
            Expander::new(&variables).expand(&mut attribute);
            Some(attribute)
        };
        let found =
            edited.or_else(queued).or_else(|| template.attributes.iter().find(is_it).cloned());
        found.map(|it| Attribute { name: name.into(), ..it })
    };
    HEADLINE.into_iter().filter_map(attribute).collect()
}
