//! Times the ledger's pass in a simulated pool. `docs/performance.md` gives the method.

mod pool;

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use anyhow::{Result, ensure};
use kondor_negotiator::ledger::{Effects, facts::Fact};

use pool::{NODES, OWNERS, PLACEHOLDERS, Pool, SHAPES, node, node_name};

const JOBS: [u64; 2] = [1_000_000, 10_000_000];
const FULL_PASSES: usize = 5;
const EVENTS: usize = 300;
/// Long enough for each pass to spend a whole budget of second looks.
const BETWEEN_EVENTS: Duration = Duration::from_millis(50);

/// The passes that follow each other with no pause, and the time that they took together.
fn passes(pool: &mut Pool) -> (Duration, Vec<Effects>) {
    let (started, mut effects) = (Instant::now(), vec![pool.ledger.pass()]);
    while effects.last().is_some_and(|last| pool.is_due(last)) {
        effects.push(pool.ledger.pass());
    }
    (started.elapsed(), effects)
}

/// Goes on until no slot is ordered or recalled. Returns the time of the first passes.
fn settle(pool: &mut Pool) -> Result<Duration> {
    let (time, mut effects) = passes(pool);
    loop {
        let mut had_effect = false;
        for effects in effects {
            had_effect |= pool.carry_out(effects)?;
        }
        if !had_effect {
            return Ok(time);
        }
        effects = passes(pool).1;
    }
}

fn exit(pool: &mut Pool, random: &mut fastrand::Rng) -> Result<Duration> {
    pool.wait(BETWEEN_EVENTS);
    let claim = pool.pods.keys().nth(random.usize(..pool.pods.len())).cloned();
    claim.inspect(|claim| pool.end(claim));
    settle(pool)
}

fn main() -> Result<()> {
    let mut filled = Pool::new(JOBS[0], BTreeMap::new())?;
    let started = Instant::now();
    settle(&mut filled)?;
    let (slots, summary) = (filled.pods.len(), filled.ledger.summary());
    ensure!(summary.claimed_millicpus * 100 >= summary.millicpus * 90, "the pool did not fill");
    println!("Simulated: {NODES} nodes, {SHAPES} shapes, {OWNERS} owners");
    println!("Filling it with {slots} slots took {:.1?}", started.elapsed());

    // The sizes take turns, so that the machine's noise falls on both.
    let mut times = BTreeMap::<_, Vec<_>>::new();
    let mut note =
        |what: &'static str, jobs: u64, time| times.entry((what, jobs)).or_default().push(time);
    let mut pools = Vec::new();
    for round in 0..FULL_PASSES {
        pools.clear();
        for jobs in JOBS {
            note("Full pass, empty pool", jobs, passes(&mut Pool::new(jobs, BTreeMap::new())?).0);
            let mut pool = Pool::new(jobs, filled.pods.clone())?;
            note("Full pass, full pool, after a restart", jobs, settle(&mut pool)?);
            pool.edit(1001 + round as u32)?;
            note("Full pass, full pool, after a Pool edit", jobs, settle(&mut pool)?);
            pools.push((jobs, pool));
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for event in 0..EVENTS {
        for (jobs, pool) in &mut pools {
            note("Pass after one exit", *jobs, exit(pool, &mut random)?);

            pool.wait(BETWEEN_EVENTS);
            let index = random.usize(..NODES);
            let mut changed = node(index)?;
            changed.labels.insert("zone".into(), format!("z{}", event % 5));
            changed.labels.insert("edit".into(), event.to_string());
            pool.ledger.observe(Fact::Node(node_name(index), Some(changed)));
            note("Pass after one node change", *jobs, settle(pool)?);
        }
    }
    for (jobs, pool) in &mut pools {
        pool.has_burst_group = true;
        pool.edit(1000)?;
        settle(pool)?;
        let asked: u32 = pool.ledger.summary().groups.iter().map(|it| it.placeholders).sum();
        ensure!(asked == PLACEHOLDERS, "there are {asked} placeholders");
        for _ in 0..EVENTS {
            note("Pass after one exit, with a burst group", *jobs, exit(pool, &mut random)?);
        }
    }
    println!("{:<42}{:>10}{:>10}{:>10}{:>10}", "", "Idle jobs", "Median", "95%", "Longest");
    for ((what, jobs), mut times) in times {
        times.sort();
        let [median, high, longest] =
            [50, 95, 100].map(|part| times[(times.len() * part).div_ceil(100) - 1]);
        println!("{what:<42}{jobs:>10}{median:>10.1?}{high:>10.1?}{longest:>10.1?}");
    }
    Ok(())
}
