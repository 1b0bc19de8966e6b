//! `maxJobsRunning`, in its three places.

use anyhow::Result;
use kondor_e2e::{Journal, Lab, Pool, Spec};
use serde_json::json;

#[test]
fn the_lowest_of_three_caps_holds() -> Result<()> {
    let lab = Lab::shared()?;
    let volume = lab.volume("shared")?;
    let journal = Journal::on(&volume)?;
    let cap = |jobs: u32| json!({"maxJobsRunning": jobs});
    lab.access_point(cap(2))?;
    let owners = json!([{"name": "ada", "maxJobsRunning": 3}]);
    let shares = json!({"namespaces": [{"name": lab.name, "owners": owners}]});
    Pool::new(&lab, "default").patch_for_now("fairShare", shares)?;
    let spec = Spec::script_with(&volume, "mark start; gate finish; mark end")
        .with(json!({"count": 12, "owner": "ada"}));
    let batch =
        lab.submit("work", &spec.clone().with(json!({"accessPoint": lab.name})).with(cap(1)))?;
    let is_held_at = |jobs: usize, reason: &str| -> Result<()> {
        journal.await_mark("start", jobs)?;
        assert!(!batch.waits(reason, "maxJobsRunning")?.is("Blocked"));
        assert_eq!(journal.marks("start")?.len(), jobs, "under {reason}");
        Ok(())
    };

    is_held_at(1, "BatchCap")?;
    batch.patch(cap(10)).run()?;
    is_held_at(2, "AccessPointCap")?;
    lab.apply("AccessPoint", &lab.name, json!({"spec": cap(10)}))?;
    is_held_at(3, "OwnerCap")?;

    // An owner's cap spans AccessPoints, and binds no other owner.
    let elsewhere = lab.submit("elsewhere", &spec.count(2))?;
    elsewhere.until("waits", |status| status.is("Waiting"))?;
    lab.bystander_completes()?;
    volume.open("finish")?;
    assert_eq!((batch.starts()?, elsewhere.starts()?), (vec![1; 12], vec![1; 2]));
    assert_eq!(journal.most_at_once()?, 3);
    Ok(())
}
