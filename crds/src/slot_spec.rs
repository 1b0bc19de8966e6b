use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{DEFAULT_OWNER, JobTemplate};

/// All that a slot's pod is made from. Jobs with equal specs run in each other's slots.
///
/// The operator writes it, a schedd stores it as JSON, and the negotiator reads it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SlotSpec {
    pub namespace: String,
    /// Whose share the slot counts for. None for the default owner.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// The template, less what the starter is told with each job and what is in the job's ad.
    pub job: JobTemplate,
    /// Keeps other batches out of a slot that may hold an outdated image or setting.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_for_batch: Option<String>,
    /// The job has no command, so the slot must know the image's.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub needs_entrypoint: bool,
    /// The slot needs the program that reaches URLs.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub needs_courier: bool,
    /// Its jobs lose nothing when they are vacated, so they may start however soon a node closes.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub checkpoints: bool,
}

impl SlotSpec {
    pub fn new(
        namespace: &str,
        batch_uid: &str,
        owner: Option<&str>,
        template: &JobTemplate,
    ) -> Self {
        let limits = template.concurrency_limits.iter();
        let job = JobTemplate {
            command: Vec::new(),
            args: Vec::new(),
            env: template.env.iter().filter(|it| it.value_from.is_some()).cloned().collect(),
            working_dir: None,
            max_retries: 0,
            retry_backoff: None,
            retry_memory: Vec::new(),
            success_exit_codes: Vec::new(),
            no_retry_exit_codes: Vec::new(),
            time_limit: None,
            policy: None,
            inputs: Vec::new(),
            upload: None,
            stdin: None,
            outputs: None,
            output_destination: None,
            checkpoint: None,
            concurrency_limits: limits.map(|(name, it)| (name.to_ascii_lowercase(), *it)).collect(),
            concurrency_limits_expr: None,
            expected_runtime: None,
            requirements: None,
            rank: None,
            priority: 0,
            attributes: BTreeMap::new(),
            queue_attributes: BTreeMap::new(),
            network: template.network.filter(|it| *it == crate::Network::Host),
            merge_stderr: false,
            keep_whole_logs: false,
            start_held: false,
            leave_in_queue: false,
            ..template.clone()
        };
        let needs_entrypoint = template.command.is_empty();
        let only_for_batch = (needs_entrypoint || can_go_stale(&job)).then(|| batch_uid.to_owned());
        let owner = owner.filter(|owner| *owner != DEFAULT_OWNER).map(str::to_owned);
        Self {
            namespace: namespace.to_owned(),
            owner,
            job,
            only_for_batch,
            needs_entrypoint,
            needs_courier: template.uses_urls(),
            checkpoints: template.checkpoint.is_some(),
        }
    }
}

/// Whether a new container could see something newer than one that is already running.
fn can_go_stale(job: &JobTemplate) -> bool {
    let name = job.image.rsplit('/').next().unwrap_or_default();
    let always_pulled = match job.image_pull_policy.as_deref() {
        Some(policy) => policy == "Always",
        None => !name.contains(':') || name.ends_with(":latest"),
    };
    let mounts_settings = job.volumes.iter().any(|it| {
        it.config_map.is_some()
            || it.secret.is_some()
            || it.projected.is_some()
            || it.downward_api.is_some()
    });
    always_pulled || mounts_settings || !job.env.is_empty() || !job.env_from.is_empty()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn shares_slots(first: Value, second: Value) -> bool {
        let spec =
            |uid, job| SlotSpec::new("lab", uid, None, &serde_json::from_value(job).unwrap());
        spec("first", first) == spec("second", second)
    }

    #[test]
    fn batches_that_differ_only_in_their_process_share_slots() {
        assert!(shares_slots(
            json!({"image": "a:1", "command": ["x"], "maxRetries": 2, "workingDir": "w"}),
            json!({"image": "a:1", "command": ["y"], "env": [{"name": "A", "value": "1"}]}),
        ));
    }

    #[test]
    fn limits_shape_a_slot_whatever_their_case_and_the_runtime_does_not() {
        let job = |limit: &str, units, runtime| {
            json!({
                "image": "a:1",
                "command": ["x"],
                "concurrencyLimits": {limit: units},
                "expectedRuntime": runtime,
            })
        };
        assert!(shares_slots(job("Net", 2, "1h"), job("NET", 2, "5s")));
        assert!(!shares_slots(job("Net", 2, "1h"), job("Net", 3, "1h")));
    }

    #[test]
    fn an_owner_shapes_a_slot_and_the_ad_does_not() {
        let job = json!({
            "image": "a:1",
            "command": ["x"],
            "requirements": "true",
            "rank": "1",
            "priority": 5,
            "attributes": {"A": "1"},
            "concurrencyLimitsExpr": "Net",
        });
        let job = serde_json::from_value(job).unwrap();
        let spec = |owner| json!(SlotSpec::new("lab", "u", owner, &job));
        // Stored shapes are digests of this text.
        let plain =
            json!({"namespace": "lab", "job": {"image": "a:1", "command": [], "maxRetries": 0}});
        assert_eq!(spec(None), plain);
        assert_eq!(spec(Some(DEFAULT_OWNER)), plain);
        assert_eq!(spec(Some("ann"))["owner"], "ann");
    }

    #[test]
    fn a_slot_that_can_go_stale_serves_one_batch() {
        for job in [
            json!({"image": "host:5000/a", "command": ["x"]}),
            json!({"image": "a:latest", "command": ["x"]}),
            json!({"image": "a:1", "command": ["x"], "imagePullPolicy": "Always"}),
            json!({"image": "a:1", "command": ["x"], "envFrom": [{"secretRef": {"name": "s"}}]}),
            json!({"image": "a:1", "command": ["x"], "volumes": [{"name": "v", "configMap": {}}]}),
            json!({"image": "a:1", "command": ["x"], "volumes": [{"name": "v", "downwardAPI": {}}]}),
        ] {
            assert!(!shares_slots(job.clone(), job.clone()), "{job}");
        }
    }
}
