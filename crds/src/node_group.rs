use std::collections::BTreeMap;

use k8s_openapi::{
    api::core::v1::{NodeSelectorRequirement, Toleration},
    apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement},
};
use kube::core::Duration;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::labels;

/// Also for a node whose group does not borrow, when it is lent or reclaimed by hand.
pub(crate) const DEFAULT_VACATE_BEFORE: std::time::Duration = std::time::Duration::from_mins(2);

/// Nodes that are treated alike.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct NodeGroup {
    /// Unique in the Pool, and not `lent-by-hand`. Members have it as their label `kondor.dev/group`.
    pub name: String,
    /// The group's nodes, by their labels. `{}` selects every node.
    pub selector: LabelSelector,
    /// The taints that any job may tolerate on the group's nodes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tolerations: Vec<Toleration>,
    /// The nodes are someone else's, and members only while a window is open. Not with `burst`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub borrow: Option<Borrow>,
    /// An autoscaler adds these nodes when jobs wait, and they are used last. Not with `borrow`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub burst: Option<Burst>,
    /// Whether a cordon or a NoSchedule taint makes running jobs `Vacate`, or lets them `Finish`.
    #[serde(default)]
    pub on_cordon: OnCordon,
    /// Which jobs the nodes take, and when those make way.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub policy: Policy,
    /// ClassAd expressions to add to the nodes' ads, or to replace what is there, by names that
    /// ignore case. A string needs quotes of its own, as in `Site: '"cern"'`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub attributes: BTreeMap<String, String>,
}

/// ClassAd expressions, in which `MY` is the machine and `TARGET` the job.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Policy {
    /// A job starts only where this is true. Unset: any job may.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// The machine prefers the jobs for which this is highest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rank: Option<String>,
    /// A job for which this is true gets SIGTERM, and goes back to the queue without using a retry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preempt: Option<String>,
    /// A job for which this is true is paused, and keeps its slot.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suspend: Option<String>,
    /// A paused job goes on once this is true. Only with `suspend`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub r#continue: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Borrow {
    /// The IANA zone of the weekly windows, such as `Europe/Berlin`.
    #[serde(default = "default_time_zone")]
    pub time_zone: String,
    /// Those that overlap or adjoin count as one. With none, the nodes are only lent by hand.
    #[serde(default)]
    pub windows: Vec<Window>,
    /// How long before the close jobs get SIGTERM.
    #[serde(default = "default_vacate_before")]
    pub vacate_before: Duration,
}

fn default_time_zone() -> String {
    "UTC".to_owned()
}

fn default_vacate_before() -> Duration {
    DEFAULT_VACATE_BEFORE.into()
}

/// Weekly, with `from` and `to`, or one-off, with `start` and `end`.
// The times stay text, so that one which can't be read spoils its group and not the whole Pool.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Window {
    /// The days on which it opens, such as `[Mon, Tue]`. Every day if left out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub days: Option<Vec<Day>>,
    /// The time of day at which it opens, such as "19:00".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// The time of day at which it closes, up to "24:00". One before `from` is on the next day.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// When it opens, such as "2027-03-26T12:00:00Z".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub start: Option<String>,
    /// When it closes, such as "2027-03-30T07:00:00+02:00".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub end: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Day {
    Mon,
    Tue,
    Wed,
    Thu,
    Fri,
    Sat,
    Sun,
}

impl Day {
    pub const ALL: [Self; 7] =
        [Self::Mon, Self::Tue, Self::Wed, Self::Thu, Self::Fri, Self::Sat, Self::Sun];
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Burst {
    /// How long jobs wait before nodes are asked for.
    #[serde(default = "default_burst_after")]
    pub after: Duration,
    /// The most slots and placeholder pods that the group has, taken together.
    pub max_slots: u32,
}

fn default_burst_after() -> Duration {
    std::time::Duration::from_secs(30).into()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum OnCordon {
    #[default]
    Vacate,
    Finish,
}

impl NodeGroup {
    /// Kondor's own labels are hidden, or a selector could undo its own work. One that can't be
    /// read selects nothing. It allocates nothing, as it is asked about every node again and again.
    pub fn selects(&self, node_labels: &BTreeMap<String, String>) -> bool {
        let value = |key: &str| node_labels.get(key).filter(|_| !labels::ON_NODES.contains(&key));
        let meets = |it: &LabelSelectorRequirement| {
            let (value, listed) = (value(&it.key), it.values.as_deref().unwrap_or_default());
            match (it.operator.as_str(), listed) {
                ("In", [_, ..]) => value.is_some_and(|value| listed.contains(value)),
                ("NotIn", [_, ..]) => value.is_none_or(|value| !listed.contains(value)),
                ("Exists", []) => value.is_some(),
                ("DoesNotExist", []) => value.is_none(),
                _ => false,
            }
        };
        let LabelSelector { match_labels, match_expressions } = &self.selector;
        match_labels.iter().flatten().all(|(key, wanted)| value(key) == Some(wanted))
            && match_expressions.iter().flatten().all(meets)
    }

    /// The selector, as the terms of a pod's node affinity.
    pub fn node_requirements(&self) -> impl Iterator<Item = NodeSelectorRequirement> + use<> {
        let LabelSelector { match_labels, match_expressions } = self.selector.clone();
        let by_label = match_labels.into_iter().flatten();
        let by_label = by_label.map(|(key, value)| (key, "In".to_owned(), Some(vec![value])));
        let by_expression = match_expressions.into_iter().flatten();
        by_label.chain(by_expression.map(|it| (it.key, it.operator, it.values))).map(
            |(key, operator, values)| {
                let values = values.filter(|values| !values.is_empty());
                NodeSelectorRequirement { key, operator, values }
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn selects(key: &str, operator: &str, values: Value) -> bool {
        let expression = json!({"key": key, "operator": operator, "values": values});
        let group = json!({"name": "g", "selector": {"matchExpressions": [expression]}});
        let node = serde_json::from_value(json!({"a": "1", labels::POOL: "p"})).unwrap();
        serde_json::from_value::<NodeGroup>(group).unwrap().selects(&node)
    }

    #[test]
    fn expressions_mean_what_they_do_in_kubernetes() {
        assert!(selects("a", "In", json!(["1", "2"])) && !selects("a", "In", json!(["2"])));
        assert!(selects("b", "NotIn", json!(["1"])) && !selects("a", "NotIn", json!(["1"])));
        assert!(selects("a", "Exists", json!([])) && !selects("b", "Exists", json!([])));
        assert!(
            selects("b", "DoesNotExist", json!([])) && !selects("a", "DoesNotExist", json!([]))
        );
    }

    #[test]
    fn a_selector_becomes_node_requirements_with_no_empty_list() {
        let exists = json!({"key": "b", "operator": "Exists", "values": []});
        let selector = json!({"matchLabels": {"a": "1"}, "matchExpressions": [exists]});
        let group: NodeGroup =
            serde_json::from_value(json!({"name": "g", "selector": selector})).unwrap();
        assert_eq!(
            json!(Vec::from_iter(group.node_requirements())),
            json!([{"key": "a", "operator": "In", "values": ["1"]}, {"key": "b", "operator": "Exists"}])
        );
    }

    #[test]
    fn a_bad_expression_or_one_of_kondors_labels_selects_nothing() {
        assert!(!selects("a", "NotIn", json!([])));
        assert!(!selects("a", "Near", json!(["1"])));
        assert!(!selects(labels::POOL, "Exists", json!([])));
    }
}
