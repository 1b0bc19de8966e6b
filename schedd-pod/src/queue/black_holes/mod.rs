//! Nodes that fail the jobs which other nodes finish.
//!
//! A streak of failures that is too long to be chance makes a node a suspect. One job of the streak
//! is then tried on another node, and only its success there sets the suspect aside.

mod choice;
mod failed_jobs;
mod odds;
mod streaks;

use kondor_protocol::{ClaimId, NodeName, v1::Verdict};

use super::{Queue, records::ClusterId};
pub use choice::Choice;
pub use streaks::{Finding, Refund, Streaks};

impl Queue {
    /// Acts on what the batch's latest result has shown.
    pub(super) fn review_streaks(&mut self, cluster: ClusterId) -> Option<()> {
        for node in self.batches.get(&cluster)?.streaks.suspects() {
            let batch = self.batches.get_mut(&cluster)?;
            match batch.examine(&node) {
                Some(Finding::Trial(refund)) => {
                    let why = format!("is tried again to check node {node}, where it failed");
                    self.give_back(cluster, vec![*refund], &why);
                }
                Some(Finding::BlackHole { jobs, last_failure }) => {
                    let evidence = format!(
                        "failed {jobs} jobs of {} in a row that other nodes finish; \
                         the last {last_failure}",
                        batch.full_name()
                    );
                    self.set_aside(&node, evidence);
                }
                None => {}
            }
        }
        Some(())
    }

    /// Every batch gets its streak back: the others' can no longer grow to be proof of their own.
    fn set_aside(&mut self, node: &NodeName, evidence: String) {
        for id in self.claims_where(|_, claim| claim.node() == Some(node)) {
            self.distrust(&id);
        }
        let refunds: Vec<_> = (self.batches.iter_mut())
            .filter(|(_, batch)| batch.streaks.has_streak(node))
            .map(|(cluster, batch)| (*cluster, batch.streaks.convict(node)))
            .collect();
        for (cluster, refunds) in refunds {
            self.give_back(
                cluster,
                refunds,
                &format!("failed on node {node}, which was set aside"),
            );
        }
        self.unreported.note_verdict(Verdict { node: node.to_string(), is_sound: false, evidence });
    }

    fn distrust(&mut self, id: &ClaimId) {
        if let Some(claim) = self.claims.get_mut(id) {
            claim.distrusted = true;
        }
        self.retire(id);
    }

    /// A probe's job has succeeded, or has failed as `failure` says.
    pub(super) fn probe_ended(&mut self, id: &ClaimId, failure: Option<String>) {
        let Some(granted) = self.claims.get_mut(id).and_then(|it| it.granted.as_mut()) else {
            return;
        };
        granted.probe = false;
        let (node, is_sound) = (granted.node.to_string(), failure.is_none());
        if !is_sound {
            self.distrust(id);
        }
        let evidence = failure.unwrap_or_default();
        self.unreported.note_verdict(Verdict { node, is_sound, evidence });
    }

    fn give_back(&mut self, cluster: ClusterId, refunds: Vec<Refund>, why: &str) {
        let Some(batch) = self.batches.get_mut(&cluster) else { return };
        batch.refund(refunds, why, self.now);
        self.batch_changed(cluster);
    }
}
