//! A job can read its slot's key. This is all that it can do with it.

use std::fs;

use anyhow::{Context, Result};
use kondor_e2e::{Batch, Component, Desk, Fields, Insider, Lab, NODES, Pod, Spec, Volume};
use serde_json::json;

use super::links::assert_refused;

/// A tenant's one job, which has an input and waits at the gate `finish`.
struct Tenant<'a> {
    batch: Batch<'a>,
    volume: Volume<'a>,
    slot: Pod,
    key: Vec<u8>,
    attempt: Fields,
    upload: String,
}

impl<'a> Tenant<'a> {
    fn start(lab: &'a Lab) -> Result<Self> {
        let (volume, desk) = (lab.volume("shared")?, Desk::new(lab)?);
        desk.write("secret", &lab.name)?;
        let script = "cat /kondor/bin/key >/shared/key; note started; gate finish; cat secret";
        let spec = Spec::script_with(&volume, script).on(NODES[0]);
        let batch = desk.submit("work", &spec.job(json!({"inputs": [{"path": "secret"}]})))?;
        volume.await_notes("started", 1)?;
        let cluster = batch.runs(1)?.cluster.context("it has no number")?;
        Ok(Self {
            slot: lab.slots()?.pop().context("it has no slot")?,
            key: fs::read(volume.path("key"))?,
            attempt: Fields::default().number(1, cluster).number(3, 1),
            upload: lab.kubectl("get jobbatch work -o jsonpath={.spec.job.upload}").run()?,
            batch,
            volume,
        })
    }

    /// A `ReadInputRequest`.
    fn fetching(&self, key: &[u8], attempt: &Fields, upload: &str) -> Fields {
        let holder = Fields::default().bytes(1, self.slot.name()).bytes(2, key).bytes(3, attempt);
        Fields::default().bytes(1, holder).bytes(2, upload)
    }

    /// An `Attach`, and a `Finished` which says that the job has exited with 7.
    fn reporting(&self, key: &[u8]) -> [Fields; 2] {
        let new = Fields::default;
        let attach = new().bytes(1, "default").bytes(2, self.slot.name()).bytes(3, &self.attempt);
        let attach = attach.bytes(6, key).bytes(7, new().number(1, 1).number(2, 1));
        let finished = new().bytes(1, &self.attempt).number(2, 1).number(3, 7);
        [new().bytes(1, attach), new().bytes(3, finished)]
    }
}

fn startd_on(lab: &Lab, node: &str) -> Result<Pod> {
    let mut startds = lab.cluster.daemons(Component::Startd)?.into_iter();
    startds.find(|it| it.node() == node).context("the node has no startd")
}

#[test]
fn a_key_is_good_for_its_own_claim_on_its_own_node_until_that_ends() -> Result<()> {
    let lab = Lab::shared()?;
    let annex = lab.annex(&format!("{}-other", lab.name))?;
    let (ours, theirs) = (Tenant::start(&lab)?, Tenant::start(&annex)?);
    let startd = startd_on(&lab, NODES[0])?;
    let near = Insider::posing_as(lab.cluster, &startd)?;
    let far = Insider::posing_as(lab.cluster, &startd_on(&lab, NODES[1])?)?;
    let fetch = |by: &Insider, it: &Fields| by.call(Component::Schedd, "Transfers/ReadInput", it);

    let own = ours.fetching(&ours.key, &ours.attempt, &ours.upload);
    assert!(String::from_utf8_lossy(&fetch(&near, &own)?).contains("secret"));
    assert_refused(fetch(&far, &own), "no such slot on this node");
    for (request, refusal) in [
        (ours.fetching(&ours.key, &ours.attempt, &theirs.upload), "is not in the spool"),
        (ours.fetching(&ours.key, &theirs.attempt, &theirs.upload), "does not hold that attempt"),
        (theirs.fetching(&ours.key, &theirs.attempt, &theirs.upload), "no such slot"),
    ] {
        assert_refused(fetch(&near, &request), refusal);
    }

    let job = Insider::stranger(lab.cluster)?;
    job.tell_startd(&startd, &theirs.reporting(&ours.key))?;
    job.tell_startd(&startd, &ours.reporting(&ours.key))?;
    ours.batch.fails_with("")?;
    assert_eq!(ours.batch.jobs()?[0].exit_code, Some(7));
    theirs.volume.open("finish")?;
    assert_eq!(theirs.batch.outputs()?, [annex.name.as_str()]);
    theirs.batch.ran_once_each(1)?;

    lab.await_no_slots()?;
    lab.eventually("the key has ended with its slot", || {
        let refusal = fetch(&near, &own).err().context("it was not refused")?;
        if refusal.to_string().contains("no such slot") { Ok(()) } else { Err(refusal) }
    })
}

#[test]
fn a_tenants_copy_of_a_slots_pod_is_given_no_job() -> Result<()> {
    let lab = Lab::shared()?;
    let annex = lab.annex(&format!("{}-other", lab.name))?;
    let (volume, _) = (lab.volume("shared")?, annex.volume("shared")?);
    // The queue has jobs for any further slot.
    lab.quota(json!({"pods": "1"}))?;
    let spec = Spec::script_with(&volume, "note started; gate finish").count(3);
    let batch = lab.submit("work", &spec)?;
    volume.await_notes("started", 1)?;

    let slot = lab.slots()?.pop().context("there is no slot")?;
    let copy = slot.twin("forged").to_string().replace(slot.name(), "forged");
    annex.kubectl("create -f - --as").arg(annex.tenant()?).input(copy).run()?;
    annex.kubectl("wait --for=condition=Ready pod/forged --timeout=80s").run()?;
    annex.bystander_completes()?;

    assert_eq!(batch.status()?.running, 1);
    volume.open("finish")?;
    batch.completes()?;
    assert_eq!(volume.noted("started")?, [0, 1, 2]);
    batch.ran_once_each(3)
}
