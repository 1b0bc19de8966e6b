//! `condor_tail`, which prints the end of a job's output.

use std::{
    io::{self, Write},
    process::ExitCode,
    time::Duration,
};

use kondor_crds::queue::{JobName, JobState, LogQuery, LogStream, Scope};
use tokio::time::sleep;

use super::{
    Failure, Outcome, Queue,
    arguments::{Argument, Arguments, Flag, JobId, Selector},
};
use crate::commands::logs;

const USAGE: &str = "\
Usage: condor_tail [options] CLUSTER.PROC
Prints the end of a job's stdout.
    -name NAME    The AccessPoint
    -maxbytes N   How much to print, 1024 bytes by default
    -f, -follow   Go on until the job ends or is held
    -auto-retry   Wait for the job to start
    -stderr       Print its stderr instead
    -no-stdout    Do not print its stdout";
const RETRY_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
enum Meaning {
    Help,
    Name,
    MaxBytes,
    Follow,
    AutoRetry,
    Stderr,
    NoStdout,
}

const FLAGS: &[Flag<Meaning>] = &[
    Flag::new("help", 1, Meaning::Help),
    Flag::new("name", 1, Meaning::Name),
    Flag::new("maxbytes", 1, Meaning::MaxBytes),
    Flag::new("follow", 1, Meaning::Follow),
    Flag::new("auto-retry", 1, Meaning::AutoRetry),
    Flag::new("stderr", 1, Meaning::Stderr),
    Flag::new("no-stdout", 2, Meaning::NoStdout),
];

pub async fn run(words: Vec<String>) -> Outcome {
    let mut arguments = Arguments::new(words);
    let (mut name, mut id, mut max_bytes) = (None, None, 1024);
    let (mut follows, mut retries, mut stream) = (false, false, Some(LogStream::Stdout));
    let misuse = |text: &str| Failure::Said(format!("{text}\n\n{USAGE}"));
    while let Some(argument) = arguments.next(FLAGS)? {
        match argument {
            Argument::Flag(Meaning::Help) => {
                writeln!(io::stdout(), "{USAGE}")?;
                return Ok(ExitCode::SUCCESS);
            }
            Argument::Flag(Meaning::Name) => name = Some(arguments.value()?),
            Argument::Flag(Meaning::MaxBytes) => max_bytes = arguments.number()?,
            Argument::Flag(Meaning::Follow) => follows = true,
            Argument::Flag(Meaning::AutoRetry) => retries = true,
            Argument::Flag(Meaning::Stderr) => stream = Some(LogStream::Stderr),
            Argument::Flag(Meaning::NoStdout) => {
                stream = stream.filter(|it| *it != LogStream::Stdout)
            }
            Argument::Word(_) if id.is_some() => {
                return Err(misuse("Only stdout and stderr can be read while a job runs"));
            }
            Argument::Word(word) => match word.parse()? {
                Selector::Job(job) => id = Some(job),
                Selector::Cluster(cluster) => id = Some(JobId { cluster, index: 0 }),
                _ => return Err(misuse(&format!("{word} is not a job's id"))),
            },
        }
    }
    let id = id.ok_or_else(|| misuse("No job is named"))?;
    let stream = stream.ok_or_else(|| misuse("-no-stdout leaves nothing to print: add -stderr"))?;

    let Queue { cluster, access_point } = Queue::open(name.as_deref()).await?;
    let summary = cluster.clusters(&access_point, Scope::All, &[id.cluster]).await?.pop();
    let summary = summary.filter(|summary| id.index < summary.counts.total);
    let batch = summary.ok_or_else(|| Failure::Said(format!("No such job: {id}")))?.batch;
    let (job, query) =
        (JobName { batch, index: id.index }, LogQuery { stream, ..Default::default() });
    let (progress, data) = loop {
        match cluster.log(&job, query).await? {
            (progress, data) if progress.attempt > 0 || follows => break (progress, data),
            (progress, _) if retries && !progress.state.is_finished() => sleep(RETRY_PAUSE).await,
            (progress, _) => {
                let hint = if progress.state == JobState::Idle {
                    ": -auto-retry waits for it"
                } else {
                    ""
                };
                return Err(Failure::Said(format!("Job {id} has not started{hint}")));
            }
        }
    };
    io::stdout().write_all(&data[data.len().saturating_sub(max_bytes)..])?;
    io::stdout().flush()?;
    if follows {
        let query = LogQuery { attempt: progress.attempt, offset: progress.next_offset, ..query };
        logs::follow(&cluster, &job, logs::Follower::resuming(query)).await?;
    }
    Ok(ExitCode::SUCCESS)
}
