use jiff::Timestamp;
use kondor_crds::{Pool, PoolStatus};
use kondor_protocol::v1::{GroupSummary, LimitSummary, Machine, PoolSummary};
use serde_json::{Value, json};

use super::{
    changes,
    status::{Health, Observed, Startds, status},
};
use crate::control::{
    Sight,
    conditions::{self, READY},
};

fn pool(groups: Value) -> Pool {
    let metadata = json!({"name": "lab", "uid": "u", "generation": 3});
    serde_json::from_value(json!({"metadata": metadata, "spec": {"nodeGroups": groups}})).unwrap()
}

fn nightly(zone: &str) -> Value {
    let borrow = json!({"timeZone": zone, "windows": [{"from": "19:00", "to": "07:00"}]});
    json!({"name": "physics", "selector": {"matchLabels": {"a": "b"}}, "borrow": borrow})
}

/// The status goes through JSON, as it does through the API server.
fn observe(
    pool: &mut Pool,
    negotiator: Sight<PoolSummary>,
    health: Health,
    time: &str,
) -> PoolStatus {
    let now: Timestamp = format!("2027-01-04T{time}:00Z").parse().unwrap();
    let startds = Some(Startds { address: None, health });
    let after = status(pool, Observed { negotiator, startds, refusal: None }, now);
    pool.status = serde_json::from_value(json!(after)).unwrap();
    after
}

fn hear(pool: &mut Pool, summary: &PoolSummary) -> PoolStatus {
    observe(pool, Sight::Up(summary.clone()), Health::Serving, "20:00")
}

fn down() -> Sight<PoolSummary> {
    Sight::Down("refused".into())
}

fn busy(group: &str) -> PoolSummary {
    let group =
        GroupSummary { name: group.into(), nodes: 2, core_seconds_given: 90, ..Default::default() };
    PoolSummary {
        nodes: 2,
        millicpus: 15_900,
        claimed_millicpus: 2_100,
        groups: vec![group],
        limits: vec![LimitSummary { name: "net".into(), capacity: Some(4), used: 1 }],
        ..Default::default()
    }
}

#[test]
fn a_pool_without_nodes_is_ready() {
    let status = hear(&mut pool(json!([])), &PoolSummary::default());
    assert!(conditions::holds(&status.conditions, READY));
    assert_eq!(status.conditions[0].observed_generation, Some(3));
}

#[test]
fn absent_startds_matter_only_until_the_pool_has_been_ready() {
    let mut pool = pool(json!([]));
    let up = || Sight::Up(PoolSummary::default());
    for (negotiator, health, reason) in [
        (up(), Health::Absent, "StartdUnavailable"),
        (up(), Health::Serving, "Serving"),
        (up(), Health::Absent, "Serving"),
        (down(), Health::Absent, "NegotiatorUnavailable"),
        (up(), Health::Absent, "Serving"),
        (up(), Health::Failing, "StartdUnavailable"),
    ] {
        assert_eq!(observe(&mut pool, negotiator, health, "12:00").conditions[0].reason, reason);
    }
}

#[test]
fn counts_are_whole_cores_and_outlast_a_new_leader_but_not_the_negotiator() {
    let mut pool = pool(json!([nightly("UTC")]));
    pool.status =
        Some(PoolStatus { startd_address: Some("10.0.0.9".into()), ..Default::default() });
    let up = hear(&mut pool, &busy("physics"));
    assert_eq!((up.cpus, up.claimed_cpus), (15, 3));
    assert_eq!(hear(&mut pool, &busy("physics")), up);
    assert_eq!(observe(&mut pool, Sight::Unknown, Health::Serving, "20:01"), up);

    let down = observe(&mut pool, down(), Health::Serving, "20:02");
    assert_eq!((down.nodes, down.startd_address.as_deref()), (0, Some("10.0.0.9")));
}

#[test]
fn groups_follow_the_clock_and_keep_their_core_seconds_without_the_negotiator() {
    let mut pool = pool(json!([nightly("Europe/Berlin")]));
    let closed = observe(&mut pool, Sight::Up(busy("physics")), Health::Serving, "17:59");
    assert_eq!(closed.group_summary, "physics: 2 Closed until 2027-01-04T18:00:00Z");
    let open = observe(&mut pool, down(), Health::Serving, "18:00");
    assert_eq!(open.group_summary, "physics: 0 Open until 2027-01-05T05:58:00Z");
    assert_eq!(open.groups[0].core_seconds_given, 90);
    assert_eq!(hear(&mut pool, &PoolSummary::default()).groups[0].core_seconds_given, 90);

    let notices = changes::notices(&closed, &open);
    assert_eq!(notices.iter().map(|it| &it.reason).collect::<Vec<_>>(), ["GroupOpen"]);
}

