//! Any mix of results, acts, lost slots and crashes: memory, the store and the event log agree
//! throughout, and the batch can still be brought to its end.

use std::collections::BTreeSet;

use kondor_protocol::v1::{to_slot::Message as Told, *};
use proptest::{prelude::*, sample::select};

use crate::{events::replay, rig::*};

const JOBS: u32 = 16;
const CAP: usize = 3;
const ACTIONS: [Action; 5] =
    [Action::Hold, Action::Release, Action::Remove, Action::Retry, Action::Edit];
const RESULTS: [(Outcome, i32); 8] = [
    (Outcome::Exited, 0),
    (Outcome::Exited, 1),
    (Outcome::Exited, 2),
    (Outcome::Vacated, 0),
    (Outcome::TimedOut, 0),
    (Outcome::OutOfMemory, 137),
    (Outcome::CannotStart, 0),
    (Outcome::OutputFailed, 1),
];

#[derive(Clone, Debug)]
enum Step {
    /// A slot for each shape that is asked for, on this node.
    Supply(u64),
    Finish(usize, (Outcome, i32)),
    Lose(usize),
    Act(Action, u32, u32),
    Wait(i64),
    Crash,
}

struct Slot {
    number: u64,
    grant: Grant,
    holding: Option<AttemptId>,
}

struct Pool {
    rig: Rig,
    slots: Vec<Slot>,
    made: u64,
    /// How the jobs were submitted.
    submitted: Vec<JobState>,
}

impl Pool {
    fn play(mut self, step: &Step) -> Self {
        match *step {
            Step::Supply(node) => self.supply(node),
            Step::Finish(pick, result) => self.finish(pick, result),
            Step::Lose(pick) if !self.slots.is_empty() => {
                let slot = self.slots.remove(pick % self.slots.len());
                self.rig.queue.slot_detached(route(slot.number));
                self.rig.grant(Grant { ending: Some(Ending::default()), ..slot.grant });
            }
            Step::Lose(_) => {}
            Step::Act(kind, first, more) => {
                let request =
                    amending(&[(first, (first + more).min(JOBS - 1))], memory(1 + u64::from(more)));
                self.rig.act(ActRequest { action: kind.into(), ..request });
            }
            Step::Wait(millis) => drop(self.rig.wait_until(self.rig.now + millis)),
            Step::Crash => self = self.crash(),
        }
        self.read();
        self.check();
        self
    }

    fn supply(&mut self, node: u64) {
        for demand in self.rig.queue.all_needs().demands {
            self.made += 1;
            let number = node * SLOTS_PER_NODE + self.made % SLOTS_PER_NODE;
            let (claim, shape) = (self.made.to_string(), demand.shape.unwrap().key);
            let slot =
                Slot { number, grant: Grant { claim, shape, ..grant(number) }, holding: None };
            if self.slots.iter().all(|it| it.number != number) {
                slot.attach(&mut self.rig);
                self.slots.push(slot);
            }
        }
    }

    fn finish(&mut self, pick: usize, (outcome, code): (Outcome, i32)) {
        let mut busy = self.slots.iter_mut().filter(|it| it.holding.is_some()).collect::<Vec<_>>();
        let Some(place) = pick.checked_rem(busy.len()) else { return };
        let attempt = busy[place].holding.take().unwrap();
        self.rig.say(busy[place].number, finished(attempt, outcome, code));
    }

    fn crash(mut self) -> Self {
        self.rig = self.rig.crash();
        let grants = self.slots.iter().map(|it| it.grant.clone()).collect();
        self.rig.hear(Grants { complete: true, grants, ..Grants::default() });
        self.slots.iter().for_each(|slot| slot.attach(&mut self.rig));
        self
    }

    fn read(&mut self) {
        for slot in &mut self.slots {
            for told in self.rig.all_told(slot.number) {
                if let Told::Run(run) = told {
                    assert_eq!(std::mem::replace(&mut slot.holding, run.attempt), None);
                }
            }
        }
    }

