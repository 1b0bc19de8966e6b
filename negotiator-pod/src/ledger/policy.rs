//! The Pool's settings, with its expressions parsed.

use std::{collections::BTreeMap, sync::Arc};

use jiff::tz::TimeZone;
use k8s_openapi::api::core::v1::Toleration;
use kondor_classad::{Ad, Expr, Scope};
use kondor_crds::{
    NodeGroup, OnCordon, Pool, PoolSpec, ShareTerms,
    ads::Rules,
    tenure::{Kind, LENT_GROUP},
};
use kondor_protocol::v1::{JobPolicy, Significant};

use super::{
    ads::{self, Reading},
    books::AccountName,
};

pub type GroupName = Arc<str>;

#[derive(PartialEq)]
pub struct Group {
    pub name: GroupName,
    pub kind: Kind,
    pub tolerations: Vec<Toleration>,
    pub on_cordon: OnCordon,
    /// That of `ClockMin` and `ClockDay`.
    pub zone: TimeZone,
    /// `None` if they have never been free of errors.
    pub rules: Option<Rules>,
    /// What those that matching evaluates read of a machine.
    pub reading: Reading,
}

impl Group {
    fn new(pool: &Pool, group: &NodeGroup) -> Arc<Self> {
        let rules = pool.rules_in_force(group);
        Arc::new(Self {
            name: group.name.as_str().into(),
            kind: group.kind(),
            tolerations: group.tolerations.clone(),
            on_cordon: group.on_cordon,
            zone: group.time_zone(),
            reading: Reading::by(rules.iter().flat_map(expressions_in_matching)),
            rules,
        })
    }

    pub fn ranks_jobs(&self) -> bool {
        self.rules.as_ref().is_some_and(|rules| rules.rank.is_some())
    }

    /// What the startd of this machine does to running jobs.
    pub fn job_policy(&self, machine: &Ad) -> JobPolicy {
        let acts = |rules: &&Rules| rules.preempt.is_some() || rules.suspend.is_some();
        let Some(rules) = self.rules.as_ref().filter(acts) else { return JobPolicy::default() };
        let [preempt, suspend, resume] = [&rules.preempt, &rules.suspend, &rules.resume]
            .map(|expr| expr.as_ref().map(Expr::to_string).unwrap_or_default());
        JobPolicy { machine: ads::attributes(machine), preempt, suspend, resume }
    }
}

fn expressions_in_matching(rules: &Rules) -> impl Iterator<Item = &Expr> {
    let policy = [&rules.start, &rules.rank, &rules.preempt].into_iter().flatten();
    policy.chain(rules.attributes.iter().map(|(_, expr)| expr))
}

pub struct Policy {
    pub pool: Arc<Pool>,
    pub groups: BTreeMap<String, Arc<Group>>,
    /// What the groups' expressions read of a job.
    pub significant: Significant,
}

impl Policy {
    pub fn new(pool: Arc<Pool>) -> Self {
        let lent = NodeGroup { name: LENT_GROUP.into(), ..NodeGroup::default() };
        let groups = pool.spec.node_groups.iter().chain([&lent]);
        let groups: BTreeMap<_, _> =
            groups.map(|group| (group.name.clone(), Group::new(&pool, group))).collect();
        let rules = groups.values().filter_map(|group| group.rules.as_ref());
        let references =
            rules.flat_map(expressions_in_matching).flat_map(|expr| expr.reads().references);
        let mut names: Vec<_> = references
            .filter(|it| it.scope != Scope::My)
            .map(|it| it.name.as_str().to_ascii_lowercase())
            .collect();
        names.sort();
        names.dedup();
        let all = groups.values().any(|group| group.reading.is_open());
        Self { pool, groups, significant: Significant { names, all } }
    }

    pub fn spec(&self) -> &PoolSpec {
        &self.pool.spec
    }

    pub fn name(&self) -> &str {
        self.pool.metadata.name.as_deref().unwrap_or_default()
    }

    /// Most changes of a Pool are of its status alone.
    pub fn decides_as(&self, other: &Self) -> bool {
        self.pool.spec == other.pool.spec
            && self.pool.metadata.annotations == other.pool.metadata.annotations
            && self.groups == other.groups
    }

    pub fn max_slots(&self, group: &str) -> Option<u32> {
        let group = self.spec().node_groups.iter().find(|it| it.name == group)?;
        Some(group.burst.as_ref()?.max_slots)
    }

    /// An account's terms, and the most jobs that it may run.
    pub fn terms_of(&self, name: &AccountName) -> (ShareTerms, Option<u32>) {
        let shares = &self.spec().fair_share;
        let namespace = shares.namespaces.iter().find(|it| it.name == name.namespace);
        let Some(owner) = &name.owner else {
            return (namespace.map(|it| it.terms.clone()).unwrap_or_default(), None);
        };
        let owner = namespace.and_then(|it| it.owners.iter().find(|it| it.name == *owner));
        let cap = owner.and_then(|it| it.max_jobs_running).or(shares.max_jobs_running_per_owner);
        (owner.map(|it| it.terms.clone()).unwrap_or_default(), cap)
    }
}