#[test]
fn the_row_of_lent_nodes_comes_with_the_first_and_stays() {
    let mut pool = pool(json!([]));
    assert_eq!(hear(&mut pool, &PoolSummary::default()).group_summary, "");
    assert_eq!(hear(&mut pool, &busy("lent-by-hand")).group_summary, "lent-by-hand: 2 Open");
    assert_eq!(hear(&mut pool, &PoolSummary::default()).group_summary, "lent-by-hand: 0 Closed");
}

#[test]
fn a_bad_zone_and_a_catch_all_are_conditions_until_they_are_mended() {
    let all = json!({"name": "all", "selector": {}});
    let mut pool = pool(json!([nightly("Europe/Atlantis"), all]));
    let status = hear(&mut pool, &PoolSummary::default());
    let reasons: Vec<_> = status.conditions.iter().map(|it| &it.reason).collect();
    assert_eq!(reasons, ["Serving", "UnknownTimeZone", "CatchAllAfterBorrow"]);
    assert!(status.conditions[1].message.contains("Europe/Atlantis"));
    assert_eq!(status.group_summary, "physics: 0 Closed, all: 0 Open");

    pool.spec.node_groups = serde_json::from_value(json!([all, nightly("UTC")])).unwrap();
    assert_eq!(hear(&mut pool, &PoolSummary::default()).conditions[1].reason, "GroupShadowed");

    pool.spec.node_groups.remove(0);
    assert_eq!(hear(&mut pool, &PoolSummary::default()).conditions.len(), 1);
}

#[test]
fn a_bad_policy_is_a_condition_and_the_last_good_one_is_kept_without_the_negotiator() {
    let group = |name: &str, start: &str| {
        let group = json!({"name": name, "selector": {}, "policy": {"start": start}});
        serde_json::from_value(group).unwrap()
    };
    let kept = |status: &PoolStatus| json!(status.last_good_policies);
    let mut pool = pool(json!([]));
    pool.spec.node_groups = vec![group("old", "true")];
    let first = hear(&mut pool, &PoolSummary::default());
    pool.spec.node_groups = vec![group("old", "false")];
    let second = hear(&mut pool, &PoolSummary::default());
    assert_eq!(kept(&second), json!([{"group": "old", "policy": {"start": "false"}}]));
    assert!(changes::pause(&first, &second).is_zero());

    pool.spec.node_groups = vec![group("old", "Cpus = 1"), group("new", "TARGET.ProcId")];
    for negotiator in [Sight::Unknown, down(), Sight::Up(PoolSummary::default())] {
        assert_eq!(kept(&observe(&mut pool, negotiator, Health::Serving, "20:01")), kept(&second));
    }
    let bad = hear(&mut pool, &PoolSummary::default()).conditions;
    assert!(conditions::holds(&bad, READY) && conditions::holds(&bad, "InvalidPolicy"));
    assert_eq!(
        bad[1].message,
        "group old keeps its last good policy and attributes: policy.start: expected \"==\" in \
         place of \"=\" at character 6; group new takes no job: policy.start: reads ProcId, which \
         differs between a batch's jobs, so matching can't see it"
    );

    pool.spec.node_groups = vec![group("new", "true")];
    let mended = hear(&mut pool, &PoolSummary::default());
    assert_eq!(kept(&mended), json!([{"group": "new", "policy": {"start": "true"}}]));
    assert_eq!(mended.conditions.len(), 1);
}

#[test]
fn troubled_nodes_are_capped_and_each_state_is_news_once() {
    let mut pool = pool(json!([]));
    let mut troubled = |state: &str, count| {
        let machine =
            |n| Machine { name: format!("n{n:02}"), state: state.into(), ..Default::default() };
        let troubled = (0..count).rev().map(machine).collect();
        hear(&mut pool, &PoolSummary { troubled, ..Default::default() })
    };
    let (silent, lost, many) = (troubled("Silent", 1), troubled("Lost", 1), troubled("Lost", 40));
    assert_eq!(changes::notices(&silent, &lost)[0].reason, "NodeLost");
    assert_eq!(changes::notices(&lost, &many).len(), 31);
}

#[test]
fn departures_are_written_at_once_usage_each_second_and_core_seconds_seldom() {
    let pause = |change: fn(&mut PoolSummary)| {
        let (mut pool, mut summary) = (pool(json!([nightly("UTC")])), busy("physics"));
        let before = hear(&mut pool, &summary);
        change(&mut summary);
        changes::pause(&before, &hear(&mut pool, &summary)).as_secs()
    };
    assert_eq!(pause(|it| it.nodes = 1), 0);
    assert_eq!(pause(|it| it.limits[0].capacity = Some(9)), 0);
    assert_eq!(pause(|it| it.limits[0].used = 2), 1);
    assert_eq!(pause(|it| it.groups[0].slots = 2), 1);
    assert_eq!(pause(|it| it.groups[0].core_seconds_given = 99), 10);
}
