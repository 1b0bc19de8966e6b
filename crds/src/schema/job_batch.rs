//! The rules of a JobBatch.

use kondor_protocol::limits::MAX_BATCH_JOBS;

use super::{
    Error,
    common::{self, MAX_DAEMON_NAME_LENGTH, MAX_ENTRIES, MAX_LABEL_LENGTH},
    editor::Field,
    expressions,
};
use crate::labels;

const MAX_ITEMS: usize = 100_000;
const MAX_ENV: usize = 1024;
const MAX_PATH_LENGTH: usize = 4096;
const MAX_RETRIES: u32 = 1000;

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
    items(&mut spec)?;

    let mut job = spec.at("job")?;
    job.at("maxRetries")?.set("maximum", MAX_RETRIES);
    common::duration(&mut job.at("expectedRuntime")?, "1ms", "8760h");
    common::limit_names(&mut job.at("concurrencyLimits")?);
    job.at("concurrencyLimits.*")?.set("minimum", 1).set("maximum", u32::MAX);
    job.at("priority")?.set("minimum", i32::MIN).set("maximum", i32::MAX);
    expressions::of_job(&mut job)?;
    process(&mut job)?;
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

fn process(job: &mut Field) -> Result<(), Error> {
    job.at("command")?.rule("size(self) > 0 && self[0] != ''", "must name a program");
    job.at("workingDir")?.set("maxLength", MAX_PATH_LENGTH);
    job.at("env")?.set("maxItems", MAX_ENV).items().rule(
        "!has(self.valueFrom) || self.?value.orValue('') == ''",
        "value and valueFrom can't be used together",
    );
    job.at("env[].name")?
        .set("maxLength", 256)
        .rule("self.matches('^[ -<>-~]+$')", "must be printable ASCII characters other than '='");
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
    job.at("volumeMounts[].mountPath")?
        .set("maxLength", MAX_PATH_LENGTH)
        .rule(
            "self.matches('^/+[^/]') && !self.matches('/[.][.]?(/|$)')",
            "must be an absolute path below /, with no . or .. in it",
        )
        .rule("!self.matches('^/+kondor(/|$)')", "/kondor is reserved");
    job.rule(
        "!has(self.volumeMounts) || self.volumeMounts.all(mount, \
         has(self.volumes) && self.volumes.exists(volume, volume.name == mount.name))",
        "each of volumeMounts must name one of volumes",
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

/// A slot is reused, so a job must not be able to leave what the starter can't remove.
fn security(job: &mut Field) -> Result<(), Error> {
    const ROOT: &str = "jobs can't run as root";
    const PRIVILEGES: &str = "jobs can't have or gain privileges";
    for (path, rule, message) in [
        ("securityContext.runAsUser", "self > 0", ROOT),
        ("securityContext.runAsNonRoot", "self", ROOT),
        ("podSecurityContext.runAsUser", "self > 0", ROOT),
        ("podSecurityContext.runAsNonRoot", "self", ROOT),
        ("securityContext.privileged", "!self", PRIVILEGES),
        ("securityContext.allowPrivilegeEscalation", "!self", PRIVILEGES),
        ("securityContext.readOnlyRootFilesystem", "self", "jobs can't have a writable root"),
    ] {
        job.at(path)?.rule(rule, message);
    }
    Ok(())
}

fn pod(job: &mut Field) -> Result<(), Error> {
    job.at("image")?
        .set("maxLength", 1024)
        .rule("self.matches('^[!-~]+$')", "must name an image, with no spaces");
    job.at("imagePullPolicy")?.set("enum", ["Always", "IfNotPresent", "Never"]);
    common::labels(&mut job.at("nodeSelector")?)?;
    common::labels(&mut job.at("podMetadata.labels")?)?;
    let component = labels::COMPONENT;
    job.at("podMetadata.labels")?.rule(
        &format!("self.all(key, !key.startsWith('kondor.dev/') && key != '{component}')"),
        &format!("{component} and labels that start with kondor.dev/ are reserved"),
    );
    common::tolerations(&mut job.at("tolerations")?)
}
