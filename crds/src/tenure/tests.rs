use serde_json::{Value, json};

use super::*;

fn at(time: &str) -> Timestamp {
    format!("2027-01-04T{time}:00Z").parse().unwrap()
}

fn pool(group: Value) -> Pool {
    let spec = json!({"nodeGroups": [group]});
    serde_json::from_value(json!({"metadata": {"name": "p"}, "spec": spec})).unwrap()
}

fn borrowing(zone: &str, vacate_before: &str) -> Pool {
    let windows = json!([{"from": "08:00", "to": "12:00"}, {"from": "14:00", "to": "16:00"}]);
    let borrow = json!({"timeZone": zone, "windows": windows, "vacateBefore": vacate_before});
    pool(json!({"name": "g", "selector": {}, "borrow": borrow}))
}

fn borrowed() -> Pool {
    borrowing("UTC", "10m")
}

fn own() -> Pool {
    pool(json!({"name": "g", "selector": {}}))
}

fn unselected() -> Pool {
    pool(json!({"name": "g", "selector": {"matchLabels": {"a": "b"}}}))
}

fn loan(made: &str, until: &str) -> (String, String) {
    let loan = Loan { pool: "p".into(), at: at(made), until: at(until) };
    (labels::LOAN.into(), json!(loan).to_string())
}

fn reclaim(made: &str, mode: &str) -> (String, String) {
    (labels::RECLAIM.into(), json!({"at": at(made), "mode": mode}).to_string())
}

/// The states from `from` to 15:00, found by going from each `next_change` to the next. Every minute
/// in between must have the same tenure.
fn day(pool: &Pool, annotations: &[(String, String)], from: &str) -> String {
    let annotations = annotations.iter().cloned().collect();
    let tenure = |now| pool.tenure(&BTreeMap::new(), &annotations, now);
    let (mut now, mut story) = (at(from), Vec::new());
    while now < at("15:00") {
        let present = tenure(now);
        let state = present.as_ref().map_or("None".into(), |it| it.state.to_string());
        story.push(format!("{} {state}", now.strftime("%H:%M")));
        let next = present.as_ref().and_then(|it| it.next_change).unwrap_or(Timestamp::MAX);
        assert!(next > now);
        while now < next.min(at("15:00")) {
            assert_eq!(tenure(now), present, "at {now}");
            now += jiff::SignedDuration::from_mins(1);
        }
    }
    story.join(", ")
}

#[test]
fn a_borrowed_node_follows_its_windows() {
    assert_eq!(
        day(&borrowed(), &[], "07:00"),
        "07:00 Closed, 08:00 Open, 11:50 Vacating, 12:00 Closed, 14:00 Open"
    );
    assert_eq!(day(&own(), &[], "07:00"), "07:00 Open");
    assert_eq!(day(&borrowing("Mars/Olympus", "10m"), &[], "07:00"), "07:00 Closed");
}

#[test]
fn a_window_shorter_than_its_notice_is_never_open() {
    assert_eq!(
        day(&borrowing("UTC", "3h"), &[], "08:00"),
        "08:00 Open, 09:00 Vacating, 12:00 Closed, 14:00 Vacating"
    );
}

#[test]
fn a_loan_merges_with_the_windows_that_it_touches() {
    assert_eq!(day(&borrowed(), &[loan("07:00", "14:00")], "07:00"), "07:00 Open");
    assert_eq!(
        day(&borrowed(), &[loan("09:00", "13:00")], "07:00"),
        "07:00 Open, 12:50 Vacating, 13:00 Closed, 14:00 Open"
    );
}

#[test]
fn a_node_that_no_group_selects_is_there_only_for_a_loan_to_this_pool() {
    let lent = [loan("07:00", "09:00")];
    assert_eq!(day(&unselected(), &lent, "07:00"), "07:00 Open, 08:58 Vacating, 09:00 None");
    let mut pool = unselected();
    let tenure = pool.tenure(&BTreeMap::new(), &lent.clone().into(), at("07:00")).unwrap();
    assert_eq!((tenure.group_name(), tenure.kind), (LENT_GROUP, Kind::Borrowed));
    pool.metadata.name = Some("other".into());
    assert_eq!(day(&pool, &lent, "07:00"), "07:00 None");
}

