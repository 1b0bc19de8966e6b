//! The bounds of a job's fields that also hold where no CRD applies: in a variant, and in an edit.

pub use super::common::{MAX_ENTRIES, MAX_LABEL_LENGTH};

pub const PULL_POLICIES: [&str; 3] = ["Always", "IfNotPresent", "Never"];
pub const MAX_ENV: usize = 1024;
pub const MAX_ENV_NAME_LENGTH: usize = 256;
pub const MAX_PATH_LENGTH: usize = 4096;

pub const MAX_FILES: usize = 1024;
pub const MAX_CHECKPOINT_PATHS: usize = 256;
pub const MAX_URL_LENGTH: usize = 4096;

pub const MAX_RETRIES: u32 = 1000;
pub const MAX_MEMORY_STEPS: usize = 16;
pub const EXIT_CODES: usize = 256;

pub const MAX_EXPRESSION_LENGTH: usize = 8192;
pub const MAX_QUEUE_ATTRIBUTES: usize = 1024;
