//! Each obstacle is named in a condition, holds up no other batch, and clears once it is mended.

use anyhow::Result;
use kondor_e2e::{Batch, Lab, Spec};
use serde_json::json;

fn blocks_until_mended(
    lab: &Lab,
    spec: Spec,
    (reason, words): (&str, &str),
    mend: impl FnOnce(&Batch) -> Result<()>,
) -> Result<()> {
    let batch = lab.submit("blocked", &spec)?;
    batch.is_blocked(reason, words)?;
    lab.bystander_completes()?;
    let status = batch.is_blocked(reason, words)?;
    assert_eq!((status.idle, status.failed), (1, 0));

    mend(&batch)?;
    let status = batch.completes()?;
    assert!(!status.is("Blocked"), "{status:?}");
    Ok(())
}

#[test]
fn a_request_that_no_node_can_meet() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::no_op().request("cpu", "100");
    blocks_until_mended(&lab, spec, ("NoMatchingNode", "2 insufficient cpu"), |batch| {
        for resource in ["memory", "ephemeral-storage"] {
            let name = format!("much-{resource}");
            let batch = lab.submit(&name, &Spec::no_op().request(resource, "1Pi"))?;
            batch.is_blocked("NoMatchingNode", &format!("2 insufficient {resource}"))?;
        }
        batch.patch(json!({"job": {"resources": {"requests": {"cpu": "10m"}}}})).run().map(drop)
    })
}

#[test]
fn a_selector_that_matches_no_node() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::no_op().job(json!({"nodeSelector": {&lab.name: "yes"}}));
    blocks_until_mended(&lab, spec, ("NoMatchingNode", "node selector"), |batch| {
        lab.afterwards(lab.kubectl(&format!("label node node1 {}-", lab.name)));
        lab.kubectl(&format!("label node node1 {}=yes", lab.name)).run()?;
        batch.completes()?;
        assert_eq!(batch.jobs()?[0].node.as_deref(), Some("node1"));
        Ok(())
    })
}

#[test]
fn a_slot_that_the_api_server_refuses() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::no_op().job(json!({"serviceAccountName": "robot"}));
    blocks_until_mended(&lab, spec, ("SlotRefused", "robot"), |_| {
        lab.apply("v1/ServiceAccount", "robot", json!({}))
    })
}

#[test]
fn a_slot_that_the_scheduler_will_not_bind() -> Result<()> {
    let lab = Lab::shared()?;
    let labels = json!({"noise": "loud"});
    let rule =
        json!({"labelSelector": {"matchLabels": labels}, "topologyKey": "kubernetes.io/hostname"});
    let affinity =
        json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [rule]}});
    lab.foreign_pod("hermit", "node1", "1m", json!({"affinity": affinity}))?;

    let spec = Spec::no_op().on("node1").job(json!({"podMetadata": {"labels": labels}}));
    blocks_until_mended(&lab, spec, ("SlotUnschedulable", "anti-affinity"), |_| {
        lab.kubectl("delete pod hermit").run().map(drop)
    })
}

#[test]
fn a_slot_that_the_kubelet_cannot_start() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::no_op().job(json!({"envFrom": [{"configMapRef": {"name": "settings"}}]}));
    blocks_until_mended(&lab, spec, ("SlotNotStarting", "settings"), |_| {
        lab.apply("v1/ConfigMap", "settings", json!({}))
    })
}

#[test]
fn a_claim_that_does_not_exist() -> Result<()> {
    let lab = Lab::shared()?;
    let spec =
        Spec::no_op().mount("/data", json!({"persistentVolumeClaim": {"claimName": "results"}}));
    blocks_until_mended(&lab, spec, ("VolumeNotFound", "results"), |_| {
        lab.volume("results").map(drop)
    })
}
