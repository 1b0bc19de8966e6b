//! The CustomResourceDefinitions: the schemas derived from the types, and the rules added to them.
//!
//! Rules are attached by path, because most of them concern fields of Kubernetes' own types.

pub(crate) mod bounds;
mod columns;
mod common;
mod daemons;
mod editor;
mod expressions;
mod fair_share;
mod job_batch;
mod job_files;
mod job_policy;
mod node_groups;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::{CustomResourceExt, ResourceExt};

use crate::{AccessPoint, JobBatch, Pool};
use editor::Field;

const HEADER: &str = "# Written by `make crds` from crds/src. Edit those files, not this one.\n";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("a rule names the field {0}, which the schema lacks")]
    UnknownField(String),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error(transparent)]
    Yaml(#[from] serde_saphyr::SerializeError),
}

pub fn definitions() -> Result<[CustomResourceDefinition; 3], Error> {
    Ok([
        define(Pool::crd(), columns::POOL, daemons::pool)?,
        define(AccessPoint::crd(), columns::ACCESS_POINT, daemons::access_point)?,
        define(JobBatch::crd(), columns::JOB_BATCH, job_batch::job_batch)?,
    ])
}

/// The name and the text of each file in the chart's `crds` folder.
pub fn files() -> Result<Vec<(String, String)>, Error> {
    let file = |definition: &CustomResourceDefinition| {
        let yaml = serde_saphyr::to_string(definition)?;
        Ok((format!("{}.yaml", definition.name_any()), format!("{HEADER}{yaml}")))
    };
    definitions()?.iter().map(file).collect()
}

fn define(
    derived: CustomResourceDefinition,
    columns: &[columns::Column],
    constrain: fn(&mut Field) -> Result<(), Error>,
) -> Result<CustomResourceDefinition, Error> {
    let mut definition = serde_json::to_value(derived)?;
    let version = &mut definition["spec"]["versions"][0];
    version["additionalPrinterColumns"] = serde_json::to_value(columns)?;
    let mut root = Field::new(&mut version["schema"]["openAPIV3Schema"]);
    root.normalize();
    root.at("status.conditions")?.keyed_by("type");
    constrain(&mut root)?;
    Ok(serde_json::from_value(definition)?)
}

#[cfg(test)]
mod tests {
    use std::{fs, path::Path};

    use serde_json::json;

    use super::*;
    use crate::{AccessPointSpec, JobBatchSpec};

    #[test]
    fn the_chart_has_the_current_definitions() {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../charts/kondor/crds");
        let files = files().unwrap();
        assert_eq!(fs::read_dir(&folder).unwrap().count(), files.len());
        for (name, text) in files {
            let stored = fs::read_to_string(folder.join(&name)).unwrap();
            assert!(stored == text, "{name} is out of date: run `make crds`");
        }
    }

    #[test]
    fn the_yaml_reads_back_as_the_definitions() {
        for (definition, (name, text)) in definitions().unwrap().iter().zip(files().unwrap()) {
            let read: CustomResourceDefinition = serde_saphyr::from_str(&text).unwrap();
            assert!(read == *definition, "{name}");
        }
    }

    #[test]
    fn each_definition_fits_in_the_annotation_of_kubectl_apply() {
        for definition in definitions().unwrap() {
            assert!(serde_json::to_vec(&definition).unwrap().len() < 256 << 10);
        }
    }

    #[test]
    fn a_quantity_may_be_a_number() {
        let resources = json!({"requests": {"cpu": 1}, "limits": {"cpu": 1.5}});
        let spec = json!({"job": {"image": "a", "command": ["x"], "resources": resources}});
        let spec: JobBatchSpec = serde_json::from_value(spec).unwrap();
        assert_eq!(
            json!(spec.job.resources),
            json!({"requests": {"cpu": "1"}, "limits": {"cpu": "1.5"}})
        );
    }

    #[test]
    fn an_access_point_needs_no_settings() {
        let spec: AccessPointSpec = serde_json::from_value(json!({})).unwrap();
        assert_eq!(
            json!(spec),
            json!({
                "pool": "default",
                "namespaceSelector": {},
                "storage": {"size": "10Gi"},
                "spool": {
                    "expireAfter": "864000s",
                    "maxConcurrentUploads": 100,
                    "maxConcurrentDownloads": 100,
                },
                "defaultImage": "debian:stable-slim",
                "gpuResource": "nvidia.com/gpu",
                "maxJobsPerNamespace": 200_000_000,
            })
        );
    }
}
