//! The query of a list. What it cannot honour is refused, since ignoring a selector would answer
//! another question.

use kondor_crds::{
    labels,
    queue::{BATCH_LABEL, JobState, STATE_FIELD, dns_label, dns_subdomain},
};
use kondor_protocol::limits::MAX_PAGE_JOBS;
use serde::Deserialize;

use crate::{
    failure::Failure,
    queue::{Cursor, Filter, Selection},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListQuery {
    label_selector: String,
    field_selector: String,
    constraint: String,
    limit: u64,
    #[serde(rename = "continue")]
    token: String,
    watch: Option<String>,
    resource_version_match: String,
}

impl ListQuery {
    pub fn selection(&self, namespace: Option<&str>) -> Result<Selection, Failure> {
        self.refuse_other_times()?;
        let batch = label(&self.label_selector, BATCH_LABEL)?;
        let constraint = Some(self.constraint.clone()).filter(|it| !it.is_empty());
        Ok(Selection {
            namespace: namespace.map(dns_label).transpose()?,
            batch: batch.map(dns_subdomain).transpose()?,
            filter: Filter::new(states(&self.field_selector)?, constraint)?,
            limit: match u32::try_from(self.limit) {
                Ok(limit @ 1..MAX_PAGE_JOBS) => limit,
                _ => MAX_PAGE_JOBS,
            },
            from: if self.token.is_empty() { Cursor::default() } else { self.token.parse()? },
        })
    }

    /// The Pool that a list of `what` is narrowed to. As Kubernetes allows, `limit` has no effect.
    pub fn pool(&self, what: &str) -> Result<Option<String>, Failure> {
        self.refuse_other_times()?;
        if !self.field_selector.trim().is_empty() {
            return Err(Failure::BadRequest(format!("a list of {what} takes no field selector")));
        }
        if !self.constraint.is_empty() {
            return Err(Failure::BadRequest(format!("a list of {what} takes no constraint")));
        }
        if !self.token.is_empty() {
            return Err(Failure::BadRequest(format!("a list of {what} has only one page")));
        }
        Ok(label(&self.label_selector, labels::POOL)?.map(dns_subdomain).transpose()?)
    }

    fn refuse_other_times(&self) -> Result<(), Failure> {
        if self.watch.as_ref().is_some_and(|it| it != "0" && !it.eq_ignore_ascii_case("false")) {
            return Err(Failure::UnsupportedVerb("watch".into()));
        }
        if self.resource_version_match == "Exact" {
            return Err(Failure::BadRequest("a list can only show things as they are now".into()));
        }
        Ok(())
    }
}

/// The value in `KEY=VALUE` or `KEY==VALUE`; `None` for an empty selector.
fn label<'a>(selector: &'a str, key: &str) -> Result<Option<&'a str>, Failure> {
    match term(selector) {
        None if selector.trim().is_empty() => Ok(None),
        Some((left, true, value)) if left == key && !value.contains(',') => Ok(Some(value)),
        _ => Err(Failure::BadRequest(format!(
            "the label selector {selector:?} is not supported: use {key}=VALUE"
        ))),
    }
}

/// The states that meet every term of a field selector. Empty for an empty selector.
fn states(selector: &str) -> Result<Vec<JobState>, Failure> {
    if selector.trim().is_empty() {
        return Ok(Vec::new());
    }
    let refuse = |why: &str| Failure::BadRequest(format!("the field selector {selector:?} {why}"));
    let mut states = JobState::ALL.to_vec();
    for text in selector.split(',') {
        let Some((STATE_FIELD, is_equal, value)) = term(text) else {
            return Err(refuse("is not supported: use state=STATE or state!=STATE"));
        };
        let named: JobState = value.parse()?;
        states.retain(|state| (*state == named) == is_equal);
    }
    if states.is_empty() {
        return Err(refuse("leaves no state: a job must meet all of its terms"));
    }
    Ok(states)
}

/// The key, whether it must equal the value, and the value.
fn term(text: &str) -> Option<(&str, bool, &str)> {
    [("!=", false), ("==", true), ("=", true)].into_iter().find_map(|(operator, is_equal)| {
        text.split_once(operator).map(|(key, value)| (key.trim(), is_equal, value.trim()))
    })
}

#[cfg(test)]
mod tests {
    use JobState::*;

    use super::*;

    #[test]
    fn a_label_selector_is_one_equality() {
        assert_eq!(label("", "key"), Ok(None));
        for selector in ["key=a", "key==a", " key = a "] {
            assert_eq!(label(selector, "key"), Ok(Some("a")));
        }
        for selector in ["key", "key!=a", "key in (a)", "a=b", "key=a,a=b"] {
            assert!(label(selector, "key").is_err(), "{selector}");
        }
    }

    #[test]
    fn a_state_meets_every_term() {
        assert_eq!(states(""), Ok(vec![]));
        assert_eq!(states("state==held"), Ok(vec![Held]));
        assert_eq!(states("state=Held, state != Idle"), Ok(vec![Held]));
        assert_eq!(
            states("state!=Idle,state!=Running,state!=Held"),
            Ok(vec![Succeeded, Failed, Removed])
        );
        for selector in ["state", "a=b", "state=Idle,", "state!=Done", "state=Idle,state=Held"] {
            assert!(states(selector).is_err(), "{selector}");
        }
    }

    #[test]
    fn a_page_is_bounded_whatever_the_limit() {
        let page = |limit| ListQuery { limit, ..Default::default() }.selection(None).unwrap().limit;
        assert_eq!([0, 7, 5_001, u64::MAX].map(page), [5_000, 7, 5_000, 5_000]);
    }
}
