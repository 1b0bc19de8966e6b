//! A batch's policy expressions. They are tried in HTCondor's order, and only `true` or a number
//! other than 0 sets one off.

use kondor_classad::{Ad, Expr, Value};
use kondor_protocol::v1::{HoldCode, JobState};

use super::reasons::clip;
use crate::queue::{
    Refusal,
    assignment::TemplateId,
    job_ad::{AdSource, INDEX_ATTRIBUTE, JobAds, Meter, Reading, WALL_CLOCK_ATTRIBUTE},
    records::BatchRecord,
    standing::{HoldKind, Standing},
};

/// The most jobs of a batch whose periodic expressions must be evaluated for each job on its own.
pub const MAX_JOBS_TOLD_APART: u32 = 100_000;

pub struct Rules {
    pub ads: JobAds,
    /// Of all the expressions together.
    pub reading: Reading,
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
    /// What the job's ad says of a hold by this rule: the reason, and the subcode.
    explanation: Option<[Expr; 2]>,
    pub explanation_reads_index: bool,
}

impl Rule {
    /// Such as `job.policy.onExitHold is true: ExitCode == 3`.
    pub fn finding(&self, value: bool) -> String {
        format!("job.policy.{} is {value}: {}", self.field, clip(&self.expr.to_string()))
    }

    /// For a rule that holds. The reason is absent unless the job's ad gives one.
    pub fn explain(&self, ad: &Ad, meter: &mut Meter) -> (HoldKind, Option<String>) {
        let mut kind = HoldKind::of(HoldCode::Policy);
        let Some([reason, subcode]) = &self.explanation else { return (kind, None) };
        if let Value::Int(subcode) = meter.eval(subcode, ad) {
            kind.subcode = subcode.try_into().unwrap_or(0);
        }
        let reason = meter.eval(reason, ad);
        (kind, reason.as_str().filter(|it| !it.is_empty()).map(|it| clip(it).to_owned()))
    }

    /// Whether its value can change while the job stays as it is.
    pub fn drifts(&self, job: &Standing) -> bool {
        self.reads_time || (self.reads_wall_clock && job.state == JobState::Running)
    }
}

impl Rules {
    /// By `TemplateId`.
    pub fn of_each_template(batch: &BatchRecord) -> Result<Vec<Option<Self>>, Refusal> {
        let mut source = AdSource::new(batch);
        batch.template_ids().map(|id| Self::new(batch, id, &mut source)).collect()
    }

    /// `None` if the template has no expression.
    fn new(
        batch: &BatchRecord,
        id: TemplateId,
        source: &mut AdSource,
    ) -> Result<Option<Self>, Refusal> {
        let policy = batch.policy(id);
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
        let ads = source.ads(id);
        let [hold, release, remove, on_exit_hold, on_exit_remove] =
            fields.map(|(field, text)| parse(field, text, &ads));
        let periodic: Vec<_> =
            [(Verdict::Hold, hold?), (Verdict::Release, release?), (Verdict::Remove, remove?)]
                .into_iter()
                .filter_map(|(verdict, rule)| Some((verdict, rule?)))
                .collect();
        let (on_exit_hold, on_exit_remove) = (on_exit_hold?, on_exit_remove?);
        let all = periodic.iter().map(|(_, rule)| rule).chain(&on_exit_hold).chain(&on_exit_remove);
        let reading =
            ads.reading(all.flat_map(|rule| rule.explanation.iter().flatten().chain([&rule.expr])));
        Ok(Some(Self { ads, reading, periodic, on_exit_hold, on_exit_remove }))
    }

    pub fn check_cost(&self, jobs: u32) -> Result<(), Refusal> {
        match self.periodic.iter().find(|(_, rule)| rule.reads_index) {
            Some((_, rule)) if jobs > MAX_JOBS_TOLD_APART => {
                Err(Refusal::PolicyReadsIndex(rule.field))
            }
            _ => Ok(()),
        }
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
    let reading = ads.reading([&expr]);
    // HTCondor's names, such as PeriodicHoldReason, in another letter case.
    let attribute = |suffix| format!("{field}{suffix}").parse().map_err(refuse);
    let explanation = match field.ends_with("Hold") {
        true => Some([attribute("Reason")?, attribute("SubCode")?]),
        false => None,
    };
    Ok(Some(Rule {
        explanation_reads_index: ads.reading(explanation.iter().flatten()).reads(INDEX_ATTRIBUTE),
        explanation,
        field,
        expr,
        reads_index: reading.reads(INDEX_ATTRIBUTE),
        reads_time: reading.is_volatile || reading.is_personal,
        reads_wall_clock: reading.reads(WALL_CLOCK_ATTRIBUTE),
    }))
}
