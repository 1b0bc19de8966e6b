//! The table with a line for each batch. An owner's clusters of one name share a line.

use std::{
    collections::HashMap,
    io::{self, Write},
};

use kondor_crds::queue::{ClusterSummary, printable};

use super::{Chosen, is_from_submit_file, tally::Tally};
use crate::{
    cluster::summary_text,
    condor::{
        arguments::JobId,
        print::{Column, Fit, Frame, Report, date},
    },
};

const NO_BATCHES: &str =
    "OWNER BATCH_NAME      SUBMITTED   DONE   RUN    IDLE   HOLD  TOTAL JOB_IDS";
/// About what the other columns take of a line.
const BESIDE_NAME: usize = 63;

struct Line {
    owner: String,
    name: String,
    submitted: i64,
    tally: Tally,
    done: u64,
    total: u64,
    first: JobId,
    last: JobId,
}

pub fn write(out: &mut impl Write, chosen: &[Chosen], width: Option<usize>) -> io::Result<()> {
    let mut lines = lines(chosen);
    if lines.is_empty() {
        return writeln!(out, "{NO_BATCHES}");
    }
    if let Some(width) = width {
        let room = width.saturating_sub(BESIDE_NAME).max("BATCH_NAME".len());
        lines.iter_mut().for_each(|line| line.name = line.name.chars().take(room).collect());
    }
    let count = |heading, count: fn(&Line) -> u64| {
        Column::right(heading, move |line: &Line| match count(line) {
            0 => "_".into(),
            count => count.to_string(),
        })
    };
    let mut columns = vec![
        Column::left("OWNER", |line: &Line| line.owner.clone()).width(8, Fit::Grow),
        Column::left("BATCH_NAME", |line: &Line| line.name.clone()),
        Column::left("  SUBMITTED", |line: &Line| date(line.submitted)).after("  "),
        count("  DONE", |line| line.done),
        count("  RUN ", |line| line.tally.running),
        count("  IDLE", |line| line.tally.idle),
    ];
    if lines.iter().any(|line| line.tally.held > 0) {
        columns.push(count("  HOLD", |line| line.tally.held));
    }
    columns.extend([count(" TOTAL", |line| line.total), Column::left("JOB_IDS", ids).unpadded()]);
    Report::new(columns, Frame::table()).write_all(out, &lines)
}

fn lines(chosen: &[Chosen]) -> Vec<Line> {
    let (mut lines, mut places) = (Vec::<Line>::new(), HashMap::new());
    for line in chosen.iter().filter_map(Line::of) {
        let place = *places.entry((line.owner.clone(), line.name.clone())).or_insert(lines.len());
        match lines.get_mut(place) {
            Some(earlier) => {
                earlier.tally += line.tally;
                earlier.done += line.done;
                earlier.total += line.total;
                earlier.last = line.last;
            }
            None => lines.push(line),
        }
    }
    lines
}

impl Line {
    fn of(&Chosen { summary, tally, span }: &Chosen) -> Option<Self> {
        let ((first, last), cluster) = (span?, summary.cluster);
        let total = u64::from(summary.counts.total);
        let submitted = summary.attributes.get("QDate").and_then(|text| text.parse().ok());
        Some(Self {
            owner: printable(&summary_text(summary, "Owner").unwrap_or_default()),
            name: name(summary).unwrap_or_else(|| format!("ID: {cluster}")),
            submitted: submitted.unwrap_or_default(),
            tally,
            done: total.saturating_sub(Tally::of(summary).jobs()),
            total,
            first: JobId { cluster, index: first },
            last: JobId { cluster, index: last },
        })
    }
}

/// The name that `condor_submit` made up for a JobBatch is not one that its user gave.
fn name(summary: &ClusterSummary) -> Option<String> {
    let name = summary_text(summary, "JobBatchName")?;
    let is_made_up = is_from_submit_file(summary) && name == summary.batch;
    (!is_made_up && !name.is_empty()).then(|| printable(&name))
}

fn ids(Line { first, last, .. }: &Line) -> String {
    if first == last {
        first.to_string()
    } else if first.cluster == last.cluster {
        format!("{first}-{}", last.index)
    } else {
        format!("{first} ... {last}")
    }
}
