//! `condor_history`.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use kondor_crds::queue::Scope;

use super::{
    Outcome, Queue,
    arguments::{Argument, Arguments, BadArgument, Flag, JobId, Selection, Selector, expression},
    follower,
    print::{self, Column, Facts, Fit, Frame, Report, Row, Style, Styling, date, duration, jobs},
};

const USAGE: &str = "\
Usage: condor_history [CLUSTER | CLUSTER.PROC | OWNER]... [FLAG]...
Lists the namespace's jobs that have left the queue, the latest first.
  -name ACCESSPOINT                Ask this queue
  -constraint EXPR                 Only the jobs that make EXPR true
  -completedsince TIME             Only the jobs that completed at or after this Unix time
  -limit N, -match N               At most N jobs
  -forwards, -backwards            The earliest first, or the latest
  -wide[:WIDTH]                    Cut no column short, or cut lines to WIDTH
  -jsonl                           Print whole ads, one on each line
";

/// When a job ended, or was removed.
const ENDED: &str = "EnteredCurrentStatus";

#[derive(Clone, Copy)]
enum Meaning {
    Name,
    Constraint,
    CompletedSince,
    Limit,
    Forwards(bool),
    Help,
    Style(Styling),
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("name", 1, Meaning::Name),
    Flag::new("constraint", 1, Meaning::Constraint),
    Flag::new("completedsince", 3, Meaning::CompletedSince),
    Flag::new("limit", 3, Meaning::Limit),
    Flag::new("match", 1, Meaning::Limit),
    Flag::new("forwards", 4, Meaning::Forwards(true)),
    Flag::new("backwards", 1, Meaning::Forwards(false)),
    Flag::new("help", 1, Meaning::Help),
    Flag::new("af", 2, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("autoformat", 5, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("format", 1, Meaning::Style(Styling::Format)),
    Flag::new("long", 1, Meaning::Style(Styling::Long)).with_modifiers(),
    Flag::new("json", 4, Meaning::Style(Styling::Json)),
    Flag::new("jsonl", 5, Meaning::Style(Styling::JsonLines)),
    Flag::new("attributes", 2, Meaning::Style(Styling::Attributes)),
    Flag::new("wide", 1, Meaning::Style(Styling::Wide)).with_modifiers(),
];

#[derive(Default)]
struct Options {
    access_point: Option<String>,
    selection: Selection,
    limit: Option<usize>,
    is_forwards: bool,
    wants_help: bool,
    style: Style,
}

impl Options {
    fn parse(words: Vec<String>) -> Result<Self, BadArgument> {
        let (mut arguments, mut options) = (Arguments::new(words), Self::default());
        while let Some(argument) = arguments.next(FLAGS)? {
            let selectors = &mut options.selection.0;
            match argument {
                Argument::Word(word) => selectors.push(word.parse()?),
                Argument::Flag(flag) => match flag {
                    Meaning::Name => options.access_point = Some(arguments.value()?),
                    Meaning::Constraint => {
                        selectors.push(Selector::Constraint(arguments.expression()?));
                    }
                    Meaning::CompletedSince => {
                        let since = format!("CompletionDate >= {}", arguments.number::<i64>()?);
                        selectors.push(Selector::Constraint(expression(&since)?));
                    }
                    Meaning::Limit => {
                        let limit = usize::try_from(arguments.number::<i64>()?);
                        options.limit = limit.ok().filter(|limit| *limit > 0);
                    }
                    Meaning::Forwards(wanted) => options.is_forwards = wanted,
                    Meaning::Help => options.wants_help = true,
                    Meaning::Style(flag) => options.style.take(flag, &mut arguments)?,
                },
            }
        }
        Ok(options)
    }
}

pub async fn run(words: Vec<String>) -> Outcome {
    let Options { access_point, selection, limit, is_forwards, wants_help, style } =
        Options::parse(words).map_err(|error| print::refusal(error, "Unknown argument"))?;
    if wants_help {
        return print::usage(USAGE);
    }
    let Queue { cluster, access_point } = Queue::open(access_point.as_deref()).await?;
    let numbers = selection.clusters();
    let clusters = cluster.clusters(&access_point, Scope::History, &numbers).await?;
    let portions = clusters.iter().filter_map(|summary| selection.portion(summary)).collect();
    let mut ads = cluster.ads(Scope::History, portions, &style.projection(&ATTRIBUTES, &[ENDED]));
    let mut report = style.report(table(), true);

    // The queue gives jobs by their ids, so all are read before the first in time is known.
    let mut rows = Vec::new();
    while let Some(page) = ads.next().await? {
        rows.extend(page.into_iter().map(|job| {
            let (id, job) = (JobId { cluster: job.cluster, index: job.index }, Facts::from(job));
            ((job.integer(ENDED), id), report.row(&job))
        }));
        if limit.is_some_and(|limit| rows.len() / 2 > limit) {
            keep_first(&mut rows, is_forwards, limit);
        }
    }
    keep_first(&mut rows, is_forwards, limit);

    // Whoever finds a job here looks for its files next.
    follower::catch_up(&cluster, &access_point, &numbers).await;
    let mut out = BufWriter::new(io::stdout());
    rows.into_iter().try_for_each(|(_, row)| report.push(&mut out, row))?;
    report.finish(&mut out)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn keep_first(rows: &mut Vec<((i64, JobId), Row)>, is_forwards: bool, limit: Option<usize>) {
    rows.sort_by_key(|(order, _)| *order);
    if !is_forwards {
        rows.reverse();
    }
    rows.truncate(limit.unwrap_or(usize::MAX));
}

const ATTRIBUTES: [&str; 8] = [
    "Owner",
    "QDate",
    "RemoteWallClockTime",
    "JobStatus",
    "CompletionDate",
    "Cmd",
    "Args",
    "Arguments",
];

fn table() -> Report<Facts> {
    let unless_zero = |heading, name, show: fn(i64) -> String| {
        Column::left(heading, move |job: &Facts| {
            let seconds = job.number(name).filter(|seconds| *seconds > 0.0);
            seconds.map(|seconds| show(seconds as i64)).unwrap_or_default()
        })
    };
    let command = |job: &Facts| jobs::with_arguments(&job.text("Cmd"), job);
    let columns = vec![
        Column::left(" ID    ", jobs::id),
        jobs::owner_column(),
        unless_zero("SUBMITTED  ", "QDate", date),
        unless_zero("RUN_TIME    ", "RemoteWallClockTime", duration),
        Column::left("ST", jobs::status_letter),
        unless_zero("COMPLETED  ", "CompletionDate", date),
        Column::left("CMD", command).width(15, Fit::Overflow),
    ];
    Report::new(columns, Frame::table())
}