#[test]
fn a_reclaim_holds_until_the_end_of_its_stay() {
    for (made, mode, story) in [
        ("09:00", "Now", "09:00 Reclaimed, 12:00 Closed"),
        ("09:00", "Graceful", "09:00 Vacating, 09:10 Reclaimed, 12:00 Closed"),
        ("09:00", "Peaceful", "09:00 Retiring, 11:50 Vacating, 12:00 Closed"),
        ("11:55", "Graceful", "11:55 Vacating, 12:00 Closed"),
        ("13:00", "Now", "13:00 Closed"),
    ] {
        assert_eq!(day(&borrowed(), &[reclaim(made, mode)], made), format!("{story}, 14:00 Open"));
    }
    let graceful = [reclaim("09:00", "Graceful")];
    assert_eq!(day(&own(), &graceful, "09:00"), "09:00 Vacating, 09:02 Reclaimed");
}

#[test]
fn the_later_of_a_loan_and_a_reclaim_wins() {
    let story = |pool: Pool, loan, mode| day(&pool, &[loan, reclaim("09:00", mode)], "09:30");
    assert_eq!(
        story(borrowed(), loan("08:30", "13:00"), "Now"),
        "09:30 Reclaimed, 13:00 Closed, 14:00 Open"
    );
    assert_eq!(
        story(borrowed(), loan("09:30", "10:30"), "Now"),
        "09:30 Open, 10:20 Vacating, 10:30 Reclaimed, 12:00 Closed, 14:00 Open"
    );
    assert_eq!(story(borrowed(), loan("09:30", "14:00"), "Now"), "09:30 Open");
    assert_eq!(story(own(), loan("09:30", "10:30"), "Peaceful"), "09:30 Open, 10:30 Retiring");
}

#[test]
fn the_later_of_the_nodes_reclaim_and_its_groups_counts() {
    let mut pool = own();
    let key = format!("{}g", labels::GROUP_RECLAIM_PREFIX);
    pool.metadata.annotations = Some([(key, reclaim("09:00", "Peaceful").1)].into());
    assert_eq!(pool.group_tenure(&pool.spec.node_groups[0], at("10:00")).state, State::Retiring);
    assert_eq!(day(&pool, &[reclaim("08:00", "Now")], "10:00"), "10:00 Retiring");
    assert_eq!(day(&pool, &[reclaim("09:30", "Now")], "10:00"), "10:00 Reclaimed");
}

#[test]
fn a_reclaim_from_a_clock_that_is_ahead_holds_at_once() {
    let pool = borrowed();
    for (mode, state) in [("Now", State::Reclaimed), ("Graceful", State::Vacating)] {
        let annotations = [reclaim("13:00", mode)].into();
        let tenure = pool.tenure(&BTreeMap::new(), &annotations, at("09:00")).unwrap();
        let closing = tenure.closing.unwrap();
        assert_eq!(tenure.state, state);
        assert!(closing.vacate_at <= at("09:00") && closing.close_at <= at("12:00"));
    }
}

#[test]
fn an_annotation_that_cannot_be_read_favours_the_lender() {
    let garbled = |key: &str| (key.to_owned(), "soon".to_owned());
    assert_eq!(day(&unselected(), &[garbled(labels::LOAN)], "09:00"), "09:00 None");
    let both = [garbled(labels::RECLAIM), loan("09:00", "13:00")];
    assert_eq!(day(&borrowed(), &both, "09:00"), "09:00 Reclaimed");
}

#[test]
fn a_reclaim_with_an_end_is_neither_revived_nor_voided_by_edits() {
    let story = |pool: Pool, made, mode, from| {
        let reclaim = json!({"at": at(made), "mode": mode, "until": at("14:30")});
        day(&pool, &[(labels::RECLAIM.into(), reclaim.to_string())], from)
    };
    assert_eq!(story(own(), "09:00", "Now", "09:00"), "09:00 Reclaimed, 14:30 Open");
    assert_eq!(
        story(borrowed(), "07:00", "Now", "07:00"),
        "07:00 Closed, 08:00 Reclaimed, 12:00 Closed, 14:00 Reclaimed, 14:30 Open"
    );
    assert_eq!(
        story(borrowed(), "09:00", "Peaceful", "11:00"),
        "11:00 Retiring, 11:50 Vacating, 12:00 Closed, 14:00 Retiring, 14:20 Vacating, 14:30 Open"
    );
}

#[test]
fn the_default_notice_is_at_most_a_quarter_of_a_loan() {
    let short = [loan("07:00", "07:04")];
    assert_eq!(day(&unselected(), &short, "07:00"), "07:00 Open, 07:03 Vacating, 07:04 None");
    assert!(day(&borrowed(), &short, "07:00").starts_with("07:00 Vacating"));
}
