//! A second AccessPoint, named after the test's namespace, beside the chart's.

use anyhow::{Result, ensure};
use kondor_e2e::{Lab, Spec, Volume};
use serde_json::json;

fn claim(lab: &Lab) -> String {
    format!("kondor-schedd-{}", lab.name)
}

fn via_second(lab: &Lab, spec: Spec) -> Spec {
    spec.with(json!({"accessPoint": lab.name}))
}

#[test]
fn two_access_points_share_a_pool() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let spec =
        |name| Spec::script_with(&volume, &format!("note started; gate finish; echo {name}"));
    let second = lab.submit("second", &via_second(&lab, spec("second")))?;
    second.is_not_accepted("AccessPointNotFound", &lab.name)?;
    let first = lab.submit("first", &spec("first"))?;
    first.runs(1)?;

    lab.access_point(json!({"namespaceSelector": {"matchLabels": {"queue": lab.name}}}))?;
    second.is_not_accepted("NamespaceNotSelected", &lab.name)?;
    lab.kubectl(&format!("label namespace {0} queue={0}", lab.name)).run()?;
    volume.await_notes("started", 2)?;

    volume.open("finish")?;
    assert_eq!(first.outputs()?, ["first"]);
    assert_eq!(second.outputs()?, ["second"]);
    let names = lab.kubectl("get batchjobs -o jsonpath={.items[*].metadata.name}").run()?;
    assert_eq!(names, "first-0 second-0");
    Ok(())
}

#[test]
fn a_batch_waits_for_its_schedd_and_then_for_its_negotiator() -> Result<()> {
    let lab = Lab::shared()?;
    let class = &lab.name;
    lab.access_point(json!({"pool": "absent", "storage": {"storageClassName": class}}))?;
    let batch = lab.submit("work", &via_second(&lab, Spec::no_op()))?;
    batch.is_not_accepted("AccessPointUnavailable", &lab.name)?;
    lab.bystander_completes()?;

    // The class gets its first volume, in a folder that the schedd may write in.
    let folder = lab.volume("folder")?;
    let volume = json!({
        "storageClassName": class, "accessModes": ["ReadWriteOnce"],
        "capacity": {"storage": "10Gi"}, "hostPath": {"path": folder.path("")},
    });
    lab.apply_global("v1/PersistentVolume", json!({"spec": volume}))?;
    batch.is_blocked("NegotiatorUnreachable", "Pool")?;

    let patch = json!({"spec": {"pool": "default"}}).to_string();
    lab.kubectl("patch ap --type merge -p").arg(patch).arg(&lab.name).run()?;
    batch.completes().map(drop)
}

#[test]
fn a_batch_whose_queue_was_destroyed_is_not_run_again() -> Result<()> {
    let lab = Lab::shared()?;
    lab.access_point(json!({}))?;
    let spec = via_second(&lab, Spec::no_op());
    let batch = lab.submit("work", &spec.clone().with(json!({"suspend": true})))?;
    batch.until("is accepted", |status| status.is("Accepted"))?;

    lab.kubectl("delete ap").arg(&lab.name).run()?;
    lab.cluster.system("delete pvc").arg(claim(&lab)).run()?;
    assert_eq!(lab.kubectl("get batchjobs -o name").run()?, "");
    lab.access_point(json!({}))?;
    batch.is_not_accepted("QueueLost", "")?;
    batch.logs(0).arg("-f").fails_with("cannot run")?;

    batch.delete()?;
    lab.submit("work", &spec)?.completes().map(drop)
}

#[test]
fn deleting_a_batch_frees_its_stored_output() -> Result<()> {
    const OUTPUT: u64 = 700_000;
    let lab = Lab::shared()?;
    lab.access_point(json!({}))?;
    let spec =
        Spec::script(&format!("for fd in 1 2; do head -c {OUTPUT} /dev/urandom >&$fd; done"));
    let batch = lab.submit("work", &via_second(&lab, spec))?;
    batch.completes()?;
    let store = Volume::of_claim(&lab, |words| lab.cluster.system(words), &claim(&lab))?;
    assert!(store.bytes()? > 2 * OUTPUT);

    batch.delete()?;
    lab.eventually("the store has shrunk", || {
        let bytes = store.bytes()?;
        ensure!(bytes < OUTPUT, "it has {bytes} bytes");
        Ok(())
    })
}
