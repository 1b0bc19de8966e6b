//! Whether a waiting job may have what another cohort holds. `docs/sharing.md` gives the rules.

use std::{cell::OnceCell, cmp::Ordering, collections::BTreeMap, time::Duration};

use super::victims::Victim;
use crate::ledger::{
    Ledger,
    books::{Account, AccountId},
    cohorts::{Cohort, CohortId, Demand},
};
use crate::resources::Bulk;

/// A slot is worth its start if it works this long. Only then is it taken for another's turn.
pub const SHORT_TURN: Duration = Duration::from_secs(10);
/// How long a turn lasts, and how long a job waits for one that is neither larger nor owed.
pub const LONG_TURN: Duration = Duration::from_secs(60);
/// After this long with no slot, a job no longer waits for the turns of others to end. Those can
/// overlap for ever if it needs more than one thing.
const OVERDUE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Right {
    /// No job needs it.
    Spare,
    /// The machine ranks the taker higher.
    Rank,
    /// Its holder stays at least as well served as the taker gets, so slots never go to and fro.
    Share,
    /// The taker has nothing, and no share would ever give it enough.
    Turn,
}

/// A slot or a promise, as a taker sees it.
#[derive(Clone, Copy)]
pub struct Holding {
    pub cohort: CohortId,
    pub charge: i64,
    pub is_spare: bool,
    /// The taker's rank on its machine, against this one's.
    pub rank: Ordering,
    /// The taker needs more than this holds.
    pub is_smaller: bool,
    pub is_turn: bool,
    /// For how long it has been at work.
    pub age: Duration,
}

/// What has been taken so far for one slot.
#[derive(Clone, Default)]
pub struct Losses {
    accounts: BTreeMap<AccountId, i64>,
    cohorts: BTreeMap<CohortId, i64>,
}

#[derive(Clone)]
pub struct Taker<'a> {
    pub ledger: &'a Ledger,
    pub id: CohortId,
    pub cohort: &'a Cohort,
    pub demand: &'a Demand,
    pub offers_of: Option<CohortId>,
    /// Those that give way for its quotas, while it looks for a node.
    pub taken: &'a [Victim],
    priority: i32,
    /// An owner has one turn under way at a time.
    may_have_turn: bool,
    pub is_overdue: bool,
    /// Its slot is likely to be refused or not to start, so no other namespace gives way for it.
    is_confined: bool,
    /// By the index of the cohort. `None` if all are false.
    may_yield: OnceCell<Option<Vec<bool>>>,
}

impl<'a> Taker<'a> {
    pub fn new(ledger: &'a Ledger, id: CohortId, offers_of: Option<CohortId>) -> Option<Self> {
        let (cohort, is_overdue) = (&ledger.cohorts[id], ledger.is_overdue(id));
        let demand = cohort.waiting()?;
        Some(Self {
            ledger,
            id,
            cohort,
            demand,
            offers_of,
            taken: &[],
            priority: cohort.priority(),
            may_have_turn: cohort.holdings.claimed == 0
                && ledger.books.accounts[cohort.owner].holdings.turns == 0,
            is_overdue,
            is_confined: ledger.full_resource_quota(cohort).is_some()
                || (demand.keeps_failing() && !is_overdue),
            may_yield: OnceCell::new(),
        })
    }

    pub fn after(&self, taken: &'a [Victim]) -> Self {
        Self { taken, ..self.clone() }
    }

    /// For each cohort, false if the taker has no right by share or turn to any slot of it.
    pub fn may_yield(&self) -> Option<&[bool]> {
        let judge = |(id, other): (CohortId, &Cohort)| {
            let least = |demand: &Demand| demand.requests.cpu().max(1);
            let easiest = Holding {
                cohort: id,
                charge: other.demand.as_ref().map_or(1, least),
                is_spare: false,
                rank: Ordering::Equal,
                is_smaller: true,
                is_turn: false,
                age: Duration::MAX,
            };
            other.holdings.claimed > 0
                && self.right(least(self.demand), &easiest, &Losses::default()).is_some()
        };
        let all = || Some(self.ledger.cohorts.places().map(judge).collect::<Vec<_>>());
        self.may_yield.get_or_init(|| all().filter(|it| it.contains(&true))).as_deref()
    }

    /// By the index of the host: no less than the room that it has a right to by share or turn.
    pub fn takeable(&self) -> Vec<Bulk> {
        let ledger = self.ledger;
        let mut takeable = vec![Bulk::default(); ledger.hosts.width()];
        let cohorts = ledger.cohorts.places().zip(self.may_yield().unwrap_or_default());
        for ((id, cohort), _) in cohorts.filter(|(_, may_yield)| **may_yield) {
            let promised = ledger.promises_to(id).filter_map(|(_, promise)| promise.host);
            for host in cohort.open.iter().map(|slot| slot.host).chain(promised) {
                takeable[host.index()] = takeable[host.index()] + cohort.largest;
            }
        }
        takeable
    }

