//! A schedd whose reports follow no rule.

use kondor_protocol::v1::Use;
use proptest::prelude::*;
use serde_json::{Value, json};

use super::super::world::*;
use crate::{ledger::facts::Phase, resources::CPU};

const NODES: [(&str, i64); 3] = [("a", 3), ("b", 4), ("c", 8)];

#[derive(Clone, Debug)]
enum Step {
    /// A shape is known by its cores.
    Want {
        cpus: i64,
        jobs: u64,
    },
    Admit,
    Report(prop::sample::Index, Use),
    Remove(prop::sample::Index),
    Release,
    Wait(u64),
}

fn step() -> impl Strategy<Value = Step> {
    let usage = prop::sample::select(vec![Use::Busy, Use::Idle]);
    prop_oneof![
        (1..5i64, 0..12u64).prop_map(|(cpus, jobs)| Step::Want { cpus, jobs }),
        Just(Step::Admit),
        (any::<prop::sample::Index>(), usage).prop_map(|(slot, usage)| Step::Report(slot, usage)),
        any::<prop::sample::Index>().prop_map(Step::Remove),
        Just(Step::Release),
        (1..3u64).prop_map(Step::Wait),
    ]
}

/// Two of the shapes share a limit, and take a unit for each core.
fn limited(cpus: i64) -> Value {
    let mut job = job(cpus);
    if cpus % 2 == 0 {
        job["concurrencyLimits"] = json!({"db": cpus});
    }
    job
}

fn play(world: &mut World, step: Step) {
    let claims: Vec<_> = world.pods.keys().cloned().collect();
    match step {
        Step::Want { cpus, jobs } => world.want(&cpus.to_string(), limited(cpus), jobs),
        Step::Admit => drop(world.admit(&Phase::Running)),
        Step::Report(..) | Step::Remove(_) if claims.is_empty() => {}
        Step::Report(slot, usage) => world.report(&[slot.get(&claims).clone()], usage),
        Step::Remove(slot) => world.remove(&[slot.get(&claims).clone()]),
        Step::Release => world.release_recalled(),
        Step::Wait(seconds) => world.wait(seconds),
    }
}

fn millicpus_taken(world: &World, node: &str) -> i64 {
    let pods = world.pods.values().filter(|pod| pod.node.as_str() == node);
    let orders = world.orders.iter().filter(|order| order.node.as_str() == node);
    let ordered = orders.map(|order| order.customer.shape.as_str().parse::<i64>().unwrap() * 1000);
    pods.map(|pod| pod.requests.get(CPU)).chain(ordered).sum()
}

proptest! {
    #[test]
    fn no_node_or_limit_is_oversubscribed_and_no_slot_is_left_over(
        steps in prop::collection::vec(step(), 1..30)
    ) {
        let mut world = World::new(NODES.map(|(name, cpus)| (name, node(cpus))));
        let groups = json!([{"name": "all", "selector": {}}]);
        world.observe(pool_with(json!({"spec": {"nodeGroups": groups, "limits": {"db": {"capacity": 6}}}})));
        for step in steps {
            play(&mut world, step);
            let held = world.pods.values().map(|pod| pod.slot.as_ref().unwrap().units.get("db").map_or(0, |it| i64::from(*it)));
            let ordered = world.orders.iter().flat_map(|it| it.spec.job.concurrency_limits.values());
            let used = held.sum::<i64>() + i64::from(ordered.sum::<u32>());
            prop_assert!(used <= 6);
            prop_assert_eq!(world.summary.limits[0].used, used.unsigned_abs());
            for (name, cpus) in NODES {
                prop_assert!(millicpus_taken(&world, name) <= cpus * 1000);
            }
        }
        (1..5).for_each(|cpus| play(&mut world, Step::Want { cpus, jobs: 0 }));
        world.admit(&Phase::Running);
        world.report(&world.pods.keys().cloned().collect::<Vec<_>>(), Use::Idle);
        world.wait(10);
        world.release_recalled();
        prop_assert_eq!((world.pods.len(), world.orders.len()), (0, 0));
    }
}