    fn check(&self) {
        let running: Vec<_> = self.slots.iter().filter_map(|it| Some(it.holding?.index)).collect();
        assert_eq!(BTreeSet::from_iter(&running).len(), running.len(), "a job runs twice");
        assert!(running.len() <= CAP);
        let (states, summary) = (self.rig.states(), self.rig.summary());
        let stored = |state| states.iter().filter(|it| **it == state).count() as u32;
        let counts = Counts {
            total: states.len() as u32,
            idle: stored(JobState::Idle),
            running: stored(JobState::Running),
            held: stored(JobState::Held),
            succeeded: stored(JobState::Succeeded),
            failed: stored(JobState::Failed),
            removed: stored(JobState::Removed),
        };
        assert_eq!(summary.counts, Some(counts));
        assert_eq!(summary.first_failure.is_empty(), counts.failed == 0);
        assert_eq!(summary.hold_reason.is_empty(), counts.held == 0);
        let unfinished = counts.idle + counts.running + counts.held;
        assert_eq!(summary.ended_unix_millis.is_some(), unfinished == 0);
        assert_eq!(replay(self.submitted.clone(), &self.rig.events(0)), states);
        let [queued, past] = [Scope::Queue, Scope::History].map(|it| self.rig.indexes_in(it));
        assert_eq!(
            BTreeSet::from_iter(queued.iter().chain(&past)).len(),
            queued.len() + past.len()
        );
        assert_eq!(queued.len() + past.len(), states.len());
        let cluster = self.rig.clusters(Scope::All).remove(0);
        assert_eq!(queued.len() as u32, unfinished + cluster.lingering);
        let ends = queued.first().zip(queued.last());
        assert_eq!(cluster.queued, ends.map(|(&first, &last)| IndexRange { first, last }));
    }
}

impl Slot {
    fn attach(&self, rig: &mut Rig) {
        rig.grant(self.grant.clone());
        rig.queue.negotiator_said(key(&self.grant.claim, &self.grant.node));
        rig.say(self.number, from_slot::Message::Attach(attach(&self.grant.claim, self.holding)));
    }
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        3 => (0..3_u64).prop_map(Step::Supply),
        8 => (0..CAP, select(&RESULTS[..])).prop_map(|(pick, result)| Step::Finish(pick, result)),
        1 => (0..9_usize).prop_map(Step::Lose),
        4 => (select(&ACTIONS[..]), 0..JOBS, 0..4_u32).prop_map(|(a, b, c)| Step::Act(a, b, c)),
        2 => (0..5000_i64).prop_map(Step::Wait),
        1 => Just(Step::Crash),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn no_job_is_lost_or_stuck(
        steps in prop::collection::vec(step(), 0..80),
        has_rules: bool,
        variants in prop::option::of(prop::collection::vec(select(&["", "held", "other"][..]), JOBS as usize)),
    ) {
        let batch = edited(batch(JOBS), |it| (it.max_retries, it.max_jobs_running) = (1, Some(CAP as u32)));
        let batch = with_policy(batch, |it| {
            it.pause_after_failures = 3;
            (it.retry_backoff_millis, it.memory_steps_bytes) = (1000, vec![2 * GI]);
            if has_rules {
                it.on_exit_hold = "ExitCode == 2".into();
                it.periodic_release = "HoldReasonCode == 6 && time() - EnteredCurrentStatus > 2".into();
                it.periodic_remove = "ProcId == 9 && NumHolds > 0".into();
            }
        });
        let is_held = |index: usize| variants.as_ref().is_some_and(|it| it[index] == "held");
        let state = |index| if is_held(index) { JobState::Held } else { JobState::Idle };
        let submitted = (0..JOBS as usize).map(state).collect();
        let items = variants.map_or(batch.items.clone(), |it| rows("variant", &it));
        let batch = PutBatchRequest { items, records_events: true, ..batch };
        let batch = with_variant(batch, "held", |it| (it.starts_held, it.leaves_in_queue) = (true, true));
        let mut rig = Rig::new(with_variant(batch, "other", |it| it.shape.as_mut().unwrap().key = "other".into()));
        rig.reach_negotiator();
        let mut pool = steps.iter().fold(Pool { rig, slots: Vec::new(), made: 0, submitted }, Pool::play);
        let mending = [Step::Act(Action::Release, 0, JOBS), Step::Act(Action::Retry, 0, JOBS), Step::Wait(5000)];
        pool = mending.iter().fold(pool, Pool::play);
        for _ in 0..3 * JOBS {
            if pool.rig.summary().ended_unix_millis.is_none() {
                pool = pool.play(&Step::Supply(0)).play(&Step::Finish(0, RESULTS[0]));
            }
        }
        let removed = pool.rig.held_and_removed()[1];
        prop_assert_eq!(pool.rig.crash().counts(), [0, 0, JOBS - removed, 0]);
    }
}
