//! Crashes at any point, while the slots behave as starters do.

use kondor_protocol::v1::{to_slot::Message as Told, *};
use proptest::prelude::*;

use crate::rig::*;

const JOBS: u32 = 12;
const SLOTS: u64 = 3;

#[derive(Clone, Debug)]
enum Step {
    Read(u64),
    Finish(u64),
    Commit,
    Crash,
}

struct Pool {
    rig: Rig,
    holding: [Option<AttemptId>; SLOTS as usize],
    executed: Vec<u32>,
}

impl Pool {
    fn connect(mut self) -> Self {
        for (slot, holding) in (0..).zip(self.holding) {
            self.rig.grant(grant(slot));
            self.rig.attach(slot, holding);
        }
        self
    }

    fn play(mut self, step: &Step) -> Self {
        match *step {
            Step::Read(slot) => self.read(slot),
            Step::Finish(slot) => {
                if let Some(attempt) = self.holding[slot as usize] {
                    self.rig.say_uncommitted(slot, finished(attempt, Outcome::Exited, 0));
                }
            }
            Step::Commit => self.rig.commit(),
            Step::Crash => return Self { rig: self.rig.crash(), ..self }.connect(),
        }
        self
    }

    fn read(&mut self, slot: u64) {
        let holding = &mut self.holding[slot as usize];
        while let Some(told) = self.rig.told(slot) {
            match told {
                Told::Run(run) => {
                    *holding = run.attempt;
                    self.executed.extend(run.attempt.map(|it| it.index));
                }
                Told::Settled(attempt) if *holding == Some(attempt) => *holding = None,
                _ => {}
            }
        }
    }
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..SLOTS).prop_map(Step::Read),
        3 => (0..SLOTS).prop_map(Step::Finish),
        2 => Just(Step::Commit),
        1 => Just(Step::Crash),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(48))]

    #[test]
    fn every_job_runs_exactly_once_and_within_the_cap(
        steps in prop::collection::vec(step(), 0..60),
        cap in 1..=SLOTS as u32,
    ) {
        let rig = Rig::new(edited(batch(JOBS), |it| it.max_jobs_running = Some(cap)));
        let pool = Pool { rig, holding: [None; _], executed: Vec::new() };
        let round = |slot| [Step::Read(slot), Step::Finish(slot), Step::Commit];
        let calm: Vec<_> = (0..=JOBS).flat_map(|_| (0..SLOTS).flat_map(round)).collect();
        let mut pool = steps.iter().chain(&calm).fold(pool.connect(), |pool, step| {
            let pool = pool.play(step);
            assert!(pool.rig.counts()[1] <= cap);
            pool
        });
        pool.executed.sort();
        prop_assert_eq!(pool.executed, Vec::from_iter(0..JOBS));
        prop_assert_eq!(pool.rig.crash().counts(), [0, 0, JOBS, 0]);
    }
}
