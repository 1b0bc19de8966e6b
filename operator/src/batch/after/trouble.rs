//! Why a gate is closed, in words.

use kondor_crds::reasons::{AFTER, AFTER_CYCLE, AFTER_FAILED, AFTER_MISSING};
use kondor_protocol::v1::Obstacle;

const MAX_NAMED: usize = 10;

/// What keeps a gate closed until someone acts. The batches further down the chain share it.
#[derive(Debug, PartialEq)]
pub enum Trouble {
    /// Each waits for the next, and the last for the first.
    Cycle(Vec<String>),
    Missing {
        waiter: String,
        awaited: String,
    },
    Failed {
        waiter: String,
        awaited: String,
    },
}

impl Trouble {
    pub fn obstacle(&self) -> Obstacle {
        let (reason, message) = match self {
            Self::Cycle(members) => {
                let round: Vec<_> = members.iter().chain(members.first()).collect();
                let round = listed(&round, " -> ");
                (AFTER_CYCLE, format!("batches wait for each other: {round}; edit one's `after`"))
            }
            Self::Missing { waiter, awaited } => (
                AFTER_MISSING,
                format!(
                    "{waiter} waits for {awaited}, which is no JobBatch in this namespace; apply \
                     it, or take it out of `after`"
                ),
            ),
            Self::Failed { waiter, awaited } => (
                AFTER_FAILED,
                format!(
                    "{waiter} waits for {awaited}, which has failed; run `kubectl kondor retry \
                     {awaited}`, replace it, or take it out of `after`"
                ),
            ),
        };
        Obstacle { reason: reason.into(), message, is_turn: false }
    }
}

pub fn waiting_for(batches: &[&String]) -> Obstacle {
    let message = format!("waits for {} to be Complete", listed(batches, ", "));
    Obstacle { reason: AFTER.into(), message, is_turn: true }
}

fn listed(names: &[&String], separator: &str) -> String {
    let named: Vec<_> = names.iter().take(MAX_NAMED).map(|it| it.as_str()).collect();
    match names.len() - named.len() {
        0 => named.join(separator),
        more => format!("{}{separator}{more} more", named.join(separator)),
    }
}
