//! How a group's windows, a loan and a reclaim combine.

use std::time::Duration;

use jiff::Timestamp;

use super::{
    Closing, Kind, Loan, Reclaim, ReclaimMode, State, Tenure,
    windows::{FOR_EVER, Schedule, Span},
};
use crate::{NodeGroup, node_group::DEFAULT_VACATE_BEFORE};

/// A time that has passed on every clock, and that does not move with ours.
const ALREADY: Timestamp = Timestamp::UNIX_EPOCH;

pub struct Terms<'a> {
    group: Option<&'a NodeGroup>,
    schedule: Schedule,
    vacate_before: Duration,
    loan: Option<Loan>,
    /// The latest, or an error if any can't be read.
    reclaim: serde_json::Result<Option<Reclaim>>,
}

impl<'a> Terms<'a> {
    pub fn new<'b>(
        group: Option<&'a NodeGroup>,
        loan: Option<Loan>,
        reclaims: impl IntoIterator<Item = &'b String>,
    ) -> Self {
        let borrow = group.and_then(|it| it.borrow.as_ref());
        let schedule = match (group, borrow) {
            (_, Some(borrow)) => Schedule::new(borrow).unwrap_or(Schedule::Never),
            (Some(_), None) => Schedule::Always,
            (None, None) => Schedule::Never,
        };
        let reclaims: Result<Vec<Reclaim>, _> =
            reclaims.into_iter().map(|text| serde_json::from_str(text)).collect();
        Self {
            group,
            schedule,
            vacate_before: borrow.map_or(DEFAULT_VACATE_BEFORE, |it| it.vacate_before.into()),
            loan,
            reclaim: reclaims.map(|all| all.into_iter().max_by_key(|it| it.at)),
        }
    }

    pub fn at(&self, now: Timestamp) -> Tenure<'a> {
        match self.reclaim {
            // It has no time from which to count a notice.
            Err(_) => {
                let closing = Closing { vacate_at: ALREADY, close_at: ALREADY };
                self.tenure(State::Reclaimed, Some(closing), None)
            }
            Ok(reclaim) => {
                reclaim.and_then(|it| self.reclaimed(it, now)).unwrap_or_else(|| self.lent(now))
            }
        }
    }

    fn lent(&self, now: Timestamp) -> Tenure<'a> {
        match self.stay(self.loan.as_ref(), now) {
            Some(stay) if stay.start <= now => self.until(self.closing(stay.end), State::Open, now),
            next => self.tenure(State::Closed, None, next.map(|it| it.start)),
        }
    }

    /// `None` if the reclaim is spent, or a later loan has taken over the rest of its stay.
    fn reclaimed(&self, reclaim: Reclaim, now: Timestamp) -> Option<Tenure<'a>> {
        let earlier_loan = self.loan.as_ref().filter(|it| it.at <= reclaim.at);
        let later_loan = self.loan.as_ref().filter(|it| it.at > reclaim.at);
        let stay = self.reclaimed_stay(reclaim, earlier_loan, now).filter(|it| now < it.end)?;
        if later_loan.is_some_and(|it| it.until >= stay.end) {
            return None;
        }

        let own = self.closing(stay.end);
        let began = if reclaim.at <= now { reclaim.at } else { ALREADY };
        let cut_short = |close_at: Timestamp| Closing {
            vacate_at: own.map_or(began, |own| own.vacate_at.min(began)),
            close_at: close_at.min(stay.end),
        };
        let mut tenure = match (reclaim.mode, later_loan) {
            (ReclaimMode::Peaceful, Some(loan)) if now < loan.until => {
                let open = self.until(own, State::Open, now);
                let next_change = open.next_change.into_iter().chain([loan.until]).min();
                Tenure { next_change, ..open }
            }
            (ReclaimMode::Peaceful, _) => self.until(own, State::Retiring, now),
            (_, Some(loan)) => self.until(self.closing(loan.until), State::Open, now),
            (ReclaimMode::Now, None) => self.until(Some(cut_short(began)), State::Open, now),
            (ReclaimMode::Graceful, None) => {
                let close_at = reclaim.at.checked_add(self.vacate_before).unwrap_or(FOR_EVER);
                self.until(Some(cut_short(close_at)), State::Open, now)
            }
        };
        if tenure.state == State::Reclaimed {
            tenure.next_change = own.map(|it| it.close_at);
        }
        Some(tenure)
    }

    fn reclaimed_stay(
        &self,
        reclaim: Reclaim,
        loan: Option<&Loan>,
        now: Timestamp,
    ) -> Option<Span> {
        let open_at = |time| self.stay(loan, time).filter(|it| it.start <= time);
        let Some(until) = reclaim.until else {
            // The lender's clock may be ahead of ours.
            return open_at(reclaim.at.min(now));
        };
        // A group's reclaim knows nothing of its nodes' loans.
        let until = loan.map_or(until, |it| it.until.max(until));
        open_at(now).map(|it| Span { end: it.end.min(until), ..it })
    }

    /// The stay that is open at `time`, or else the next.
    fn stay(&self, loan: Option<&Loan>, time: Timestamp) -> Option<Span> {
        match loan {
            Some(loan) if time < loan.until => {
                Some(Span { start: time, end: self.schedule.open_until(loan.until) })
            }
            _ => self.schedule.stay(time),
        }
    }

    fn closing(&self, close_at: Timestamp) -> Option<Closing> {
        let vacate_at = close_at.checked_sub(self.notice(close_at)).unwrap_or(Timestamp::MIN);
        (close_at != FOR_EVER).then_some(Closing { vacate_at, close_at })
    }

    /// The default must not use up a short loan.
    fn notice(&self, close_at: Timestamp) -> Duration {
        let is_default = self.group.is_none_or(|it| it.borrow.is_none());
        match self.loan.as_ref().filter(|it| is_default && it.until == close_at) {
            Some(loan) => {
                let length = Duration::try_from(loan.until.duration_since(loan.at));
                self.vacate_before.min(length.unwrap_or_default() / 4)
            }
            None => self.vacate_before,
        }
    }

    /// In `state` until the closing begins. Only a reclaim's closing can be wholly in the past.
    fn until(&self, closing: Option<Closing>, state: State, now: Timestamp) -> Tenure<'a> {
        let (state, next_change) = match closing {
            None => (state, None),
            Some(it) if now < it.vacate_at => (state, Some(it.vacate_at)),
            Some(it) if now < it.close_at => (State::Vacating, Some(it.close_at)),
            Some(_) => (State::Reclaimed, None),
        };
        self.tenure(state, closing, next_change)
    }

    fn tenure(
        &self,
        state: State,
        closing: Option<Closing>,
        next_change: Option<Timestamp>,
    ) -> Tenure<'a> {
        let kind = self.group.map_or(Kind::Borrowed, NodeGroup::kind);
        Tenure { group: self.group, kind, state, closing, next_change }
    }
}
