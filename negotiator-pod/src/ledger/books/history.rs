//! The usage that outlives a negotiator.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::accounts::kept_after;
use crate::ledger::{Ledger, policy::Policy};

/// The heaviest are kept, so that it stays well within the size of a ConfigMap.
const MAX_OWNERS: usize = 4000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct History {
    pub format: u32,
    pub time: Timestamp,
    pub owners: Vec<OwnerHistory>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OwnerHistory {
    pub namespace: String,
    pub owner: String,
    pub usage_millicores: f64,
    /// With this the usage can be carried forward, so it need not be saved while it stays the same.
    pub held_millicores: i64,
}

impl History {
    pub const FORMAT: u32 = 1;
    /// What was held is taken to have stayed so for this long, and no longer.
    const TRUSTED_FOR: Duration = Duration::from_mins(10);

    /// Whether carrying this one forward would no longer give the later one, or soon will not.
    pub fn is_outdated_by(&self, later: &Self) -> bool {
        let age = later.time.duration_since(self.time).unsigned_abs();
        self.holders().ne(later.holders())
            || (later.holders().next().is_some() && age >= Self::TRUSTED_FOR / 2)
    }

    /// The owners that hold anything.
    pub fn holders(&self) -> impl Iterator<Item = (&str, &str, i64)> {
        let holders = self.owners.iter().filter(|it| it.held_millicores > 0);
        holders.map(|it| (it.namespace.as_str(), it.owner.as_str(), it.held_millicores))
    }
}

impl Ledger {
    /// As of the last pass. `None` while there is no Pool.
    pub fn history(&self) -> Option<History> {
        self.policy.as_ref().filter(|_| self.inherited.is_none())?;
        let owners = self.books.accounts.iter().filter_map(|(_, account)| {
            Some(OwnerHistory {
                namespace: account.name.namespace.clone(),
                owner: account.name.owner.clone()?,
                usage_millicores: account.usage,
                held_millicores: account.holdings.held,
            })
        });
        let mut owners: Vec<_> = owners.collect();
        if owners.len() > MAX_OWNERS {
            owners.sort_by(|a, b| b.usage_millicores.total_cmp(&a.usage_millicores));
            owners.truncate(MAX_OWNERS);
        }
        Some(History { format: History::FORMAT, time: self.clock.wall, owners })
    }

    /// Before the first pass.
    pub fn inherit(&mut self, history: History) {
        self.inherited = Some(history);
    }

    pub(in crate::ledger) fn take_in_history(&mut self, policy: &Policy) {
        let Some(history) = self.inherited.take() else { return };
        let (gap, half_life) =
            (self.clock.since(history.time), policy.spec().fair_share.half_life.into());
        let trusted = gap.min(History::TRUSTED_FOR);
        let accounts = &mut self.books.accounts;
        for past in history.owners {
            let (namespace, owner) = accounts.open(&past.namespace, &past.owner, Some(policy));
            accounts[owner].usage = past.usage_millicores.clamp(0.0, i64::MAX as f64);
            accounts[owner].decay(past.held_millicores.max(0), kept_after(trusted, half_life));
            accounts[owner].decay(0, kept_after(gap - trusted, half_life));
            accounts[namespace].usage += accounts[owner].usage;
        }
    }
}
