//! Whether a job and a machine accept each other, by their expressions, and on what terms.

use std::{cell::Cell, collections::BTreeMap, sync::Arc};

use kondor_classad::{Ad, Expr, ParseError, Value};
use kondor_crds::is_limit_name;
use kondor_protocol::v1::Attribute;

use super::{MachineAd, Reading, context};
use crate::ledger::{clock::Clock, cohorts::Misfit, facts::Units, policy::Group};

/// For all that is evaluated for one job on one machine. A typical requirement takes about 30.
pub const MAX_MATCH_STEPS: usize = 10_000;
const MAX_LIMITS: usize = 64;
const MAX_QUOTED_CHARACTERS: usize = 80;

/// The value of a rank, in a form that has an order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Score(i64);

impl Score {
    /// As in HTCondor, what is no number counts as 0.
    fn of(value: &Value) -> Self {
        let number = value.as_number().filter(|it| !it.is_nan()).unwrap_or_default();
        let size = number.abs().to_bits().cast_signed();
        Self(if number < 0.0 { -size } else { size })
    }
}

#[derive(Clone)]
pub struct Bargain {
    /// Every objection of either side. The rest counts only if there is none.
    pub misfits: Vec<Misfit>,
    pub rank: Score,
    pub machine_rank: Score,
    pub units: Units,
    /// What it took to work out.
    pub steps: usize,
}

/// The part of a job's ad that matching reads.
pub struct JobAd {
    pub ad: Ad,
    /// What its expressions read of a machine.
    pub reading: Reading,
    /// The clauses of its requirements, each with its text.
    pub requirements: Vec<(Expr, Arc<str>)>,
    rank: Option<Expr>,
    limits: Option<Expr>,
    /// Where no expression says otherwise.
    units: Units,
}

impl JobAd {
    pub fn new(attributes: &[Attribute], units: Units) -> Result<Self, ParseError> {
        let parse = |it: &Attribute| Ok((it.name.clone(), it.expression.parse::<Expr>()?));
        let ad: Ad = attributes.iter().map(parse).collect::<Result<_, ParseError>>()?;
        let get = |name: &str| ad.get(&name.into()).cloned();
        let clauses = get("Requirements").map(|it| it.conjuncts()).unwrap_or_default();
        Ok(Self {
            requirements: clauses.into_iter().map(|it| (it.clone(), shorten(&it).into())).collect(),
            rank: get("Rank"),
            limits: get("ConcurrencyLimitsExpr"),
            reading: Reading::by(ad.iter().map(|(_, expr)| expr)),
            units,
            ad,
        })
    }

    /// Whether the time or the load can change a bargain with this group's machines.
    pub fn is_volatile_in(&self, group: &Group) -> bool {
        self.reading.is_volatile() || group.reading.is_volatile()
    }

    /// An expression that is undefined, or an error, gives no variable.
    pub fn environment(
        &self,
        expressions: &BTreeMap<String, String>,
        slot: &Ad,
        clock: &Clock,
    ) -> BTreeMap<String, String> {
        let mut steps = MAX_MATCH_STEPS;
        let variable = |(name, text): (&String, &String)| {
            let expr: Expr = text.parse().ok()?;
            let text = match expr.eval_within(&context(&self.ad, slot, clock), &mut steps) {
                Value::Undefined | Value::Error => return None,
                value => value.as_str().map_or_else(|| value.to_string(), Into::into),
            };
            Some((name.clone(), text))
        };
        expressions.iter().filter_map(variable).collect()
    }

    /// `counts` says which clauses of `requirements` and `start` are to be judged.
    pub fn bargain(
        &self,
        machine: &Ad,
        group: &Group,
        clock: &Clock,
        counts: impl Fn(&Expr) -> bool,
    ) -> Bargain {
        let steps_left = Cell::new(MAX_MATCH_STEPS);
        let eval = |expr: &Expr, my: &Ad, target: &Ad| {
            let mut steps = steps_left.get();
            let value = expr.eval_within(&context(my, target, clock), &mut steps);
            steps_left.set(steps);
            value
        };
        let by_job = |expr: &Expr| eval(expr, &self.ad, machine);
        let by_machine = |expr: &Expr| eval(expr, machine, &self.ad);
        let unmet = self.requirements.iter().filter(|(it, _)| counts(it) && !by_job(it).is_true());
        let mut misfits: Vec<_> =
            unmet.map(|(_, text)| Misfit::Requirement(text.clone())).collect();
        let mut machine_rank = Score::default();
        if let Some(rules) = &group.rules {
            let refuses = |it: &Expr| counts(it) && !by_machine(it).is_true();
            let start = rules.start.iter().filter(|it| !by_machine(it).is_true());
            let unmet = start.flat_map(Expr::conjuncts).filter(refuses);
            misfits.extend(unmet.map(|it| Misfit::Start(group.name.clone(), shorten(&it))));
            let at_start = |it| eval(it, &MachineAd::with_new_job(machine, clock), &self.ad);
            if rules.preempt.as_ref().is_some_and(|it| counts(it) && at_start(it).is_true()) {
                misfits.push(Misfit::Preempt(group.name.clone()));
            }
            machine_rank =
                rules.rank.as_ref().map_or(machine_rank, |it| Score::of(&by_machine(it)));
        } else {
            misfits.push(Misfit::NoPolicy(group.name.clone()));
        }
        let units = self.limits.as_ref().filter(|it| counts(it)).map(by_job).and_then(|value| {
            let units = value.as_str().and_then(parse_limits);
            if units.is_none() {
                misfits.push(Misfit::BadLimits(shorten(&value)));
            }
            units
        });
        let rank = self.rank.as_ref().map(|it| Score::of(&by_job(it))).unwrap_or_default();
        Bargain {
            misfits: if steps_left.get() == 0 { vec![Misfit::TooCostly] } else { misfits },
            steps: MAX_MATCH_STEPS - steps_left.get(),
            rank,
            machine_rank,
            units: units.unwrap_or_else(|| self.units.clone()),
        }
    }
}

/// Such as `db:2, net`. A fraction is rounded up, and a name that is repeated adds up.
fn parse_limits(text: &str) -> Option<Units> {
    let mut limits = BTreeMap::<Arc<str>, u32>::new();
    for limit in text.split(|it: char| it == ',' || it.is_whitespace()).filter(|it| !it.is_empty())
    {
        let (name, amount) = limit.split_once(':').unwrap_or((limit, "1"));
        let amount = amount.parse::<f64>().ok().filter(|it| *it > 0.0 && *it <= u32::MAX.into())?;
        let units = limits.entry(name.to_ascii_lowercase().into()).or_default();
        *units = units.checked_add(amount.ceil() as u32)?;
        if !is_limit_name(name) || limits.len() > MAX_LIMITS {
            return None;
        }
    }
    Some(limits.into())
}

fn shorten(text: &impl ToString) -> String {
    let text = text.to_string();
    match text.char_indices().nth(MAX_QUOTED_CHARACTERS) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}
