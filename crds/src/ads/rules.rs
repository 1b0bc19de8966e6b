//! A node group's policy and attributes, and which of them are in force.

use std::collections::BTreeMap;

use kondor_classad::{Ad, Expr, Scope};

use super::{BadExpression, parse, parse_attributes, per_job::parse_for_matching};
use crate::{GoodPolicy, NodeGroup, Policy, Pool};

/// A group's `attributes` and `policy`, parsed.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub attributes: Ad,
    pub start: Option<Expr>,
    pub rank: Option<Expr>,
    pub preempt: Option<Expr>,
    pub suspend: Option<Expr>,
    /// The policy's `continue`.
    pub resume: Option<Expr>,
}

impl Rules {
    fn new(policy: &Policy, attributes: &BTreeMap<String, String>) -> Result<Self, BadExpression> {
        let attributes = parse_attributes("attributes", attributes, &[])?;
        let for_matching = |field, text: &Option<String>| {
            let parse = |text| parse_for_matching(field, text, &attributes, Scope::Target);
            text.as_deref().map(parse).transpose()
        };
        let for_running =
            |field, text: &Option<String>| text.as_deref().map(|it| parse(field, it)).transpose();
        Ok(Self {
            start: for_matching("policy.start", &policy.start)?,
            rank: for_matching("policy.rank", &policy.rank)?,
            preempt: for_running("policy.preempt", &policy.preempt)?,
            suspend: for_running("policy.suspend", &policy.suspend)?,
            resume: for_running("policy.continue", &policy.r#continue)?,
            attributes,
        })
    }
}

impl NodeGroup {
    /// As they are in the spec, whether or not they are in force.
    pub fn rules(&self) -> Result<Rules, BadExpression> {
        Rules::new(&self.policy, &self.attributes)
    }
}

impl Pool {
    /// The group's own rules, or its last good ones if those have an error. None if it never had
    /// any: its nodes then take no job.
    pub fn rules_in_force(&self, group: &NodeGroup) -> Option<Rules> {
        group.rules().ok().or_else(|| {
            let kept = self.kept_policy(group)?;
            Rules::new(&kept.policy, &kept.attributes).ok()
        })
    }

    /// What the status should keep, for `rules_in_force` to fall back on after the next edit.
    pub fn last_good_policies(&self) -> Vec<GoodPolicy> {
        let last_good = |group: &NodeGroup| match group.rules() {
            Ok(_) => Some(GoodPolicy {
                group: group.name.clone(),
                policy: group.policy.clone(),
                attributes: group.attributes.clone(),
            }),
            Err(_) => self.kept_policy(group).cloned(),
        };
        self.spec.node_groups.iter().filter_map(last_good).collect()
    }

    fn kept_policy(&self, group: &NodeGroup) -> Option<&GoodPolicy> {
        self.status.as_ref()?.last_good_policies.iter().find(|it| it.group == group.name)
    }
}
