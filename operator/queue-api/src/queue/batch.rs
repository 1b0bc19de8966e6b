//! A batch that a schedd has accepted.

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kondor_crds::{
    INVALID_SPEC,
    queue::{BatchOutline, dns_label},
};
use kondor_protocol::{AccessPointName, BatchUid};
use kube::ResourceExt;

use crate::failure::Failure;

#[derive(Clone, Debug)]
pub struct Batch {
    pub namespace: String,
    pub name: String,
    pub uid: BatchUid,
    pub access_point: AccessPointName,
    /// Its schedd's number for it. A schedd that has lost its volume gives the numbers out again,
    /// so this counts only once the schedd has been seen to know the UID.
    pub cluster: u64,
    pub total: u32,
    pub created: Option<Time>,
}

impl TryFrom<BatchOutline> for Batch {
    type Error = Failure;

    /// `spec.accessPoint` is a user's text, and names the host that is dialled. So it
    /// counts only once the operator has found that AccessPoint, and never with a domain in it.
    fn try_from(outline: BatchOutline) -> Result<Self, Failure> {
        let name = outline.name_any();
        let not_queued = |why| Failure::NotQueued { name: name.clone(), why };
        let Some(cluster) = outline.status.cluster else {
            let Some(refusal) = outline.condition("Accepted", false) else {
                return Err(not_queued("the operator has not submitted it yet".into()));
            };
            let why = format!("{}: {}", refusal.reason, refusal.message);
            // An edit that the operator has yet to see may have mended the spec.
            let is_final = refusal.reason == INVALID_SPEC
                && refusal.observed_generation == outline.metadata.generation;
            return Err(if is_final { Failure::CannotRun { name, why } } else { not_queued(why) });
        };
        let access_point = dns_label(&outline.spec.access_point)
            .map_err(|error| not_queued(format!("spec.accessPoint: {error}")))?;
        Ok(Self {
            namespace: outline.metadata.namespace.unwrap_or_default(),
            name,
            uid: outline.metadata.uid.unwrap_or_default().into(),
            access_point: access_point.into(),
            cluster,
            total: outline.status.total,
            created: outline.metadata.creation_timestamp,
        })
    }
}

impl Batch {
    /// The API server lists objects in the order of this text.
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn lacks(&self, index: u32) -> Failure {
        let Self { name, total, .. } = self;
        Failure::Missing(format!(
            "there is no job {index}: the batch {name:?} has {total}, numbered from 0"
        ))
    }
}
