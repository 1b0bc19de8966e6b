//! Where slots go, and what a job finds in one.

use anyhow::Result;
use kondor_e2e::{Lab, Spec};
use serde_json::json;

/// Fails if it finds any of what it then leaves behind.
const LITTER: &str = r#"
for folder in . /tmp /var/tmp /dev/shm /dev/mqueue /cache; do
  if ls -A $folder | grep . >&2; then echo "found in $folder" >&2; exit 1; fi
  touch $folder/.litter
done
if grep . /dev/termination-log >&2; then exit 2; fi
if pidof sleep >&2; then exit 3; fi
if touch /bin/litter 2>/dev/null; then exit 4; fi
mkdir -p /tmp/locked/inner; chmod 0 /tmp/locked
echo litter >/dev/termination-log
ln -s /shared link; echo kept >>/shared/file
setsid sh -c 'trap "" TERM; sleep 1000' &
hostname"#;

#[test]
fn a_job_finds_nothing_that_the_one_before_left() -> Result<()> {
    let lab = Lab::shared()?;
    lab.quota(json!({"pods": "1"}))?;
    let volume = lab.volume("shared")?;
    let spec = Spec::script_with(&volume, LITTER).mount("/cache", json!({"emptyDir": {}}));
    let slots = lab.submit("litter", &spec.count(2))?.outputs()?;
    assert_eq!(std::fs::read_to_string(volume.path("file"))?, "kept\nkept\n");
    assert_eq!(slots[0], slots[1], "the jobs ran in different slots");
    Ok(())
}

#[test]
fn a_deleted_slot_costs_its_job_no_retry() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let script = "trap 'note stopped; exit 0' TERM; note started; gate finish";
    let batch = lab.submit("work", &Spec::script_with(&volume, script))?;
    volume.await_notes("started", 1)?;

    lab.kubectl("delete pod --wait=false").arg(lab.slots()?[0].name()).run()?;
    volume.await_notes("started", 2)?;
    assert_eq!(volume.noted("stopped")?, [0]);
    volume.open("finish")?;
    batch.completes()?;
    assert_eq!(batch.jobs()?[0].starts, 2);
    Ok(())
}

#[test]
fn jobs_take_turns_on_a_gpu() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let census = lab.slot_census()?;
    let spec = Spec::script_with(&volume, "gate finish; echo $KONDOR_NODE")
        .job(json!({"resources": {"limits": {"example.com/gpu": "1"}}}));
    let batch = lab.submit("train", &spec.count(2))?;
    batch.is_blocked("NoMatchingNode", "2 insufficient example.com/gpu")?;

    lab.advertise("node2", "example.com/gpu", 1)?;
    batch.runs(1)?;
    volume.open("finish")?;
    assert_eq!(batch.outputs()?, ["node2", "node2"]);
    assert_eq!(census.finish()?, 1);
    Ok(())
}

#[test]
fn slots_go_where_their_volume_is() -> Result<()> {
    let lab = Lab::shared()?;
    let folder = tempfile::tempdir()?;
    let on_node2 = json!({"key": "kubernetes.io/hostname", "operator": "In", "values": ["node2"]});
    let (class, modes, size) = (&lab.name, ["ReadWriteOnce"], json!({"storage": "1Mi"}));
    let volume = json!({
        "storageClassName": class, "accessModes": modes, "capacity": size,
        "hostPath": {"path": folder.path()},
        "nodeAffinity": {"required": {"nodeSelectorTerms": [{"matchExpressions": [on_node2]}]}},
    });
    let claim =
        json!({"storageClassName": class, "accessModes": modes, "resources": {"requests": size}});
    lab.apply_global("v1/PersistentVolume", json!({"spec": volume}))?;
    lab.apply("v1/PersistentVolumeClaim", "local", json!({"spec": claim}))?;
    lab.kubectl("wait --for=jsonpath={.status.phase}=Bound pvc/local").run()?;

    let spec = Spec::script("echo $KONDOR_NODE")
        .mount("/local", json!({"persistentVolumeClaim": {"claimName": "local"}}));
    let torn = lab.submit("torn", &spec.clone().on("node1"))?;
    assert_eq!(lab.submit("free", &spec.count(2))?.outputs()?, ["node2", "node2"]);
    torn.is_blocked("NoMatchingNode", "volume node affinity").map(drop)
}
