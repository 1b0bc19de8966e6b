//! What a feed has for one submission. It has no I/O.

use std::collections::VecDeque;

use kondor_crds::queue::LoggedEvent;

/// A submission that falls further behind reads for itself, and so holds up no other.
const MAX_EVENTS: usize = 2_000;

#[derive(Default)]
pub struct Inbox {
    /// It has every event after this one that the feed has seen. `None` until the feed has started.
    complete_after: Option<u64>,
    events: VecDeque<LoggedEvent>,
    /// The UID of the batch that had the cluster's number in the latest list.
    listed: Option<Option<String>>,
}

#[derive(Debug, PartialEq)]
pub enum Mail {
    Events(Vec<LoggedEvent>),
    /// There may be events up to this one that only a call of its own gives.
    Behind(u64),
    /// The batch was not in a list, which may have been made before the batch.
    Missed,
}

impl Inbox {
    pub fn restart(&mut self, after: u64) {
        self.complete_after = Some(after);
        self.events.clear();
    }

    pub fn put(&mut self, event: LoggedEvent) {
        if self.events.len() < MAX_EVENTS {
            self.events.push_back(event);
        } else {
            self.restart(event.sequence);
        }
    }

    pub fn note_listed(&mut self, uid: Option<String>) {
        self.listed = Some(uid);
    }

    /// Takes the answer to [`Mail::Behind`] that no event follows `cursor`.
    pub fn close_gap(&mut self, cursor: u64, until: u64) {
        if self.complete_after == Some(until) {
            self.complete_after = Some(cursor);
        }
    }

    /// Events stay until `cursor` has passed them, so a step that fails gets them again.
    pub fn read(&mut self, uid: &str, cursor: u64) -> Option<Mail> {
        if self.listed.as_ref().is_some_and(|listed| listed.as_deref() != Some(uid)) {
            return Some(Mail::Missed);
        }
        let complete_after = self.complete_after?;
        if cursor < complete_after {
            return Some(Mail::Behind(complete_after));
        }
        self.events.retain(|event| event.sequence > cursor);
        (!self.events.is_empty()).then(|| Mail::Events(self.events.iter().cloned().collect()))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    fn event(sequence: u64) -> LoggedEvent {
        let event = json!({
            "sequence": sequence, "at": "2027-01-01T00:00:00Z", "cluster": 1, "jobs": [0, 0],
            "kind": "Held", "savedOutputs": false,
        });
        from_value(event).unwrap()
    }

    #[test]
    fn what_does_not_fit_is_read_again_from_the_queue() {
        let (mut inbox, last) = (Inbox::default(), MAX_EVENTS as u64 + 2);
        assert_eq!(inbox.read("u", 0), None);
        inbox.restart(0);
        (1..=last).for_each(|sequence| inbox.put(event(sequence)));
        assert_eq!(inbox.read("u", 5), Some(Mail::Behind(last - 1)));
        assert_eq!(inbox.read("u", last - 1), Some(Mail::Events(vec![event(last)])));
        assert_eq!(inbox.read("u", last), None);
    }

    #[test]
    fn a_gap_that_has_grown_meanwhile_stays_open() {
        let mut inbox = Inbox::default();
        inbox.restart(9);
        inbox.close_gap(2, 7);
        assert_eq!(inbox.read("u", 2), Some(Mail::Behind(9)));
        inbox.close_gap(2, 9);
        assert_eq!(inbox.read("u", 2), None);
    }

    #[test]
    fn another_batch_with_the_same_number_is_not_the_submission() {
        let mut inbox = Inbox::default();
        inbox.restart(9);
        inbox.note_listed(Some("other".into()));
        assert_eq!(inbox.read("u", 2), Some(Mail::Missed));
    }
}
