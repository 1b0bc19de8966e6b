use serde_json::{Value, json};

use crate::{Volume, volume, worker::INVITED};

pub const BUSYBOX: &str = "busybox:1.36";

/// A JobBatch's `spec`. Its requests are tiny unless changed, so that tests can share the pool.
#[derive(Clone)]
#[must_use]
pub struct Spec(pub(crate) Value);

impl Spec {
    pub fn command(command: &[&str]) -> Self {
        Self(json!({"job": {
            "image": BUSYBOX,
            "command": command,
            "resources": {"requests": {"cpu": "10m", "memory": "32Mi"}},
        }}))
    }

    /// A shell script that ends at the first command that fails.
    pub fn script(script: &str) -> Self {
        Self::command(&["sh", "-ec", script])
    }

    pub fn no_op() -> Self {
        Self::command(&["true"])
    }

    /// A script that finds the volume at `/shared`, and has three more commands: `note FILE` adds the
    /// job's index to a file there, `gate FILE` waits until [`Volume::open`] makes that file, and
    /// `mark EVENT` adds to the [`crate::Journal`].
    pub fn script_with(volume: &Volume, script: &str) -> Self {
        Self::script(&format!("{}\n{script}", volume::SHELL_FUNCTIONS))
            .mount("/shared", json!({"persistentVolumeClaim": {"claimName": volume.claim}}))
    }

    /// Merges fields into the spec. Lists are added to, and `null` removes a field.
    pub fn with(mut self, fields: Value) -> Self {
        merge(&mut self.0, fields);
        self
    }

    /// As [`Self::with`], for the fields of `job`.
    pub fn job(self, fields: Value) -> Self {
        self.with(json!({"job": fields}))
    }

    pub fn count(self, count: u32) -> Self {
        self.with(json!({"count": count}))
    }

    pub fn request(self, resource: &str, amount: &str) -> Self {
        self.job(json!({"resources": {"requests": {resource: amount}}}))
    }

    pub fn on(self, node: &str) -> Self {
        self.job(json!({"nodeSelector": {"kubernetes.io/hostname": node}}))
    }

    pub fn holding(self, limit: &str, units: u32) -> Self {
        self.job(json!({"concurrencyLimits": {limit: units}}))
    }

    /// Keeps the jobs to the workers that [`crate::Worker::invite`] was called for, so that a test
    /// can decide where they start without deciding where they may go later.
    pub fn by_invitation(self) -> Self {
        self.job(json!({"nodeSelector": {INVITED: "yes"}}))
    }

    /// Mounts a volume at a folder directly below the root.
    pub fn mount(self, path: &str, mut source: Value) -> Self {
        let name = path.trim_start_matches('/');
        source["name"] = name.into();
        self.job(json!({"volumes": [source], "volumeMounts": [{"name": name, "mountPath": path}]}))
    }
}

pub(crate) fn merge(base: &mut Value, addition: Value) {
    match (base, addition) {
        (Value::Object(base), Value::Object(fields)) => {
            for (name, value) in fields {
                match value {
                    Value::Null => drop(base.remove(&name)),
                    value => merge(base.entry(name).or_insert(Value::Null), value),
                }
            }
        }
        (Value::Array(base), Value::Array(more)) => base.extend(more),
        (base, value) => *base = value,
    }
}
