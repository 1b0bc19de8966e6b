use anyhow::{Result, ensure};
use kondor_e2e::{Component, Lab, Spec};
use serde_json::json;

#[test]
fn the_queue_outlives_an_uninstall() -> Result<()> {
    let lab = Lab::exclusive()?;
    let volume = lab.volume("shared")?;
    let done = lab.submit("done", &Spec::script_with(&volume, "note done; echo kept"))?;
    done.completes()?;
    let suspend = |suspend| json!({"suspend": suspend});
    let waiting = lab.submit("waiting", &Spec::no_op().with(suspend(true)))?;
    waiting.until("is accepted", |status| status.is("Accepted"))?;

    lab.afterwards(lab.cluster.install());
    lab.cluster.helm("uninstall kondor --wait --timeout 1m").run()?;
    for daemon in Component::ALL {
        lab.eventually(&format!("{daemon:?} is gone"), || {
            let pods = lab.cluster.daemons(daemon)?;
            ensure!(pods.is_empty(), "it has {pods:?}");
            Ok(())
        })?;
    }
    lab.await_no_slots()?;
    // One that is left behind would stop every namespace in the cluster from being deleted.
    lab.kubectl("get apiservice v1alpha1.queue.kondor.dev").fails_with("NotFound")?;

    lab.cluster.install().run()?;
    lab.cluster.await_health()?;
    waiting.patch(suspend(false)).run()?;
    waiting.completes()?;
    assert_eq!(done.outputs()?, ["kept"]);
    assert_eq!(volume.noted("done")?, [0]);
    Ok(())
}
