//! What one submission may cost. Past a limit it is refused.

pub const MAX_JOBS: usize = 1_000_000;

/// The length of a submit file, of an included one, of a list of items and of a command's output.
pub const MAX_FILE_BYTES: usize = 64 << 20;

/// The length of a value, once its macros are expanded.
pub const MAX_VALUE_BYTES: usize = 1 << 20;

/// How deeply macros refer to each other, and how deeply `if` and `include` nest.
pub const MAX_NESTING: usize = 32;

/// The macros that are expanded for one value.
pub const MAX_SUBSTITUTIONS: usize = 10_000;

/// The files and commands that are included, or that items come from.
pub const MAX_INCLUDES: usize = 1_000;

/// The attributes that a file adds with `+`, `MY.` or `request_`.
pub const MAX_CUSTOM_ATTRIBUTES: usize = 1_000;

/// All the text that is read, expanded and kept, with an allowance for each macro and attribute.
pub const MAX_WORK_BYTES: usize = 1 << 30;

/// Further warnings are left out.
pub const MAX_WARNINGS: usize = 100;
