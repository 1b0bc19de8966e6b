use kondor_protocol::v1::{AttemptId, Attribute, JobStatus};

use super::*;

const NOW: i64 = 1_800_000_000_000;
const SECOND: Duration = Duration::from_secs(1);
const STEPS_PER_SECOND: u32 = 8;

/// A node on a virtual clock. Its one-core slots report at different parts of each second.
struct Bench {
    machine: Machine,
    now: Instant,
    total: Duration,
    owner_cores: u32,
    /// Whether each is suspended.
    slots: Vec<bool>,
}

impl Bench {
    fn new(owner_cores: u32, slots: usize) -> Self {
        let (machine, slots) = (Machine::default(), vec![false; slots]);
        Self { machine, now: Instant::now(), total: 1000 * SECOND, owner_cores, slots }
    }

    /// Its load is known.
    fn with(preempt: &str, suspend: &str, resume: &str) -> Self {
        let mut bench = Self::new(1, 3);
        bench.run(20);
        bench.machine.set_policy(policy(preempt, suspend, resume)).unwrap();
        bench
    }

    fn run(&mut self, seconds: u32) {
        for step in (0..seconds * STEPS_PER_SECOND).map(|step| step % STEPS_PER_SECOND) {
            self.now += SECOND / STEPS_PER_SECOND;
            self.total += (self.owner_cores + self.running()) * SECOND / STEPS_PER_SECOND;
            if step == 0 {
                self.machine.node_has_used(self.total, self.now);
            }
            let reporting = self.slots.iter_mut().skip(step as usize);
            for is_suspended in reporting.step_by(STEPS_PER_SECOND as usize) {
                self.machine.slot_used(u32::from(!*is_suspended) * SECOND, SECOND, self.now);
                *is_suspended = self.machine.judge(&job(*is_suspended), NOW) == SUSPEND;
            }
        }
    }

    fn running(&self) -> u32 {
        self.slots.iter().filter(|is_suspended| !**is_suspended).count() as u32
    }

    /// Of a running job, and of a suspended one.
    fn measures(&self) -> [Option<Measure>; 2] {
        [false, true].map(|is_suspended| self.machine.judge(&job(is_suspended), NOW))
    }
}

const CONTINUE: Option<Measure> = Some(Measure::Continue);
const SUSPEND: Option<Measure> = Some(Measure::Suspend);
const PREEMPT: Option<Measure> = Some(Measure::Preempt);

fn policy(preempt: &str, suspend: &str, resume: &str) -> JobPolicy {
    let machine = vec![Attribute::new("Cpus", 8), Attribute::new("Tomorrow", "time() + 86400")];
    JobPolicy { machine, preempt: preempt.into(), suspend: suspend.into(), resume: resume.into() }
}

fn job(is_suspended: bool) -> Job {
    let status = JobStatus {
        attempt: Some(AttemptId::default()),
        attributes: vec![Attribute::new("RequestCpus", 2), Attribute::new("Broken", "1 +")],
        is_suspended,
        activity_millis: 7000,
        runtime_millis: 60_000,
        suspended_millis: 30_000,
    };
    Job::following(None, status)
}

fn load(millicpus: u32, job_millicpus: u32) -> Option<Load> {
    Some(Load { millicpus, job_millicpus })
}

#[test]
fn the_load_is_the_mean_of_ten_settled_seconds() {
    let mut bench = Bench::new(0, 3);
    bench.run(5);
    assert_eq!(bench.machine.load(), None);
    bench.run(20);
    assert_eq!(bench.machine.load(), load(3000, 3000));
    bench.owner_cores = 8;
    bench.run(7);
    assert_eq!(bench.machine.load(), load(6300, 3000));
    bench.run(6);
    assert_eq!(bench.machine.load(), load(11_000, 3000));
}

#[test]
fn jobs_that_are_suspended_and_continued_never_pass_for_the_owners_load() {
    let mut bench = Bench::new(2, 64);
    for (suspend, running) in [("false", 64), ("true", 0), ("false", 64)] {
        bench.machine.set_policy(policy("", suspend, "")).unwrap();
        bench.run(if bench.machine.load().is_none() { 6 } else { 0 });
        for _ in 0..15 {
            bench.run(1);
            let load = bench.machine.load().unwrap();
            assert!((load.millicpus - load.job_millicpus).abs_diff(2000) <= 1, "{load:?}");
        }
        assert_eq!(bench.running(), running);
    }
}

#[test]
fn jobs_give_way_to_the_owner_and_come_back() {
    let mut bench = Bench::new(0, 16);
    bench.machine.set_policy(policy("", "OwnerLoadAvg > 2", "OwnerLoadAvg < 0.5")).unwrap();
    for (owner_cores, running) in [(1, 16), (4, 0), (1, 0), (0, 16), (1, 16)] {
        bench.owner_cores = owner_cores;
        bench.run(14);
        assert_eq!(bench.running(), running, "with {owner_cores} cores for the owner");
    }
}

