//! A pod takes a second to start if nothing holds it up, and one to stop.

use kondor_protocol::ClaimId;

use super::{Pod, Sim};
use crate::ledger::facts::{Phase, Role};

const PULL_BACK_OFF: u64 = 10;

impl Sim {
    pub(super) fn run_kubelets(&mut self) {
        let is_starting = |pod: &Pod| !matches!(pod.phase, Phase::Ordered | Phase::Running);
        let is_due =
            |pod: &Pod| pod.grace.is_some() || (is_starting(pod) && pod.due_at <= self.now);
        let due = self.pods.iter().filter(|(_, pod)| is_due(pod) && self.has_kubelet(pod));
        for id in due.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            if self.pods[&id].grace.is_some() {
                self.remove_pod(&id);
            } else {
                let phase = self.advance(&id);
                self.enter(&id, phase);
            }
        }
    }

    fn advance(&mut self, id: &ClaimId) -> Phase {
        let pod = self.pods.get_mut(id).unwrap();
        let node = &self.nodes[pod.order.node.as_str()];
        if pod.role != Role::Worker {
            pod.role = Role::Scout(Some(self.registry.look_up(pod.image(), node).into()));
            pod.due_at = u64::MAX;
            return Phase::Starting;
        }
        if pod.image_id.is_none() {
            match self.registry.pull(pod.image(), node) {
                Ok(id) => {
                    (pod.image_id, pod.due_at) = (Some(id), self.now + self.registry.pull_seconds)
                }
                Err(stuck) => {
                    pod.due_at = self.now + PULL_BACK_OFF;
                    return stuck;
                }
            }
        }
        if pod.due_at <= self.now && !pod.has_started {
            (pod.has_started, pod.due_at) = (true, self.now + self.status_delay);
            self.claim_mut(id).is_attached = true;
        }
        if self.pods[id].due_at <= self.now { Phase::Running } else { Phase::Starting }
    }
}
