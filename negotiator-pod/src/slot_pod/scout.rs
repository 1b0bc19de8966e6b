//! The pod that asks a registry what an image runs. Only its init container sees the pull secrets.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::{
    Container, LocalObjectReference, Pod, PodSpec, SecretVolumeSource, Volume, VolumeMount,
};
use kondor_crds::JobTemplate;

use super::{Limits, Site, common_spec, literal, metadata, own_container, security};
use crate::ledger::Order;

pub const LOOKUP_CONTAINER: &str = "look-up-image";
const SECRETS: &str = "/kondor/pull-secrets";

/// `secrets` are the pod's pull secrets, with those that admission adds.
pub fn build(
    site: &Site,
    order: &Order,
    mirrors: &BTreeMap<String, String>,
    secrets: &[LocalObjectReference],
    limits: Limits,
) -> Pod {
    let job = &order.spec.job;
    let secrets = secrets.iter().filter(|it| !it.name.is_empty());
    let (volumes, mounts): (Vec<_>, Vec<_>) = secrets.enumerate().map(secret).unzip();
    let mut command = vec!["kondor-courier".to_owned(), "image".into()];
    command.extend(mirrors.iter().map(|(registry, url)| format!("--mirror={registry}={url}")));
    command.extend(mounts.first().map(|_| format!("--pull-secrets={SECRETS}")));
    command.extend(["--output=/dev/termination-log", "--", &job.image].map(String::from));
    let lookup = Container {
        command: Some(literal(command)),
        volume_mounts: Some(mounts),
        ..own_container(LOOKUP_CONTAINER, site, job, limits)
    };
    // A pod must have one.
    let end = Container {
        command: Some(["kondor-starter", "--version"].map(String::from).into()),
        ..own_container("end", site, job, limits)
    };
    let plain = JobTemplate::default();
    let spec = PodSpec {
        init_containers: Some(vec![lookup]),
        containers: vec![end],
        volumes: Some(volumes),
        termination_grace_period_seconds: Some(1),
        security_context: Some(security::of_pod(if job.may_be_root() { &plain } else { job })),
        automount_service_account_token: Some(false),
        ..common_spec(order)
    };
    let metadata = metadata::of_slot(site, order);
    site.kondor.seal.put_on(Pod { metadata, spec: Some(spec), status: None })
}

/// A Secret that is missing stops no pull either.
fn secret((place, secret): (usize, &LocalObjectReference)) -> (Volume, VolumeMount) {
    let name = format!("kondor-pull-secret-{place}");
    let source = SecretVolumeSource {
        secret_name: Some(secret.name.clone()),
        optional: Some(true),
        ..SecretVolumeSource::default()
    };
    let mount = VolumeMount {
        name: name.clone(),
        mount_path: format!("{SECRETS}/{place}"),
        read_only: Some(true),
        ..VolumeMount::default()
    };
    (Volume { name, secret: Some(source), ..Volume::default() }, mount)
}
