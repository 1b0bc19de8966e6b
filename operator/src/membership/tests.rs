use std::sync::Arc;

use jiff::Timestamp;
use kondor_crds::{
    Pool,
    labels::{GROUP, LOAN, POOL, RECLAIM, TRANSIENT},
};
use kube::{
    ResourceExt,
    core::DeserializeGuard,
    runtime::{reflector, watcher::Event},
};
use serde_json::{Value, json};

use super::{
    Claim, Host, Observed, Refuge, claim::Pools, labelling::relabel, notices::notices,
    refuge::is_refuge,
};

fn noon() -> Timestamp {
    "2027-01-04T12:00:00Z".parse().unwrap()
}

fn pool(name: &str, year: u32, groups: Value) -> Arc<DeserializeGuard<Pool>> {
    let metadata = json!({"name": name, "creationTimestamp": format!("{year}-01-01T00:00:00Z")});
    serde_json::from_value(json!({"metadata": metadata, "spec": {"nodeGroups": groups}}))
        .map(Arc::new)
        .unwrap()
}

fn group(name: &str, labels: Value) -> Value {
    json!({"name": name, "selector": {"matchLabels": labels}})
}

fn borrowed(from: &str, to: &str) -> Value {
    json!([{"name": "g", "selector": {}, "borrow": {"windows": [{"from": from, "to": to}]}}])
}

fn member(pool: &str, group: &str) -> Value {
    json!({POOL: pool, GROUP: group})
}

fn host(metadata: Value) -> Host {
    serde_json::from_value(json!({"metadata": metadata})).unwrap()
}

fn patch_if(labels: Value, pools: &Pools, is_occupied: bool, has_refuge: bool) -> Option<Value> {
    let node = host(json!({"labels": labels}));
    let claim = Claim::on(&node, pools, noon());
    relabel(node.labels(), &Observed { claim, is_occupied, has_refuge })
}

fn patch(labels: Value, pools: &Pools) -> Option<Value> {
    patch_if(labels, pools, false, true)
}

#[test]
fn a_node_joins_the_first_group_of_the_oldest_pool_that_selects_it() {
    let gpu = json!({"gpu": "yes"});
    let pools = [
        pool("a-young", 2025, json!([group("all", json!({}))])),
        pool("old", 2020, json!([group("z-first", gpu.clone()), group("second", gpu.clone())])),
    ];
    assert_eq!(patch(gpu, &pools), Some(member("old", "z-first")));
    assert_eq!(patch(json!({}), &pools), Some(member("a-young", "all")));
    assert_eq!(patch(member("a-young", "all"), &pools), None);
}

#[test]
fn a_node_that_no_pool_selects_loses_both_labels() {
    let removal = Some(json!({POOL: null, GROUP: null}));
    let by_membership = [pool("p", 2020, json!([group("g", member("p", "g"))]))];
    assert_eq!(patch(member("p", "g"), &[]), removal);
    assert_eq!(patch(member("p", "g"), &by_membership), removal);
    assert_eq!(patch(json!({}), &[]), None);
}

#[test]
fn an_unreadable_pool_neither_loses_nor_gains_members() {
    let pools = [pool("broken", 2020, json!("not a list"))];
    assert_eq!(patch(json!({POOL: "broken", GROUP: "g", TRANSIENT: "burst"}), &pools), None);
    assert_eq!(patch(json!({}), &pools), None);
}

#[test]
fn a_closed_node_is_marked_and_is_not_for_a_younger_pool() {
    let young = pool("young", 2025, json!([group("all", json!({}))]));
    let closed = [pool("p", 2020, borrowed("19:00", "07:00")), young];
    assert_eq!(patch(json!({}), &closed), Some(json!({TRANSIENT: "borrowed"})));
    let open = [pool("p", 2020, borrowed("07:00", "19:00"))];
    assert_eq!(patch(json!({TRANSIENT: "borrowed"}), &open), Some(member("p", "g")));
}

#[test]
fn an_occupied_node_keeps_its_pool_until_another_claims_it() {
    let other = [pool("other", 2020, json!([group("g", json!({}))]))];
    assert_eq!(patch_if(member("p", "g"), &[], true, true), None);
    assert_eq!(patch_if(member("p", "g"), &other, true, true), Some(json!({POOL: "other"})));
    let closed = [pool("p", 2020, borrowed("19:00", "07:00"))];
    assert_eq!(patch_if(member("p", "g"), &closed, true, false), None);
    let removal = Some(json!({POOL: null, GROUP: null}));
    assert_eq!(patch_if(member("young", "g"), &closed, true, false), removal);
    assert_eq!(patch_if(member("other", "old"), &other, true, true), Some(json!({GROUP: "g"})));
}

#[test]
fn no_node_is_marked_while_the_daemons_have_nowhere_else() {
    let pools = [pool("p", 2020, borrowed("19:00", "07:00"))];
    let marked = json!({TRANSIENT: "borrowed"});
    assert_eq!(patch_if(marked, &pools, false, false), Some(json!({TRANSIENT: null})));
}

#[test]
fn a_refuge_is_a_schedulable_node_that_stays() {
    let mut groups = borrowed("19:00", "07:00");
    groups[0]["selector"] = json!({"matchLabels": {"lent": "yes"}});
    let pools = [pool("p", 2020, groups)];
    let (nodes, mut writer) = reflector::store();
    let mut refuge = Refuge::default();
    let mut exists_after = |name: &str, lent: &str, spec: Value| {
        let node = json!({"metadata": {"name": name, "labels": {"lent": lent}}, "spec": spec});
        let node: Host = serde_json::from_value(node).unwrap();
        writer.apply_watcher_event(&Event::Apply(node.clone()));
        refuge.update(&nodes, Some(&node), |it| is_refuge(it, &pools, noon()));
        refuge.exists()
    };
    assert!(!exists_after("a", "yes", json!({})));
    assert!(!exists_after("b", "no", json!({"taints": [{"key": "k", "effect": "NoSchedule"}]})));
    assert!(exists_after("b", "no", json!({})));
    assert!(exists_after("c", "no", json!({})));
    assert!(exists_after("b", "no", json!({"unschedulable": true})));
    assert!(!exists_after("c", "yes", json!({})));
}

#[test]
fn a_new_loan_or_reclaim_is_news() {
    let reasons = |before: &Value, after: &Value| {
        let node = |annotations| host(json!({"name": "n", "annotations": annotations}));
        notices(&node(before), &node(after)).into_iter().map(|it| it.reason).collect::<Vec<_>>()
    };
    let lent = json!({LOAN: json!({"pool": "p", "at": noon(), "until": noon()}).to_string()});
    let reclaimed = json!({RECLAIM: json!({"at": noon(), "mode": "Now"}).to_string()});
    assert_eq!(reasons(&reclaimed, &lent), ["NodeLent", "ReclaimCancelled"]);
    assert_eq!(reasons(&lent, &reclaimed), ["NodeReclaimed"]);
    assert!(reasons(&lent, &lent).is_empty());
    assert_eq!(
        reasons(&lent, &json!({LOAN: "8h", RECLAIM: "yes"})),
        ["UnreadableLoan", "UnreadableReclaim"]
    );
}
