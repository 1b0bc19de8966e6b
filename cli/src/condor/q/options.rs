//! `condor_q`'s command line.

use std::num::NonZeroU32;

use crate::condor::{
    arguments::{Argument, Arguments, BadArgument, Flag, Selection, Selector, expression},
    print::{Style, Styling, jobs},
};

pub const USAGE: &str = "\
Usage: condor_q [CLUSTER | CLUSTER.PROC | OWNER]... [FLAG]...
Lists the jobs in the queue: your own, unless jobs or owners are named.
  -name ACCESSPOINT                Ask this queue
  -allusers                        Every owner's jobs in the namespace
  -submitter OWNER                 This owner's jobs
  -constraint EXPR                 Only the jobs that make EXPR true
  -idle, -run, -hold               Only the jobs in this state
  -limit N                         At most N jobs
  -batch, -nobatch                 A line for each batch, or for each job
  -totals                          Only the totals
  -analyze, -better-analyze        Say why jobs do not run
  -wide[:WIDTH]                    Cut no column short, or cut lines to WIDTH
  -version                         Print the version
";

#[derive(Clone, Copy)]
enum Meaning {
    Name,
    AllUsers,
    Submitter,
    Constraint,
    Status(i64),
    Limit,
    Batch(bool),
    Task(Task),
    Style(Styling),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Task {
    #[default]
    List,
    Totals,
    Analyze {
        in_detail: bool,
    },
    Help,
    Version,
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("name", 1, Meaning::Name),
    Flag::new("allusers", 2, Meaning::AllUsers),
    Flag::new("submitter", 1, Meaning::Submitter),
    Flag::new("constraint", 1, Meaning::Constraint),
    Flag::new("idle", 3, Meaning::Status(jobs::IDLE)),
    Flag::new("run", 1, Meaning::Status(jobs::RUNNING)),
    Flag::new("hold", 2, Meaning::Status(jobs::HELD)),
    Flag::new("held", 4, Meaning::Status(jobs::HELD)),
    Flag::new("limit", 3, Meaning::Limit),
    Flag::new("batch", 2, Meaning::Batch(true)),
    Flag::new("nobatch", 3, Meaning::Batch(false)),
    Flag::new("totals", 3, Meaning::Task(Task::Totals)),
    Flag::new("analyze", 2, Meaning::Task(Task::Analyze { in_detail: false })),
    Flag::new("analyse", 2, Meaning::Task(Task::Analyze { in_detail: false })),
    Flag::new("better-analyze", 2, Meaning::Task(Task::Analyze { in_detail: true })),
    Flag::new("better-analyse", 2, Meaning::Task(Task::Analyze { in_detail: true })),
    Flag::new("help", 1, Meaning::Task(Task::Help)),
    Flag::new("version", 1, Meaning::Task(Task::Version)),
    Flag::new("af", 2, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("autoformat", 5, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("format", 1, Meaning::Style(Styling::Format)),
    Flag::new("long", 1, Meaning::Style(Styling::Long)).with_modifiers(),
    Flag::new("json", 2, Meaning::Style(Styling::Json)),
    Flag::new("attributes", 2, Meaning::Style(Styling::Attributes)),
    Flag::new("wide", 1, Meaning::Style(Styling::Wide)).with_modifiers(),
];

#[derive(Default)]
pub struct Options {
    pub access_point: Option<String>,
    pub selection: Selection,
    /// No job, owner or `-allusers` was given.
    pub is_own: bool,
    /// The `JobStatus` that was asked for. It is among the constraints too.
    pub status: Option<i64>,
    pub limit: Option<u32>,
    pub by_batch: bool,
    pub task: Task,
    pub style: Style,
}

impl Options {
    pub fn parse(words: Vec<String>) -> Result<Self, BadArgument> {
        let (mut arguments, mut options) = (Arguments::new(words), Self::default());
        let (mut selectors, mut all_users, mut by_batch) = (Vec::new(), false, None);
        while let Some(argument) = arguments.next(FLAGS)? {
            match argument {
                Argument::Word(word) => selectors.push(word.parse()?),
                Argument::Flag(flag) => match flag {
                    Meaning::Name => options.access_point = Some(arguments.value()?),
                    Meaning::AllUsers => all_users = true,
                    Meaning::Submitter => selectors.push(Selector::Owner(arguments.value()?)),
                    Meaning::Constraint => {
                        selectors.push(Selector::Constraint(arguments.expression()?));
                    }
                    Meaning::Status(status) => {
                        if options.status.replace(status).is_some_and(|other| other != status) {
                            return Err(BadArgument::Incompatible("-run, -hold and -idle"));
                        }
                    }
                    Meaning::Limit => options.limit = Some(arguments.number::<NonZeroU32>()?.get()),
                    Meaning::Batch(wanted) => by_batch = Some(wanted),
                    Meaning::Task(task) => options.task = task,
                    Meaning::Style(flag) => options.style.take(flag, &mut arguments)?,
                },
            }
        }
        if options.style.is_custom() && matches!(options.task, Task::Analyze { .. }) {
            return Err(BadArgument::Incompatible("-analyze and -long, -json, -format or -af"));
        }
        if let Some(status) = options.status {
            selectors.push(Selector::Constraint(expression(&format!("JobStatus == {status}"))?));
        }
        options.selection = Selection(selectors);
        options.is_own = !all_users && !options.selection.names_jobs();
        options.by_batch = by_batch.unwrap_or(options.status.is_none());
        Ok(options)
    }
}
