//! `condor_prio`. Like HTCondor's it is silent, and a job that it can't find is no failure.

use std::{collections::BTreeSet, process::ExitCode};

use kondor_crds::queue::{Edits, Scope};

use super::{
    Failure, Outcome, Queue,
    act::{Change, narrowed, own_jobs},
    arguments::{Argument, Arguments, BadArgument, Flag, Selection, Selector},
};
use crate::{
    cluster::Portion,
    error::Error,
    output::{note, say},
};

const USAGE: &str =
    "Usage: condor_prio (-p N | +N | -N) [-name NAME] (CLUSTER.PROC | CLUSTER | OWNER | -all)...";

#[derive(Clone, Copy)]
enum Switch {
    All,
    Help,
    Name,
    Priority,
}

const FLAGS: &[Flag<Switch>] = &[
    Flag::new("all", 1, Switch::All),
    Flag::new("help", 1, Switch::Help),
    Flag::new("name", 1, Switch::Name),
    Flag::new("p", 1, Switch::Priority),
];

#[derive(Clone, Copy)]
enum Priority {
    Set(i32),
    Add(i32),
}

pub async fn run(words: Vec<String>) -> Outcome {
    let (mut priority, mut access_point, mut selection) = (None, None, Selection::default());
    let mut arguments = Arguments::new(words);
    while let Some(argument) = arguments.next(FLAGS).transpose() {
        match argument {
            Ok(Argument::Flag(Switch::All)) => selection.0.push(own_jobs()),
            Ok(Argument::Flag(Switch::Help)) => {
                say(USAGE);
                return Ok(ExitCode::SUCCESS);
            }
            Ok(Argument::Flag(Switch::Name)) => access_point = Some(arguments.value()?),
            Ok(Argument::Flag(Switch::Priority)) => {
                priority = Some(Priority::Set(arguments.number()?));
            }
            Ok(Argument::Word(word)) if !word.starts_with('+') => selection.0.push(word.parse()?),
            Ok(Argument::Word(word)) | Err(BadArgument::Unknown(word)) => {
                let step = word.parse().map_err(|_| BadArgument::Unknown(word))?;
                priority = Some(Priority::Add(step));
            }
            Err(error) => return Err(error.into()),
        }
    }
    let misuse = |why| Failure::Said(format!("{why}\n{USAGE}"));
    let priority = priority
        .ok_or_else(|| misuse("You must specify a new priority or priority adjustment."))?;
    if !selection.names_jobs() {
        return Err(misuse("You did not specify any jobs"));
    }
    apply(&Queue::open(access_point.as_deref()).await?, &selection, priority).await?;
    Ok(ExitCode::SUCCESS)
}

async fn apply(queue: &Queue, selection: &Selection, priority: Priority) -> Result<(), Error> {
    let portions = queue.portions(Scope::Queue, selection).await?;
    let current = queue.numbers(Scope::Queue, portions.clone(), "JobPrio").await?;
    for selector in &selection.0 {
        if let Selector::Job(id) = selector
            && !current.contains_key(id)
        {
            note(format_args!("Couldn't retrieve current priority for {id}."));
        }
    }
    let set = |priority| Change::edit(Edits { priority: Some(priority), ..Edits::default() });
    match priority {
        Priority::Set(priority) => drop(queue.change(portions, &set(priority)).await?),
        Priority::Add(step) => {
            let levels: BTreeSet<_> =
                current.iter().map(|(id, level)| (*level, id.cluster)).collect();
            let mut levels = Vec::from_iter(levels);
            // Jobs move only to a level that is done with, so none moves twice.
            if step > 0 {
                levels.reverse();
            }
            for (level, cluster) in levels {
                let jobs = at_level(&portions, cluster, level);
                queue.change(jobs, &set(level.saturating_add(step))).await?;
            }
        }
    }
    Ok(())
}

fn at_level(portions: &[Portion], cluster: u64, level: i32) -> Vec<Portion> {
    let of_cluster = portions.iter().filter(|portion| portion.cluster == cluster);
    of_cluster.map(|portion| narrowed(portion, &format!("JobPrio == {level}"))).collect()
}
