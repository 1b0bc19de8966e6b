//! A job as policy expressions and constraints see it.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap},
    sync::Arc,
};

use kondor_classad::{Ad, Context, Expr, MAX_STEPS, Name, Value};
use kondor_protocol::v1::{Amendment, Attribute, Variable};

use super::{
    assignment::TemplateId,
    queue_attributes::{self, Expander, differs_between_jobs},
    records::{BatchRecord, UnixMillis},
    standing::Standing,
    state_ad::state,
};

pub const INDEX_ATTRIBUTE: &str = "ProcId";
/// The only attribute that changes while a job stays in its state, and only while it runs.
pub const WALL_CLOCK_ATTRIBUTE: &str = "RemoteWallClockTime";

/// What an evaluation costs besides its own steps.
const OVERHEAD_STEPS: usize = 100;

/// Makes the `JobAds` of a batch's templates, and parses once what they have in common.
pub struct AdSource<'a> {
    batch: &'a BatchRecord,
    parsed: HashMap<&'a str, Expr>,
    edited: Arc<[(Name, Expr)]>,
}

impl<'a> AdSource<'a> {
    pub fn new(batch: &'a BatchRecord) -> Self {
        let edited = batch.edits.iter().flat_map(|it| &it.attributes).filter_map(parse);
        let edited = edited.filter(|(_, expr)| !is_constant(expr)).collect();
        Self { batch, parsed: HashMap::new(), edited }
    }

    pub fn ads(&mut self, id: TemplateId) -> JobAds {
        let (template, cluster) = (self.batch.template_of(id), self.batch.cluster.0);
        let (mut shared, mut personal) = (Ad::default(), BTreeMap::new());
        let variables = [Variable::new("Cluster", cluster.to_string())];
        for Attribute { name, expression } in &template.attributes {
            shared.insert(&**name, expression.parse().unwrap_or_else(|_| Expr::from(Value::Error)));
        }
        shared.insert("ClusterId", cluster as i64);
        let submitted = shared.get(&"QDate".into()).map(Expr::to_string).unwrap_or_default();
        let global_id = format!("{}#{cluster}.$(Process)#{submitted}", self.batch.namespace);
        personal.insert(Name::from("GlobalJobId"), Value::from(global_id).to_string());
        for Attribute { name, expression: text } in queue_attributes::of(template) {
            let name = Name::from(&**name);
            if differs_between_jobs(text) {
                shared.remove(&name);
                personal.insert(name, text.clone());
            } else {
                personal.remove(&name);
                let parse = || Expander::new(&variables).expr(text);
                shared.insert(name, self.parsed.entry(text).or_insert_with(parse).clone());
            }
        }
        JobAds { shared, personal, edited: self.edited.clone() }
    }
}

/// Makes the ads of the jobs that have one template.
pub struct JobAds {
    shared: Ad,
    /// The texts of the attributes that expand differently for each job.
    personal: BTreeMap<Name, String>,
    /// Those that users have given to any of the batch's jobs, and that read something.
    edited: Arc<[(Name, Expr)]>,
}

impl JobAds {
    /// What does not depend on a job's index or state.
    pub fn common(&self, amendment: &Amendment) -> Ad {
        let mut ad = self.shared.clone();
        ad.extend(amendment.attributes.iter().filter_map(parse));
        ad
    }

    /// Less the personal attributes.
    pub fn of(&self, index: u32, job: &Standing, amendment: &Amendment, now: UnixMillis) -> Ad {
        let mut ad = self.common(amendment);
        ad.insert(INDEX_ATTRIBUTE, i64::from(index));
        ad.extend(state(job, now));
        ad
    }

