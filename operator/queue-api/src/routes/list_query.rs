//! The query of a list. What it cannot honour is refused, since ignoring a selector would answer
//! another question.

use kondor_crds::{
    labels,
    queue::{BATCH_LABEL, STATE_FIELD, dns_label, dns_subdomain},
};
use kondor_protocol::limits::MAX_PAGE_JOBS;
use serde::Deserialize;

use crate::{
    failure::Failure,
    queue::{Cursor, Selection},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ListQuery {
    label_selector: String,
    field_selector: String,
    limit: u64,
    #[serde(rename = "continue")]
    token: String,
    watch: Option<String>,
    resource_version_match: String,
}

impl ListQuery {
    pub fn selection(&self, namespace: Option<&str>) -> Result<Selection, Failure> {
        self.refuse_other_times()?;
        let batch = equality("label", &self.label_selector, BATCH_LABEL)?;
        let state = equality("field", &self.field_selector, STATE_FIELD)?;
        Ok(Selection {
            namespace: namespace.map(dns_label).transpose()?,
            batch: batch.map(dns_subdomain).transpose()?,
            state: state.map(str::parse).transpose()?,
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
        if !self.token.is_empty() {
            return Err(Failure::BadRequest(format!("a list of {what} has only one page")));
        }
        Ok(equality("label", &self.label_selector, labels::POOL)?.map(dns_subdomain).transpose()?)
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
fn equality<'a>(kind: &str, selector: &'a str, key: &str) -> Result<Option<&'a str>, Failure> {
    match selector.split_once("==").or_else(|| selector.split_once('=')) {
        None if selector.trim().is_empty() => Ok(None),
        Some((left, value)) if left.trim() == key && !value.contains(',') => Ok(Some(value.trim())),
        _ => Err(Failure::BadRequest(format!(
            "the {kind} selector {selector:?} is not supported: use {key}=VALUE"
        ))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_selector_is_one_equality() {
        let value = |selector| equality("field", selector, "state");
        assert_eq!(value(""), Ok(None));
        for selector in ["state=Idle", "state==Idle", " state = Idle "] {
            assert_eq!(value(selector), Ok(Some("Idle")));
        }
        for selector in ["state", "state!=Idle", "state in (Idle)", "a=b", "state=Idle,a=b"] {
            assert!(value(selector).is_err(), "{selector}");
        }
    }

    #[test]
    fn a_page_is_bounded_whatever_the_limit() {
        let page = |limit| ListQuery { limit, ..Default::default() }.selection(None).unwrap().limit;
        assert_eq!([0, 7, 5_001, u64::MAX].map(page), [5_000, 7, 5_000, 5_000]);
    }
}
