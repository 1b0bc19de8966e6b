//! `GET namespaces/NAMESPACE/jobads/BATCH` takes an [`AdsQuery`] and gives an [`AdPage`].

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Scope;

pub const ADS: &str = "jobads";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct AdsQuery {
    pub scope: Scope,
    /// Such as `3,10-19`. Empty: every job.
    pub indexes: String,
    pub constraint: String,
    /// Names, separated by commas: these attributes and all that they refer to. Empty: all.
    pub projection: String,
    /// The first index to look at.
    pub from: u32,
    /// 0: as many as a page takes.
    pub limit: u32,
}

/// An ad is a map from names to expressions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AdPage {
    /// What several of the jobs have in common.
    pub shared: Vec<BTreeMap<String, String>>,
    /// By rising index. There may be none although more follow.
    pub items: Vec<JobAd>,
    /// The `from` of the next page. None on the last.
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct JobAd {
    pub index: u32,
    /// The position of the shared ad over which its own attributes are laid.
    pub shared: usize,
    pub attributes: BTreeMap<String, String>,
}
