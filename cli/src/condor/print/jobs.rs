//! The cells that several tables of jobs have.

use super::{Column, Facts, Fit};

pub const IDLE: i64 = 1;
pub const RUNNING: i64 = 2;
pub const REMOVED: i64 = 3;
pub const COMPLETED: i64 = 4;
pub const HELD: i64 = 5;

/// Two columns, so that the points line up.
pub fn id_columns() -> [Column<Facts>; 2] {
    [
        Column::right(" ID ", |job: &Facts| job.integer("ClusterId").to_string()),
        Column::left("   ", |job: &Facts| job.integer("ProcId").to_string()).after("."),
    ]
}

pub fn id(job: &Facts) -> String {
    format!("{}.{}", job.integer("ClusterId"), job.integer("ProcId"))
}

pub fn owner_column() -> Column<Facts> {
    Column::left("OWNER", |job: &Facts| job.text("Owner")).width(14, Fit::Cut)
}

pub fn status_letter(job: &Facts) -> String {
    let letter = match job.integer("JobStatus") {
        IDLE => "I",
        RUNNING => "R",
        REMOVED => "X",
        COMPLETED => "C",
        HELD => "H",
        _ => "?",
    };
    letter.into()
}

pub fn with_arguments(program: &str, job: &Facts) -> String {
    let arguments = ["Args", "Arguments"].map(|name| job.text(name));
    match arguments.iter().find(|text| !text.is_empty()) {
        Some(arguments) => format!("{program} {arguments}"),
        None => program.into(),
    }
}