#[test]
fn a_report_from_before_a_restart_counts_only_for_its_part_of_the_window() {
    let mut bench = Bench::new(4, 0);
    bench.run(8);
    bench.machine.slot_used(300 * SECOND, 100 * SECOND, bench.now);
    assert_eq!(bench.machine.load(), load(4000, 3000));
}

#[test]
fn the_slots_part_is_never_more_than_the_whole() {
    let mut bench = Bench::new(1, 0);
    bench.run(8);
    for period in [Duration::ZERO, 5 * SECOND] {
        bench.machine.slot_used(Duration::from_micros(u64::MAX), period, bench.now);
    }
    assert_eq!(bench.machine.load(), load(1000, 1000));
}

#[test]
fn each_expression_has_its_say() {
    for (preempt, suspend, resume, measures) in [
        ("", "", "", [None, CONTINUE]),
        ("", "true", "", [SUSPEND, SUSPEND]),
        ("", "false", "", [None, CONTINUE]),
        ("", "false", "false", [None, SUSPEND]),
        ("", "false", "undefined", [None, SUSPEND]),
        ("", "true", "true", [SUSPEND, CONTINUE]),
        ("false", "", "false", [None, CONTINUE]),
        ("true", "true", "true", [PREEMPT, PREEMPT]),
        ("0.5", "", "", [PREEMPT, PREEMPT]),
        ("0", "-1", "", [SUSPEND, SUSPEND]),
        ("NoSuchAttribute", "TARGET.Broken", "", [None, CONTINUE]),
        ("\"true\"", "{true}", "", [None, CONTINUE]),
    ] {
        let found = Bench::with(preempt, suspend, resume).measures();
        assert_eq!(found, measures, "{preempt:?}, {suspend:?}, {resume:?}");
    }
}

#[test]
fn the_expressions_see_the_machine_its_load_the_slot_and_the_job() {
    for fact in [
        "MY.Cpus is 8 && Tomorrow is 1800086400",
        "LoadAvg is 4.0 && CondorLoadAvg is 3.0 && OwnerLoadAvg is 1.0",
        "TotalLoadAvg is 4.0 && TotalCondorLoadAvg is 3.0",
        "CurrentTime - EnteredCurrentActivity is 7 && time() - JobStart is 90",
        "TotalJobRunTime is 60 && TotalJobSuspendTime is 30",
        "TARGET.RequestCpus is 2 && TARGET.Broken is error",
    ] {
        assert_eq!(Bench::with(fact, "", "").measures(), [PREEMPT; 2], "{fact}");
    }
    assert_eq!(Bench::with("Activity == \"Busy\"", "", "").measures(), [PREEMPT, CONTINUE]);
    assert_eq!(Bench::with("Activity == \"Suspended\"", "", "").measures(), [None, PREEMPT]);
}

#[test]
fn an_ad_lasts_as_long_as_its_attempt() {
    let bench = Bench::with("TARGET.RequestCpus == 2", "", "");
    for (number, measure) in [(0, PREEMPT), (1, None)] {
        let attempt = Some(AttemptId { number, ..AttemptId::default() });
        let later = Job::following(Some(job(true)), JobStatus { attempt, ..JobStatus::default() });
        assert_eq!(bench.machine.judge(&later, NOW), measure);
    }
}

#[test]
fn a_new_startd_leaves_jobs_as_they_are_until_it_knows_better() {
    let mut bench = Bench::new(4, 0);
    assert_eq!(bench.measures(), [None, None]);
    bench.machine.set_policy(JobPolicy::default()).unwrap();
    assert_eq!(bench.measures(), [None, CONTINUE]);
    bench.machine.set_policy(policy("", "OwnerLoadAvg > 2", "")).unwrap();
    assert_eq!(bench.measures(), [None, None]);
    bench.run(6);
    assert_eq!(bench.measures(), [SUSPEND, SUSPEND]);
}

#[test]
fn a_policy_that_does_not_parse_leaves_the_last_in_force() {
    let mut bench = Bench::with("", "true", "");
    assert!(bench.machine.set_policy(policy("true", "1 +", "")).is_err());
    assert_eq!(bench.measures(), [SUSPEND, SUSPEND]);
}

#[test]
fn jobs_whose_reports_were_lost_do_not_pass_for_the_owners_load() {
    let mut bench = Bench::with("OwnerLoadAvg > 1.5", "", "");
    bench.machine.begin_hold_up();
    bench.owner_cores += 3;
    bench.run(6);
    assert_eq!(bench.measures(), [None, None]);
    bench.owner_cores -= 3;
    bench.machine.end_hold_up();
    bench.run(1);
    assert_eq!(bench.measures(), [None, None]);
    bench.run(6);
    assert_eq!(bench.machine.load(), load(4000, 3000));
}
