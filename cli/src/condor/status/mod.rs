//! `condor_status`.

pub mod pool_view;
mod slots;
mod tables;

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use kondor_classad::{Ad, Expr, Value};
use kondor_crds::queue::{Scope, dns_subdomain};

use super::{
    Outcome, Queue,
    arguments::{Argument, Arguments, BadArgument, Flag, expression},
    print::{self, Facts, Style, Styling},
    q::Tally,
    version,
};
use crate::error::Error;

const USAGE: &str = "\
Usage: condor_status [MACHINE | SLOT]... [FLAG]...
Lists the slots of the Pools' machines.
  -pool POOL                       Only this Pool
  -constraint EXPR                 Only the slots that make EXPR true
  -avail, -claimed                 Only the slots that are unclaimed, or claimed
  -limit N                         At most N slots
  -compact                         A line for each machine
  -total                           Only the totals
  -schedd                          The AccessPoint, in place of slots
  -wide[:WIDTH]                    Cut no column short, or cut lines to WIDTH
  -version                         Print the version
";

#[derive(Clone, Copy)]
enum Meaning {
    Pool,
    Constraint,
    State(&'static str),
    Limit,
    Total,
    Task(Task),
    Style(Styling),
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Task {
    #[default]
    Slots,
    Machines,
    Schedds,
    Help,
    Version,
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("pool", 1, Meaning::Pool),
    Flag::new("constraint", 3, Meaning::Constraint),
    Flag::new("available", 2, Meaning::State("Unclaimed")),
    Flag::new("claimed", 2, Meaning::State("Claimed")),
    Flag::new("limit", 2, Meaning::Limit),
    Flag::new("totals", 1, Meaning::Total),
    Flag::new("compact", 3, Meaning::Task(Task::Machines)),
    Flag::new("schedds", 2, Meaning::Task(Task::Schedds)),
    Flag::new("help", 1, Meaning::Task(Task::Help)),
    Flag::new("version", 3, Meaning::Task(Task::Version)),
    Flag::new("af", 2, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("autoformat", 5, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("format", 1, Meaning::Style(Styling::Format)),
    Flag::new("long", 1, Meaning::Style(Styling::Long)).with_modifiers(),
    Flag::new("json", 2, Meaning::Style(Styling::Json)),
    Flag::new("attributes", 2, Meaning::Style(Styling::Attributes)),
    Flag::new("wide", 3, Meaning::Style(Styling::Wide)).with_modifiers(),
];

#[derive(Default)]
struct Options {
    pool: Option<String>,
    names: Vec<String>,
    constraints: Vec<Expr>,
    limit: Option<usize>,
    only_totals: bool,
    task: Task,
    style: Style,
}

impl Options {
    fn parse(words: Vec<String>) -> Result<Self, BadArgument> {
        let (mut arguments, mut options) = (Arguments::new(words), Self::default());
        while let Some(argument) = arguments.next(FLAGS)? {
            match argument {
                Argument::Word(name) => options.names.push(name),
                Argument::Flag(flag) => match flag {
                    Meaning::Pool => options.pool = Some(pool_name(&mut arguments)?),
                    Meaning::Constraint => options.constraints.push(arguments.expression()?),
                    Meaning::State(state) => {
                        let has_cores = "(Cpus ?: 1) > 0";
                        let text = format!("State == \"{state}\" && {has_cores}");
                        options.constraints.push(expression(&text)?);
                    }
                    Meaning::Limit => options.limit = Some(arguments.number()?),
                    Meaning::Total => options.only_totals = true,
                    Meaning::Task(task) => options.task = task,
                    Meaning::Style(flag) => options.style.take(flag, &mut arguments)?,
                },
            }
        }
        if options.task == Task::Schedds && options.pool.is_some() {
            return Err(BadArgument::Incompatible("-schedd and -pool"));
        }
        Ok(options)
    }

    fn choose(&self, mut ads: Vec<Facts>) -> Result<Vec<Facts>, Error> {
        let has_name = |ad: &Facts, name: &String| {
            ["Name", "Machine"].iter().any(|it| ad.text(it).eq_ignore_ascii_case(name))
        };
        if let Some(name) = self.names.iter().find(|name| !ads.iter().any(|ad| has_name(ad, name)))
        {
            return Err(Error::Unmet(format!("unknown host {name}")));
        }
        ads.retain(|ad| self.names.is_empty() || self.names.iter().any(|name| has_name(ad, name)));
        ads.retain(|ad| self.constraints.iter().all(|constraint| ad.eval(constraint).is_true()));
        ads.truncate(self.limit.unwrap_or(usize::MAX));
        Ok(ads)
    }
}

pub fn pool_name(arguments: &mut Arguments) -> Result<String, BadArgument> {
    let name = arguments.value()?;
    dns_subdomain(&name).map_err(|_| arguments.unfit("the name of a Pool", &name))
}

pub async fn run(words: Vec<String>) -> Outcome {
    let options =
        Options::parse(words).map_err(|error| print::refusal(error, " Unknown option"))?;
    let ads = match options.task {
        Task::Help => return print::usage(USAGE),
        Task::Version => return version::run(Vec::new()),
        Task::Schedds => schedds(&options.names).await?,
        Task::Slots | Task::Machines => {
            slots::all(&Queue::open(None).await?.cluster, options.pool.as_deref()).await?
        }
    };
    let ads = options.choose(ads)?;
    if !ads.is_empty() {
        let mut out = BufWriter::new(io::stdout());
        write(&mut out, options, &ads)?;
        out.flush()?;
    }
    Ok(ExitCode::SUCCESS)
}

fn write(out: &mut impl Write, options: Options, ads: &[Facts]) -> io::Result<()> {
    let Options { task, only_totals, style, .. } = options;
    let has_totals = only_totals || !style.is_custom();
    if !only_totals {
        let table = match task {
            Task::Machines => tables::machines(),
            Task::Schedds => tables::schedds(),
            _ => tables::slots(),
        };
        let mut report = style.report(table, false);
        let mut shown =
            ads.iter().filter(|ad| task != Task::Machines || !ad.value("DynamicSlot").is_true());
        shown.try_for_each(|ad| report.push(out, report.row(ad)))?;
        report.finish(out)?;
    }
    match task {
        _ if !has_totals => Ok(()),
        Task::Schedds => tables::write_schedd_totals(out, ads),
        Task::Machines => tables::write_slot_totals(out, ads, tables::short_platform),
        _ => tables::write_slot_totals(out, ads, tables::platform),
    }
}

/// Those that are named, or else the usual one. Only this namespace's jobs can be counted.
async fn schedds(names: &[String]) -> Result<Vec<Facts>, Error> {
    let mut names = Vec::from_iter(names.iter().map(|name| Some(name.as_str())));
    if names.is_empty() {
        names.push(None);
    }
    let mut ads = Vec::new();
    for name in names {
        let Queue { cluster, access_point } = Queue::open(name).await?;
        let clusters = cluster.clusters(&access_point, Scope::Queue, &[]).await?;
        let tally: Tally = clusters.iter().map(Tally::of).sum();
        ads.push(Facts::from(Ad::from_iter([
            ("MyType", Value::from("Scheduler")),
            ("Name", access_point.as_str().into()),
            ("Machine", access_point.into()),
            ("TotalRunningJobs", tally.running.cast_signed().into()),
            ("TotalIdleJobs", tally.idle.cast_signed().into()),
            ("TotalHeldJobs", tally.held.cast_signed().into()),
            ("TotalJobAds", tally.jobs().cast_signed().into()),
        ])));
    }
    Ok(ads)
}
