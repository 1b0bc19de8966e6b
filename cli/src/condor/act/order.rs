//! The command line that `condor_hold`, `condor_release` and `condor_rm` share.

use kondor_classad::Expr;
use kondor_crds::queue::Verb;

use super::{Change, Deed, own_jobs};
use crate::condor::{
    Failure,
    arguments::{Argument, Arguments, Flag, JobId, Selection, Selector, expression},
};

#[derive(Clone, Copy)]
enum Switch {
    All,
    Constraint,
    Force,
    Help,
    Name,
    Reason,
}

const FLAGS: &[Flag<Switch>] = &[
    Flag::new("all", 1, Switch::All),
    Flag::new("constraint", 1, Switch::Constraint),
    Flag::new("forcex", 1, Switch::Force),
    Flag::new("help", 1, Switch::Help),
    Flag::new("name", 1, Switch::Name),
    Flag::new("reason", 1, Switch::Reason),
];

pub fn usage(deed: Deed) -> String {
    let force = match deed {
        Deed::Remove | Deed::Force => "\n  -forcex           confirm that removed jobs are gone",
        Deed::Hold | Deed::Release => "",
    };
    format!(
        "Usage: {} [OPTION...] (CLUSTER.PROC | CLUSTER | OWNER)...
  -all              all of your jobs
  -constraint EXPR  only where EXPR is true; with no cluster or owner, among your jobs
  -name NAME        the AccessPoint
  -reason TEXT      why, for the jobs' ads and logs{force}",
        deed.command()
    )
}

pub struct Order {
    pub deed: Deed,
    pub access_point: Option<String>,
    /// Each gets an answer of its own.
    pub jobs: Vec<JobId>,
    reason: Option<String>,
    is_all: bool,
    clusters_and_owners: Vec<Selector>,
    /// With the text as it was typed, which the answer repeats.
    constraints: Vec<(String, Expr)>,
}

/// The jobs that get one answer together.
pub struct Group {
    pub selection: Selection,
    /// What follows "all jobs".
    pub description: String,
}

impl Order {
    /// `None` if it asks for help.
    pub fn parse(deed: Deed, words: Vec<String>) -> Result<Option<Self>, Failure> {
        let misuse = |why: &str| Failure::Said(format!("{why}\n{}", usage(deed)));
        let mut order = Self {
            deed,
            access_point: None,
            jobs: Vec::new(),
            reason: None,
            is_all: false,
            clusters_and_owners: Vec::new(),
            constraints: Vec::new(),
        };
        let mut arguments = Arguments::new(words);
        while let Some(argument) = arguments.next(FLAGS)? {
            match argument {
                Argument::Flag(Switch::All) => order.is_all = true,
                Argument::Flag(Switch::Constraint) => {
                    let text = arguments.value()?;
                    let expr = expression(&text)?;
                    order.constraints.push((text, expr));
                }
                Argument::Flag(Switch::Force) if deed == Deed::Remove => order.deed = Deed::Force,
                Argument::Flag(Switch::Force) => {
                    return Err(misuse("-forcex is only valid with condor_rm"));
                }
                Argument::Flag(Switch::Help) => return Ok(None),
                Argument::Flag(Switch::Name) => order.access_point = Some(arguments.value()?),
                Argument::Flag(Switch::Reason) => order.reason = Some(arguments.value()?),
                Argument::Word(word) => match word.parse()? {
                    Selector::Job(id) => order.jobs.push(id),
                    other => order.clusters_and_owners.push(other),
                },
            }
        }
        let is_named = !(order.jobs.is_empty() && order.clusters_and_owners.is_empty());
        if order.is_all && is_named {
            let command = deed.command();
            return Err(Failure::Said(format!("{command}: can't mix -all with other constraints")));
        }
        if !(order.is_all || is_named || order.has_constraint()) {
            return Err(misuse("You did not specify any jobs"));
        }
        Ok(Some(order))
    }

    pub fn has_constraint(&self) -> bool {
        !self.constraints.is_empty()
    }

    pub fn change(&self, verb: Verb) -> Change {
        let reason = self.reason.clone().filter(|it| !it.is_empty());
        Change::of_state(verb, reason.unwrap_or_else(|| format!("via {}", self.deed.command())))
    }

    pub fn group(&self) -> Option<Group> {
        let mut selectors = self.clusters_and_owners.clone();
        if selectors.is_empty() {
            selectors.push((self.is_all || self.has_constraint()).then(own_jobs)?);
        }
        selectors.extend(self.constraints.iter().map(|it| Selector::Constraint(it.1.clone())));
        Some(Group { selection: Selection(selectors), description: self.description() })
    }

    fn description(&self) -> String {
        match (self.constraints.as_slice(), self.clusters_and_owners.as_slice()) {
            ([], []) => return String::new(),
            ([], [Selector::Cluster(cluster)]) => return format!(" in cluster {cluster}"),
            ([], [Selector::Owner(owner)]) => return format!(" of user \"{owner}\""),
            _ => {}
        }
        let alternative = |selector: &Selector| match selector {
            Selector::Cluster(cluster) => Some(format!("ClusterId == {cluster}")),
            Selector::Owner(owner) => Some(format!("Owner == \"{owner}\"")),
            _ => None,
        };
        let named: Vec<_> = self.clusters_and_owners.iter().filter_map(alternative).collect();
        let mut terms: Vec<_> = self.constraints.iter().map(|it| it.0.clone()).collect();
        terms.extend((!named.is_empty()).then(|| named.join(" || ")));
        match terms.as_slice() {
            [term] => format!(" matching constraint ({term})"),
            _ => format!(" matching constraint (({}))", terms.join(") && (")),
        }
    }
}
