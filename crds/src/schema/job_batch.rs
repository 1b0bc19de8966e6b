//! The rules of a JobBatch.

use kondor_protocol::limits::MAX_BATCH_JOBS;

use super::{
    Error,
    bounds::{MAX_ENV, MAX_ENV_NAME_LENGTH, MAX_PATH_LENGTH, PULL_POLICIES},
    common::{self, MAX_DAEMON_NAME_LENGTH, MAX_ENTRIES, MAX_LABEL_LENGTH},
    editor::Field,
    expressions, job_files, job_policy,
};
use crate::{MAX_VARIANTS, labels};

const MAX_ITEMS: usize = 100_000;
const MAX_AFTER: usize = 1000;
const MAX_CONFIG_MAP_KEY_LENGTH: usize = 253;

pub fn job_batch(root: &mut Field) -> Result<(), Error> {
    // Each job has the name as a label.
    root.rule(
        &format!("size(self.metadata.name) <= {MAX_LABEL_LENGTH}"),
        &format!("metadata.name must be at most {MAX_LABEL_LENGTH} characters"),
    );
    let mut spec = root.at("spec")?;
    common::dns_label(&mut spec.at("accessPoint")?, MAX_DAEMON_NAME_LENGTH);
    spec.immutable("accessPoint");
    common::owner(&mut spec.at("owner")?);
    common::count(&mut spec.at("maxJobsRunning")?);
    common::count(&mut spec.at("ttlSecondsAfterFinished")?);
    common::count(spec.at("pauseAfterFailures")?.set("minimum", 1));
    spec.at("after")?.set("maxItems", MAX_AFTER).keyed_by("name");
    common::object_name(&mut spec.at("after[].name")?, MAX_LABEL_LENGTH);
    items(&mut spec)?;
    items_from(&mut spec)?;
    variants(&mut spec.at("variants")?)?;
    spec.at("reservedCluster")?.set("minimum", 1);
    spec.immutable("reservedCluster").rule(
        "self.?recordEvents.orValue(false) == oldSelf.?recordEvents.orValue(false)",
        "recordEvents is immutable",
    );

    let mut job = spec.at("job")?;
    common::duration(&mut job.at("expectedRuntime")?, "1ms", "8760h");
    common::limit_names(&mut job.at("concurrencyLimits")?);
    job.at("concurrencyLimits.*")?.set("minimum", 1).set("maximum", u32::MAX);
    job.at("priority")?.set("minimum", i32::MIN).set("maximum", i32::MAX);
    expressions::of_job(&mut job)?;
    process(&mut job)?;
    job_files::files(&mut job)?;
    job_policy::policy(&mut job)?;
    resources(&mut job.at("resources")?)?;
    volumes(&mut job)?;
    security(&mut job)?;
    pod(&mut job)
}

/// CEL can't multiply a matrix's lengths, so the schedd checks that product.
fn items(spec: &mut Field) -> Result<(), Error> {
    spec.at("count")?.set("minimum", 1).set("maximum", MAX_BATCH_JOBS);
    spec.at("items")?.set("minItems", 1).set("maxItems", MAX_ITEMS);
    spec.at("matrix")?.set("minProperties", 1).set("maxProperties", MAX_ENTRIES);
    spec.at("matrix.*")?.set("minItems", 1).set("maxItems", MAX_ITEMS);
    spec.immutable("count").immutable("items").immutable("matrix");
    spec.rule("!has(self.items) || !has(self.matrix)", "items and matrix can't be used together");
    spec.rule(
        &format!("!has(self.items) || self.count * size(self.items) <= {MAX_BATCH_JOBS}"),
        &format!("count and items must give at most {MAX_BATCH_JOBS} jobs"),
    );
    Ok(())
}

fn items_from(spec: &mut Field) -> Result<(), Error> {
    spec.immutable("itemsFrom").rule(
        "!has(self.itemsFrom) || !has(self.items) && !has(self.matrix)",
        "itemsFrom can't be used together with items or matrix",
    );
    let mut source = spec.at("itemsFrom")?;
    source.rule(
        "has(self.configMapKeyRef) != has(self.upload)",
        "must have either configMapKeyRef or upload",
    );
    common::sha256(&mut source.at("upload")?);
    common::object_name(&mut source.at("configMapKeyRef.name")?, common::MAX_DNS_NAME_LENGTH);
    source
        .at("configMapKeyRef.key")?
        .set("maxLength", MAX_CONFIG_MAP_KEY_LENGTH)
        .rule("self.matches('^[-._A-Za-z0-9]+$')", "must be letters, digits, '-', '_' and '.'");
    Ok(())
}

/// With a schema for their fields, the API server would drop the nulls that unset them.
fn variants(variants: &mut Field) -> Result<(), Error> {
    variants.set("maxProperties", MAX_VARIANTS);
    variants
        .at("*")?
        .unset("additionalProperties")
        .set("x-kubernetes-preserve-unknown-fields", true);
    Ok(())
}

