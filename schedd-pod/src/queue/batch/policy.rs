//! A batch's policy expressions. They are tried in HTCondor's order, and only `true` or a number
//! other than 0 sets one off.

use kondor_classad::{Ad, Expr};
use kondor_protocol::v1::{HoldCode, JobState};

use super::reasons::clip;
use crate::queue::{
    Refusal,
    job_ad::{INDEX_ATTRIBUTE, JobAds, Meter, WALL_CLOCK_ATTRIBUTE},
    records::BatchRecord,
    standing::Standing,
};

/// The most jobs of a batch whose periodic expressions must be evaluated for each job on its own.
pub const MAX_JOBS_TOLD_APART: u32 = 100_000;

pub struct Rules {
    pub ads: JobAds,
    periodic: Vec<(Verdict, Rule)>,
    pub on_exit_hold: Option<Rule>,
    pub on_exit_remove: Option<Rule>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    Hold,
    Release,
    Remove,
}

pub struct Rule {
    field: &'static str,
    pub expr: Expr,
    pub reads_index: bool,
    reads_time: bool,
    reads_wall_clock: bool,
}

impl Rule {
    /// Such as `job.policy.onExitHold is true: ExitCode == 3`.
    pub fn finding(&self, value: bool) -> String {
        format!("job.policy.{} is {value}: {}", self.field, clip(&self.expr.to_string()))
    }

    /// Whether its value can change while the job stays as it is.
    pub fn drifts(&self, job: &Standing) -> bool {
        self.reads_time || (self.reads_wall_clock && job.state == JobState::Running)
    }
}

impl Rules {
    /// `None` if the batch has no expression.
    pub fn new(batch: &BatchRecord) -> Result<Option<Self>, Refusal> {
        let Some(policy) = &batch.template.policy else { return Ok(None) };
        let fields = [
            ("periodicHold", &policy.periodic_hold),
            ("periodicRelease", &policy.periodic_release),
            ("periodicRemove", &policy.periodic_remove),
            ("onExitHold", &policy.on_exit_hold),
            ("onExitRemove", &policy.on_exit_remove),
        ];
        if fields.iter().all(|(_, text)| text.is_empty()) {
            return Ok(None);
        }
        let ads = JobAds::new(batch);
        let [hold, release, remove, on_exit_hold, on_exit_remove] =
            fields.map(|(field, text)| parse(field, text, &ads));
        let periodic: Vec<_> =
            [(Verdict::Hold, hold?), (Verdict::Release, release?), (Verdict::Remove, remove?)]
                .into_iter()
                .filter_map(|(verdict, rule)| Some((verdict, rule?)))
                .collect();
        if let Some((_, rule)) = periodic.iter().find(|(_, rule)| rule.reads_index)
            && batch.total > MAX_JOBS_TOLD_APART
        {
            return Err(Refusal::PolicyReadsIndex(rule.field));
        }
        let (on_exit_hold, on_exit_remove) = (on_exit_hold?, on_exit_remove?);
        Ok(Some(Self { ads, periodic, on_exit_hold, on_exit_remove }))
    }

    /// Those that apply to a job in this state.
    pub fn periodic(&self, job: &Standing) -> impl Iterator<Item = &(Verdict, Rule)> + use<'_> {
        let (is_held, has_ended) = (job.state == JobState::Held, job.has_ended());
        let is_users_hold = job.hold.code == HoldCode::User;
        self.periodic.iter().filter(move |(verdict, _)| match verdict {
            _ if has_ended => false,
            Verdict::Hold => !is_held,
            Verdict::Release => is_held && !is_users_hold,
            Verdict::Remove => true,
        })
    }

    pub fn verdict(&self, job: &Standing, ad: &Ad, meter: &mut Meter) -> Option<&(Verdict, Rule)> {
        self.periodic(job).find(|(_, rule)| meter.eval(&rule.expr, ad).is_true())
    }
}

fn parse(field: &'static str, text: &str, ads: &JobAds) -> Result<Option<Rule>, Refusal> {
    if text.is_empty() {
        return Ok(None);
    }
    let refuse = |error: kondor_classad::ParseError| Refusal::BadPolicy(field, error.to_string());
    let expr = text.parse().map_err(refuse)?;
    let reading = ads.reading(&expr);
    Ok(Some(Rule {
        field,
        expr,
        reads_index: reading.reads(INDEX_ATTRIBUTE),
        reads_time: reading.is_volatile,
        reads_wall_clock: reading.reads(WALL_CLOCK_ATTRIBUTE),
    }))
}
