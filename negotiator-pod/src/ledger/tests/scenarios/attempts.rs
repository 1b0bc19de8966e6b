//! Jobs that get a container each, that checkpoint, or that are tried again with other needs.

use kondor_protocol::v1::Variable;

use super::*;
use crate::{
    ledger::{
        Task,
        tests::world::{World, demand, job},
    },
    resources::MEMORY,
    slot_pod,
};

#[test]
fn fresh_slots_are_replaced_without_a_pause() {
    let mut sim = Sim::new([("a", node(2)), ("b", node(2))], json!({}));
    sim.submit("x", 40, &[1], json!({"isolation": "Fresh"}));
    // A second to start, one to run and one to stop, ten times over.
    sim.wait_until(30, |sim| sim.batch("x").is_done());
    assert_eq!((sim.slots_made, sim.stopped()), (40, 0));
    assert_eq!(sim.ledger().summary().troubled, []);
}

#[test]
fn a_job_that_checkpoints_starts_however_soon_its_node_closes() {
    let window = json!({"start": time(0).to_string(), "end": time(600).to_string()});
    let groups = [group("lent", json!({"borrow": {"windows": [window]}}))];
    let mut sim = Sim::new([("a", node_of("lent", 2))], json!({"nodeGroups": groups}));
    sim.occupy("plain", 1, json!({"expectedRuntime": "5h"}));
    sim.occupy("saving", 1, json!({"expectedRuntime": "5h", "checkpoint": {"paths": ["state"]}}));
    assert_eq!(sim.all_running(["plain", "saving"]), [0, 1]);
}

#[test]
fn a_retry_goes_to_another_node_if_one_has_room() {
    let mut world = World::new([("large", node(8)), ("small", node(1))]);
    let mut retries = demand("x", job(1), 2);
    retries.shunned_nodes = vec!["large".into()];
    world.say(vec![retries], &[], Default::default());
    assert_eq!(
        world.orders.iter().map(|it| it.node.as_str()).collect::<Vec<_>>(),
        ["small", "large"]
    );
}

#[test]
fn an_amendment_replaces_the_image_and_a_request_with_its_limit() {
    let mut world = World::new([("a", node(8))]);
    let resources = json!({"requests": {"memory": "1Gi"}, "limits": {"memory": "2Gi"}});
    let mut amended = demand("x", json!({"resources": resources}), 1);
    let shape = amended.shape.as_mut().unwrap();
    shape.image = "other:2".into();
    let requests = [(MEMORY, "3Gi"), ("cpu", "1500m")];
    shape.requests =
        requests.map(|(name, it)| Variable { name: name.into(), value: it.into() }).into();
    world.say(vec![amended], &[], Default::default());

    let order = &world.orders[0];
    let Task::Work(work) = &order.task else { unreachable!() };
    let pod = slot_pod::build(&slot_pod::tests::site(), order, work, slot_pod::Limits::Hard);
    let slot = json!(pod.spec.unwrap().containers[0]);
    assert_eq!(slot["image"], "other:2");
    assert_eq!(
        slot["resources"],
        json!({"requests": {"cpu": "1500m", "memory": "3Gi"}, "limits": {"memory": "3Gi"}})
    );
    let ad = work.machine_ad.to_string();
    let lines = ["Cpus = 2", "TotalCpus = 8", "Memory = 3072", "Name = \"a\""];
    assert!(work.cpus == 2 && lines.iter().all(|line| ad.lines().any(|it| it == *line)), "{ad}");
}

#[test]
fn a_slots_variables_come_from_its_machine_and_its_job() {
    let mut world = World::new([("a", node(8))]);
    let env = json!({
        "NAME": r#"strcat(Name, " $(HOME)")"#,
        "SPARE": "TARGET.Memory - MY.Kept",
        "UNSET": "TARGET.Nonesuch",
        "NVIDIA_VISIBLE_DEVICES": "0",
    });
    let mut wanted = demand("x", json!({"envFromMachine": env}), 1);
    wanted.shape.as_mut().unwrap().attributes =
        vec![kondor_protocol::v1::Attribute::new("Kept", 28)];
    world.say(vec![wanted], &[], Default::default());

    let order = &world.orders[0];
    let Task::Work(work) = &order.task else { unreachable!() };
    let pod = slot_pod::build(&slot_pod::tests::site(), order, work, slot_pod::Limits::Hard);
    let env = pod.spec.unwrap().containers.remove(0).env.unwrap().into_iter();
    let env: Vec<_> = env.map(|it| format!("{}={}", it.name, it.value.unwrap())).collect();
    assert_eq!(env[1..4], ["NAME=a $$(HOME)", "SPARE=100", "NVIDIA_VISIBLE_DEVICES=none"]);
}
