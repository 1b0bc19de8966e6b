//! However the holder of a limit ends, its units reach the job that waits.

use anyhow::{Context, Result, ensure};
use kondor_e2e::{Lab, Site};
use serde_json::json;

#[derive(Clone, Copy, Debug, PartialEq)]
enum End {
    Exit,
    Deletion,
    Eviction,
    NodeLoss,
}

/// Each job that waits is the next holder.
#[test]
fn a_limit_passes_on_though_the_negotiator_crashes_as_its_holder_ends() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let limits = json!({"licence": {"capacity": 10}});
    let pool = site.pool(json!({"nodeGroups": [site.own_group("own")], "limits": limits}))?;
    let workers = site.workers(["own1", "own2"], 2)?;
    let submit = |turn: usize| {
        // It takes its time to end, so that the crash comes in the middle.
        let script = format!(
            "leave() {{ sleep 3; mark end{turn}; exit 0; }}; trap leave TERM
             mark start{turn}; gate finish{turn}; leave"
        );
        // Each needs a slot of its own, and goes before the holders that were requeued.
        let spec = site.script(&script).request("memory", &format!("{}Mi", 32 + turn));
        let spec = spec.holding("licence", 10).job(json!({"priority": turn}));
        lab.submit(&format!("turn{turn}"), &spec)
    };
    let await_only_slot = || {
        lab.eventually("there is one slot, and the negotiator counts it", || {
            let mut slots = lab.slots()?;
            let counted: u32 = pool.machines()?.iter().map(|it| it.slots).sum();
            ensure!((slots.len(), counted) == (1, 1), "it counts {counted} of {slots:?}");
            Ok(slots.remove(0))
        })
    };
    let mut holder = submit(0)?;
    site.journal.await_mark("start0", 1)?;

    for (turn, end) in
        [End::Exit, End::Deletion, End::Eviction, End::NodeLoss].into_iter().enumerate()
    {
        let slot = await_only_slot()?;
        let next = submit(turn + 1)?;
        next.is_explained("", &["slots hold 10"])?;
        match end {
            End::Exit => site.volume.open(&format!("finish{turn}"))?,
            End::Deletion => holder.delete()?,
            End::Eviction => {
                let name = json!({"name": slot.name()});
                let eviction =
                    json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": name});
                let path = format!("/api/v1/namespaces/{}/pods/{}/eviction", lab.name, slot.name());
                lab.cluster.kubectl("create -f - --raw").arg(path).input(eviction).run()?;
            }
            End::NodeLoss => {
                let host = workers.iter().find(|it| it.name == slot.node()).context("no host")?;
                host.command("kill").run()?;
            }
        }
        pool.restart_negotiator("SIGKILL")?;

        let started = site.journal.await_mark(&format!("start{}", turn + 1), 1)?.at;
        if end != End::NodeLoss {
            let ended = site.journal.await_mark(&format!("end{turn}"), 1)?.at;
            assert!(ended <= started, "{end:?} at {ended} came after the next start at {started}");
        }
        next.runs(1)?;
        pool.await_usage("licence", 10)?;
        holder = next;
    }

    (2..=4).try_for_each(|turn| site.volume.open(&format!("finish{turn}")))?;
    assert_eq!(holder.starts()?, [1]);
    assert_eq!([lab.batch("turn2").starts()?, lab.batch("turn3").starts()?], [[2], [2]]);
    pool.await_usage("licence", 0)
}