fn process(job: &mut Field) -> Result<(), Error> {
    job.at("command")?.rule("size(self) == 0 || self[0] != ''", "must begin with a program");
    job.at("workingDir")?.set("maxLength", MAX_PATH_LENGTH);
    job.at("env")?.set("maxItems", MAX_ENV).items().rule(
        "!has(self.valueFrom) || self.?value.orValue('') == ''",
        "value and valueFrom can't be used together",
    );
    job.at("env[].name")?
        .set("maxLength", MAX_ENV_NAME_LENGTH)
        .rule("self.matches('^[ -<>-~]+$')", "must be printable ASCII characters other than '='");
    job.at("envFromMachine")?.set("maxProperties", MAX_ENTRIES).rule(
        &format!(
            "self.all(name, size(name) <= {MAX_ENV_NAME_LENGTH} && name.matches('^[ -<>-~]+$'))"
        ),
        &format!(
            "each name must be at most {MAX_ENV_NAME_LENGTH} printable ASCII characters other than '='"
        ),
    );
    Ok(())
}

fn resources(resources: &mut Field) -> Result<(), Error> {
    common::quantity(&mut resources.at("requests.*")?);
    common::quantity(&mut resources.at("limits.*")?);
    resources.at("claims")?.rule("size(self) == 0", "resource claims are not supported");
    Ok(())
}

fn volumes(job: &mut Field) -> Result<(), Error> {
    job.at("volumes")?.set("maxItems", MAX_ENTRIES).keyed_by("name");
    common::quantity(&mut job.at("volumes[].emptyDir.sizeLimit")?);
    let mut name = job.at("volumes[].name")?;
    common::dns_label(&mut name, MAX_LABEL_LENGTH);
    name.rule("!self.startsWith('kondor-')", "names that start with kondor- are reserved");

    job.at("volumeMounts")?.set("maxItems", MAX_ENTRIES).keyed_by("mountPath");
    job.at("volumeMounts[].name")?.set("maxLength", MAX_LABEL_LENGTH);
    job.at("volumeMounts[].subPathExpr")?
        .rule("self == ''", "is not supported, because a slot's mounts can't vary by job");
    common::mount_path(&mut job.at("volumeMounts[].mountPath")?);
    job.rule(
        "!has(self.volumeMounts) || self.volumeMounts.all(mount, \
         has(self.volumes) && self.volumes.exists(volume, volume.name == mount.name))",
        "each of volumeMounts must name one of volumes",
    );
    common::positive_quantity(&mut job.at("shmSize")?);
    job.rule(
        "!has(self.shmSize) || !has(self.volumeMounts) \
         || self.volumeMounts.all(mount, !mount.mountPath.matches('^/+dev/+shm/*$'))",
        "shmSize can't be used together with a volume at /dev/shm",
    );
    refuse_to_wipe_data(job)
}

/// The starter empties these places between jobs, so they must not hold a user's data.
fn refuse_to_wipe_data(job: &mut Field) -> Result<(), Error> {
    job.at("volumes[].ephemeral.volumeClaimTemplate.spec")?.rule(
        "!has(self.dataSource) && !has(self.dataSourceRef) && !has(self.volumeName) \
         && !has(self.selector)",
        "an ephemeral volume is emptied between jobs, so it must begin empty",
    );
    job.rule(
        "!has(self.volumeMounts) || !has(self.volumes) || self.volumeMounts.all(mount, \
         !mount.mountPath.matches('^/+dev(/+(shm|mqueue|termination-log))?/*$') \
         || self.volumes.exists(volume, volume.name == mount.name && has(volume.emptyDir)))",
        "volumeMounts can put only an emptyDir at /dev/shm, /dev/mqueue, /dev/termination-log or \
         /dev, which are emptied between jobs",
    );
    Ok(())
}

fn security(job: &mut Field) -> Result<(), Error> {
    for path in ["securityContext.privileged", "securityContext.allowPrivilegeEscalation"] {
        job.at(path)?.rule("!self", "jobs can't have or gain privileges");
    }
    for path in ["securityContext.runAsUser", "podSecurityContext.runAsUser"] {
        job.at(path)?.set("minimum", 0).set("maximum", i32::MAX);
    }
    let in_force =
        |field| format!("self.?securityContext.?{field}.or(self.?podSecurityContext.?{field})");
    let (user, non_root) = (in_force("runAsUser"), in_force("runAsNonRoot"));
    job.rule(
        &format!("{user}.orValue(1) != 0 || !{non_root}.orValue(false)"),
        "runAsUser 0 can't be used together with runAsNonRoot",
    );
    // As in `JobTemplate::is_fresh`: such a job could leave what the starter can't remove.
    job.rule(
        &format!(
            "self.?isolation.orValue('') != 'Reuse' \
             || {user}.orValue({non_root}.orValue(true) ? 1 : 0) != 0 \
             && self.?securityContext.?readOnlyRootFilesystem.orValue(true)"
        ),
        "root and a writable root need a new container for each job: set isolation to Fresh, or \
         leave it out",
    );
    Ok(())
}

fn pod(job: &mut Field) -> Result<(), Error> {
    common::image(&mut job.at("image")?);
    job.at("imagePullPolicy")?.set("enum", PULL_POLICIES);
    common::labels(&mut job.at("nodeSelector")?)?;
    common::labels(&mut job.at("podMetadata.labels")?)?;
    let component = labels::COMPONENT;
    job.at("podMetadata.labels")?.rule(
        &format!("self.all(key, !key.startsWith('kondor.dev/') && key != '{component}')"),
        &format!("{component} and labels that start with kondor.dev/ are reserved"),
    );
    common::tolerations(&mut job.at("tolerations")?)
}
