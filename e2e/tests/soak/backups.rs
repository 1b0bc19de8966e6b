//! A backup that is taken while jobs run, and put back after the store is damaged.

use std::fs;

use anyhow::{Result, ensure};
use kondor_e2e::{Desk, Lab, Spec, Volume};
use serde_json::json;

#[test]
fn a_damaged_store_is_reported_and_kept_and_a_backup_takes_its_place() -> Result<()> {
    let lab = Lab::shared()?;
    let (volume, desk) = (lab.volume("shared")?, Desk::new(&lab)?);
    lab.access_point(json!({}))?;
    let script = |text| Spec::script_with(&volume, text).with(json!({"accessPoint": lab.name}));
    let kondor =
        |words: &str| desk.shell(&format!("kubectl kondor {words} --access-point {}", lab.name));
    let done = lab.submit(
        "done",
        &script("note done; echo log; head -c 3000000 /dev/urandom | tee /shared/out >out"),
    )?;
    done.completes()?;
    let ends_later = lab.submit("ends-later", &script("note later; gate first"))?;
    let unfinished = lab.submit("unfinished", &script("gate second; echo finished"))?;
    ends_later.runs(1)?;
    unfinished.runs(1)?;

    kondor("backup queue.tar.gz").run()?;
    kondor(&format!("backup stolen.tar.gz --as {}", lab.tenant()?)).fails_with("forbidden")?;
    kondor("restore queue.tar.gz").fails_with("--replace")?;
    volume.open("first")?;
    ends_later.completes()?;

    let claim = format!("kondor-schedd-{}", lab.name);
    let store = Volume::of_claim(&lab, |words| lab.cluster.system(words), &claim)?;
    lab.kubectl("delete ap --cascade=foreground").arg(&lab.name).run()?;
    let damage = vec![b'?'; 8192];
    fs::write(store.path("queue.db"), &damage)?;
    lab.access_point(json!({}))?;
    lab.eventually("the AccessPoint says what is wrong", || {
        let status = lab.kubectl("get ap -o jsonpath={.status}").arg(&lab.name).run()?;
        ensure!(status.contains("queue.db is damaged"), "it has {status}");
        Ok(())
    })?;
    assert!(fs::read(store.path("queue.db"))? == damage);

    desk.shell("head -c 100000 queue.tar.gz >torn.tar.gz").run()?;
    kondor("restore torn.tar.gz --replace").fails_with("cannot restore")?;
    kondor("restore queue.tar.gz --replace").run()?;
    volume.open("second")?;
    assert_eq!(unfinished.outputs()?, ["finished"]);
    assert_eq!(done.outputs()?, ["log"]);
    desk.shell("kubectl kondor fetch done 0").run()?;
    assert!(fs::read(desk.path("done/0/out"))? == fs::read(volume.path("out"))?);
    assert_eq!([volume.noted("done")?, volume.noted("later")?], [[0], [0]]);
    assert!(ends_later.status()?.is("Complete"));
    Ok(())
}
