//! What a job takes from its image, and what becomes of one whose image can't be had.

use anyhow::Result;
use kondor_e2e::{
    Lab, Spec,
    fixture::{self, HIDDEN_REGISTRY, PRIVATE_REGISTRY},
};
use serde_json::json;

fn with_no_command(image: &str) -> Spec {
    Spec::no_op().job(json!({"image": image, "command": null}))
}

#[test]
fn the_entrypoint_comes_from_this_architecture_of_a_private_image() -> Result<()> {
    let lab = Lab::shared()?;
    let config = |word| json!({"Entrypoint": ["/bin/echo", word, "$(Process)"], "Cmd": ["cmd"]});
    let architecture = lab.kubectl("get node node1 -o jsonpath={..architecture}").run()?;
    fixture::busybox("lab/greet:own", &architecture, config("own"))?;
    fixture::busybox("lab/greet:other", "s390x", config("other"))?;
    fixture::command("index lab/greet 1 other own").run()?;
    fixture::pull_secret(&lab, "registry")?;

    let spec = with_no_command(&format!("{PRIVATE_REGISTRY}/lab/greet:1"));
    let denied = lab.submit("denied", &spec)?;
    let spec = spec.job(json!({"imagePullSecrets": [{"name": "registry"}]}));
    let plain = lab.submit("plain", &spec)?;
    let with_args = lab.submit("args", &spec.job(json!({"args": ["job-$(Process)"]})))?;
    assert_eq!(plain.outputs()?, ["own $(Process) cmd"]);
    assert_eq!(with_args.outputs()?, ["own $(Process) job-0"]);
    denied.holds(1, 35, "imagePullSecrets").map(drop)
}

#[test]
fn a_registry_that_cannot_be_asked_holds_the_batch_until_it_has_a_command() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = with_no_command(&format!("{HIDDEN_REGISTRY}/library/busybox:1.36"));
    let batch = lab.submit("work", &spec.count(2))?;
    batch.holds(2, 35, "command")?;
    batch.patch(json!({"job": {"command": ["true"]}})).run()?;
    batch.kondor("release").run()?;
    batch.completes().map(drop)
}

#[test]
fn a_tag_that_moves_does_not_change_a_batch() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let architecture = lab.kubectl("get node node1 -o jsonpath={..architecture}").run()?;
    let publish = |version: &str| {
        let config = json!({"Env": ["PATH=/bin", format!("VERSION={version}")]});
        fixture::busybox("lab/moving:latest", &architecture, config)
    };
    publish("old")?;
    let spec = Spec::script_with(&volume, "note started; gate finish; echo $VERSION")
        .job(json!({"image": "lab/moving:latest", "isolation": "Fresh"}));
    let batch = lab.submit("work", &spec.clone().count(2).with(json!({"maxJobsRunning": 1})))?;
    volume.await_notes("started", 1)?;
    publish("new")?;
    volume.open("finish")?;
    let later = lab.submit("later", &spec)?;
    assert_eq!(batch.outputs()?, ["old", "old"]);
    assert_eq!(later.outputs()?, ["new"]);
    Ok(())
}

#[test]
fn jobs_with_a_mistyped_tag_are_held_and_run_after_one_edit() -> Result<()> {
    let lab = Lab::shared()?;
    let census = lab.slot_census()?;
    let spec = Spec::no_op().count(500).request("cpu", "2").job(json!({"image": "busybox:1.63"}));
    let batch = lab.submit("typo", &spec)?;
    batch.holds(500, 35, "busybox:1.63")?;
    let pulls = census.finish()?;
    assert!(pulls <= 12, "{pulls} slots tried the image");
    lab.await_no_slots()?;
    batch.kondor("wait").fails_with("held")?;

    batch.kondor("edit --image busybox:1.36").run()?;
    batch.kondor("release").run()?;
    batch.completes()?;
    batch.ran_once_each(500)
}
