//! `condor_transfer_data`, which fetches the files of jobs that have ended, and takes those jobs out
//! of the queue.

use std::{
    env,
    io::{self, Write},
    path::Path,
    process::ExitCode,
};

use kondor_classad::{Ad, Context, Value};
use kondor_crds::queue::{ClusterSummary, JobAction, JobState, Scope, Verb};

use super::{
    Failure, Outcome, Queue,
    act::own_jobs,
    arguments::{Argument, Arguments, Flag, JobId, Selection, Selector},
    follower::{Destinations, Harvest, IndexSet, NULL_DEVICE, Parcels, Recorded, deliver},
};
use crate::{
    cluster::{Portion, QueuedAd},
    commands::fetch::{self, Downloader, Folder},
    error::Error,
    output::{amounts::counted, note, say},
    transfer::Transfer,
};

const USAGE: &str = "\
Usage: condor_transfer_data [-name NAME] JOBS...
Fetches the files of jobs that have completed, and takes the jobs out of the queue. JOBS are:
    CLUSTER, CLUSTER.PROC or USER
    -constraint EXPRESSION    with no cluster or user, among your jobs
    -all                      all of your jobs";
const ATTRIBUTES: [&str; 4] = ["JobStatus", "NumJobStarts", "Out", "Err"];
const COMPLETED: f64 = 4.0;

#[derive(Clone, Copy)]
enum Meaning {
    Help,
    Name,
    Constraint,
    All,
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("help", 1, Meaning::Help),
    Flag::new("name", 1, Meaning::Name),
    Flag::new("constraint", 1, Meaning::Constraint),
    Flag::new("all", 1, Meaning::All),
];

#[derive(Default)]
struct Tally {
    fetched: u64,
    passed_over: u64,
    losses: u64,
}

pub async fn run(words: Vec<String>) -> Outcome {
    let (mut arguments, mut name, mut selectors) = (Arguments::new(words), None, Vec::new());
    while let Some(argument) = arguments.next(FLAGS)? {
        match argument {
            Argument::Flag(Meaning::Help) => {
                writeln!(io::stdout(), "{USAGE}")?;
                return Ok(ExitCode::SUCCESS);
            }
            Argument::Flag(Meaning::Name) => name = Some(arguments.value()?),
            Argument::Flag(Meaning::Constraint) => {
                selectors.push(Selector::Constraint(arguments.expression()?));
            }
            Argument::Flag(Meaning::All) => selectors.push(own_jobs()),
            Argument::Word(word) => selectors.push(word.parse()?),
        }
    }
    if selectors.is_empty() {
        return Err(Failure::Said(format!("You did not specify any jobs\n{USAGE}")));
    }
    let (queue, mut selection) = (Queue::open(name.as_deref()).await?, Selection(selectors));
    if !selection.names_jobs() {
        selection.0.push(own_jobs());
    }
    // A job that is named by its id is fetched even if it has left the queue.
    let numbers = selection.clusters();
    let scope = if numbers.is_empty() { Scope::Queue } else { Scope::All };
    say("Fetching data files...");
    let mut tally = Tally::default();
    for summary in queue.cluster.clusters(&queue.access_point, scope, &numbers).await? {
        if let Some(portion) = selection.portion(&summary) {
            fetch(&queue, &summary, scope, portion, &mut tally).await?;
        }
    }
    if tally.passed_over > 0 {
        note(format_args!("Passed over {}: not completed.", counted(tally.passed_over, "job")));
    } else if tally.fetched == 0 {
        note("No job matches.");
    }
    match tally.losses {
        0 => Ok(ExitCode::SUCCESS),
        losses => Err(fetch::Fault::Incomplete(losses).into()),
    }
}

async fn fetch(
    queue: &Queue,
    summary: &ClusterSummary,
    scope: Scope,
    portion: Portion,
    tally: &mut Tally,
) -> Result<(), Error> {
    let Queue { cluster, access_point } = queue;
    let recorded = Recorded::find(cluster, access_point, summary);
    if recorded.is_none() {
        let number = summary.cluster;
        note(format_args!(
            "No record of cluster {number} is here, so its files go to ./{number}.PROC/"
        ));
    }
    let transfer = Transfer::new("Fetching");
    let downloader = Downloader { cluster, batch: &summary.batch, transfer, overwrite: true };
    let mut ads = cluster.ads(scope, vec![portion], &ATTRIBUTES.map(String::from));
    while let Some(page) = ads.next().await? {
        let (mut parcels, mut indexes) = (Parcels::new(), IndexSet::default());
        for QueuedAd { cluster, index, ad } in page {
            if value(&ad, "JobStatus").as_number() != Some(COMPLETED) {
                tally.passed_over += 1;
                continue;
            }
            let destinations = match &recorded {
                Some(recorded) => recorded.jobs.destinations(index),
                None => own_folder(JobId { cluster, index }, &ad)?,
            };
            let attempt = value(&ad, "NumJobStarts").as_number().unwrap_or(0.0) as u32;
            parcels.insert(index, (Harvest { attempt, has_outputs: true }, destinations));
            indexes.insert((index, index));
        }
        let losses = deliver(&downloader, &parcels).await?;
        downloader.transfer.meter.suspend(|| losses.iter().for_each(note));
        tally.fetched += parcels.len() as u64;
        tally.losses += losses.len() as u64;
        // No ranges would mean every job.
        if summary.lingering > 0 && losses.is_empty() && !parcels.is_empty() {
            cluster.act(&removal(summary, &indexes)).await?;
        }
    }
    if let Some(recorded) = recorded
        && cluster.clusters(access_point, Scope::Queue, &[summary.cluster]).await?.is_empty()
    {
        recorded.discard();
    }
    Ok(())
}

/// An ad's paths are whatever its submitter chose, so of them only the last part is used.
fn own_folder(id: JobId, ad: &Ad) -> Result<Destinations, Error> {
    let (here, name) = (env::current_dir().map_err(Error::Input)?, id.to_string());
    let folder = here.join(&name);
    let made = Folder::create(&here).and_then(|here| here.descend(&name));
    made.map_err(|why| fetch::Fault::Unwritable { path: folder.clone(), why })?;
    let file = |attribute| {
        let value = value(ad, attribute);
        Some(folder.join(Path::new(value.as_str().filter(|it| *it != NULL_DEVICE)?).file_name()?))
    };
    let output = file("Out");
    let error = match file("Err") {
        _ if value(ad, "Err").as_str() == value(ad, "Out").as_str() => None,
        Some(error) if Some(&error) == output.as_ref() => Some(error.with_added_extension("err")),
        error => error,
    };
    Ok(Destinations { output, error, folder, ..Destinations::default() })
}

/// It leaves a job alone that was started again meanwhile.
fn removal(summary: &ClusterSummary, indexes: &IndexSet) -> JobAction {
    JobAction {
        batch: summary.batch.clone(),
        verb: Verb::Remove,
        ranges: indexes.ranges().into(),
        states: vec![JobState::Succeeded, JobState::Failed],
        constraint: None,
        reason: Some("via condor_transfer_data".into()),
        edits: None,
    }
}

fn value(ad: &Ad, name: &str) -> Value {
    let context = Context { my: ad, target: &Ad::default(), now: 0, seed: 0 };
    ad.get(&name.into()).map_or(Value::Undefined, |expr| expr.eval(&context))
}
