use std::{
    collections::BTreeMap,
    num::NonZero,
    panic::catch_unwind,
    process::ExitCode,
    sync::{
        Mutex,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
};

use anyhow::{Result, anyhow};
use clap::Parser;
use kondor_sim::{Record, Voice, run};

/// Runs Kondor's cores through seeded faults.
#[derive(Parser)]
enum Command {
    /// Runs many seeds, and stops at one that fails.
    Search {
        seeds: u64,
        #[arg(long, default_value_t = 0)]
        first: u64,
    },
    /// Runs one seed, and prints all that happens.
    Replay { seed: u64 },
}

fn main() -> ExitCode {
    let ran = match Command::parse() {
        Command::Search { seeds, first } => search(first, first.saturating_add(seeds)),
        Command::Replay { seed } => run(seed, Voice::Loud).map(drop),
    };
    ran.inspect_err(|error| eprintln!("{error:#}"))
        .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn search(first: u64, end: u64) -> Result<()> {
    let (next, records) = (AtomicU64::new(first), Mutex::new(Vec::new()));
    let work = || -> Result<()> {
        loop {
            let seed = next.fetch_add(1, Relaxed);
            if seed >= end {
                return Ok(());
            }
            let ran = catch_unwind(|| run(seed, Voice::Quiet));
            let record = ran.unwrap_or_else(|_| Err(anyhow!("it panicked"))).map_err(|error| {
                next.store(end, Relaxed);
                error.context(format!("seed {seed} failed (`kondor-sim replay {seed}` shows how)"))
            })?;
            records.lock().map_err(|_| anyhow!("a thread panicked"))?.push(record);
        }
    };
    let threads = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        let workers = Vec::from_iter((0..threads).map(|_| scope.spawn(work)));
        workers
            .into_iter()
            .try_for_each(|it| it.join().map_err(|_| anyhow!("a thread panicked"))?)
    })?;
    summarize(&records.into_inner()?);
    Ok(())
}

fn summarize(records: &[Record]) {
    let mut totals = BTreeMap::<_, u64>::new();
    for (kind, count) in records.iter().flat_map(|it| &it.events) {
        *totals.entry(kind).or_default() += count;
    }
    println!("{} seeds passed (simulated)", records.len());
    totals.iter().for_each(|(kind, count)| println!("{count:>12}  {kind}"));
}
