//! What an attempt's result means for its job.

use kondor_protocol::v1::{Finished, HoldCode, Outcome, Policy};

use super::{
    Batch,
    policy::Verdict,
    reasons::{self, describe},
};
use crate::queue::{
    job_ad::Meter,
    records::{Attempt, UnixMillis},
    standing::{HoldKind, Standing},
};

pub enum Fate {
    Succeed,
    Fail(String),
    /// After a back-off that grows with its failures.
    Retry(String),
    /// It succeeded, but its policy wants it run again.
    Repeat(String),
    /// At once, and at no cost.
    Requeue(String),
    StepUp {
        memory_bytes: u64,
    },
    Hold(HoldKind, String),
    Remove(String),
}

impl Batch {
    pub fn is_success(&self, attempt: &Attempt, result: &Finished) -> bool {
        let policy = self.record.policy(self.template_id(attempt));
        result.outcome() == Outcome::Exited && has_success_code(policy, result)
    }

    /// Whether the result could be the node's fault. A job that has more memory to come was
    /// expected to need it.
    pub fn is_failure(&self, attempt: &Attempt, result: &Finished) -> bool {
        match result.outcome() {
            Outcome::Vacated => false,
            Outcome::OutOfMemory => matches!(self.out_of_memory(attempt), Fate::Hold(..)),
            _ => !self.is_success(attempt, result),
        }
    }

    /// `job` has the attempt's end, and is otherwise as it was.
    pub(super) fn fate(
        &self,
        job: &Standing,
        attempt: &Attempt,
        result: &Finished,
        now: UnixMillis,
    ) -> Fate {
        let batch = &self.record;
        let policy = self.record.policy(job.variant.template);
        let has_retry = job.failures < self.record.template_of(job.variant.template).max_retries;
        let hold = |code, reason| Fate::Hold(HoldKind::of(code), reason);
        match result.outcome() {
            Outcome::Vacated if attempt.preempted => {
                Fate::Requeue("was preempted for another job".into())
            }
            Outcome::Vacated => Fate::Requeue(describe(result)),
            Outcome::Exited => match self.fate_by_policy(job, attempt.id.index, result, now) {
                Some(fate) => fate,
                None if has_success_code(policy, result) => Fate::Succeed,
                None if has_retry && !has_no_retry_code(policy, result) => {
                    Fate::Retry(describe(result))
                }
                None => Fate::Fail(describe(result)),
            },
            Outcome::TimedOut if has_retry => Fate::Retry(describe(result)),
            Outcome::TimedOut => Fate::Fail(describe(result)),
            Outcome::OutputFailed
                if has_retry
                    && !has_success_code(policy, result)
                    && !has_no_retry_code(policy, result) =>
            {
                Fate::Retry(describe(result))
            }
            Outcome::OutputFailed => hold(HoldCode::Output, reasons::output_failed(batch, result)),
            Outcome::InputFailed => hold(HoldCode::Input, reasons::input_failed(batch, result)),
            Outcome::CannotStart => {
                hold(HoldCode::CannotStart, reasons::cannot_start(batch, result))
            }
            Outcome::OutOfDisk => Fate::Hold(HoldKind::DISK, reasons::out_of_disk(batch, result)),
            Outcome::OutOfMemory => self.out_of_memory(attempt),
        }
    }

    fn out_of_memory(&self, attempt: &Attempt) -> Fate {
        let had = attempt.memory_bytes;
        if self.terms_of_job(attempt.id.index).is_some_and(|it| it.memory_bytes > had) {
            return Fate::Requeue("ran out of memory, and has since been given more".into());
        }
        match self
            .record
            .policy(self.template_id(attempt))
            .memory_steps_bytes
            .iter()
            .find(|step| **step > had)
        {
            Some(&memory_bytes) => Fate::StepUp { memory_bytes },
            None => Fate::Hold(HoldKind::MEMORY, reasons::out_of_memory(&self.record, had)),
        }
    }

    /// As in HTCondor, the periodic expressions get a last look first, and where there are retries
    /// `on_exit_remove` can only cut them short.
    fn fate_by_policy(
        &self,
        job: &Standing,
        index: u32,
        result: &Finished,
        now: UnixMillis,
    ) -> Option<Fate> {
        let template = job.variant.template;
        let (rules, policy) = (self.rules(template)?, self.record.policy(template));
        let (amendment, mut meter) = (self.record.amendment(job.variant), Meter::new(now));
        let mut ad = rules.ads.of(index, job, &amendment, now);
        self.personalise(&mut ad, index, rules, &amendment, &mut meter);
        let holding = match rules.verdict(job, &ad, &mut meter) {
            Some((Verdict::Remove, rule)) => return Some(Fate::Remove(rule.finding(true))),
            Some((_, rule)) => Some(rule),
            None => rules.on_exit_hold.as_ref().filter(|it| meter.eval(&it.expr, &ad).is_true()),
        };
        let after_exit = |finding| format!("{}, and {finding}", describe(result));
        if let Some(rule) = holding {
            let (kind, reason) = rule.explain(&ad, &mut meter);
            let usual = || reasons::held_by_policy(&self.record, &after_exit(rule.finding(true)));
            return Some(Fate::Hold(kind, reason.unwrap_or_else(usual)));
        }
        let rule = rules.on_exit_remove.as_ref()?;
        let leaves = meter.eval(&rule.expr, &ad).as_number()? != 0.0;
        let (detail, is_success) =
            (after_exit(rule.finding(leaves)), has_success_code(policy, result));
        match (leaves, self.record.template_of(template).max_retries) {
            (true, 1..) if !is_success => Some(Fate::Fail(detail)),
            (false, 0) if is_success => Some(Fate::Repeat(detail)),
            (false, 0) if !has_no_retry_code(policy, result) => Some(Fate::Retry(detail)),
            _ => None,
        }
    }
}

fn has_success_code(policy: &Policy, result: &Finished) -> bool {
    let codes = &policy.success_exit_codes;
    result.exit_code.is_some_and(|it| codes.contains(&it) || (codes.is_empty() && it == 0))
}

fn has_no_retry_code(policy: &Policy, result: &Finished) -> bool {
    result.exit_code.is_some_and(|it| policy.no_retry_exit_codes.contains(&it))
}
