//! What `kondor-courier image` leaves as its container's termination message, in JSON.

use serde::{Deserialize, Serialize};

/// The kubelet cuts a longer termination message.
pub const MAX_LOOKUP_BYTES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageLookup {
    Found {
        /// Of the manifest for the node's architecture, such as `sha256:…`.
        digest: String,
        entrypoint: Vec<String>,
        cmd: Vec<String>,
    },
    Failed {
        cause: LookupFailure,
        detail: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LookupFailure {
    /// No such repository or tag, or a name that is not valid.
    NotFound,
    Denied,
    /// The image has nothing for the node's architecture.
    NoPlatform,
    /// Worth asking again, however long it takes.
    Throttled,
    /// No answer, or none that can be used.
    Unreachable,
}
