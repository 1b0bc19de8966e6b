//! The command line of `condor_qedit`: which jobs, and then their new values.

use std::collections::{BTreeMap, BTreeSet};

use kondor_classad::Expr;

use crate::condor::{
    Failure,
    act::own_jobs,
    arguments::{Argument, Arguments, BadArgument, Flag, JobId, Selection, Selector, expression},
};

pub const USAGE: &str = "\
Usage: condor_qedit [OPTION...] ((CLUSTER.PROC | CLUSTER)... | OWNER) (NAME VALUE | NAME=VALUE)...
  -constraint EXPR  only where EXPR is true; with no id or owner, among your jobs
  -dry-run          count the jobs, and change none
  -jobids LIST      only these jobs and clusters
  -name NAME        the AccessPoint
  -owner OWNER      only this owner's jobs";

#[derive(Clone, Copy)]
enum Switch {
    Constraint,
    DryRun,
    Help,
    Ids,
    Name,
    Owner,
}

const FLAGS: &[Flag<Switch>] = &[
    Flag::new("constraint", 1, Switch::Constraint),
    Flag::new("dry-run", 3, Switch::DryRun),
    Flag::new("help", 1, Switch::Help),
    Flag::new("jobids", 1, Switch::Ids),
    Flag::new("name", 1, Switch::Name),
    Flag::new("owner", 1, Switch::Owner),
];

#[derive(Default)]
pub struct Order {
    pub access_point: Option<String>,
    pub is_dry_run: bool,
    /// Expressions by name, as they were typed.
    pub values: BTreeMap<String, String>,
    clusters: BTreeSet<u64>,
    jobs: BTreeSet<JobId>,
    owner: Option<String>,
    /// The owner is one too, so that it narrows the ids. Each has its text, for a failure.
    constraints: Vec<(String, Expr)>,
}

impl Order {
    /// `None` if it asks for help.
    pub fn parse(words: Vec<String>) -> Result<Option<Self>, Failure> {
        let misuse = |why: &str| Failure::Said(format!("condor_qedit : {why}\n{USAGE}"));
        let mut order = Self::default();
        let mut arguments = Arguments::new(words);
        while let Some(argument) = arguments.next(FLAGS)? {
            match argument {
                Argument::Flag(Switch::Constraint) => {
                    let text = arguments.value()?;
                    let expr = expression(&text)?;
                    order.constraints.push((text, expr));
                }
                Argument::Flag(Switch::DryRun) => order.is_dry_run = true,
                Argument::Flag(Switch::Help) => return Ok(None),
                Argument::Flag(Switch::Ids) => order.add_ids(&arguments.value()?)?,
                Argument::Flag(Switch::Name) => order.access_point = Some(arguments.value()?),
                Argument::Flag(Switch::Owner) => order.add_owner(&arguments.value()?)?,
                Argument::Word(word) if order.values.is_empty() && starts_as_id(&word) => {
                    order.add_ids(&word)?;
                }
                Argument::Word(word) if !order.chooses_jobs() => order.add_owner(&word)?,
                Argument::Word(word) => {
                    let missing =
                        |_| misuse(&format!("expression required after attribute {word}"));
                    let (name, value) = match word.split_once('=') {
                        Some((name, value)) => (name, value.into()),
                        None => (word.as_str(), arguments.value().map_err(missing)?),
                    };
                    order.values.insert(name.trim().into(), value);
                }
            }
        }
        if order.values.is_empty() {
            return Err(misuse("Error - no attributes specified."));
        }
        Ok(Some(order))
    }

    fn add_ids(&mut self, list: &str) -> Result<(), BadArgument> {
        for word in list.replace(", ", ",").split([',', ' ']) {
            match word.parse()? {
                Selector::Cluster(cluster) => self.clusters.insert(cluster),
                Selector::Job(id) => self.jobs.insert(id),
                _ => return Err(BadArgument::Selector(word.into())),
            };
        }
        Ok(())
    }

    fn add_owner(&mut self, owner: &str) -> Result<(), BadArgument> {
        let text = format!("Owner=={}", Expr::from(owner));
        let expr = expression(&text)?;
        self.constraints.push((text, expr));
        self.owner = Some(owner.into());
        Ok(())
    }

    fn names_ids(&self) -> bool {
        !(self.clusters.is_empty() && self.jobs.is_empty())
    }

    fn chooses_jobs(&self) -> bool {
        self.names_ids() || !self.constraints.is_empty()
    }

    pub fn selection(&self) -> Selection {
        let owner = self.owner.clone().map_or_else(own_jobs, Selector::Owner);
        let owner = (!self.names_ids()).then_some(owner);
        let clusters = self.clusters.iter().copied().map(Selector::Cluster);
        let jobs = self.jobs.iter().copied().map(Selector::Job);
        let constraints = self.constraints.iter().map(|it| Selector::Constraint(it.1.clone()));
        Selection(clusters.chain(jobs).chain(owner).chain(constraints).collect())
    }

    /// The jobs, if nothing but single jobs is named. All of them must then exist.
    pub fn lone_jobs(&self) -> Vec<JobId> {
        let is_all = self.clusters.is_empty() && self.constraints.is_empty();
        self.jobs.iter().copied().filter(|_| is_all).collect()
    }

    /// The choice of jobs as one expression.
    pub fn description(&self) -> String {
        let clusters = self.clusters.iter().map(|cluster| format!("ClusterId == {cluster} "));
        let jobs = (self.jobs.iter())
            .map(|id| format!("( ClusterId == {} && ProcId == {} )", id.cluster, id.index));
        let ids = clusters.chain(jobs).collect::<Vec<_>>().join("|| ");
        let mut terms: Vec<_> = self.constraints.iter().map(|it| it.0.as_str()).collect();
        terms.extend(self.names_ids().then_some(ids.as_str()));
        format!("( ({}) )", terms.join(") && ("))
    }
}

/// No attribute's name does.
fn starts_as_id(word: &str) -> bool {
    word.starts_with(|it: char| it.is_ascii_digit())
}
