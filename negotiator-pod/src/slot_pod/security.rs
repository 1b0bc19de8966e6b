//! A slot that is reused is never root, and its root file system is never writable. For the rest,
//! a job's own settings replace these defaults, and Pod Security has the last word.

use k8s_openapi::api::core::v1::{PodSecurityContext, SeccompProfile, SecurityContext};
use kondor_crds::JobTemplate;

const DEFAULT_ID: i64 = 65532;

pub fn of_pod(job: &JobTemplate) -> PodSecurityContext {
    let mut context = job.pod_security_context.clone().unwrap_or_default();
    if !job.may_be_root() {
        context.run_as_non_root = Some(true);
        context.run_as_user.get_or_insert(DEFAULT_ID);
        context.run_as_group.get_or_insert(DEFAULT_ID);
    }
    let runtime_default =
        SeccompProfile { type_: "RuntimeDefault".into(), localhost_profile: None };
    context.seccomp_profile.get_or_insert(runtime_default);
    context
}

pub fn of_slot(job: &JobTemplate) -> SecurityContext {
    let mut context = job.security_context.clone().unwrap_or_default();
    context.read_only_root_filesystem.get_or_insert(!job.is_fresh());
    context.allow_privilege_escalation.get_or_insert(false);
    // Root without the runtime's usual capabilities could not even install a package.
    if !job.may_be_root() {
        context.run_as_non_root = Some(true);
        context.capabilities.get_or_insert_default().drop.get_or_insert_with(|| vec!["ALL".into()]);
    }
    context
}

/// For a container of Kondor's image, in a pod of this job's.
pub fn of_own_container(job: &JobTemplate) -> SecurityContext {
    let needs_user = of_pod(job).run_as_user.is_none_or(|user| user == 0);
    SecurityContext {
        run_as_user: needs_user.then_some(DEFAULT_ID),
        ..of_slot(&JobTemplate::default())
    }
}
