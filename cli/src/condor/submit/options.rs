//! The command line of `condor_submit`.

use std::iter;

use crate::{
    condor::{
        Failure,
        arguments::{Argument, Arguments, Flag},
    },
    error::Error,
};

pub const USAGE: &str = "\
Usage: condor_submit [options] [NAME=VALUE ...] [FILE | -]
    -terse             Print only the first and the last job id
    -verbose           Print each job's ad
    -append LINE       Add a line before each queue statement
    -queue ARGUMENTS   The queue statement, for a file that has none
    -batch-name NAME   Name the batch
    -dry-run OUT       Write the job ads to OUT, and submit nothing
    -maxjobs N         Submit nothing if there are more than N jobs
    -disable           Do not check that the jobs' files can be read and written
    -spool             Keep the results until condor_transfer_data fetches them
    -name NAME         The AccessPoint [default: $KONDOR_ACCESS_POINT, or default]
    -remote NAME       The same as -name NAME -spool";

#[derive(Clone, Copy)]
enum Meaning {
    Append,
    BatchName,
    Disable,
    DryRun,
    File,
    Help,
    MaxJobs,
    Name,
    Pool,
    Queue,
    Remote,
    Spool,
    Terse,
    Verbose,
    /// It asks for what Kondor does in any case.
    Implied,
    Unsupported(&'static str),
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("append", 1, Meaning::Append),
    Flag::new("addr", 2, Meaning::Unsupported("-addr is not supported: use -name")),
    Flag::new("batch-name", 1, Meaning::BatchName),
    Flag::new("disable", 1, Meaning::Disable),
    Flag::new("dry-run", 2, Meaning::DryRun),
    Flag::new("dump", 2, Meaning::DryRun),
    Flag::new("file", 1, Meaning::File),
    Flag::new("factory", 2, Meaning::Implied),
    Flag::new("help", 1, Meaning::Help),
    Flag::new(
        "interactive",
        1,
        Meaning::Unsupported("Kondor has no interactive jobs: use `kubectl run -it`"),
    ),
    Flag::new("maxjobs", 1, Meaning::MaxJobs),
    Flag::new("name", 1, Meaning::Name),
    Flag::new("pool", 1, Meaning::Pool),
    Flag::new("queue", 1, Meaning::Queue),
    Flag::new("remote", 1, Meaning::Remote),
    Flag::new("spool", 1, Meaning::Spool),
    Flag::new("single-cluster", 2, Meaning::Implied),
    Flag::new("terse", 1, Meaning::Terse),
    Flag::new("verbose", 1, Meaning::Verbose),
];

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Terse,
    Usual,
    Verbose,
    /// The ads alone, which is what a file named `-` gives.
    Bare,
}

#[derive(Default)]
pub struct Options {
    pub file: Option<String>,
    pub assignments: Vec<String>,
    pub appended: Vec<String>,
    pub queue: Option<String>,
    pub batch_name: Option<String>,
    pub dry_run: Option<String>,
    pub max_jobs: Option<usize>,
    pub access_point: Option<String>,
    pub skips_checks: bool,
    pub is_spooling: bool,
    pub wants_help: bool,
    style: Option<Style>,
}

impl Options {
    pub fn parse(words: Vec<String>) -> Result<Self, Failure> {
        let (mut options, mut arguments) = (Self::default(), Arguments::new(words));
        while let Some(argument) = arguments.next(FLAGS)? {
            match argument {
                Argument::Word(word) if word.contains('=') => options.assignments.push(word),
                Argument::Word(word) => options.set_file(word)?,
                Argument::Flag(meaning) => options.take(meaning, &mut arguments)?,
            }
        }
        Ok(options)
    }

    pub fn of_file(file: String, assignments: Vec<String>) -> Self {
        Self { file: Some(file), assignments, ..Self::default() }
    }

    fn take(&mut self, meaning: Meaning, arguments: &mut Arguments) -> Result<(), Failure> {
        match meaning {
            Meaning::Append => self.appended.push(arguments.value()?),
            Meaning::BatchName => self.batch_name = Some(arguments.value()?),
            Meaning::Disable => self.skips_checks = true,
            Meaning::DryRun => self.dry_run = Some(arguments.value()?),
            Meaning::File => self.set_file(arguments.value()?)?,
            Meaning::Help => self.wants_help = true,
            Meaning::MaxJobs => self.max_jobs = Some(arguments.number()?).filter(|most| *most > 0),
            Meaning::Name => self.access_point = Some(arguments.value()?),
            // The kubeconfig says where the pool is.
            Meaning::Pool => drop(arguments.value()?),
            Meaning::Queue => {
                let words = Vec::from_iter(iter::from_fn(|| arguments.optional_value()));
                self.queue = Some(words.join(" "));
            }
            Meaning::Remote => {
                (self.access_point, self.is_spooling) = (Some(arguments.value()?), true);
            }
            Meaning::Spool => self.is_spooling = true,
            Meaning::Terse => self.style = Some(Style::Terse),
            Meaning::Verbose => self.style = Some(Style::Verbose),
            Meaning::Implied => {}
            Meaning::Unsupported(why) => return Err(Error::Usage(why).into()),
        }
        Ok(())
    }

    fn set_file(&mut self, file: String) -> Result<(), Error> {
        match self.file.replace(file) {
            Some(_) => Err(Error::Usage("only one submit file can be given")),
            None => Ok(()),
        }
    }

    pub fn style(&self) -> Style {
        let names_stdin = self.file.as_deref() == Some("-");
        self.style.unwrap_or(if names_stdin { Style::Bare } else { Style::Usual })
    }
}
