//! The files that a job takes and leaves. `$(name)` expands in every path, name and URL.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct InputFile {
    /// A file or folder that `kubectl kondor submit` sends. With a final slash, the folder's
    /// contents. Not with `url`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// An `http`, `https` or `s3` URL, fetched in the slot with the job's own `AWS_` variables. An
    /// `s3` URL with a final slash stands for all that is below it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// Its name in the job's folder. Unset: the last part of the path or URL.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    /// The SHA-256 that the URL's content must have, in hex.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sha256: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct OutputFile {
    /// A file or folder in the job's folder.
    pub path: String,
    /// The name under which it is fetched, in place of `INDEX/PATH`, or an `s3` URL to send it to.
    /// With a final slash, a folder to put it in.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub to: Option<String>,
    /// Whether it may be missing. Otherwise that holds the job.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub optional: bool,
}

impl OutputFile {
    pub fn goes_to_url(&self) -> bool {
        self.to.as_ref().is_some_and(|to| to.contains("://"))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Checkpoint {
    /// Files and folders in the job's folder. They are saved if it exits by itself after SIGTERM.
    pub paths: Vec<String>,
}
