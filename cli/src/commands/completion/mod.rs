//! `kubectl kondor completion`, and the answers that its scripts and kubectl's own completion ask for.

mod words;

use std::{
    env,
    io::{self, Write},
    iter,
    path::Path,
    time::Duration,
};

use clap::{CommandFactory, FromArgMatches};
use kondor_crds::queue::printable;
use tokio::time::timeout;

use crate::{Cli, connection::Connection, error::Error};
use words::Offer;

/// kubectl runs a program of this name to complete the words after `kubectl kondor`.
const COMPLETER: &str = "kubectl_complete-kondor";
/// The first word with which the scripts ask the same of this program.
const REQUEST: &str = "__complete";
const PROGRAM: &str = "kubectl-kondor";
/// Somebody is waiting at a prompt.
const PATIENCE: Duration = Duration::from_secs(2);
/// The last line of an answer, which tells the shell whether to offer the names of files.
const WITH_FILES: &str = ":0";
const WITHOUT_FILES: &str = ":4";

#[derive(clap::Args)]
pub struct Args {
    /// The shell
    shell: Shell,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Shell {
    Bash,
    Zsh,
    Fish,
}

pub fn run(args: Args) -> Result<(), Error> {
    let script = match args.shell {
        Shell::Bash => include_str!("script.bash"),
        Shell::Zsh => include_str!("script.zsh"),
        Shell::Fish => include_str!("script.fish"),
    };
    Ok(io::stdout().write_all(script.as_bytes())?)
}

/// The words to complete, if that is what the program was started for.
pub fn request() -> Option<Vec<String>> {
    let mut words = env::args_os().map(|word| word.to_string_lossy().into_owned());
    let is_request = Path::new(&words.next()?).ends_with(COMPLETER) || words.next()? == REQUEST;
    is_request.then(|| words.collect())
}

/// Takes the words so far, of which the last is unfinished.
pub async fn answer(words: Vec<String>) -> Result<(), Error> {
    let (unfinished, finished) = words.split_last().map_or(("", &[][..]), |(a, b)| (a, b));
    let (lines, ending) = match words::offer(Cli::command(), finished, unfinished) {
        Offer::Words(words) => (words, WITHOUT_FILES),
        Offer::Files => (Vec::new(), WITH_FILES),
        Offer::Batches { connection } => {
            // An error at a prompt would only garble the line.
            let names = timeout(PATIENCE, batch_names(connection)).await.ok().flatten();
            (names.unwrap_or_default(), WITHOUT_FILES)
        }
    };
    let typed = words::value_of(unfinished);
    let mut out = io::stdout();
    for line in lines.iter().filter(|line| line.starts_with(typed)) {
        writeln!(out, "{line}")?;
    }
    Ok(writeln!(out, "{ending}")?)
}

async fn batch_names(flags: Vec<String>) -> Option<Vec<String>> {
    let parser = <Connection as clap::Args>::augment_args(clap::Command::new(PROGRAM));
    let matches = parser.try_get_matches_from(iter::once(PROGRAM.into()).chain(flags)).ok()?;
    let cluster = Connection::from_arg_matches(&matches).ok()?.open().await.ok()?;
    let names = cluster.batch_names().await.ok()?;
    Some(names.iter().map(|name| printable(name)).collect())
}
