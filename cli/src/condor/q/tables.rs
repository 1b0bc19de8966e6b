//! The tables with a line for each job.

use crate::condor::print::{Column, Facts, Frame, Report, date, duration, jobs};

/// With the attributes that it reads. `status` is the only one that its jobs can have.
pub fn table(status: Option<i64>) -> (Report<Facts>, &'static [&'static str]) {
    let mut columns = Vec::from(jobs::id_columns());
    columns.push(jobs::owner_column());
    let attributes: &[&str] = match status {
        Some(jobs::HELD) => {
            columns.extend([
                Column::left("HELD_SINCE ", |job: &Facts| {
                    date(job.integer("EnteredCurrentStatus"))
                }),
                Column::left("HOLD_REASON", |job: &Facts| job.text("HoldReason")).unpadded(),
            ]);
            &["Owner", "EnteredCurrentStatus", "HoldReason"]
        }
        Some(jobs::RUNNING) => {
            columns.extend(times());
            columns.push(Column::left("HOST(S)", |job: &Facts| job.text("RemoteHost")).unpadded());
            &["Owner", "QDate", "RemoteWallClockTime", "RemoteHost"]
        }
        Some(_) => {
            columns.extend(requests());
            &["Owner", "RequestCpus", "RequestMemory", "NumJobStarts", "LastRemoteHost"]
        }
        None => {
            columns.extend(times());
            columns.extend([
                Column::left("ST", jobs::status_letter),
                Column::left("PRI", |job: &Facts| job.integer("JobPrio").to_string()),
                Column::right("SIZE", size),
                Column::left("CMD", command).unpadded(),
            ]);
            &[
                "Owner",
                "QDate",
                "RemoteWallClockTime",
                "JobPrio",
                "MemoryUsage",
                "JobDescription",
                "Cmd",
                "Args",
                "Arguments",
            ]
        }
    };
    (Report::new(columns, Frame::table()), attributes)
}

fn times() -> [Column<Facts>; 2] {
    [
        Column::left("  SUBMITTED", |job: &Facts| date(job.integer("QDate"))),
        Column::right("    RUN_TIME", |job: &Facts| duration(job.integer("RemoteWallClockTime"))),
    ]
}

fn requests() -> [Column<Facts>; 5] {
    let number = |heading, name| {
        Column::right(heading, move |job: &Facts| job.number(name).unwrap_or_default().to_string())
    };
    let last_host = |job: &Facts| match job.text("LastRemoteHost") {
        host if host.is_empty() => "undefined".into(),
        host => host,
    };
    [
        // HTCondor's container jobs are vanilla ones too.
        Column::left("UNIVERSE ", |_: &Facts| String::from("Vanilla")),
        number("CPUS", "RequestCpus"),
        number("MEMORY", "RequestMemory"),
        number("STARTS", "NumJobStarts"),
        Column::left("LAST_HOST", last_host).unpadded(),
    ]
}

fn size(job: &Facts) -> String {
    format!("{:.1}", job.number("MemoryUsage").unwrap_or_default())
}

fn command(job: &Facts) -> String {
    let (description, path) = (job.text("JobDescription"), job.text("Cmd"));
    if !description.is_empty() {
        return format!("({description})");
    }
    jobs::with_arguments(path.rsplit('/').next().unwrap_or_default(), job)
}
