//! A job as a row of a table, the same for `kubectl get` and `kubectl kondor q`.

use jiff::Timestamp;

use super::BatchJob;

/// What a cell without a value shows.
pub const BLANK: &str = "-";

/// A column of a table of `T`.
pub struct Column<T> {
    pub name: &'static str,
    /// Shown only with `-o wide`.
    pub wide: bool,
    value: fn(&T, Timestamp) -> Option<String>,
}

impl<T> Column<T> {
    pub const fn new(name: &'static str, value: fn(&T, Timestamp) -> Option<String>) -> Self {
        Self { name, wide: false, value }
    }

    pub const fn wide(name: &'static str, value: fn(&T, Timestamp) -> Option<String>) -> Self {
        Self { name, wide: true, value }
    }

    /// Text that is safe to show on a terminal.
    pub fn cell(&self, row: &T, now: Timestamp) -> String {
        (self.value)(row, now)
            .filter(|text| !text.is_empty())
            .map_or_else(|| BLANK.into(), |text| printable(&text))
    }
}

pub const JOB_COLUMNS: &[Column<BatchJob>] = &[
    Column::new("Name", |job, _| job.metadata.name.clone()),
    Column::new("State", |job, _| Some(job.state.to_string())),
    Column::new("Node", |job, _| job.node.clone()),
    Column::new("Starts", |job, _| Some(job.starts.to_string())),
    Column::new("Exit", |job, _| Some(job.exit_code?.to_string())),
    Column::new("Runtime", |job, now| Some(elapsed(job.started_at?, job.ended_at.unwrap_or(now)))),
    Column::wide("Started", |job, _| Some(format!("{:.0}", job.started_at?))),
    Column::wide("Variables", |job, _| {
        let pairs = job.variables.iter().map(|(name, value)| format!("{name}={value}"));
        Some(pairs.collect::<Vec<_>>().join(","))
    }),
    Column::new("Reason", |job, _| job.hold_reason.clone().or_else(|| job.reason.clone())),
];

/// Escapes what could move the cursor, recolour the terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() || rearranges_text(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

/// Whether it reorders or breaks a line, although it is no control character.
pub fn rearranges_text(character: char) -> bool {
    matches!(
        character,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    )
}

/// The time between two moments in its two largest units, such as `3m20s`.
pub fn elapsed(from: Timestamp, to: Timestamp) -> String {
    const MINUTE: i64 = 60;
    const HOUR: i64 = 60 * MINUTE;
    const DAY: i64 = 24 * HOUR;
    match to.duration_since(from).as_secs().max(0) {
        seconds @ ..MINUTE => format!("{seconds}s"),
        seconds @ MINUTE..HOUR => format!("{}m{}s", seconds / MINUTE, seconds % MINUTE),
        seconds @ HOUR..DAY => format!("{}h{}m", seconds / HOUR, seconds % HOUR / MINUTE),
        seconds => format!("{}d{}h", seconds / DAY, seconds % DAY / HOUR),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_characters_that_steer_a_terminal_are_escaped() {
        assert_eq!(
            printable("größe \"a\"\t\n\x1b[2J\u{9b}\u{202e}"),
            r#"größe "a"\t\n\u{1b}[2J\u{9b}\u{202e}"#
        );
    }

    #[test]
    fn elapsed_time_has_two_units_and_is_never_negative() {
        let after = |seconds| elapsed(Timestamp::UNIX_EPOCH, Timestamp::constant(seconds, 0));
        assert_eq!(
            [-5, 59, 60, 3_599, 7_380, 90_000].map(after),
            ["0s", "59s", "1m0s", "59m59s", "2h3m", "1d1h"]
        );
    }
}
