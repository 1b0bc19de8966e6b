//! The schedd's volume fills, and its node dies.

use std::time::Duration;

use anyhow::{Result, ensure};
use kondor_e2e::{Component, Lab, NODES, Pool, Spec, script};
use serde_json::json;

#[test]
fn a_full_volume_refuses_new_work_keeps_results_and_recovers() -> Result<()> {
    let lab = Lab::shared()?;
    let folder = format!("/run/{}", lab.name);
    let on_node = |line: &str| {
        script("cluster").args(["on", NODES[0], "sh", "-ec", &line.replace("DISK", &folder)])
    };
    on_node("mkdir DISK; mount -t tmpfs -o size=200m,mode=0777 disk DISK").run()?;
    lab.afterwards(on_node("umount --lazy DISK"));
    let node = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": [NODES[0]]});
    let disk = json!({
        "storageClassName": lab.name, "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "10Gi"}, "hostPath": {"path": folder},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [node]}]}},
    });
    lab.apply_global("v1/PersistentVolume", json!({"spec": disk}))?;
    lab.access_point(json!({"storage": {"storageClassName": lab.name}}))?;
    let volume = lab.volume("shared")?;
    let here = |spec: Spec| spec.with(json!({"accessPoint": lab.name}));
    let job = Spec::script_with(&volume, "note started; gate $KONDOR_INDEX; note ended");
    let running = lab.submit("running", &here(job).count(40).with(json!({"maxJobsRunning": 2})))?;
    volume.await_notes("started", 2)?;

    on_node("fallocate -l 197M DISK/ballast").run()?;
    volume.open("0")?;
    running.until("keeps a result", |status| status.succeeded == 1)?;
    running.is_blocked("VolumeFull", "")?;
    let refused = lab.submit("refused", &here(Spec::no_op()))?;
    refused.is_not_accepted("QueueFull", "volume is full")?;

    on_node("cat /dev/zero >DISK/rest").fails_with("No space")?;
    volume.open("1")?;
    volume.await_notes("ended", 2)?;
    assert_eq!(running.jobs()?[0].state, "Succeeded");

    (2..40).try_for_each(|index| volume.open(&index.to_string()))?;
    on_node("rm DISK/ballast DISK/rest").run()?;
    refused.completes()?;
    running.completes()?;
    running.ran_once_each(40)
}

#[test]
fn a_schedd_whose_node_dies_comes_back_elsewhere() -> Result<()> {
    let lab = Lab::exclusive()?;
    let doomed = |verb: &str| script("cluster").arg(verb).arg(&lab.name);
    let others = |verb: &str| lab.kubectl(verb).args(NODES);
    lab.afterwards(doomed("remove"));
    doomed("add").words("2 site=none").run()?;
    lab.afterwards(others("uncordon"));
    others("cordon").run()?;
    lab.access_point(json!({}))?;
    let schedd = || Pool::new(&lab, &lab.name).daemon(Component::Schedd);
    assert_eq!(lab.eventually("the schedd is ready", schedd)?.node(), lab.name);
    others("uncordon").run()?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, "note started; gate finish").count(2);
    let batch = lab.submit("work", &spec.with(json!({"accessPoint": lab.name})))?;
    volume.await_notes("started", 2)?;

    doomed("kill").run()?;
    volume.open("finish")?;
    let batch = batch.within(Duration::from_secs(300));
    batch.completes()?;
    lab.eventually("the schedd has moved", || {
        ensure!(NODES.contains(&schedd()?.node()));
        batch.ran_once_each(2)
    })
}
