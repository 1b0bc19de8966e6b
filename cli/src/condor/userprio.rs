//! `condor_userprio`.

use std::{
    io::{self, BufWriter, Write},
    process::ExitCode,
};

use jiff::Timestamp;
use kondor_classad::{Ad, Expr, Value};
use kondor_crds::queue::Share;

use super::{
    Outcome, Queue,
    arguments::{Argument, Arguments, BadArgument, Flag},
    print::{self, Facts, Frame, Report, Style, Styling, date},
    status::{pool_name, pool_view},
};

const USAGE: &str = "\
Usage: condor_userprio [OWNER | OWNER@NAMESPACE]... [FLAG]...
Lists the owners' priorities, the best first. A FairShare changes them.
  -pool POOL                       Only this Pool
  -constraint EXPR                 Only the owners that make EXPR true
  -allusers                        Those with no jobs and no recent usage too
  -priority, -most                 Only the priorities, or usage too
";

/// HTCondor's priority factor for a weight of 1.
const DEFAULT_FACTOR: f64 = 1000.0;
const BEST_REAL_PRIORITY: f64 = 0.5;
/// The usage, in cores, below which an owner with no jobs counts as gone.
const TRACE_OF_USAGE: f64 = 0.005;

#[derive(Clone, Copy)]
enum Meaning {
    Pool,
    Constraint,
    AllUsers,
    OnlyPriorities(bool),
    Help,
    Style(Styling),
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("pool", 2, Meaning::Pool),
    Flag::new("constraint", 3, Meaning::Constraint),
    Flag::new("allusers", 4, Meaning::AllUsers),
    Flag::new("priority", 4, Meaning::OnlyPriorities(true)),
    Flag::new("most", 2, Meaning::OnlyPriorities(false)),
    Flag::new("help", 1, Meaning::Help),
    Flag::new("af", 2, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("autoformat", 5, Meaning::Style(Styling::Autoformat)).with_modifiers(),
    Flag::new("format", 2, Meaning::Style(Styling::Format)),
    Flag::new("long", 1, Meaning::Style(Styling::Long)).with_modifiers(),
    Flag::new("json", 2, Meaning::Style(Styling::Json)),
    Flag::new("attributes", 2, Meaning::Style(Styling::Attributes)),
];

#[derive(Default)]
struct Options {
    pool: Option<String>,
    names: Vec<String>,
    constraints: Vec<Expr>,
    all_users: bool,
    only_priorities: bool,
    wants_help: bool,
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
                    Meaning::AllUsers => options.all_users = true,
                    Meaning::OnlyPriorities(wanted) => options.only_priorities = wanted,
                    Meaning::Help => options.wants_help = true,
                    Meaning::Style(flag) => options.style.take(flag, &mut arguments)?,
                },
            }
        }
        Ok(options)
    }

    /// `None` for a namespace as a whole, and for an owner who was not asked for.
    fn user(&self, share: &Share) -> Option<Facts> {
        let owner = share.owner.as_ref()?;
        let name = format!("{owner}@{}", share.namespace);
        let is_active =
            share.running_jobs > 0 || share.idle_jobs > 0 || share.usage_cores >= TRACE_OF_USAGE;
        let is_wanted = match self.names.as_slice() {
            [] => self.all_users || is_active,
            names => names.contains(owner) || names.contains(&name),
        };
        let user = Facts::from(ad(name, share));
        (is_wanted && self.constraints.iter().all(|it| user.eval(it).is_true())).then_some(user)
    }
}

