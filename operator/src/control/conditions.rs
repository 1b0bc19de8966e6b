//! Turns what a reconciler has found into conditions, and tells which of them are news.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{Condition, Time};
use kube::runtime::events::EventType;

use super::Sight;

pub const READY: &str = "Ready";
pub const ACCEPTED: &str = "Accepted";
pub const BLOCKED: &str = "Blocked";
pub const WAITING: &str = "Waiting";
pub const SUSPENDED: &str = "Suspended";
pub const HELD: &str = "Held";
pub const EXPIRED: &str = "Expired";
pub const COMPLETE: &str = "Complete";
pub const FAILED: &str = "Failed";
pub const INVALID_POLICY: &str = "InvalidPolicy";
pub const INVALID_SCHEDULE: &str = "InvalidSchedule";
pub const CATCH_ALL_AFTER_BORROW: &str = "CatchAllAfterBorrow";
pub const GROUP_SHADOWED: &str = "GroupShadowed";

#[derive(Debug, PartialEq)]
pub struct Finding {
    pub kind: &'static str,
    pub holds: bool,
    pub reason: String,
    pub message: String,
}

impl Finding {
    pub fn yes(kind: &'static str, reason: &str, message: impl Into<String>) -> Self {
        Self { kind, holds: true, reason: reason.to_owned(), message: message.into() }
    }

    pub fn no(kind: &'static str, reason: &str, message: impl Into<String>) -> Self {
        Self { holds: false, ..Self::yes(kind, reason, message) }
    }

    /// The time of the last transition is kept for as long as the status is.
    pub fn stamp(self, before: &[Condition], generation: Option<i64>, now: Timestamp) -> Condition {
        let status = if self.holds { "True" } else { "False" };
        // The schema's default condition has no generation, and no real time.
        let since = before.iter().find(|it| {
            it.type_ == self.kind && it.status == status && it.observed_generation.is_some()
        });
        Condition {
            type_: self.kind.to_owned(),
            status: status.to_owned(),
            reason: self.reason,
            message: self.message,
            observed_generation: generation,
            last_transition_time: since.map_or(Time(now), |it| it.last_transition_time.clone()),
        }
    }
}

/// `Ready`, for a resource that stands for one `daemon`. None until there is something to say.
pub fn readiness<T>(
    daemon: &str,
    sight: &Sight<T>,
    refusal: Option<&str>,
    down_reason: &str,
) -> Option<Finding> {
    Some(match (refusal, sight) {
        (Some(refusal), _) => Finding::no(READY, "WorkloadRefused", refusal),
        (None, Sight::Unknown) => return None,
        (None, Sight::Down(why)) => {
            Finding::no(READY, down_reason, format!("{daemon} does not answer: {why}"))
        }
        (None, Sight::Up(_)) => Finding::yes(READY, "Serving", format!("{daemon} serves")),
    })
}

pub fn holds(conditions: &[Condition], kind: &str) -> bool {
    conditions.iter().any(|it| it.type_ == kind && it.status == "True")
}

/// The type of Event that a condition deserves, if it says something new.
pub fn news(before: &[Condition], condition: &Condition) -> Option<EventType> {
    let kind = condition.type_.as_str();
    let was = before.iter().find(|it| it.type_ == kind);
    if was.is_some_and(|was| was.status == condition.status && was.reason == condition.reason) {
        return None;
    }
    match (kind, condition.status == "True") {
        (READY | ACCEPTED, false)
        | (BLOCKED | HELD | FAILED | INVALID_POLICY | INVALID_SCHEDULE, true)
        | (CATCH_ALL_AFTER_BORROW | GROUP_SHADOWED, true) => Some(EventType::Warning),
        // It comes and goes as turns do, and `Blocked` tells of the rest.
        (WAITING, _) => None,
        (BLOCKED | SUSPENDED, false) if was.is_none() => None,
        _ => Some(EventType::Normal),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(second: i64, finding: Finding, before: &[Condition]) -> Condition {
        finding.stamp(before, Some(1), Timestamp::from_second(second).unwrap())
    }

    #[test]
    fn only_a_new_status_is_a_transition() {
        let before = [at(1, Finding::no(READY, "A", ""), &[])];
        let since = |finding| at(2, finding, &before).last_transition_time.0.as_second();
        assert_eq!(since(Finding::no(READY, "B", "")), 1);
        assert_eq!(since(Finding::yes(READY, "A", "")), 2);
    }

    #[test]
    fn trouble_and_its_end_are_news_but_its_absence_is_not() {
        let clear = at(1, Finding::no(BLOCKED, "NothingInTheWay", ""), &[]);
        let blocked = |message| at(1, Finding::yes(BLOCKED, "NoMatchingNode", message), &[]);
        assert_eq!(news(&[], &clear), None);
        assert_eq!(news(&[], &blocked("1 node")), Some(EventType::Warning));
        assert_eq!(news(&[blocked("1 node")], &blocked("2 nodes")), None);
        assert_eq!(news(&[blocked("1 node")], &clear), Some(EventType::Normal));
        assert_eq!(news(&[], &at(1, Finding::yes(WAITING, "LimitInUse", ""), &[])), None);
    }

    #[test]
    fn readiness_waits_for_a_first_try_and_puts_a_refusal_first() {
        let reason = |sight, refusal| readiness("d", &sight, refusal, "Down").map(|it| it.reason);
        assert_eq!(reason(Sight::Unknown, None), None);
        assert_eq!(reason(Sight::Up(()), None).unwrap(), "Serving");
        assert_eq!(reason(Sight::Down("why".into()), None).unwrap(), "Down");
        assert_eq!(reason(Sight::Up(()), Some("quota")).unwrap(), "WorkloadRefused");
    }
}