    /// The personal attributes that a reader can reach. That is all of them if one reads on.
    pub fn personal(
        &self,
        reading: &Reading,
        amendment: &Amendment,
        variables: &[Variable],
    ) -> Vec<(Name, Expr)> {
        let is_amended = |name: &Name| {
            amendment.attributes.iter().any(|it| it.name.eq_ignore_ascii_case(name.as_str()))
        };
        let mut expander = Expander::new(variables);
        let mut expand = |is_read: bool| -> Vec<_> {
            (self.personal.iter())
                .filter(|(name, _)| reading.has(name) == is_read && !is_amended(name))
                .map(|(name, text)| (name.clone(), expander.expr(text)))
                .collect()
        };
        let mut attributes = expand(true);
        if !attributes.iter().all(|(_, expr)| is_constant(expr)) {
            attributes.extend(expand(false));
        }
        attributes
    }

    /// For any job of the template.
    pub fn reading<'a>(&'a self, exprs: impl IntoIterator<Item = &'a Expr>) -> Reading {
        let mut reading = Reading::default();
        reading.follow(exprs.into_iter().collect(), &self.shared, &self.edited);
        self.complete(reading)
    }

    /// Of the named attributes of one ad. No name at all means every attribute.
    pub fn projection(&self, names: &BTreeSet<Name>, ad: &Ad) -> Reading {
        let mut reading =
            Reading { names: names.clone(), is_open: names.is_empty(), ..Reading::default() };
        reading.follow(names.iter().filter_map(|name| ad.get(name)).collect(), ad, &[]);
        self.complete(reading)
    }

    fn complete(&self, reading: Reading) -> Reading {
        Reading { is_personal: self.personal.keys().any(|name| reading.has(name)), ..reading }
    }
}

/// What an expression's value can depend on, by way of the batch's attributes too.
#[derive(Default)]
pub struct Reading {
    names: BTreeSet<Name>,
    is_open: bool,
    pub is_volatile: bool,
    /// It reaches a personal attribute, which can read anything once it is expanded.
    pub is_personal: bool,
}

impl Reading {
    pub fn reads(&self, name: &str) -> bool {
        self.is_personal || self.has(&Name::from(name))
    }

    /// Whether it reads the attribute other than through a personal one.
    pub fn has(&self, name: &Name) -> bool {
        self.is_open || self.names.contains(name)
    }

    fn follow<'a>(&mut self, mut unread: Vec<&'a Expr>, ad: &'a Ad, edited: &'a [(Name, Expr)]) {
        while let Some(next) = unread.pop() {
            let reads = next.reads();
            self.is_open |= reads.is_open;
            self.is_volatile |= reads.is_volatile || reads.is_open;
            for name in reads.references.into_iter().map(|it| it.name) {
                if self.names.insert(name.clone()) {
                    unread.extend(ad.get(&name));
                    unread.extend(edited.iter().filter(|it| it.0 == name).map(|it| &it.1));
                }
            }
        }
    }
}

pub fn is_constant(expr: &Expr) -> bool {
    let reads = expr.reads();
    reads.references.is_empty() && !reads.is_open && !reads.is_volatile
}

/// Counts the work of evaluations, so that a caller can stop between two of them.
pub struct Meter {
    pub now: UnixMillis,
    pub steps: usize,
}

impl Meter {
    pub fn new(now: UnixMillis) -> Self {
        Self { now, steps: 0 }
    }

    /// Gives the ad one job's personal attributes, which cost about as much as an evaluation each.
    pub fn personalise(&mut self, ad: &mut Ad, attributes: Vec<(Name, Expr)>) {
        self.steps += OVERHEAD_STEPS * attributes.len();
        ad.extend(attributes);
    }

    pub fn eval(&mut self, expr: &Expr, ad: &Ad) -> Value {
        let seed = self.now.0.cast_unsigned().rotate_left(32) ^ self.steps as u64;
        let context = Context { my: ad, target: &Ad::default(), now: self.now.seconds(), seed };
        let mut steps_left = MAX_STEPS;
        let value = expr.eval_within(&context, &mut steps_left);
        self.steps += OVERHEAD_STEPS + MAX_STEPS - steps_left;
        value
    }
}

fn parse(attribute: &Attribute) -> Option<(Name, Expr)> {
    Some((attribute.name.as_str().into(), attribute.expression.parse().ok()?))
}