pub async fn run(words: Vec<String>) -> Outcome {
    let options = Options::parse(words).map_err(|error| print::refusal(error, "Unknown option"))?;
    if options.wants_help {
        return print::usage(USAGE);
    }
    let (cluster, pool) = (Queue::open(None).await?.cluster, options.pool.as_deref());
    let shares = pool_view::complete(&cluster, pool, cluster.shares(pool).await).await?;
    let mut users: Vec<_> = shares.iter().filter_map(|share| options.user(share)).collect();
    let priority = |user: &Facts| user.number("Priority").unwrap_or_default();
    users.sort_by(|one, other| priority(one).total_cmp(&priority(other)));

    let mut out = BufWriter::new(io::stdout());
    if options.style.is_custom() {
        options
            .style
            .report(Report::new(Vec::new(), Frame::default()), false)
            .write_all(&mut out, &users)?;
    } else {
        write_table(&mut out, &users, if options.only_priorities { PRIORITIES } else { MOST })?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// As in HTCondor, an owner is due cores in proportion to `1 / Priority`.
fn ad(name: String, share: &Share) -> Ad {
    let real = (share.usage_cores / share.weight).max(BEST_REAL_PRIORITY);
    let factor = DEFAULT_FACTOR / share.weight;
    let mut ad = Ad::from_iter([
        ("Name", Value::from(name)),
        ("AccountingGroup", share.namespace.as_str().into()),
        ("Pool", share.pool.as_str().into()),
        ("Priority", (real * factor).into()),
        ("RealPriority", real.into()),
        ("PriorityFactor", factor.into()),
        ("ResourcesUsed", share.running_jobs.cast_signed().into()),
        ("WeightedResourcesUsed", share.held_cores.into()),
    ]);
    let bounds = [("Floor", share.floor_cores), ("Ceiling", share.ceiling_cores)];
    ad.extend(bounds.into_iter().filter_map(|(name, cores)| Some((name, cores?))));
    ad
}

/// A column's two lines of heading, which give its width, and its cell.
type Field = (&'static str, &'static str, fn(&Facts) -> String);

const IN_USE: &str = "In Use";
const EFFECTIVE: Field = (" Effective  ", "  Priority  ", |user| decimal(user, "Priority", 2));
const FACTOR: Field = ("Priority ", " Factor  ", |user| decimal(user, "PriorityFactor", 2));
const PRIORITIES: &[Field] =
    &[EFFECTIVE, ("  Real  ", "Priority", |user| decimal(user, "RealPriority", 2)), FACTOR];
const MOST: &[Field] = &[
    EFFECTIVE,
    FACTOR,
    ("Wghted", IN_USE, |user| decimal(user, "WeightedResourcesUsed", 0)),
    ("Total Usage ", "(wghted-hrs)", |_| "?".into()),
    ("Time Since", "Last Usage", |user| {
        if user.integer("ResourcesUsed") > 0 { "<now>" } else { "?" }.into()
    }),
    ("Submitter", " Ceiling ", |user| decimal(user, "Ceiling", 0)),
];

fn decimal(user: &Facts, name: &str, places: usize) -> String {
    user.number(name).map(|number| format!("{number:.places$}")).unwrap_or_default()
}

fn write_table(out: &mut impl Write, users: &[Facts], fields: &[Field]) -> io::Result<()> {
    let names = users.iter().map(|user| user.text("Name").chars().count());
    let width = names.max().unwrap_or_default().clamp(18, 400);
    let line = |first: &str, cell: &dyn Fn(&Field) -> String| {
        let cells = fields.iter().map(|field| format!(" {:>1$}", cell(field), field.0.len()));
        format!("{first:width$}{}", String::from_iter(cells))
    };
    let rule = line(&"-".repeat(width), &|field| "-".repeat(field.0.len()));
    writeln!(out, "Last Priority Update: {}", date(Timestamp::now().as_second()))?;
    writeln!(out, "{}", line("", &|field| field.0.into()))?;
    writeln!(out, "{}\n{rule}", line("User Name", &|field| field.1.into()))?;
    for user in users {
        writeln!(out, "{}", line(&user.text("Name"), &|field| field.2(user)))?;
    }
    let in_use: f64 = users.iter().filter_map(|user| user.number("WeightedResourcesUsed")).sum();
    let total = |field: &Field| match field.1 {
        IN_USE => format!("{:.0}", in_use.abs()),
        _ => String::new(),
    };
    writeln!(out, "{rule}\n{}", line(&format!("Number of users: {}", users.len()), &total))
}
