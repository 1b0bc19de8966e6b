//! Files on their way to a spool and back, in calls that each end well within the API server's time
//! limit. Hashes are SHA-256 in lower-case hex. Below `namespaces/NAMESPACE/`:
//!
//! - `POST uploads` takes an [`UploadCheck`] and gives [`MissingUploads`].
//! - `PUT uploads/SHA256` takes an [`UploadQuery`] and the bytes. It can be repeated.
//! - `GET outputs/BATCH` takes an [`OutputsQuery`] and gives an [`OutputList`].
//! - `GET outputs/BATCH/content` takes a [`ContentQuery`] and gives the next bytes of a file.

use serde::{Deserialize, Serialize};

pub const UPLOADS: &str = "uploads";
pub const OUTPUTS: &str = "outputs";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct UploadCheck {
    pub access_point: String,
    #[serde(default)]
    pub blobs: Vec<Blob>,
    /// An upload that lists others, all of which have arrived. From now on it can be a `job.upload`.
    pub seal: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Blob {
    pub sha256: String,
    pub size: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MissingUploads {
    pub missing: Vec<MissingUpload>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MissingUpload {
    pub sha256: String,
    /// How much of it has arrived.
    pub offset: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UploadQuery {
    pub access_point: String,
    /// Of the whole file.
    pub size: u64,
    pub offset: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct OutputsQuery {
    /// The first index to look at.
    pub from: u32,
    /// The last. Unset: the batch's.
    pub to: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct OutputList {
    /// By rising index. There may be none although more follow.
    pub items: Vec<StoredOutput>,
    /// The `from` of the next page. None on the last.
    pub next: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredOutput {
    pub index: u32,
    pub attempt: u32,
    pub path: String,
    pub size: u64,
    /// Empty for a folder.
    pub sha256: String,
    pub executable: bool,
    /// Only a folder with nothing in it is listed.
    pub folder: bool,
    /// The path is the output's `to`, and so is not below the job's index.
    pub remapped: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContentQuery {
    pub index: u32,
    pub attempt: u32,
    pub path: String,
    pub offset: u64,
}
