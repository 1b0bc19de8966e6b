//! Fair share's accounts: one for each namespace, and one for each owner in it.

use std::{
    fmt,
    ops::{Index, IndexMut},
    time::Duration,
};

use kondor_crds::ShareTerms;

use super::Holdings;
use crate::ledger::{
    Moment,
    policy::Policy,
    table::{Id, Table},
};

/// Less usage than this for each unit of weight counts as this, so newcomers start level.
const LEAST_USAGE: f64 = 500.0;
/// An account with no jobs is closed when its usage has decayed to this.
const FORGOTTEN_USAGE: f64 = 0.1;

pub type AccountId = Id<Account>;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct AccountName {
    pub namespace: String,
    /// `None` for the namespace's own.
    pub owner: Option<String>,
}

impl fmt::Display for AccountName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.owner {
            Some(owner) => write!(formatter, "owner {owner} in namespace {}", self.namespace),
            None => write!(formatter, "namespace {}", self.namespace),
        }
    }
}

/// Amounts are in thousandths of a core.
pub struct Account {
    pub name: AccountName,
    /// An owner's namespace.
    pub parent: Option<AccountId>,
    pub terms: ShareTerms,
    pub max_jobs_running: Option<u32>,
    /// The average of what it has held.
    pub usage: f64,
    pub holdings: Holdings,

    // Worked out for each pass.
    pub floor: i64,
    pub ceiling: Option<i64>,
    pub idle_jobs: u64,
    /// Of an owner's jobs that wait, and have slots at work.
    pub highest_priority: Option<i32>,
    /// What it would hold if the pool had no end.
    pub wanted: i64,
    pub due: i64,
    /// It has a cohort, or an owner in it has an account.
    pub is_in_use: bool,
}

/// How well an account is served. The lowest is served next.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Height {
    is_above_floor: bool,
    /// The bits of a number that is not negative, which sort as it does.
    level: u64,
}

impl Account {
    /// Its usage for each unit of its weight.
    pub fn debt(&self) -> f64 {
        self.usage / self.terms.weight
    }

    /// Shares are in proportion to this. They feed back into usage, and come to rest where usage
    /// is in proportion to weight.
    pub fn entitlement(&self) -> f64 {
        self.terms.weight / self.debt().max(LEAST_USAGE)
    }

    /// Once it has given up so much.
    pub fn height_without(&self, loss: i64) -> Height {
        let claimed = self.holdings.claimed - loss;
        self.height(claimed, claimed >= self.floor)
    }

    /// Once it has been given so much. What fills its floor exactly is still within it.
    pub fn height_with(&self, gain: i64) -> Height {
        let claimed = self.holdings.claimed + gain;
        self.height(claimed, claimed > self.floor)
    }

    fn height(&self, claimed: i64, is_above_floor: bool) -> Height {
        let scale = if is_above_floor { self.entitlement() } else { self.floor.max(1) as f64 };
        Height { is_above_floor, level: (claimed.max(0) as f64 / scale).to_bits() }
    }

    /// Sorts accounts into the order in which they are served.
    pub fn place_in_line(&self) -> (Height, u64) {
        (self.height_without(0), self.debt().to_bits())
    }

    /// `kept` is the part of its usage that is left after holding so much for some time.
    pub fn decay(&mut self, held: i64, kept: f64) {
        self.usage = self.usage * kept + held as f64 * (1.0 - kept);
    }
}

pub fn kept_after(time: Duration, half_life: Duration) -> f64 {
    0.5_f64.powf(time.as_secs_f64() / half_life.as_secs_f64().max(f64::MIN_POSITIVE))
}

#[derive(Default)]
pub struct Accounts {
    table: Table<AccountName, Account>,
    counted_to: Moment,
}

impl Accounts {
    /// The namespace's account and the owner's.
    pub fn open(
        &mut self,
        namespace: &str,
        owner: &str,
        policy: Option<&Policy>,
    ) -> (AccountId, AccountId) {
        let mut open = |owner: Option<&str>, parent| {
            let name = AccountName { namespace: namespace.into(), owner: owner.map(Into::into) };
            self.table.find_or_add(&name, || {
                let (terms, max_jobs_running) =
                    policy.map(|it| it.terms_of(&name)).unwrap_or_default();
                Account {
                    name: name.clone(),
                    parent,
                    terms,
                    max_jobs_running,
                    usage: 0.0,
                    holdings: Holdings::default(),
                    floor: 0,
                    ceiling: None,
                    idle_jobs: 0,
                    highest_priority: None,
                    wanted: 0,
                    due: 0,
                    is_in_use: true,
                }
            })
        };
        let namespace = open(None, None);
        (namespace, open(Some(owner), Some(namespace)))
    }

    /// Each namespace, and then its owners.
    pub fn iter(&self) -> impl Iterator<Item = (AccountId, &Account)> {
        self.table.iter()
    }

    pub fn for_each(&mut self, mut edit: impl FnMut(&mut Account)) {
        self.table.ids().into_iter().for_each(|id| edit(&mut self.table[id]));
    }

    pub fn follow_policy(&mut self, policy: &Policy) {
        self.for_each(|it| (it.terms, it.max_jobs_running) = policy.terms_of(&it.name));
    }

    /// Counts the time since the last call by what is held now. So it has to come before each change.
    pub fn advance(&mut self, now: Moment, half_life: Duration) {
        let elapsed = now - std::mem::replace(&mut self.counted_to, now);
        if !elapsed.is_zero() {
            let kept = kept_after(elapsed, half_life);
            self.for_each(|account| account.decay(account.holdings.held, kept));
        }
    }

    pub fn close_forgotten(&mut self) {
        let forgotten = self.iter().filter(|(_, it)| !it.is_in_use && it.usage < FORGOTTEN_USAGE);
        for name in forgotten.map(|(_, it)| it.name.clone()).collect::<Vec<_>>() {
            self.table.remove(&name);
        }
    }
}

impl Index<AccountId> for Accounts {
    type Output = Account;

    fn index(&self, id: AccountId) -> &Account {
        &self.table[id]
    }
}

impl IndexMut<AccountId> for Accounts {
    fn index_mut(&mut self, id: AccountId) -> &mut Account {
        &mut self.table[id]
    }
}
