//! Kondor's machines as HTCondor's slots: a partitionable one for each, and a dynamic one for each
//! slot that is claimed on it.

use futures::{StreamExt, TryStreamExt, stream};
use http::StatusCode;
use kondor_classad::{Ad, Value};
use kondor_crds::queue::Machine;

use super::pool_view;
use crate::{cluster::Cluster, condor::print::Facts, error::Error};

const ADS_AT_ONCE: usize = 16;
/// A machine's, and not known of a single slot.
const AMOUNTS: [&str; 6] = ["Cpus", "Memory", "Disk", "GPUs", "LoadAvg", "CondorLoadAvg"];

/// By the machines' names. A machine that is lost has none.
pub async fn all(cluster: &Cluster, pool: Option<&str>) -> Result<Vec<Facts>, Error> {
    let mut machines = pool_view::complete(cluster, pool, cluster.machines(pool).await).await?;
    machines.retain(|machine| machine.state != "Lost");
    machines.sort_by(|one, other| one.metadata.name.cmp(&other.metadata.name));
    let slots = stream::iter(&machines).map(|machine| async move {
        let name = machine.metadata.name.as_deref().unwrap_or_default();
        match cluster.machine_ad(name).await {
            // It has left since it was listed.
            Err(Error::Refused { code: StatusCode::NOT_FOUND, .. }) => Ok(Vec::new()),
            ad => Ok(of(name, machine, ad.map_err(pool_view::explained)?)),
        }
    });
    let slots: Result<Vec<_>, Error> = slots.buffered(ADS_AT_ONCE).try_collect().await;
    Ok(slots?.into_iter().flatten().map(Facts::from).collect())
}

fn of(name: &str, machine: &Machine, mut ad: Ad) -> Vec<Ad> {
    ad.extend([
        ("MyType", Value::from("Machine")),
        ("SlotID", 1.into()),
        ("KondorState", machine.state.as_str().into()),
    ]);
    let dynamic = (1..=machine.slots).map(|number| {
        let mut slot = ad.clone();
        for amount in AMOUNTS {
            slot.remove(&amount.into());
        }
        slot.extend([
            ("Name", Value::from(format!("slot1_{number}@{name}"))),
            ("SlotType", "Dynamic".into()),
            ("DynamicSlot", true.into()),
            ("State", "Claimed".into()),
            ("Activity", if number <= machine.busy_slots { "Busy" } else { "Idle" }.into()),
        ]);
        slot
    });
    let (state, activity) = match machine.state.as_str() {
        "Open" => ("Unclaimed", "Idle"),
        "Retiring" | "Vacating" => ("Drained", "Retiring"),
        _ => ("Owner", "Idle"),
    };
    let mut whole = Facts::from(ad.clone());
    let unclaimed = machine.millicpus.saturating_sub(machine.claimed_millicpus) as f64 / 1000.0;
    let free = (unclaimed - whole.number("OwnerCpus").unwrap_or_default()).max(0.0) as i64;
    whole.ad.extend([
        ("Name", Value::from(format!("slot1@{name}"))),
        ("SlotType", "Partitionable".into()),
        ("PartitionableSlot", true.into()),
        ("NumDynamicSlots", i64::from(machine.slots).into()),
        ("Cpus", free.into()),
        ("State", state.into()),
        ("Activity", activity.into()),
    ]);
    [whole.ad].into_iter().chain(dynamic).collect()
}
