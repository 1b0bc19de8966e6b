//! What may follow on an unfinished command line.

use clap::{Arg, Command, ValueHint, builder::StyledStr};
use kondor_crds::queue::JobState;

#[derive(Debug, PartialEq)]
pub enum Offer {
    /// Each may have a tab and a description after it.
    Words(Vec<String>),
    /// With the flags that choose the cluster and the namespace.
    Batches {
        connection: Vec<String>,
    },
    Files,
}

pub fn offer(mut root: Command, finished: &[String], unfinished: &str) -> Offer {
    root.build();
    let (mut command, mut positionals, mut connection) = (&root, 0, Vec::new());
    let mut awaiting: Option<&Arg> = None;
    for word in finished {
        let (arg, value) = if let Some(arg) = awaiting.take() {
            (arg, word.as_str())
        } else if word == "--" {
            return Offer::Files;
        } else if word.starts_with('-') {
            match flag(command, word) {
                Some((arg, Some(value))) => (arg, value),
                found => {
                    awaiting = found.map(|it| it.0).filter(|arg| arg.get_action().takes_values());
                    continue;
                }
            }
        } else {
            match command.find_subcommand(word) {
                Some(subcommand) => command = subcommand,
                None => positionals += 1,
            }
            continue;
        };
        if root.get_arguments().any(|global| global.get_id() == arg.get_id()) {
            connection.extend(arg.get_long().map(|long| format!("--{long}={value}")));
        }
    }

    let arg = if awaiting.is_some() {
        awaiting
    } else if value_of(unfinished) != unfinished {
        flag(command, unfinished).map(|(arg, _)| arg)
    } else if unfinished.starts_with('-') {
        let flags = command.get_arguments().filter(|arg| !arg.is_hide_set());
        let line = |arg: &Arg| Some(described(&format!("--{}", arg.get_long()?), arg.get_help()));
        return Offer::Words(flags.filter_map(line).collect());
    } else if command.has_subcommands() {
        let line = |it: &Command| described(it.get_name(), it.get_about());
        return Offer::Words(command.get_subcommands().map(line).collect());
    } else {
        let repeats = |arg: &&Arg| arg.get_num_args().is_some_and(|it| it.max_values() > 1);
        let last = command.get_positionals().last().filter(repeats);
        command.get_positionals().nth(positionals).or(last)
    };
    arg.map_or(Offer::Words(Vec::new()), |arg| values(arg, connection))
}

/// What follows the `=` of a flag, or else the whole word.
pub fn value_of(word: &str) -> &str {
    word.split_once('=').filter(|_| word.starts_with('-')).map_or(word, |(_, value)| value)
}

/// The flag that a word names, and the value if the word has that too.
fn flag<'a>(command: &'a Command, word: &'a str) -> Option<(&'a Arg, Option<&'a str>)> {
    let mut flags = command.get_arguments();
    if let Some(long) = word.strip_prefix("--") {
        let (name, value) = long.split_once('=').map_or((long, None), |(a, b)| (a, Some(b)));
        return Some((flags.find(|arg| arg.get_long() == Some(name))?, value));
    }
    let mut letters = word.strip_prefix('-')?.chars();
    let (letter, rest) = (letters.next()?, letters.as_str());
    let value = (!rest.is_empty()).then(|| rest.trim_start_matches('='));
    Some((flags.find(|arg| arg.get_short() == Some(letter))?, value))
}

fn values(arg: &Arg, connection: Vec<String>) -> Offer {
    let name = arg.get_value_names().and_then(<[_]>::first).map(|name| name.as_str());
    match (name, arg.get_value_hint()) {
        (Some("BATCH"), _) => Offer::Batches { connection },
        (Some("STATE"), _) => Offer::Words(JobState::ALL.map(|state| state.to_string()).into()),
        (Some("FILE"), _) | (_, ValueHint::AnyPath | ValueHint::FilePath | ValueHint::DirPath) => {
            Offer::Files
        }
        _ => {
            Offer::Words(arg.get_possible_values().iter().map(|it| it.get_name().into()).collect())
        }
    }
}

fn described(word: &str, help: Option<&StyledStr>) -> String {
    help.map_or(word.into(), |help| format!("{word}\t{help}"))
}
