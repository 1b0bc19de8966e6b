use std::collections::{BTreeMap, BTreeSet};

use proptest::{collection, option, prelude::*};
use serde_json::{Value, json};

use super::*;

fn gated(after: &[&str]) -> Option<Stage> {
    Some(Stage::Gated(after.iter().map(|it| (*it).to_owned()).collect()))
}

/// Remembers what each batch waits for, as the cache does.
#[derive(Default)]
struct Lab {
    graph: Graph,
    stages: BTreeMap<String, Stage>,
}

impl Lab {
    fn set(&mut self, name: &str, stage: Option<Stage>) -> BTreeSet<String> {
        self.stages.remove(name);
        self.stages.extend(stage.clone().map(|it| (name.to_owned(), it)));
        self.graph.set(name, stage)
    }

    fn after(&self, name: &str) -> &[String] {
        match self.stages.get(name) {
            Some(Stage::Gated(after)) => after,
            _ => &[],
        }
    }

    fn obstacle(&self, name: &str) -> Option<Obstacle> {
        self.graph.obstacle(name, self.after(name))
    }

    fn says(&self, name: &str) -> String {
        self.obstacle(name).map_or("open".into(), |it| format!("{}: {}", it.reason, it.message))
    }

    /// All that a batch waits for, directly or not.
    fn upstream(&self, name: &str) -> BTreeSet<&String> {
        let (mut seen, mut unread) = (BTreeSet::new(), vec![name]);
        while let Some(next) = unread.pop() {
            unread.extend(self.after(next).iter().filter(|it| seen.insert(*it)).map(|it| &**it));
        }
        seen
    }
}

#[test]
fn a_gate_opens_when_all_are_complete() {
    let mut lab = Lab::default();
    lab.set("a", Some(Stage::Underway));
    lab.set("b", Some(Stage::Underway));
    lab.set("c", gated(&["a", "b"]));
    assert_eq!(lab.says("c"), "After: waits for a, b to be Complete");
    lab.set("a", Some(Stage::Complete));
    assert_eq!(lab.says("c"), "After: waits for b to be Complete");
    lab.set("b", Some(Stage::Complete));
    assert_eq!(lab.says("c"), "open");
}

#[test]
fn a_missing_or_failed_batch_blocks_the_whole_chain_until_it_is_mended() {
    let mut lab = Lab::default();
    lab.set("b", gated(&["a"]));
    lab.set("c", gated(&["b"]));
    assert!(lab.says("c").starts_with("AfterMissing: b waits for a, which is no JobBatch"));
    lab.set("a", Some(Stage::Failed));
    assert!(lab.says("c").starts_with("AfterFailed: b waits for a, which has failed"));
    assert_eq!(lab.says("b"), lab.says("c"));
    lab.set("a", Some(Stage::Underway));
    assert_eq!(lab.says("c"), "After: waits for b to be Complete");
}

#[test]
fn a_cycle_is_named_to_all_that_it_blocks_until_it_is_broken() {
    let mut lab = Lab::default();
    for (name, awaited) in [("a", "b"), ("c", "a"), ("tail", "c"), ("b", "c"), ("own", "own")] {
        lab.set(name, gated(&[awaited]));
    }
    for name in ["a", "b", "c", "tail"] {
        let said = lab.says(name);
        assert!(said.starts_with("AfterCycle") && said.contains("a -> b -> c -> a;"), "{said}");
    }
    assert!(lab.says("own").contains(": own -> own;"));
    lab.set("a", gated(&[]));
    assert_eq!([lab.says("a"), lab.says("b")], ["open", "After: waits for c to be Complete"]);
}

#[test]
fn a_step_along_a_long_chain_wakes_only_its_neighbours() {
    let mut lab = Lab::default();
    lab.set("0", Some(Stage::Underway));
    for step in 1..5000 {
        assert_eq!(lab.set(&step.to_string(), gated(&[&(step - 1).to_string()])).len(), 0);
    }
    assert_eq!(lab.set("0", Some(Stage::Complete)), ["1".into()].into());
    assert_eq!(lab.set("1", Some(Stage::Underway)), ["0".into(), "2".into()].into());
    assert_eq!(lab.set("1", Some(Stage::Underway)), [].into());
    lab.set("1", gated(&["4999"]));
    assert!(lab.says("7").contains(" -> 4991 -> 4990 more;"), "{}", lab.says("7"));
}

