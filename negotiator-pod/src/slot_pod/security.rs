//! A slot is reused, so it is never root and its root file system is never writable. For the rest,
//! a job's own settings replace these defaults.

use k8s_openapi::api::core::v1::{PodSecurityContext, SeccompProfile, SecurityContext};
use kondor_crds::JobTemplate;

const DEFAULT_ID: i64 = 65532;

pub fn of_pod(job: &JobTemplate) -> PodSecurityContext {
    let mut context = job.pod_security_context.clone().unwrap_or_default();
    context.run_as_non_root = Some(true);
    context.run_as_user.get_or_insert(DEFAULT_ID);
    context.run_as_group.get_or_insert(DEFAULT_ID);
    let runtime_default =
        SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None };
    context.seccomp_profile.get_or_insert(runtime_default);
    context
}

pub fn of_container(given: Option<&SecurityContext>) -> SecurityContext {
    let mut context = given.cloned().unwrap_or_default();
    context.run_as_non_root = Some(true);
    context.read_only_root_filesystem = Some(true);
    context.allow_privilege_escalation.get_or_insert(false);
    context.capabilities.get_or_insert_default().drop.get_or_insert_with(|| vec!["ALL".into()]);
    context
}
