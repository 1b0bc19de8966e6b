//! What one expression may cost. Past a limit on its text, it does not parse. Past a limit on its
//! evaluation, its whole value is `error`, which `isError()` can't catch.

/// The length of an expression's text.
pub const MAX_EXPRESSION_BYTES: usize = 64 * 1024;

/// How deeply an expression nests, and the records that it makes. A run such as `a || b || c` is one level, however long.
pub const MAX_DEPTH: usize = 100;

/// How deeply an evaluation nests, through the attributes that it reads.
pub const MAX_EVAL_DEPTH: usize = 300;

/// The work of one evaluation. A step is an operand, an item of a list, or 16 bytes of a string.
pub const MAX_STEPS: usize = 100_000;

/// The clauses that a run of `&&` is split into, to judge each alone.
pub const MAX_CLAUSES: usize = 32;

/// The length of a string that a function makes.
pub const MAX_STRING_BYTES: usize = 64 * 1024;

/// The length of a list that a function makes.
pub const MAX_LIST_ITEMS: usize = 10_000;

/// The capturing groups of a regular expression. One with more is invalid.
pub const MAX_REGEX_GROUPS: usize = 32;

/// The size of a regular expression, once compiled. A larger one is invalid.
pub const MAX_REGEX_BYTES: usize = 128 * 1024;
