//! What is wrong with a Pool's spec, although the API server took it.

use std::collections::BTreeMap;

use kondor_crds::{
    NodeGroup, Pool,
    tenure::{Kind, ScheduleError},
};

use crate::control::conditions::{
    CATCH_ALL_AFTER_BORROW, Finding, GROUP_SHADOWED, INVALID_POLICY, INVALID_SCHEDULE,
};

pub fn findings(pool: &Pool) -> impl Iterator<Item = Finding> {
    let groups = &pool.spec.node_groups;
    [invalid_policy(pool), invalid_schedule(groups), catch_all(groups), shadowed(groups)]
        .into_iter()
        .flatten()
}

fn invalid_policy(pool: &Pool) -> Option<Finding> {
    let line = |group: &NodeGroup| {
        let fault = group.rules().err()?;
        let outcome = match pool.rules_in_force(group) {
            Some(_) => "keeps its last good policy and attributes",
            None => "takes no job",
        };
        Some(format!("group {} {outcome}: {fault}", group.name))
    };
    let lines: Vec<_> = pool.spec.node_groups.iter().filter_map(line).collect();
    (!lines.is_empty()).then(|| Finding::yes(INVALID_POLICY, "BadExpression", lines.join("; ")))
}

fn invalid_schedule(groups: &[NodeGroup]) -> Option<Finding> {
    let faults: Vec<_> =
        groups.iter().filter_map(|it| Some((&it.name, it.borrow.as_ref()?.fault()?))).collect();
    let reason = match faults.first()?.1 {
        ScheduleError::UnknownZone(_) => "UnknownTimeZone",
        ScheduleError::BadWindow(_) => "BadWindow",
    };
    let lines = faults.iter().map(|(name, fault)| format!("group {name} lends nothing: {fault}"));
    Some(Finding::yes(INVALID_SCHEDULE, reason, lines.collect::<Vec<_>>().join("; ")))
}

fn catch_all(groups: &[NodeGroup]) -> Option<Finding> {
    let mut groups = groups.iter();
    let borrowed = &groups.find(|it| it.kind() == Kind::Borrowed)?.name;
    let catch_all = groups.find(|it| it.selects(&BTreeMap::new()))?;
    (catch_all.kind() != Kind::Borrowed).then(|| {
        let message = format!(
            "group {} selects nodes with no labels, so a node that is relabelled out of the \
             borrowed group {borrowed} would stay in the Pool day and night",
            catch_all.name
        );
        Finding::yes(CATCH_ALL_AFTER_BORROW, CATCH_ALL_AFTER_BORROW, message)
    })
}

fn shadowed(groups: &[NodeGroup]) -> Option<Finding> {
    let mut groups = groups.iter();
    let all = groups.find(|it| {
        it.selects(&BTreeMap::new())
            && it.selector.match_expressions.iter().flatten().next().is_none()
    })?;
    let hidden = groups.find(|it| it.kind() != Kind::Own)?;
    (all.kind() != Kind::Borrowed).then(|| {
        let message = format!(
            "group {} selects every node and comes first, so it takes the nodes of group {} and \
             keeps them day and night",
            all.name, hidden.name
        );
        Finding::yes(GROUP_SHADOWED, GROUP_SHADOWED, message)
    })
}
