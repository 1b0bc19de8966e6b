//! 100,000 jobs record their own runs while daemons, nodes and the control plane fail.

use std::{
    collections::{BTreeMap, HashMap},
    ops::Range,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use kondor_e2e::{Component, JITTER, Lab, Mark, Pod, Pool, Site, Worker, script};
use serde_json::json;

use Component::{Negotiator, Operator, Schedd, Startd};
use Fault::{Crash, Delete, Evict, Kill, Partition, PowerCut, Reboot};

#[derive(Clone, Copy, Debug)]
enum Fault {
    Kill(Component),
    Delete(Component),
    /// Of etcd or the API server.
    Crash(&'static str),
    /// These name a worker. The first two last until the Pool has given it up.
    PowerCut(usize),
    Partition(usize),
    Reboot(usize),
    /// One slot's pod is deleted.
    Evict,
}

/// The faults of an act strike together, while its share of the jobs runs.
const ACTS: [&[Fault]; 20] = [
    &[Kill(Schedd)],
    &[Kill(Negotiator)],
    &[Kill(Startd)],
    &[Kill(Operator)],
    &[PowerCut(0)],
    &[Crash("kube-apiserver")],
    &[Partition(1)],
    &[Crash("etcd")],
    &[Evict],
    &[Reboot(2)],
    &[Delete(Schedd), Delete(Negotiator), Delete(Startd), Delete(Operator)],
    &[PowerCut(1), Kill(Schedd)],
    &[Partition(2), Kill(Negotiator)],
    &[Kill(Schedd), Evict],
    &[PowerCut(0), Crash("kube-apiserver")],
    &[Delete(Negotiator), Crash("etcd")],
    &[PowerCut(2), Partition(0)],
    &[Delete(Schedd), Reboot(1)],
    &[Delete(Operator), Crash("etcd"), Crash("kube-apiserver")],
    &[Kill(Schedd), Kill(Negotiator), Kill(Startd), Kill(Operator)],
];
const JOBS_IN_ACT: u32 = 5000;
const JOBS: u32 = JOBS_IN_ACT * ACTS.len() as u32;
/// The kubelet puts off a container's restart for longer after each crash.
const RECOVERY: Duration = Duration::from_secs(300);

#[test]
fn nothing_is_lost_and_only_a_lost_slot_repeats_a_job() -> Result<()> {
    let lab = Lab::exclusive()?;
    let site = Site::new(&lab)?;
    let limits = json!({"licence": {"capacity": 8}});
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")], "limits": limits}))?;
    let workers = site.workers(["own1", "own2", "own3"], 4)?;
    let job = format!("mark start; gate act-$((KONDOR_INDEX / {JOBS_IN_ACT})); mark end");
    let spec = site.script(&job).count(JOBS).request("cpu", "1").holding("licence", 1);
    let batch = lab.submit("work", &spec)?.within(RECOVERY);

    let mut stage = Stage { lab: &lab, pool: &pool, workers: &workers, losses: Vec::new() };
    for (act, faults) in (0..).zip(ACTS) {
        let earlier = act * JOBS_IN_ACT;
        batch.until("is at full strength", |it| (it.succeeded, it.running) == (earlier, 8))?;
        site.volume.open(&format!("act-{act}"))?;
        batch.until("is under way", |it| it.succeeded > earlier)?;
        stage.play(faults).with_context(|| format!("in act {act}, {faults:?}"))?;
    }
    assert_eq!(batch.completes()?.succeeded, JOBS);

    let (starts, ends) = (site.journal.marks("start")?, site.journal.marks("end")?);
    let (runs, ended) = (by_job(&starts), by_job(&ends));
    let jobs = batch.jobs()?;
    assert_eq!([jobs.len(), runs.len(), ended.len()], [JOBS as usize; 3]);
    for job in jobs {
        let (runs, ends) = (&runs[&job.index], &ended[&job.index]);
        ensure!(job.starts as usize >= runs.len(), "{job:?} ran as {runs:?}");
        let counted = ends.iter().any(|end| job.node.as_ref() == Some(&end.node));
        ensure!(job.state == "Succeeded" && counted, "{job:?} ended as {ends:?}");
    }

    let last_in_slot: HashMap<_, _> = starts.iter().map(|run| (&run.slot, run)).collect();
    let repeats: Vec<_> = runs.values().flat_map(|runs| runs.windows(2)).collect();
    for pair in &repeats {
        let (run, repeat) = (pair[0], pair[1]);
        let was_last = last_in_slot[&run.slot].at == run.at;
        let was_lost = stage.losses.iter().any(|loss| loss.explains(run, repeat));
        ensure!(was_last && was_lost, "{run:?} became {repeat:?}, after {:#?}", stage.losses);
    }
    ensure!(!repeats.is_empty(), "no fault struck a running job");
    println!("{} repeated starts, in {} slots", repeats.len(), last_in_slot.len());

    lab.await_no_slots()?;
    pool.await_usage("licence", 0)
}

fn by_job(marks: &[Mark]) -> BTreeMap<u32, Vec<&Mark>> {
    let mut jobs: BTreeMap<_, Vec<_>> = BTreeMap::new();
    marks.iter().for_each(|mark| jobs.entry(mark.index).or_default().push(mark));
    jobs
}

/// Slots that the test took away.
#[derive(Debug)]
struct Loss {
    /// The name of a worker or of a slot.
    place: String,
    during: Range<Timestamp>,
}

impl Loss {
    fn explains(&self, run: &Mark, repeat: &Mark) -> bool {
        [&run.node, &run.slot].contains(&&self.place)
            && run.at < self.during.end + JITTER
            && repeat.at > self.during.start - JITTER
    }
}

struct Stage<'a> {
    lab: &'a Lab,
    pool: &'a Pool<'a>,
    workers: &'a [Worker],
    losses: Vec<Loss>,
}

impl Stage<'_> {
    fn play(&mut self, faults: &[Fault]) -> Result<()> {
        let began = Timestamp::now();
        let places: Vec<_> = faults.iter().map(|it| self.strike(*it)).collect::<Result<_>>()?;
        faults.iter().try_for_each(|fault| self.mend(*fault))?;
        self.lab.cluster.await_health()?;
        self.pool.await_nodes(3)?;
        let during = began..Timestamp::now();
        let losses = places.into_iter().flatten();
        self.losses.extend(losses.map(|place| Loss { place, during: during.clone() }));
        Ok(())
    }

    /// Gives the worker or the slot that it takes away, if any.
    fn strike(&self, fault: Fault) -> Result<Option<String>> {
        let (command, place) = match fault {
            Kill(daemon) => (self.ready(daemon)?.signal("SIGKILL"), None),
            Delete(daemon) => {
                let delete = self.lab.cluster.system("delete pod --wait=false");
                (delete.arg(self.ready(daemon)?.name()), None)
            }
            Crash(daemon) => (script("cluster").arg("crash").arg(daemon), None),
            PowerCut(worker) | Reboot(worker) | Partition(worker) => {
                let verb = if matches!(fault, Partition(_)) { "cut" } else { "kill" };
                (self.workers[worker].command(verb), Some(self.workers[worker].name.clone()))
            }
            Evict => {
                let slot = self.lab.slots()?.into_iter().find(Pod::is_ready).context("no slot")?;
                (self.lab.kubectl("delete pod").arg(slot.name()), Some(slot.name().into()))
            }
        };
        command.run().map(|_| place)
    }

    fn mend(&self, fault: Fault) -> Result<()> {
        if let PowerCut(worker) | Partition(worker) = fault {
            self.pool.await_state(&self.workers[worker], "Lost")?;
        }
        match fault {
            PowerCut(worker) | Reboot(worker) => self.workers[worker].boot().run().map(drop),
            Partition(worker) => self.workers[worker].command("heal").run().map(drop),
            Kill(_) | Delete(_) | Crash(_) | Evict => Ok(()),
        }
    }

    fn ready(&self, daemon: Component) -> Result<Pod> {
        self.lab.eventually(&format!("{daemon:?} is ready"), || self.pool.daemon(daemon))
    }
}
