//! Certificates and their authorities are replaced while jobs run.

use anyhow::{Result, ensure};
use kondor_e2e::{Cmd, Lab, Spec};

const LIFETIMES: &str = "--set certificates.lifetime=20s,certificates.authorityLifetime=120s";

fn authorities(lab: &Lab) -> Result<Vec<String>> {
    let path = "{.items[0].spec.containers[0].env[?(@.name=='KONDOR_AUTHORITIES')].value}";
    let startd = lab.cluster.system("get pods -l app.kubernetes.io/component=startd -o");
    let text = startd.arg(format!("jsonpath={path}")).run()?;
    Ok(text.split("-----BEGIN").skip(1).map(|it| it.trim().to_owned()).collect())
}

fn await_authorities(lab: &Lab, are_right: impl Fn(&[String]) -> bool) -> Result<Vec<String>> {
    lab.eventually("the daemons have other authorities", || {
        let now = authorities(lab)?;
        ensure!(!now.is_empty() && are_right(&now), "they have {now:?}");
        Ok(now)
    })
}

/// An authority keeps the lifetime that it was made with.
fn start_afresh(lab: &Lab, install: Cmd) -> Result<Vec<String>> {
    install.run()?;
    let before = authorities(lab)?;
    lab.cluster.system("delete secret kondor-credentials").run()?;
    let fresh = await_authorities(lab, |now| now.iter().all(|it| !before.contains(it)))?;
    for workload in ["deployment", "daemonset"] {
        lab.cluster.system("rollout status --timeout 80s").arg(workload).run()?;
    }
    lab.cluster.await_health().map(|()| fresh)
}

#[test]
fn a_job_outlives_every_certificate_and_authority_that_it_began_with() -> Result<()> {
    let lab = Lab::exclusive()?;
    lab.afterwards(lab.cluster.install());
    let outlived = outlive(&lab);
    start_afresh(&lab, lab.cluster.install()).and(outlived)
}

fn outlive(lab: &Lab) -> Result<()> {
    let volume = lab.volume("shared")?;
    let first = start_afresh(lab, lab.cluster.install().words(LIFETIMES))?;
    let job = Spec::script_with(&volume, "note started; gate finish; echo kept | tee out");
    let batch = lab.submit("work", &job)?;
    volume.await_notes("started", 1)?;

    await_authorities(lab, |now| now.len() == 2)?;
    lab.bystander_completes()?;
    await_authorities(lab, |now| !now.contains(&first[0]))?;
    lab.bystander_completes()?;
    volume.open("finish")?;
    batch.completes()?;
    lab.eventually("the queue API answers", || batch.ran_once_each(1))?;
    assert_eq!(batch.outputs()?, ["kept"]);
    Ok(())
}
