//! Whether a node is in a Pool, and until when: a function of the Pool, the Node and the clock.

mod annotations;
mod terms;
#[cfg(test)]
mod tests;
mod windows;

use std::{collections::BTreeMap, fmt};

use jiff::{Timestamp, tz::TimeZone};

use crate::{Borrow, NodeGroup, Pool, labels};
pub use annotations::{Loan, Reclaim, ReclaimMode};
use terms::Terms;
use windows::Schedule;
pub use windows::ScheduleError;

/// The group of a node that was lent by hand, and that no group selects.
pub const LENT_GROUP: &str = "lent-by-hand";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Own,
    Borrowed,
    Burst,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Open,
    /// Reclaimed peacefully: its jobs may finish, and it gets no more.
    Retiring,
    /// Between its closing's `vacate_at` and `close_at`.
    Vacating,
    Closed,
    /// Closed by hand, although its window is open or it has none.
    Reclaimed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Closing {
    pub vacate_at: Timestamp,
    pub close_at: Timestamp,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tenure<'a> {
    /// `None` for [`LENT_GROUP`].
    pub group: Option<&'a NodeGroup>,
    pub kind: Kind,
    pub state: State,
    /// The end of the present stay, or of the last one while it is closed by a reclaim. It stays
    /// the same as the clock moves on within a stay.
    pub closing: Option<Closing>,
    /// Always later than the time that was asked about.
    pub next_change: Option<Timestamp>,
}

impl State {
    /// Whether jobs may be on the node.
    pub fn is_member(self) -> bool {
        matches!(self, Self::Open | Self::Retiring | Self::Vacating)
    }
}

impl fmt::Display for State {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

impl<'a> Tenure<'a> {
    pub fn group_name(&self) -> &'a str {
        name_of(self.group)
    }
}

fn name_of(group: Option<&NodeGroup>) -> &str {
    group.map_or(LENT_GROUP, |it| &it.name)
}

impl NodeGroup {
    pub fn kind(&self) -> Kind {
        match (&self.borrow, &self.burst) {
            (Some(_), _) => Kind::Borrowed,
            (None, Some(_)) => Kind::Burst,
            (None, None) => Kind::Own,
        }
    }

    /// That of its windows, or else UTC.
    pub fn time_zone(&self) -> TimeZone {
        self.borrow
            .as_ref()
            .and_then(|it| windows::zones::find(&it.time_zone))
            .unwrap_or(TimeZone::UTC)
    }
}

impl Borrow {
    /// Why none of its windows opens, if they can't be read.
    pub fn fault(&self) -> Option<ScheduleError> {
        Schedule::new(self).err()
    }
}

impl Pool {
    /// `None` if no group selects the node and it is not on loan to this Pool. Kondor's own labels
    /// are not seen by selectors. The caller decides between Pools.
    pub fn tenure(
        &self,
        node_labels: &BTreeMap<String, String>,
        node_annotations: &BTreeMap<String, String>,
        now: Timestamp,
    ) -> Option<Tenure<'_>> {
        let group = self.spec.group_of(node_labels);
        let loan = node_annotations
            .get(labels::LOAN)
            .and_then(|text| serde_json::from_str::<Loan>(text).ok())
            .filter(|loan| self.metadata.name.as_ref() == Some(&loan.pool));
        if group.is_none() && loan.as_ref().is_none_or(|loan| loan.until <= now) {
            return None;
        }
        let reclaims = node_annotations.get(labels::RECLAIM).into_iter();
        Some(Terms::new(group, loan, reclaims.chain(self.reclaim_of(group))).at(now))
    }

    /// That of a node in this group with no annotations of its own.
    pub fn group_tenure<'a>(&'a self, group: &'a NodeGroup, now: Timestamp) -> Tenure<'a> {
        Terms::new(Some(group), None, self.reclaim_of(Some(group))).at(now)
    }

    fn reclaim_of(&self, group: Option<&NodeGroup>) -> Option<&String> {
        let mut annotations = self.metadata.annotations.iter().flatten();
        annotations
            .find(|(key, _)| key.strip_prefix(labels::GROUP_RECLAIM_PREFIX) == Some(name_of(group)))
            .map(|(_, text)| text)
    }
}
