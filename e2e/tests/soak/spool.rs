//! An AccessPoint's quota and expiry, and the largest file of items.

use std::time::Duration;

use anyhow::Result;
use kondor_e2e::{Desk, Lab, Spec};
use serde_json::json;

#[test]
fn a_full_spool_refuses_files_until_a_batch_expires() -> Result<()> {
    let lab = Lab::shared()?;
    lab.access_point(json!({"spool": {"namespaceQuota": "3Mi", "expireAfter": "20s"}}))?;
    lab.kubectl("wait --for=condition=Ready --timeout=60s accesspoint").arg(&lab.name).run()?;
    let desk = Desk::new(&lab)?;
    let spec = Spec::script("echo said; head -c 2000000 /dev/urandom >result")
        .with(json!({"accessPoint": lab.name}));
    let first = lab.submit("first", &spec)?;
    first.completes()?;
    let second = lab.submit("second", &spec)?;
    second.holds(1, 12, "quota")?;
    desk.write("large", vec![0; 2_000_000])?;
    desk.submitting("third", &spec, "--input large")?.fails_with("quota")?;

    lab.eventually("the first batch expires", || first.logs(0).fails_with("expired"))?;
    desk.shell("kubectl kondor fetch first").fails_with("expired")?;
    first.ran_once_each(1)?;
    second.kondor("release").run()?;
    second.completes().map(drop)
}

#[test]
fn a_million_items_are_taken() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    desk.shell("(echo number,word; seq -f %.0f,some-words-that-take-room 1000000) >items.csv")
        .run()?;
    let spec = Spec::command(&["echo", "$(number)"]).with(json!({"suspend": true}));
    desk.submitting("work", &spec, "--items items.csv")?.within(Duration::from_mins(3)).run()?;
    let batch = lab.batch("work");
    batch.until("is counted", |status| status.total == 1_000_000)?;
    batch.kondor("rm 0-999998").run()?;
    batch.patch(json!({"suspend": false})).run()?;
    batch.fails_with("removed")?;
    assert_eq!(batch.logs(999_999).run()?, "1000000\n");
    Ok(())
}
