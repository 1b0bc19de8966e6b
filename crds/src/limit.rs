use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::PoolSpec;

pub(crate) const MAX_LIMIT_NAME_LENGTH: usize = 63;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Limit {
    /// The units that the Pool's slots may hold at once.
    pub capacity: u32,
}

/// Whether the schema would take this as the name of a limit: `name`, or `set.member`.
pub fn is_limit_name(name: &str) -> bool {
    let is_word = |word: &str| {
        !word.is_empty() && word.chars().all(|it| it.is_ascii_alphanumeric() || "_-".contains(it))
    };
    name.len() <= MAX_LIMIT_NAME_LENGTH
        && name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.splitn(2, '.').all(is_word)
}

impl PoolSpec {
    /// The limit's own capacity, or else its set's, or else the default. With none it is uncapped.
    pub fn capacity_of(&self, name: &str) -> Option<u32> {
        let find = |limits: &BTreeMap<String, Limit>, name: &str| {
            limits.iter().find(|(it, _)| it.eq_ignore_ascii_case(name)).map(|(_, limit)| *limit)
        };
        let of_set = || find(&self.limit_sets, name.split_once('.')?.0);
        find(&self.limits, name).or_else(of_set).or(self.default_limit).map(|it| it.capacity)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_capacity_is_the_limits_own_or_its_sets_or_the_default() {
        let mut spec: PoolSpec = serde_json::from_value(json!({
            "nodeGroups": [],
            "limits": {"Net": {"capacity": 1}, "DB.main": {"capacity": 2}},
            "limitSets": {"Db": {"capacity": 3}},
            "defaultLimit": {"capacity": 4},
        }))
        .unwrap();
        let names = ["net", "db.main", "db.other", "db", "net.other"];
        assert_eq!(names.map(|name| spec.capacity_of(name)), [1, 2, 3, 4, 4].map(Some));
        spec.default_limit = None;
        assert_eq!(spec.capacity_of("db"), None);
    }

    #[test]
    fn a_name_is_one_word_or_two() {
        for name in ["a", "_1", "Net-2", "db.0", &"a".repeat(63)] {
            assert!(is_limit_name(name), "{name}");
        }
        for name in ["", "1a", "-a", ".a", "a.", "a.b.c", "a b", "a:2", "é", &"a".repeat(64)] {
            assert!(!is_limit_name(name), "{name}");
        }
    }
}
