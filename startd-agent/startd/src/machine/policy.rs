//! `preempt`, `suspend` and `continue`, and the machine's ad as they see it.

use kondor_classad::{Ad, Context, Expr, ParseError, Value};
use kondor_protocol::v1::{JobPolicy, JobStatus, Load, Measure};

use super::job::{Job, parse_ad};

pub struct Policy {
    machine: Ad,
    preempt: Option<Expr>,
    suspend: Option<Expr>,
    resume: Option<Expr>,
}

impl Policy {
    pub fn parse(policy: JobPolicy) -> Result<Self, ParseError> {
        let parse = |text: &str| (!text.is_empty()).then(|| text.parse()).transpose();
        Ok(Self {
            machine: parse_ad(&policy.machine),
            preempt: parse(&policy.preempt)?,
            suspend: parse(&policy.suspend)?,
            resume: parse(&policy.resume)?,
        })
    }

    pub fn can_interrupt(&self) -> bool {
        self.preempt.is_some() || self.suspend.is_some()
    }

    pub fn judge(&self, job: &Job, load: Load, unix_millis: i64) -> Measure {
        let status = job.status();
        // The group's attributes replace any of the usual ones.
        let mut my = Ad::from_iter(load_attributes(load));
        my.extend(activity_attributes(status, unix_millis));
        my.extend(self.machine.iter().map(|(name, expr)| (name.clone(), expr.clone())));

        let (now, seed) = (unix_millis / 1000, unix_millis as u64 ^ status.runtime_millis << 32);
        let context = Context { my: &my, target: job.ad(), now, seed };
        let holds = |expr: &Expr| expr.eval(&context).is_true();

        if self.preempt.as_ref().is_some_and(holds) {
            return Measure::Preempt;
        }
        let is_to_wait = self.suspend.as_ref().is_some_and(|suspend| match &self.resume {
            Some(resume) if status.is_suspended => !holds(resume),
            _ => holds(suspend),
        });
        if is_to_wait { Measure::Suspend } else { Measure::Continue }
    }
}

fn load_attributes(load: Load) -> [(&'static str, f64); 5] {
    let owner = load.millicpus.saturating_sub(load.job_millicpus);
    let [all, jobs, owner] =
        [load.millicpus, load.job_millicpus, owner].map(|it| f64::from(it) / 1000.0);
    [
        ("LoadAvg", all),
        ("TotalLoadAvg", all),
        ("CondorLoadAvg", jobs),
        ("TotalCondorLoadAvg", jobs),
        ("OwnerLoadAvg", owner),
    ]
}

fn activity_attributes(job: &JobStatus, unix_millis: i64) -> [(&'static str, Value); 5] {
    let seconds = |millis: u64| Value::Int((millis / 1000) as i64);
    let ago = |millis: u64| Value::Int(unix_millis.saturating_sub_unsigned(millis) / 1000);
    [
        ("Activity", if job.is_suspended { "Suspended" } else { "Busy" }.into()),
        ("EnteredCurrentActivity", ago(job.activity_millis)),
        ("JobStart", ago(job.runtime_millis.saturating_add(job.suspended_millis))),
        ("TotalJobRunTime", seconds(job.runtime_millis)),
        ("TotalJobSuspendTime", seconds(job.suspended_millis)),
    ]
}
