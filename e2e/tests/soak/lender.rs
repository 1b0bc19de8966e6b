//! What the owner of a borrowed node can count on, besides its closing time.

use anyhow::Result;
use kondor_e2e::{BUSYBOX, Lab, POLITE, Site, borrow, from_now};
use serde_json::{Value, json};

fn open_window() -> Value {
    borrow(from_now(-60), from_now(3600), "2m")
}

#[test]
fn a_lenders_pod_displaces_a_slot_whether_or_not_it_may_preempt() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    site.pool(json!({"nodeGroups": [site.group("physics", open_window())]}))?;
    let [lent] = site.workers(["physics"], 2)?;
    let meek = json!({"value": 0, "preemptionPolicy": "Never"});
    lab.apply_global("scheduling.k8s.io/v1/PriorityClass", meek)?;
    let batch = lab.submit("work", &site.script(POLITE).request("cpu", "1"))?;

    for (round, class) in (1..).zip([None, Some(&lab.name)]) {
        site.journal.await_mark("start", round)?;
        let container = json!({
            "name": "main", "image": BUSYBOX, "command": ["sleep", "3600"],
            "resources": {"requests": {"cpu": "1500m"}},
        });
        let spec = json!({
            "nodeSelector": {"kubernetes.io/hostname": lent.name}, "tolerations": site.tolerations(),
            "priorityClassName": class, "terminationGracePeriodSeconds": 0, "containers": [container],
        });
        lab.apply("v1/Pod", "lender", json!({"spec": spec}))?;
        lab.kubectl("wait --for=condition=Ready pod/lender --timeout=80s").run()?;
        assert_eq!(site.journal.marks("term")?.len(), round, "with the class {class:?}");
        lent.has_no_job_process()?;
        lab.kubectl("delete pod lender").run()?;
    }
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [3]);
    Ok(())
}
