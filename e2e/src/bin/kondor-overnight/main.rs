//! Plays a night on the private cluster, tells what happens, and draws it.

mod picture;
mod record;

use std::{fs, path::PathBuf};

use anyhow::{Result, ensure};
use clap::Parser;
use jiff::Timestamp;
use kondor_e2e::{
    Autoscaler, Decision, Lab, Pool, Site, Worker, borrow, from_now, secs, sleep_until,
};
use serde_json::json;

use record::{GROUPS, Record};

// The night's plan, in seconds from the submit.
const OPENS: i64 = 15;
const POWER_CUT: i64 = 50;
const CLOSES: i64 = 100;
const BURST_AFTER: i64 = 120;
const ENDS: i64 = 170;

const JOBS: u32 = 100_000;
const OWN_CORES: u32 = 4;
const OTHER_CORES: u32 = 6;

#[derive(Parser)]
struct Args {
    /// Where to write the picture.
    #[arg(long, default_value = "dist/overnight.svg")]
    output: PathBuf,
}

fn main() -> Result<()> {
    let Args { output } = Args::parse();
    println!("\nInstalling Kondor, and booting biology's node and two of physics'.");
    let lab = Lab::named("night")?;
    let site = Site::new(&lab)?;
    let [own, lent, cloud] = GROUPS;
    let burst = json!({"burst": {"after": format!("{BURST_AFTER}s"), "maxSlots": OTHER_CORES}});
    let tomorrow = borrow(from_now(86_400), from_now(90_000), "5s");
    let groups = [site.group(lent, tomorrow), site.group(cloud, burst), site.own_group(own)];
    let pool = site.pool(json!({"nodeGroups": groups}))?;
    let [steady] = site.workers([own], OWN_CORES)?;
    let [_, doomed] = site.workers(["physics1", "physics2"], OTHER_CORES)?;
    pool.await_nodes(1)?;
    let mut autoscaler = Autoscaler::start(&site, cloud, OTHER_CORES);

    let began = from_now(1);
    pool.set_window(began + secs(OPENS), began + secs(CLOSES))?;
    sleep_until(began);
    // A little less than a core each, which leaves room for the node's startd.
    let spec = site.script("mark start; sleep 0.5").count(JOBS).request("cpu", "900m");
    let batch = lab.submit("sweep", &spec)?;
    println!(
        "{JOBS} jobs of half a second are queued. Physics lends its nodes from {OPENS} s to {CLOSES} s.\n"
    );
    let mut record = watch(&pool, &doomed, &autoscaler, began)?;

    let starts = site.journal.marks("start")?;
    let first = site.journal.await_on(&steady, "start", 1)?.at;
    let gap = site.journal.longest_gap(&steady, "start", first)?.as_secs_f64();
    record.count_starts(&starts);
    let status = batch.status()?;
    println!("\n$ kubectl kondor status --pool {}\n{}", pool.name, pool.kondor("status").run()?);
    let summary = format!(
        "{} jobs succeeded and {} failed. The longest pause in starts on the pool's own node was {gap:.2} s.",
        status.succeeded, status.failed
    );
    fs::write(&output, picture::draw(&record, &summary)?)?;
    println!("{summary}\nThe picture is in {}.", output.display());
    autoscaler.stop()?;
    ensure!(autoscaler.decisions().contains(&Decision::Added), "no burst node arrived");
    Ok(())
}

/// Samples the Pool every second until the night ends, and cuts one worker's power on the way.
fn watch(
    pool: &Pool,
    doomed: &Worker,
    autoscaler: &Autoscaler,
    began: Timestamp,
) -> Result<Record> {
    let mut record = Record::new(began);
    let mut arrivals = 0;
    for second in 0..=ENDS {
        let now = began + secs(second);
        sleep_until(now);
        match second {
            OPENS => record.event(now, "nodes lent"),
            CLOSES => record.event(now, "window closes"),
            POWER_CUT => {
                record.event(Timestamp::now(), "one loses power");
                doomed.command("kill").run()?;
            }
            _ => {}
        }
        let added = autoscaler.log().into_iter().filter(|(_, it)| *it == Decision::Added);
        for (at, _) in added.skip(arrivals) {
            record.event(at, "burst node");
            arrivals += 1;
        }
        record.sample(&pool.machines()?);
    }
    Ok(record)
}
