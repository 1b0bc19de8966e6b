//! A namespace's batches, as `condor_q` sums them up.

use std::collections::BTreeSet;

use kondor_protocol::v1::{Attribute, Cluster, ClusterList, ListClustersRequest, Scope};

use super::{Queue, batch::Batch, queue_attributes::Expander};

const HEADLINE: [&str; 5] = ["Owner", "JobBatchName", "Cmd", "QDate", "SubmitFile"];

impl Queue {
    /// It agrees with the store only between a commit and the next event.
    pub fn list_clusters(&self, request: &ListClustersRequest) -> ClusterList {
        let numbers = BTreeSet::from_iter(&request.clusters);
        let is_wanted = |batch: &&Batch| {
            batch.record.namespace == request.namespace
                && (numbers.is_empty() || numbers.contains(&batch.record.cluster.0))
                && match request.scope() {
                    Scope::Queue => batch.queued_jobs() > 0,
                    Scope::History => batch.queued_jobs() < batch.record.total,
                    Scope::All => true,
                }
        };
        let cluster = |batch: &Batch| Cluster {
            summary: Some(self.summary(batch)),
            lingering: batch.lingering.len() as u32,
            queued: batch.queued_indexes(),
            attributes: headline(batch),
            last_event: batch.progress.last_event,
        };
        ClusterList { clusters: self.batches.values().filter(is_wanted).map(cluster).collect() }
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
