//! Whether a job runs in its own folder on a shared file system, or takes its files along.

use std::{path::Path, sync::Arc};

use kondor_crds::SharedFileSystem;
use kondor_submit::{Refusal, is_url};
use serde_json::json;

use super::{
    Purpose, Site,
    job::{Job, plain},
    part::Part,
};

const SYSTEM_FOLDERS: [&str; 4] = ["/bin", "/sbin", "/usr/bin", "/usr/sbin"];

#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    InitialFolder,
    Scratch,
}

pub fn place(job: &Job) -> Result<Place, Refusal> {
    let is_shared = match transfer_setting(job).as_str() {
        "YES" => false,
        "NO" if job.site.shared_file_systems.is_none() => needs_its_folder(job),
        "NO" if job.site.shares(&job.locate("")) => true,
        "NO" if needs_its_folder(job) => return Err(not_shared(job)),
        "NO" => false,
        _ => job.site.shares_for_writing(&job.locate("")) && has_nothing_to_transfer(job),
    };
    Ok(if is_shared { Place::InitialFolder } else { Place::Scratch })
}

fn transfer_setting(job: &Job) -> String {
    job.text("ShouldTransferFiles").unwrap_or_default().to_ascii_uppercase()
}

fn needs_its_folder(job: &Job) -> bool {
    local_program(job).is_some() || job.stream("In").is_some()
}

fn has_nothing_to_transfer(job: &Job) -> bool {
    let inputs = job.files("TransferInput").unwrap_or_default();
    let others = [local_program(job), job.stream("In")];
    let mut names =
        inputs.iter().map(String::as_str).chain(others.iter().flatten().map(|it| &**it));
    names.all(|name| !is_url(name) && job.site.shares(&job.locate(name)))
        && job.text("TransferOutputRemaps").is_none()
        && job.text("OutputDestination").is_none()
}

/// The executable, unless it is one of the image's. The default image stands for an execute
/// machine, which has its own `/bin/sh`, so that is sent only if the file insists.
pub fn local_program(job: &Job) -> Option<Arc<str>> {
    let program = job.text("Cmd").filter(|_| !job.is_off("TransferExecutable"))?;
    let folder = Path::new(&*program).parent().and_then(Path::to_str).unwrap_or_default();
    let is_of_system = SYSTEM_FOLDERS.contains(&folder)
        && own_image(job).is_none()
        && transfer_setting(job) != "YES";
    (!is_of_system).then_some(program)
}

/// With the attribute that names it.
pub fn own_image(job: &Job) -> Option<(&'static str, Arc<str>)> {
    ["DockerImage", "ContainerImage", "SingularityImage"]
        .into_iter()
        .find_map(|name| Some((name, job.text(name)?)))
}

fn not_shared(job: &Job) -> Refusal {
    let shared = Vec::from_iter(job.site.file_systems().iter().map(|it| it.path.as_str()));
    let advice = match shared.is_empty() {
        true => "have the folder added to the AccessPoint's sharedFileSystems".into(),
        false => format!("submit from below {}", shared.join(" or ")),
    };
    let folder = plain(&job.locate(""));
    let reason = format!(
        "should_transfer_files = NO, but {} is on no file system that jobs share",
        folder.display()
    );
    job.refusal("ShouldTransferFiles", reason)
        .way_round(format!("Set should_transfer_files = YES, or {advice}."))
}

pub fn working_folder(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let warning = match (place(job)?, job.site.purpose) {
        (Place::InitialFolder, purpose) => {
            let folder = part.hole(plain(&job.locate("")).to_string_lossy());
            part.set("workingDir", folder);
            (purpose == Purpose::Manifest)
                .then_some("add the volumes and volumeMounts that give the jobs their workingDir")
        }
        (Place::Scratch, _) => (transfer_setting(job) == "NO"
            && job.site.shared_file_systems.is_some())
        .then_some("the folder is on no shared file system, so the jobs start in an empty one"),
    };
    part.warnings.extend(warning.map(|text| job.warning("ShouldTransferFiles", text)));
    Ok(())
}

/// Every job gets the shared file systems, as it would on an execute machine.
pub fn mounts(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let (mut volumes, mut mounts) = (Vec::new(), Vec::new());
    for (number, system) in (1..).zip(job.site.file_systems()) {
        let name = format!("shared-{number}");
        let mut volume = json!(system);
        json_patch::merge(&mut volume, &json!({"name": name, "path": null, "readOnly": null}));
        volumes.push(volume);
        mounts.push(json!({"name": name, "mountPath": system.path, "readOnly": system.read_only}));
    }
    // As in HTCondor, no job runs as root.
    if let Some(user) = job.site.user.filter(|user| user.uid != 0 && !volumes.is_empty()) {
        let ids = json!({
            "runAsUser": user.uid, "runAsGroup": user.gid, "supplementalGroups": user.groups,
        });
        part.set("podSecurityContext", ids);
    }
    part.set_list("volumes", volumes);
    part.set_list("volumeMounts", mounts);
    Ok(())
}

impl Site<'_> {
    fn file_systems(&self) -> &[SharedFileSystem] {
        self.shared_file_systems.unwrap_or_default()
    }

    /// The innermost one.
    fn file_system_of(&self, path: &Path) -> Option<&SharedFileSystem> {
        let around = self.file_systems().iter().filter(|it| plain(path).starts_with(&it.path));
        around.max_by_key(|it| it.path.len())
    }

    pub fn shares(&self, path: &Path) -> bool {
        self.file_system_of(path).is_some()
    }

    pub fn shares_for_writing(&self, path: &Path) -> bool {
        self.file_system_of(path).is_some_and(|it| !it.read_only)
    }
}
