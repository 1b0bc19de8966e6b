//! Keeps jobs off a node that is in doubt, while they have somewhere else to go.

use kondor_protocol::{NodeName, ShapeKey};

use super::Streaks;
use crate::queue::{Queue, batch::Batch, claim::Forecast};

/// Where else than on a doubtful node a batch's jobs could go.
#[derive(Clone, Copy)]
pub struct Choice {
    has_second_node: bool,
    has_node_without_streak: bool,
}

impl Streaks {
    /// Whether the node may run a trial.
    pub fn may_try(&self, node: &NodeName, choice: Choice) -> bool {
        !(choice.has_node_without_streak && self.has_streak(node))
    }

    /// Whether the node may run any other job.
    pub fn may_run(&self, node: &NodeName, choice: Choice) -> bool {
        let must_wait = choice.has_second_node && self.unwitnessed() == Some(node);
        !must_wait && (!self.is_full() || self.may_try(node, choice))
    }
}

impl Queue {
    /// Looks through the claims only for a batch that has a node in doubt.
    pub(in crate::queue) fn choice_of_nodes(
        &self,
        batch: &Batch,
        shape: &ShapeKey,
        forecast: Forecast,
    ) -> Choice {
        let streaks = &batch.streaks;
        let open_nodes = || self.open_nodes(shape, forecast);
        let is_choosy = streaks.is_full() || streaks.trials().next().is_some();
        Choice {
            has_second_node: (streaks.unwitnessed())
                .is_some_and(|first| open_nodes().any(|node| node != first)),
            has_node_without_streak: is_choosy && open_nodes().any(|it| !streaks.has_streak(it)),
        }
    }
}
