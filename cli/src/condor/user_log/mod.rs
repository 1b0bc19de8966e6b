//! HTCondor's job event log: the text of its events, and how the file is written and read.

pub mod file;
mod reader;

use jiff::civil::DateTime;
use kondor_crds::queue::{Attempt, printable};
use serde::{Deserialize, Serialize};

pub use reader::{Event, Reader};

/// The line that ends an event.
pub const END: &str = "...\n";
const MAX_REASON_CHARACTERS: usize = 2_000;
const SIGKILL: i32 = 9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Kind {
    Submitted = 0,
    Executing = 1,
    Evicted = 4,
    Terminated = 5,
    Aborted = 9,
    Held = 12,
    Released = 13,
}

/// An event without its job and its time. Foreign text in it is escaped, and starts no line.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub kind: Kind,
    text: String,
}

impl Message {
    pub fn submitted(access_point: &str) -> Self {
        let text = format!("Job submitted from host: <{}>\n", printable(access_point));
        Self { kind: Kind::Submitted, text }
    }

    pub fn executing(node: &str) -> Self {
        let node = printable(node);
        let text = format!("Job executing on host: <{node}>\n\tSlotName: {node}\n");
        Self { kind: Kind::Executing, text }
    }

    pub fn evicted(attempt: &Attempt) -> Self {
        let run = cpu_lines("Run", cpu_millis(attempt)) + &byte_lines("Run");
        let rest = if has_exited(attempt) {
            format!("Job terminated and was requeued\n{run}{}", exit_lines(attempt))
        } else {
            format!("CPU times\n{run}")
        };
        Self { kind: Kind::Evicted, text: format!("Job was evicted.\n\t(0) {rest}") }
    }

    pub fn terminated(attempt: &Attempt, earlier_cpu_millis: u64) -> Self {
        let run = cpu_millis(attempt);
        let lines = [
            "Job terminated.\n".into(),
            exit_lines(attempt),
            cpu_lines("Run", run),
            cpu_lines("Total", run.saturating_add(earlier_cpu_millis)),
            byte_lines("Run"),
            byte_lines("Total"),
            usage_table(attempt),
        ];
        Self { kind: Kind::Terminated, text: lines.concat() }
    }

    pub fn aborted(reason: &str) -> Self {
        Self { kind: Kind::Aborted, text: format!("Job was aborted.\n{}", reason_line(reason)) }
    }

    pub fn held(reason: &str, code: u32, subcode: u32) -> Self {
        let reason = reason_line(if reason.is_empty() { "Reason unspecified" } else { reason });
        let text = format!("Job was held.\n{reason}\tCode {code} Subcode {subcode}\n");
        Self { kind: Kind::Held, text }
    }

    pub fn released(reason: &str) -> Self {
        Self { kind: Kind::Released, text: format!("Job was released.\n{}", reason_line(reason)) }
    }

    /// The whole event. `at` is local time.
    pub fn event(&self, cluster: u64, index: u32, at: DateTime) -> String {
        let (number, date, time) = (self.kind as u8, at.date(), at.time());
        format!("{number:03} ({cluster:03}.{index:03}.000) {date} {time:.0} {}{END}", self.text)
    }
}

pub fn cpu_millis(attempt: &Attempt) -> u64 {
    attempt.usage.as_ref().map_or(0, |usage| usage.cpu_millis)
}

fn has_exited(attempt: &Attempt) -> bool {
    matches!(attempt.outcome.as_str(), "Exited" | "OutputFailed")
}

fn reason_line(reason: &str) -> String {
    let shown: String = printable(reason).chars().take(MAX_REASON_CHARACTERS).collect();
    if shown.is_empty() { shown } else { format!("\t{shown}\n") }
}

fn exit_lines(attempt: &Attempt) -> String {
    match (attempt.signal, attempt.exit_code) {
        // A job that exits with 0 because it was stopped must not pass for a success.
        (None, Some(code)) if code != 0 || has_exited(attempt) => {
            format!("\t(1) Normal termination (return value {code})\n")
        }
        (signal, _) => {
            let signal = signal.unwrap_or(SIGKILL);
            format!("\t(0) Abnormal termination (signal {signal})\n\t(0) No core file\n")
        }
    }
}

/// The starter measures user and system time as one, and nothing runs on the submit side.
fn cpu_lines(span: &str, millis: u64) -> String {
    let line = |seconds: u64, side: &str| {
        let (days, hours, minutes) = (seconds / 86_400, seconds / 3_600 % 24, seconds / 60 % 60);
        let user = format!("{days} {hours:02}:{minutes:02}:{:02}", seconds % 60);
        format!("\t\tUsr {user}, Sys 0 00:00:00  -  {span} {side} Usage\n")
    };
    line(millis / 1_000, "Remote") + &line(0, "Local")
}

/// Kondor does not count a job's bytes, but readers find the lines below by these.
fn byte_lines(span: &str) -> String {
    format!("\t0  -  {span} Bytes Sent By Job\n\t0  -  {span} Bytes Received By Job\n")
}

fn usage_table(attempt: &Attempt) -> String {
    let Some(usage) = &attempt.usage else { return String::new() };
    let row = |name: &str, value: String| format!("\t   {name:<21}: {value:>8}{:20}\n", "");
    let cores = usage.cpu_millis as f64 / usage.wall_millis.max(1) as f64;
    let rows = [
        "\tPartitionable Resources :    Usage  Request Allocated \n".into(),
        row("Cpus", format!("{cores:.2}")),
        row("Memory (MB)", usage.peak_memory_bytes.div_ceil(1 << 20).to_string()),
        row("TimeExecute (s)", (usage.wall_millis / 1_000).to_string()),
    ];
    rows.concat()
}
