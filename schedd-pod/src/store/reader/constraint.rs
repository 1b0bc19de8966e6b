//! Chooses jobs by an expression, which is evaluated once for all that it can't tell apart.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{ControlFlow, Range},
};

use kondor_classad::{Ad, Expr, Name, Value};
use kondor_protocol::v1::Variable;

use super::Snapshot;
use crate::{
    queue::{
        assignment::TemplateId,
        items,
        job_ad::{AdSource, INDEX_ATTRIBUTE, JobAds, Meter, Reading},
        queue_attributes::job_variables,
        records::{JobRecord, UnixMillis},
    },
    store::Error,
};

pub struct Constraint<'a> {
    snapshot: &'a Snapshot,
    /// Absent if every job is chosen.
    expr: Option<Expr>,
    source: AdSource<'a>,
    /// The names of the items' variables.
    variables: BTreeSet<&'a String>,
    tests: BTreeMap<TemplateId, Test>,
    meter: Meter,
    max_steps: usize,
}

struct Test {
    expr: Expr,
    ads: JobAds,
    reading: Reading,
    /// The names of the variables that it can read.
    variables: Vec<String>,
    /// Of the jobs that stand alike, those with the same index over this get the same answer.
    stride: u32,
}

impl<'a> Constraint<'a> {
    pub fn new(
        snapshot: &'a Snapshot,
        text: &str,
        max_steps: usize,
        now: UnixMillis,
    ) -> Result<Self, Error> {
        let expr =
            (!text.is_empty()).then(|| text.parse()).transpose().map_err(Error::BadConstraint)?;
        Ok(Self {
            snapshot,
            expr,
            source: AdSource::new(&snapshot.batch),
            variables: items::names(&snapshot.batch.items).collect(),
            tests: BTreeMap::new(),
            meter: Meter::new(now),
            max_steps,
        })
    }

    /// Hands `take` each run of chosen jobs. Breaks with the first index that was not dealt with,
    /// if `take` does or the steps run out.
    pub fn sift(
        &mut self,
        JobRecord { indexes, standing }: &JobRecord,
        mut take: impl FnMut(Range<u32>) -> Result<ControlFlow<u32>, Error>,
    ) -> Result<ControlFlow<u32>, Error> {
        let Some(expr) = &self.expr else { return take(indexes.clone()) };
        let (batch, template) = (&self.snapshot.batch, standing.variant.template);
        let test = self.tests.entry(template).or_insert_with(|| {
            Test::new(expr.clone(), self.source.ads(template), &self.variables, batch.items.count)
        });
        let amendment = batch.amendment(standing.variant);
        let mut ad = test.ads.of(indexes.start, standing, &amendment, self.meter.now);
        let mut first = indexes.start;
        while first < indexes.end {
            if self.meter.steps >= self.max_steps {
                return Ok(ControlFlow::Break(first));
            }
            let end = (first - first % test.stride).saturating_add(test.stride).min(indexes.end);
            ad.insert(INDEX_ATTRIBUTE, i64::from(first));
            let variables = if test.variables.is_empty() && !test.reading.is_personal {
                Vec::new()
            } else {
                self.snapshot.variables(first)?
            };
            if test.reading.is_personal {
                let all = job_variables(variables.clone(), batch.cluster, first);
                self.meter.personalise(&mut ad, test.ads.personal(&test.reading, &amendment, &all));
            }
            if test.is_met(&mut ad, variables, &mut self.meter)
                && let stop @ ControlFlow::Break(_) = take(first..end)?
            {
                return Ok(stop);
            }
            first = end;
        }
        Ok(ControlFlow::Continue(()))
    }
}

impl Test {
    /// `count` is the number of jobs for each item.
    fn new(expr: Expr, ads: JobAds, names: &BTreeSet<&String>, count: u32) -> Self {
        let reading = ads.reading([&expr]);
        let variables: Vec<_> =
            names.iter().copied().filter(|name| reading.reads(name)).cloned().collect();
        let stride = match () {
            () if reading.reads(INDEX_ATTRIBUTE) => 1,
            () if variables.is_empty() => u32::MAX,
            () => count.max(1),
        };
        Self { expr, ads, reading, variables, stride }
    }

    /// Variables are strings. If that makes an error, as in `alpha > 0.5`, those that read as
    /// numbers are tried as such. An attribute of the job hides a variable of its name.
    fn is_met(&self, ad: &mut Ad, mut variables: Vec<Variable>, meter: &mut Meter) -> bool {
        variables.retain(|it| {
            self.variables.binary_search(&it.name).is_ok()
                && ad.get(&Name::from(&*it.name)).is_none()
        });
        ad.extend(variables.iter().map(|it| (&*it.name, &*it.value)));
        let mut value = meter.eval(&self.expr, ad);
        if value == Value::Error && !variables.is_empty() {
            ad.extend(variables.iter().filter_map(|it| Some((&*it.name, number(&it.value)?))));
            value = meter.eval(&self.expr, ad);
        }
        for variable in variables {
            ad.remove(&Name::from(&*variable.name));
        }
        value.is_true()
    }
}

fn number(text: &str) -> Option<Value> {
    let real = || text.parse().ok().filter(|it: &f64| it.is_finite()).map(Value::Real);
    text.parse().ok().map(Value::Int).or_else(real)
}
