//! A slot's folders, and which of them are emptied between jobs.

use std::path::Path;

use k8s_openapi::api::core::v1::{EmptyDirVolumeSource, Volume, VolumeMount};
use kondor_crds::JobTemplate;

pub const BIN: &str = "/kondor/bin";
pub const SCRATCH: &str = "/kondor/scratch";
pub const ADS: &str = "/kondor/ads";

/// A volume's name, and where it is mounted.
type Folder = (&'static str, &'static str);

const BIN_FOLDER: Folder = ("kondor-bin", BIN);
const SCRATCH_FOLDER: Folder = ("kondor-scratch", SCRATCH);
const ADS_FOLDER: Folder = ("kondor-ads", ADS);
/// The starter empties it unasked, as it does the runtime's.
const SHARED_MEMORY: Folder = ("kondor-shm", "/dev/shm");
const TEMPORARY_FOLDERS: [Folder; 2] = [("kondor-tmp", "/tmp"), ("kondor-var-tmp", "/var/tmp")];

pub fn volumes(job: &JobTemplate) -> Vec<Volume> {
    let own = [BIN_FOLDER, SCRATCH_FOLDER, ADS_FOLDER].into_iter().chain(temporary_folders(job));
    let own = own.map(|folder| volume(folder, EmptyDirVolumeSource::default()));
    let shared_memory = job.shm_size.clone().map(|size| {
        let source = EmptyDirVolumeSource { medium: Some("Memory".into()), size_limit: Some(size) };
        volume(SHARED_MEMORY, source)
    });
    own.chain(shared_memory).chain(job.volumes.iter().cloned()).collect()
}

pub fn of_installer() -> Vec<VolumeMount> {
    vec![mount(BIN_FOLDER)]
}

pub fn of_slot(job: &JobTemplate) -> Vec<VolumeMount> {
    let bin = VolumeMount { read_only: Some(true), ..mount(BIN_FOLDER) };
    let writable = [SCRATCH_FOLDER, ADS_FOLDER].into_iter().chain(temporary_folders(job));
    let writable = writable.chain(job.shm_size.as_ref().map(|_| SHARED_MEMORY)).map(mount);
    [bin].into_iter().chain(writable).chain(job.volume_mounts.iter().cloned()).collect()
}

/// Besides the scratch folder: whatever would have ended with a pod of the job's own.
pub fn to_wipe(job: &JobTemplate) -> impl Iterator<Item = &str> {
    let is_ephemeral = |mount: &&VolumeMount| {
        let volume = job.volumes.iter().find(|volume| volume.name == mount.name);
        volume.is_some_and(|it| it.empty_dir.is_some() || it.ephemeral.is_some())
    };
    let writable = job.volume_mounts.iter().filter(|mount| mount.read_only != Some(true));
    let ephemeral = writable.filter(is_ephemeral).map(|mount| mount.mount_path.as_str());
    temporary_folders(job).map(|(_, path)| path).chain(ephemeral)
}

/// Those that are not on a volume of the job's.
fn temporary_folders(job: &JobTemplate) -> impl Iterator<Item = Folder> {
    TEMPORARY_FOLDERS.into_iter().filter(|(_, path)| {
        let covers =
            |it: &VolumeMount| Path::new(path).starts_with(Path::new("/").join(&it.mount_path));
        !job.volume_mounts.iter().any(covers)
    })
}

fn volume((name, _): Folder, source: EmptyDirVolumeSource) -> Volume {
    Volume { name: name.into(), empty_dir: Some(source), ..Volume::default() }
}

fn mount((name, path): Folder) -> VolumeMount {
    VolumeMount { name: name.into(), mount_path: path.into(), ..VolumeMount::default() }
}
