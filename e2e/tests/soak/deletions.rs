//! A Pool or an AccessPoint is deleted, and made again.

use anyhow::Result;
use kondor_e2e::{Lab, POLITE, Site};
use serde_json::json;

#[test]
fn batches_say_what_they_wait_for_and_go_on_when_it_is_back() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let spec = json!({"nodeGroups": [site.own_group("own")]});
    site.pool(spec.clone())?;
    site.workers(["own"], 2)?;
    let batch = lab.submit("work", &site.script(POLITE).count(3).request("cpu", "1"))?;
    site.journal.await_mark("start", 1)?;
    batch.runs(1)?;

    lab.kubectl("delete ap").arg(&lab.name).run()?;
    batch.is_not_accepted("AccessPointNotFound", &lab.name)?;
    lab.await_no_slots()?;
    site.pool(spec.clone())?;
    site.journal.await_mark("start", 2)?;
    batch.until("runs again", |status| status.is("Accepted") && status.running == 1)?;

    lab.kubectl("delete kpool").arg(&lab.name).run()?;
    batch.is_blocked("NegotiatorUnreachable", "Pool")?;
    lab.await_no_slots()?;
    site.pool(spec)?;
    site.volume.open("finish")?;
    assert_eq!(batch.completes()?.succeeded, 3);
    assert_eq!(site.journal.marks("end")?.len(), 3);
    Ok(())
}
