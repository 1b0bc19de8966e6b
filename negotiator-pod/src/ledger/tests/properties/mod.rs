//! What holds after any history. `PROPTEST_CASES=5000` makes a longer search, from a new seed.
//! The seeds in `proptest-regressions/` are played first.

mod audit;
mod checks;
mod events;
mod reports;

use std::{collections::BTreeMap, time::Duration};

use proptest::{prelude::*, test_runner::RngSeed};

use super::sim::{ENDLESS, End, Sim};
use events::{Event, Json, NODES, begin, event, job, play, pool, runtimes};

/// Longer than any turn.
const QUIET: u64 = 70;

fn cases(count: u32) -> ProptestConfig {
    let config = ProptestConfig::default();
    match std::env::var_os("PROPTEST_CASES") {
        Some(_) => config,
        None => ProptestConfig { cases: count, rng_seed: RngSeed::Fixed(1), ..config },
    }
}

/// While news is under way, the ledger can't be held to the state of the cluster.
fn is_informed(sim: &Sim) -> bool {
    let has_strays = sim.pods.values().any(|pod| !sim.has_kubelet(pod));
    sim.is_up()
        && !sim.is_lagging
        && !has_strays
        && sim.nodes.values().all(|node| node.has_power)
        && sim.schedds.values().all(|schedd| schedd.link.is_some())
}

fn check(sim: &mut Sim) {
    if sim.is_up() && !sim.is_lagging {
        audit::books_add_up(sim.ledger());
    }
    if is_informed(sim) {
        checks::open_slots_are_agreed_to(sim);
        checks::promises_are_needed(sim);
        checks::no_job_that_fits_waits(sim);
        if !sim.is_crowded {
            checks::reasons_are_true(sim);
        }
        audit::equals_a_fresh_ledger(sim);
    }
}

fn preemptions(sim: &Sim) -> usize {
    sim.schedds.values().map(|schedd| schedd.preemptions).sum()
}

fn live_through(pool: Json, is_crowded: bool, events: Vec<Event>) -> Sim {
    let mut sim = begin(pool);
    let mut may_preempt_until = None;
    for event in events {
        let (before, start) = (preemptions(&sim), sim.now);
        // Only a second look sees a change of load, and it comes within a second.
        let is_load = matches!(event, Event::Load(..));
        sim.is_crowded = is_crowded && !is_load;
        play(&mut sim, event);
        if is_load {
            sim.wait(3);
        }
        if sim.pool.spec.preemption.enabled {
            // The order may be under way.
            may_preempt_until = Some(sim.now + 2);
        }
        assert!(preemptions(&sim) == before || may_preempt_until >= Some(start), "{sim}");
        check(&mut sim);
    }
    (sim.is_lagging, sim.is_crowded) = (false, false);
    sim.start_negotiator();
    NODES.into_iter().for_each(|node| sim.restore_power(node));
    sim.wait(3);
    sim
}

fn comes_to_rest(sim: &mut Sim) {
    (sim.is_frozen, sim.stride) = (true, 5);
    sim.last_deed = sim.now;
    sim.wait_until(900, |sim| sim.now >= sim.last_deed + QUIET);
    // A drain may be due to end at any moment.
    let alarm = sim.time_to_alarm().filter(|_| sim.ledger().promises.is_empty());
    assert!(alarm.is_none_or(|it| it >= Duration::from_secs(1)), "an alarm in {alarm:?}\n{sim}");
    check(sim);
    sim.is_frozen = false;
}

fn every_job_ends(sim: &mut Sim) {
    sim.stride = 10;
    sim.wait_until(20_000, |sim| {
        sim.pods.is_empty()
            && sim.batches().all(|(queue, it)| it.is_done() || !checks::can_run(sim, queue, it))
    });
    check(sim);
    assert!(sim.ledger().books.quotas.is_empty() && sim.ledger().promises.is_empty(), "{sim}");
    for run in sim.batches().flat_map(|(_, batch)| batch.ended(End::Preempted)) {
        assert!(!run.is_rerun && run.end.is_some_and(|(at, _)| at >= run.started + 8), "{run:?}");
    }
}

proptest! {
    #![proptest_config(cases(48))]

    #[test]
    fn any_history_keeps_the_rules_and_ends_in_rest(
        pool in pool(),
        is_crowded in any::<bool>(),
        events in prop::collection::vec(event(), 1..40),
    ) {
        let mut sim = live_through(pool, is_crowded, events);
        comes_to_rest(&mut sim);
        every_job_ends(&mut sim);
    }

    /// Only a floor, a priority, a machine's rank or an excess over its share keeps a job out.
    #[test]
    fn endless_streams_starve_no_batch(
        mut pool in pool(),
        streams in prop::collection::vec((runtimes(), job(), 0..20u64), 2..6),
    ) {
        let lab = &mut pool.0["fairShare"]["namespaces"][0];
        lab["floor"].take();
        lab["owners"][0]["floor"].take();
        pool.0["nodeGroups"][0]["policy"]["rank"].take();
        let mut sim = begin(pool);
        sim.stride = 4;
        for (runtimes, Json(mut job), pause) in streams {
            job["priority"] = 0.into();
            play(&mut sim, Event::Submit(ENDLESS, runtimes, Json(job)));
            sim.wait(pause);
        }
        let since = sim.now;
        let mut waiting: Vec<_> = sim.batches().map(|(_, it)| it.name.clone()).collect();
        let mut waits = BTreeMap::<_, u64>::new();
        while !waiting.is_empty() && sim.now < since + 3600 {
            sim.wait(sim.stride);
            waiting.retain(|name| checks::is_passed_over(&sim, name, since));
            for name in waiting.iter().filter(|name| checks::is_within_share(&sim, name)) {
                let time = waits.entry(name.clone()).or_default();
                *time += sim.stride;
                assert!(*time < 3000, "batch {name} starves\n{sim}");
            }
        }
        check(&mut sim);
    }
}
