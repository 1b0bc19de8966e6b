//! Nodes that come and go, beside one that stays and keeps starting short jobs.
//!
//! A time runs from before the command that causes the event. The ledger is polled with `kubectl`,
//! so its figures are too high by up to one call.

use std::{thread, time::Duration};

use anyhow::{Result, ensure};
use jiff::{SignedDuration, Timestamp};
use kondor_e2e::{
    Component, Lab, PATIENCE, POLITE, Pod, Pool, Site, Worker, borrow, from_now, secs, sleep_until,
};
use serde_json::json;

use crate::Row;

const DISPLACED: u32 = 4;
const UNITS_EACH: u32 = 25;
const VACATE_BEFORE: i64 = 2;
const HOUR: i64 = 3600;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub enum Event {
    WindowCloses,
    Deleted,
    Cordoned,
    Relabelled,
    PowerLoss,
}

struct Stage<'a> {
    lab: &'a Lab,
    site: Site<'a>,
    pool: Pool<'a>,
    negotiator: Pod,
    steady: Worker,
}

impl<'a> Stage<'a> {
    /// Workers with the role `physics` are members from `opens` on.
    fn new(lab: &'a Lab, opens: Timestamp) -> Result<Self> {
        let site = Site::new(lab)?;
        let window = borrow(opens, opens + secs(HOUR), &format!("{VACATE_BEFORE}s"));
        let pool = site.pool(json!({
            "nodeGroups": [site.group("physics", window), site.own_group("steady")],
            "limits": {"licence": {"capacity": DISPLACED * UNITS_EACH}, "ticks": {"capacity": 1}},
        }))?;
        let [steady] = site.workers(["steady"], 8)?;
        // One slot, so that no other can hide its pause.
        let ticks = site.script("mark tick; sleep 0.05").count(1_000_000).holding("ticks", 1);
        lab.submit("ticks", &ticks.on(&steady.name))?;
        site.journal.await_mark("tick", 1)?;
        let negotiator = pool.daemon(Component::Negotiator)?;
        Ok(Self { lab, site, pool, negotiator, steady })
    }

    /// Jobs that fill the limit, and that only an invited worker may run.
    fn submit(&self) -> Result<()> {
        let spec = self.site.script(POLITE).count(DISPLACED).request("cpu", "1");
        self.lab.submit("work", &spec.holding("licence", UNITS_EACH).by_invitation()).map(drop)
    }

    /// When the negotiator is first seen to count only the steady worker.
    fn await_departure(&self, since: Timestamp) -> Result<Timestamp> {
        while self.lab.cluster.metric(&self.negotiator, "kondor_negotiator_nodes")? != 1.0 {
            ensure!(Timestamp::now() < since + PATIENCE, "the negotiator still counts the node");
            thread::sleep(POLL_INTERVAL);
        }
        Ok(Timestamp::now())
    }

    fn pause(&self, event: &str, since: Timestamp) -> Result<Row> {
        let gap = self.site.journal.longest_gap(&self.steady, "tick", since)?;
        Ok(row(event, "longest pause in starts on another node", gap, 1.0))
    }
}

pub fn departure(event: Event) -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    let opened = from_now(-60);
    let stage = Stage::new(&lab, opened)?;
    let Stage { site, pool, steady, .. } = &stage;
    let [lent] = site.workers(["physics"], 8)?;
    lent.invite()?;
    stage.submit()?;
    site.journal.await_on(&lent, "start", DISPLACED as usize)?;
    steady.invite()?;

    let mut left = Timestamp::now();
    let mut vacated = left;
    let (name, command) = match event {
        Event::WindowCloses => ("A window closes", None),
        Event::Deleted => {
            ("A Node is deleted", Some(lent.kubectl("delete node NODE --wait=false")))
        }
        Event::Cordoned => ("A Node is cordoned", Some(lent.kubectl("cordon NODE"))),
        Event::Relabelled => ("A Node is relabelled", Some(lent.kubectl("label node NODE role-"))),
        Event::PowerLoss => ("A node loses power", Some(lent.command("kill"))),
    };
    if let Some(command) = command {
        command.run()?;
    } else {
        vacated = from_now(3);
        left = vacated + secs(VACATE_BEFORE);
        pool.set_window(opened, left)?;
        sleep_until(left);
    }
    let uncounted = stage.await_departure(left)?.duration_since(left);
    let rerun =
        site.journal.await_on(steady, "start", DISPLACED as usize)?.at.duration_since(vacated);

    let (books, targets) = match event {
        Event::PowerLoss => ("nothing more is matched to it", (6.0, 30.0)),
        _ => ("the ledger is right", (1.0, 10.0)),
    };
    let jobs = format!("its {DISPLACED} jobs run elsewhere, under the limit that they filled");
    Ok(vec![
        row(name, books, uncounted, targets.0),
        row(name, &jobs, rerun, targets.1),
        stage.pause(name, vacated)?,
    ])
}

pub fn window_opens() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    let stage = Stage::new(&lab, from_now(HOUR))?;
    let [lent] = stage.site.workers(["physics"], 8)?;
    lent.invite()?;
    stage.submit()?;
    let opens = from_now(3);
    stage.pool.set_window(opens, opens + secs(HOUR))?;
    arrival(&stage, "A window opens", &lent, opens)
}

pub fn node_joins() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    let stage = Stage::new(&lab, from_now(-60))?;
    let spec = stage.site.script(POLITE).job(json!({"nodeSelector": {"role": "physics"}}));
    lab.submit("work", &spec)?.is_blocked("NoMatchingNode", "node selector")?;
    let [lent] = stage.site.workers(["physics"], 8)?;
    // In whole seconds, rounded down.
    let since = r#"jsonpath={.status.conditions[?(@.type=="Ready")].lastTransitionTime}"#;
    let ready = lent.kubectl("get node NODE -o").arg(since).run()?.parse()?;
    arrival(&stage, "A new node is Ready", &lent, ready)
}

fn arrival(stage: &Stage, event: &str, worker: &Worker, since: Timestamp) -> Result<Vec<Row>> {
    let first = stage.site.journal.await_on(worker, "start", 1)?.at.duration_since(since);
    Ok(vec![
        row(event, "its first job, with no image on the node", first, 15.0),
        stage.pause(event, since)?,
    ])
}

fn row(event: &str, what: &str, took: SignedDuration, target: f64) -> Row {
    Row::at_most(format!("{event}: {what}"), took.as_secs_f64(), target, "s")
}
