//! Items that have templates of their own.

use kondor_protocol::v1::{JobState::*, *};
use kondor_schedd::queue::Refusal;

use crate::rig::*;

fn command(name: &str) -> impl FnOnce(&mut Template) {
    move |it| it.process.as_mut().unwrap().command = vec![name.into()]
}

fn larger(template: &mut Template) {
    template.shape.as_mut().unwrap().key = "larger".into();
    template.memory_bytes = 4 * GI;
}

fn of_items(items: Option<Items>) -> PutBatchRequest {
    PutBatchRequest { items, ..batch(1) }
}

/// Runs jobs in one slot until it gets no more, and gives their commands.
fn commands(rig: &mut Rig) -> String {
    rig.open_slot(grant(1));
    let mut commands = String::new();
    while let Some(to_slot::Message::Run(run)) = rig.told(1) {
        commands += &run.process.unwrap().command[0];
        rig.exit(1, run.attempt.unwrap(), 0);
    }
    commands
}

#[test]
fn rows_tables_and_axes_pick_templates_and_jobs_start_in_order() {
    let names = ["b", "", "a", "b"];
    let axis = |name: &str, values: &[&str]| Axis {
        name: name.into(),
        values: values.iter().map(|it| it.to_string()).collect(),
    };
    let axes = vec![axis("x", &["1", "2"]), axis("variant", &["a", ""]), axis("y", &["1", "2"])];
    for (items, expected) in [
        (rows("variant", &names), "b-ab"),
        (column("variant", names).map(|it| Items { count: 2, ..it }), "bb--aabb"),
        (Some(Items { count: 1, axes, ..Items::default() }), "aa--aa--"),
    ] {
        let batch = with_variant(edited(of_items(items), command("-")), "a", command("a"));
        assert_eq!(
            commands(&mut Rig::new(with_variant(batch, "b", command("b"))).crash()),
            expected
        );
    }
}

#[test]
fn a_variant_has_its_own_shape_retries_priority_and_steps_of_memory() {
    let batch = with_variant(of_items(rows("variant", &["", "big", "", "big"])), "big", |it| {
        larger(it);
        (it.max_retries, it.priority) = (1, 5);
        it.policy.get_or_insert_default().memory_steps_bytes = vec![2 * GI, 8 * GI];
    });
    let mut rig = Rig::new(batch);
    let demands = rig.queue.all_needs().demands;
    let brief = |it: &Demand| (it.shape.clone().unwrap().key, it.idle_jobs, it.priorities.len());
    assert_eq!(
        Vec::from_iter(demands.iter().map(brief)),
        [("larger".into(), 2, 1), ("shape".into(), 2, 0)]
    );
    rig.open_slot(Grant { shape: "larger".into(), ..grant(1) });
    for outcome in [Outcome::OutOfMemory, Outcome::Exited] {
        let attempt = rig.job_for(1);
        rig.say(1, finished(attempt, outcome, 1));
    }
    let attempt = rig.start(2);
    rig.exit(2, attempt, 1);
    let rig = rig.crash();
    assert_eq!(rig.states(), [Failed, Idle, Running, Running]);
    assert_eq!(rig.job(1).amendment.unwrap().memory_bytes, Some(8 * GI));
}

#[test]
fn an_edit_changes_variants_but_must_keep_their_names() {
    let plain = of_items(rows("variant", &["a", "b", "a"]));
    let only_b = with_variant(plain.clone(), "b", command("b"));
    assert_eq!(Rig::empty().try_put(only_b.clone()), Err(Refusal::UnknownVariant("a".into())));
    let both = with_variant(only_b.clone(), "a", command("a"));
    assert_eq!(Rig::new(plain).try_put(both.clone()), Err(Refusal::VariantsAdded));
    let mut rig = Rig::new(both.clone());
    let refused = rig.try_put(PutBatchRequest { generation: 9, ..only_b });
    assert_eq!(refused, Err(Refusal::UnknownVariant("a".into())));
    rig.put(with_variant(both, "b", command("c")));
    assert_eq!(commands(&mut rig.crash()), "aca");
}

#[test]
fn a_variant_that_starts_held_has_a_history_and_troubles_of_its_own() {
    let batch = of_items(rows("variant", &["held", "", "held", "", "", "held"]));
    let batch = with_variant(batch, "held", |it| it.starts_held = true);
    let mut rig = Rig::new(batch.clone());
    assert_eq!(
        [rig.event_kinds(1), rig.event_kinds(2)],
        [&["Submitted"][..], &["Submitted", "Held"]]
    );
    let trouble = rig.store.reader().report(UID).unwrap().troubles.remove(0);
    assert_eq!((trouble.jobs, trouble.indexes), (3, vec![0, 2, 5]));
    rig.put(with_variant(batch, "held", |it| {
        it.policy.get_or_insert_default().periodic_release = "ProcId > 0".into()
    }));
    rig.wait_until(1000);
    assert_eq!(rig.states(), [Held, Idle, Idle, Idle, Idle, Idle]);
}

#[test]
fn the_work_does_not_grow_with_the_jobs_however_their_variants_are_mixed() {
    const JOBS: u32 = 200_000;
    const VARIANTS: u32 = 2000;
    let items = column("variant", (0..JOBS).map(|it| (it % VARIANTS).to_string()));
    let batch = edited(of_items(items), |own| {
        let variant = |it: u32| Variant { name: it.to_string(), template: Some(own.clone()) };
        own.variants = (0..VARIANTS).map(variant).collect();
    });
    let mut rig = Rig::new(batch);
    assert_eq!([1, 2].map(|slot| rig.start(slot).index), [0, 1]);
    assert_eq!(rig.act(action(Action::Hold, &[(1, JOBS - 2)])), (JOBS - 2, 0));
    assert_eq!(rig.act(amending(&[], memory(2))), (JOBS, 0));
    assert!(rig.writes < 10 * VARIANTS as usize, "{}", rig.writes);
    let rig = rig.crash();
    assert_eq!((rig.counts(), rig.held_and_removed()), ([1, 1, 0, 0], [JOBS - 2, 0]));
    let last: Vec<_> = rig.list(JOBS - 3, 0, None).jobs.iter().map(Job::state).collect();
    assert_eq!(last, [Held, Held, Idle]);
}