proptest! {
    #[test]
    fn any_history_gives_true_verdicts_and_wakes_whom_it_concerns(
        changes in collection::vec(("[a-e]", option::weighted(0.9, prop_oneof![
            6 => collection::btree_set("[a-e]", 0..3).prop_map(|it| Stage::Gated(Vec::from_iter(it))),
            1 => prop::sample::select(&[Stage::Underway, Stage::Complete, Stage::Failed]),
        ])), 1..40),
    ) {
        let names = ["a", "b", "c", "d", "e"];
        let mut lab = Lab::default();
        for (changed, stage) in changes {
            let before = names.map(|it| (lab.obstacle(it), lab.graph.is_awaited(it)));
            let woken = lab.set(&changed, stage);
            for (name, (obstacle, was_awaited)) in names.into_iter().zip(before) {
                let is_awaited = names.iter().any(|it| lab.after(it).iter().any(|it| it == name));
                prop_assert_eq!(lab.graph.is_awaited(name), is_awaited);
                let is_news = obstacle != lab.obstacle(name) || was_awaited && !is_awaited;
                prop_assert!(!is_news || name == changed || woken.contains(name));

                let cause = |it: &String| match lab.stages.get(it) {
                    None => Some("AfterMissing"),
                    Some(Stage::Failed) => Some("AfterFailed"),
                    Some(_) => lab.upstream(it).contains(it).then_some("AfterCycle"),
                };
                let causes: Vec<_> = lab.upstream(name).into_iter().filter_map(cause).collect();
                match lab.obstacle(name).filter(|it| !it.is_turn) {
                    Some(blocked) => prop_assert!(causes.contains(&blocked.reason.as_str())),
                    None => prop_assert!(causes.is_empty()),
                }
            }
        }
    }
}

fn object(namespace: &str, name: &str, after: &[&str], status: Value) -> JobBatch {
    let after: Vec<_> = after.iter().map(|name| json!({"name": name})).collect();
    serde_json::from_value(json!({
        "metadata": {"namespace": namespace, "name": name},
        "spec": {"after": after, "job": {"image": "a:1"}},
        "status": status,
    }))
    .unwrap()
}

fn complete(namespace: &str) -> JobBatch {
    let condition = json!({
        "type": "Complete", "status": "True", "reason": "Completed", "message": "",
        "lastTransitionTime": "1970-01-01T00:00:00Z",
    });
    object(namespace, "first", &[], json!({"cluster": 1, "conditions": [condition]}))
}

fn guard(batch: &JobBatch) -> DeserializeGuard<JobBatch> {
    DeserializeGuard(Ok(batch.clone()))
}

#[test]
fn only_the_complete_of_the_present_object_opens_a_gate() {
    let second = object("lab", "second", &["first"], Value::Null);
    let mut finalizing = complete("lab");
    finalizing.metadata.deletion_timestamp =
        serde_json::from_value(json!("1970-01-01T00:00:00Z")).unwrap();
    let reason_after = |events: Vec<Event<_>>| {
        let mut pipelines = Pipelines::default();
        let applied = [complete("lab"), complete("other"), second.clone()];
        for event in applied.iter().map(|it| Event::Apply(guard(it))).chain(events) {
            pipelines.absorb(&event);
        }
        pipelines.obstacle(&second).map_or("open".into(), |it| it.reason)
    };
    let successor = object("lab", "first", &[], Value::Null);
    let relist = || [Event::Init, Event::InitApply(guard(&second))];

    assert_eq!(reason_after(vec![]), "open");
    assert_eq!(reason_after(vec![Event::Delete(guard(&complete("lab")))]), "AfterMissing");
    assert_eq!(reason_after(vec![Event::Apply(guard(&finalizing))]), "AfterMissing");
    assert_eq!(reason_after(vec![Event::Apply(guard(&successor))]), "After");
    assert_eq!(reason_after(relist().into()), "open");
    assert_eq!(
        reason_after(relist().into_iter().chain([Event::InitDone]).collect()),
        "AfterMissing"
    );
}

#[test]
fn a_batch_is_awaited_until_the_gates_that_name_it_have_opened() {
    let (mut pipelines, first) = (Pipelines::default(), complete("lab"));
    pipelines.absorb(&Event::Apply(guard(&first)));
    let mut report = |status| {
        let woken = pipelines.absorb(&Event::Apply(guard(&object("lab", "b", &["first"], status))));
        (pipelines.is_awaited(&first), woken)
    };
    assert_eq!(report(Value::Null), (true, vec![]));
    assert_eq!(report(json!({"cluster": 2, "gated": true})), (true, vec![]));
    assert_eq!(report(json!({"cluster": 2})), (false, vec![("lab".into(), "first".into())]));
}