    /// `charge` is that of the taker's slot.
    pub fn right(&self, charge: i64, holding: &Holding, losses: &Losses) -> Option<Right> {
        let turn = if self.is_overdue { SHORT_TURN } else { LONG_TURN };
        let other = &self.ledger.cohorts[holding.cohort];
        match holding.rank {
            _ if holding.cohort == self.id => return None,
            _ if holding.is_spare => return Some(Right::Spare),
            _ if self.is_confined && other.namespace != self.cohort.namespace => return None,
            Ordering::Greater => return Some(Right::Rank),
            Ordering::Less => return None,
            Ordering::Equal if holding.is_turn && holding.age < turn => return None,
            Ordering::Equal => {}
        }
        let pairs = [(self.cohort.namespace, other.namespace), (self.cohort.owner, other.owner)];
        match pairs.into_iter().find(|(own, theirs)| own != theirs) {
            Some((own, theirs)) => {
                let loss = losses.accounts.get(&theirs).unwrap_or(&0) + holding.charge;
                let accounts = &self.ledger.books.accounts;
                self.between_accounts(&accounts[own], &accounts[theirs], charge, loss, holding)
            }
            None => {
                let loss = losses.cohorts.get(&holding.cohort).unwrap_or(&0) + holding.charge;
                self.within_owner(other, charge, loss, holding)
            }
        }
    }

    fn between_accounts(
        &self,
        own: &Account,
        theirs: &Account,
        charge: i64,
        loss: i64,
        holding: &Holding,
    ) -> Option<Right> {
        let left = theirs.holdings.claimed - loss;
        if own.height_with(charge) <= theirs.height_without(loss) {
            return Some(Right::Share);
        } else if left < theirs.floor {
            return None;
        }
        // What can't be divided is shared over time.
        let has_used_less = own.debt() < theirs.debt();
        let is_mostly_excess = left + holding.charge / 2 > theirs.due;
        if has_used_less
            && is_mostly_excess
            && own.holdings.claimed + charge <= own.due
            && holding.age >= LONG_TURN
        {
            return Some(Right::Share);
        }
        let is_owed = own.holdings.claimed == 0
            && has_used_less
            && (self.is_overdue || holding.age >= SHORT_TURN);
        let is_due = || is_owed || (self.has_waited_for(holding) && self.may_borrow(own, charge));
        (self.may_have_turn && is_due()).then_some(Right::Turn)
    }

    /// Whether the job may have a slot that the others get back from its owner's other slots.
    fn may_borrow(&self, own: &Account, charge: i64) -> bool {
        let owner = &self.ledger.books.accounts[self.cohort.owner];
        if owner.highest_priority > Some(self.priority) {
            return owner.holdings.claimed + charge <= owner.due;
        }
        let is_within = |it: &Account| it.holdings.claimed < it.due + charge;
        is_within(owner)
            && (charge <= owner.due
                || (own.holdings.claimed > 0 && is_within(own) && self.is_overdue))
    }

    /// By priority, and at equal priority in equal parts.
    fn within_owner(
        &self,
        other: &Cohort,
        charge: i64,
        loss: i64,
        holding: &Holding,
    ) -> Option<Right> {
        match self.priority.cmp(&other.top_priority()) {
            Ordering::Greater => Some(Right::Share),
            Ordering::Less => None,
            _ if self.cohort.holdings.claimed + charge <= other.holdings.claimed - loss => {
                Some(Right::Share)
            }
            _ => (self.may_have_turn && self.has_waited_for(holding)).then_some(Right::Turn),
        }
    }

    fn has_waited_for(&self, holding: &Holding) -> bool {
        self.is_overdue || holding.age >= if holding.is_smaller { SHORT_TURN } else { LONG_TURN }
    }

    /// `sign` is 1 to take it, and -1 to give it back.
    pub fn count(&self, holding: &Holding, losses: &mut Losses, sign: i64) {
        let cohort = &self.ledger.cohorts[holding.cohort];
        *losses.cohorts.entry(holding.cohort).or_default() += sign * holding.charge;
        for account in [cohort.namespace, cohort.owner] {
            *losses.accounts.entry(account).or_default() += sign * holding.charge;
        }
    }
}

impl Ledger {
    pub(super) fn is_overdue(&self, id: CohortId) -> bool {
        let since = self.cohorts[id].demand.as_ref().and_then(|it| it.slotless_since);
        since.is_some_and(|since| since + OVERDUE <= self.clock.now)
    }
}
