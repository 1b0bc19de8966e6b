use anyhow::Result;
use kondor_e2e::{Lab, Spec};

#[test]
fn a_thousand_jobs_run_once_each_in_no_more_slots_than_cores() -> Result<()> {
    let lab = Lab::exclusive()?;
    let volume = lab.volume("shared")?;
    let cores = lab.cluster.pool_status()?["cpus"].clone();
    assert_eq!(cores, 16);
    let census = lab.slot_census()?;

    let spec = Spec::script_with(&volume, "note ran").count(1000).request("cpu", "1");
    let batch = lab.submit("thousand", &spec)?;
    let status = batch.completes()?;

    assert_eq!((status.total, status.succeeded, status.idle, status.running), (1000, 1000, 0, 0));
    assert_eq!(volume.noted("ran")?, Vec::from_iter(0..1000));
    batch.ran_once_each(1000)?;
    lab.await_no_slots()?;
    let slots = census.finish()?;
    assert!((1..=16).contains(&slots), "there were {slots} slot pods");
    Ok(())
}
