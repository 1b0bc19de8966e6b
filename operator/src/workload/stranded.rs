//! The pods that a dead node leaves behind. They keep their volumes attached there, and a Deployment
//! that is recreated waits for them.

use jiff::{SignedDuration, Timestamp};
use k8s_openapi::api::core::v1::Pod;
use kondor_crds::labels;
use kube::{
    Client, ResourceExt,
    api::{DynamicObject, ListParams, ObjectMeta},
};

use crate::control::Objects;

/// How long a kubelet that works may take to say that it has killed a pod.
const KUBELET_MARGIN: SignedDuration = SignedDuration::from_secs(15);

/// Gives all of the daemon's pods. `owner` is the label that names its Pool or its AccessPoint.
pub async fn delete_stranded(
    client: &Client,
    component: &str,
    (owner, name): (&str, &str),
) -> kube::Result<Vec<DynamicObject>> {
    let selector = format!("{}={component},{owner}={name}", labels::COMPONENT);
    let objects = Objects::own::<Pod>(client);
    let pods = objects.list(&ListParams::default().labels(&selector)).await?;
    for pod in pods.iter().filter(|it| is_stranded(&it.metadata, Timestamp::now())) {
        tracing::warn!(pod = pod.name_any(), "deleting a pod whose node does not answer");
        objects.delete_at_once(&pod.name_any()).await?;
    }
    Ok(pods)
}

/// A pod that is still there after its grace period has no kubelet to end it.
fn is_stranded(pod: &ObjectMeta, now: Timestamp) -> bool {
    pod.deletion_timestamp.as_ref().is_some_and(|due| now.duration_since(due.0) > KUBELET_MARGIN)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pod_is_stranded_once_its_kubelet_is_late() {
        let now = Timestamp::from_second(100).unwrap();
        let is_stranded = [None, Some(90), Some(80)].map(|due| {
            let due = due.map(|it| Timestamp::from_second(it).unwrap().into());
            is_stranded(&ObjectMeta { deletion_timestamp: due, ..ObjectMeta::default() }, now)
        });
        assert_eq!(is_stranded, [false, false, true]);
    }
}
