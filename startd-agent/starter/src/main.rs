use std::{path::PathBuf, process::ExitCode};

use clap::Parser;
use kondor_starter::shell::{self, Settings};

/// The first process of a slot.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Copies this program and a new key into a folder, from which a job's container can run it.
    Install {
        folder: PathBuf,
        /// Also copies the courier, for jobs whose files have URLs.
        #[arg(long)]
        with_courier: bool,
        /// Where the digest of the key is written, for the kubelet to report.
        #[arg(long, default_value = "/dev/termination-log")]
        key_digest: PathBuf,
    },
    /// Runs the jobs that a schedd sends, until the slot ends.
    Run(Box<Settings>),
    /// Sleeps until SIGTERM, as the process of a placeholder pod.
    Wait,
}

fn main() -> ExitCode {
    let result = match Command::parse() {
        Command::Install { folder, with_courier, key_digest } => {
            shell::install(&folder, with_courier, &key_digest)
        }
        Command::Run(settings) => shell::run(*settings),
        Command::Wait => shell::wait(),
    };
    result.inspect_err(|error| shell::log(error)).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
