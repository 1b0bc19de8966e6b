use std::{borrow::Cow, fmt, str::FromStr};

use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;
use kube::core::Duration;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

/// How the Pool is divided between namespaces, and a namespace's part between its owners.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct FairShare {
    /// The time in which past usage comes to count half.
    pub half_life: Duration,
    /// The most jobs that one owner of one namespace runs at once, unless it has a cap of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_jobs_running_per_owner: Option<u32>,
    /// A namespace that is not listed has weight 1, no floor and no ceiling.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub namespaces: Vec<NamespaceShare>,
}

impl Default for FairShare {
    fn default() -> Self {
        Self {
            half_life: std::time::Duration::from_hours(24).into(),
            max_jobs_running_per_owner: None,
            namespaces: Vec::new(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct NamespaceShare {
    /// The namespace, which need not exist yet.
    pub name: String,
    #[serde(flatten)]
    pub terms: ShareTerms,
    /// An owner that is not listed has weight 1, no floor and no ceiling.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub owners: Vec<OwnerShare>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct OwnerShare {
    /// As in a JobBatch's `owner`. Batches that name none belong to `default`.
    pub name: String,
    #[serde(flatten)]
    pub terms: ShareTerms,
    /// The most jobs that it runs at once, in place of `maxJobsRunningPerOwner`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_jobs_running: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShareTerms {
    /// Over time, those that have jobs waiting get cores in proportion to their weights.
    #[serde(default = "default_weight")]
    pub weight: f64,
    /// It is served first until it holds this: whole cores, or a part of the Pool's such as "25%".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub floor: Option<Portion>,
    /// The most that it holds, even if cores stay idle. Written like `floor`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ceiling: Option<Portion>,
}

fn default_weight() -> f64 {
    1.0
}

impl Default for ShareTerms {
    fn default() -> Self {
        Self { weight: default_weight(), floor: None, ceiling: None }
    }
}

/// Whole cores, or a whole percentage of the cores that the Pool has at present.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "IntOrString", into = "IntOrString")]
pub enum Portion {
    Cores(u32),
    Percent(u8),
}

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is neither whole cores nor a whole percentage from 0% to 100%")]
pub struct BadPortion(String);

impl Portion {
    pub fn millicores(&self, pool_millicores: i64) -> i64 {
        match *self {
            Self::Cores(cores) => i64::from(cores) * 1000,
            Self::Percent(percent) => pool_millicores.saturating_mul(percent.into()) / 100,
        }
    }
}

impl FromStr for Portion {
    type Err = BadPortion;

    fn from_str(text: &str) -> Result<Self, BadPortion> {
        let portion = match text.strip_suffix('%') {
            Some(it) => it.parse().ok().filter(|it| *it <= 100).map(Self::Percent),
            None => text.parse().ok().map(Self::Cores),
        };
        portion.ok_or_else(|| BadPortion(text.to_owned()))
    }
}

impl fmt::Display for Portion {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Cores(cores) => write!(formatter, "{cores}"),
            Self::Percent(percent) => write!(formatter, "{percent}%"),
        }
    }
}

impl TryFrom<IntOrString> for Portion {
    type Error = BadPortion;

    fn try_from(value: IntOrString) -> Result<Self, BadPortion> {
        match value {
            IntOrString::Int(cores) => cores.to_string().parse(),
            IntOrString::String(text) => text.parse(),
        }
    }
}

impl From<Portion> for IntOrString {
    fn from(portion: Portion) -> Self {
        match portion {
            Portion::Cores(cores) => Self::Int(cores.try_into().unwrap_or(i32::MAX)),
            Portion::Percent(_) => Self::String(portion.to_string()),
        }
    }
}

impl JsonSchema for Portion {
    fn schema_name() -> Cow<'static, str> {
        "Portion".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        IntOrString::json_schema(generator)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_percentage_follows_the_pool_and_cores_do_not() {
        for (written, of_8_cores, of_none) in [
            (json!(40), 40_000, 40_000),
            (json!("25%"), 2000, 0),
            (json!("1%"), 80, 0),
            (json!("100%"), 8000, 0),
        ] {
            let portion: Portion = from_value(written.clone()).unwrap();
            assert_eq!((portion.millicores(8000), portion.millicores(0)), (of_8_cores, of_none));
            assert_eq!(json!(portion), written);
        }
    }

    #[test]
    fn anything_else_is_no_portion() {
        for written in [json!(-1), json!(0.5), json!("101%"), json!("2.5%"), json!("500m")] {
            assert!(from_value::<Portion>(written.clone()).is_err(), "{written}");
        }
    }

    #[test]
    fn terms_sit_beside_the_name_and_have_defaults() {
        let owners = json!([{"name": "ann", "maxJobsRunning": 5}]);
        let atlas = json!({"name": "atlas", "weight": 3, "floor": "10%", "owners": owners});
        let share: FairShare = from_value(json!({"namespaces": [atlas]})).unwrap();
        let atlas = &share.namespaces[0];
        assert_eq!(share.half_life, std::time::Duration::from_hours(24));
        assert_eq!((atlas.terms.weight, atlas.terms.floor), (3.0, Some(Portion::Percent(10))));
        assert_eq!(atlas.owners[0].terms, ShareTerms::default());
        assert_eq!(atlas.owners[0].max_jobs_running, Some(5));
    }
}
