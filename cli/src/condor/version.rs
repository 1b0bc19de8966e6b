//! `condor_version`.

use std::{
    env::consts::ARCH,
    io::{self, Write},
    process::ExitCode,
};

use super::{
    Failure, Outcome,
    arguments::{Argument, Arguments, BadArgument, Flag},
};

/// The release of HTCondor whose behaviour the commands follow. Tools choose their flags by it.
const HTCONDOR_RELEASE: &str = "25.7.2 2026-03-16";
const SYSTEM: &str = "Kondor";
const USAGE: &str = "Usage: condor_version [-arch] [-opsys]";

#[derive(Clone, Copy)]
enum Part {
    Arch,
    OpSys,
    Help,
}

const FLAGS: &[Flag<Part>] = &[
    Flag::new("arch", 1, Part::Arch),
    Flag::new("opsys", 1, Part::OpSys),
    Flag::new("help", 1, Part::Help),
];

pub fn run(words: Vec<String>) -> Outcome {
    let (mut arguments, mut lines, arch) = (Arguments::new(words), Vec::new(), ARCH.to_uppercase());
    loop {
        match arguments.next(FLAGS) {
            Ok(None) => break,
            Ok(Some(Argument::Flag(Part::Arch))) => lines.push(arch.clone()),
            Ok(Some(Argument::Flag(Part::OpSys))) => lines.push(SYSTEM.into()),
            Ok(Some(Argument::Flag(Part::Help))) => lines.push(USAGE.into()),
            Ok(Some(Argument::Word(word))) | Err(BadArgument::Unknown(word)) => {
                return Err(Failure::Said(format!(
                    "ERROR: unrecognized argument: '{word}'\n{USAGE}"
                )));
            }
            Err(error) => return Err(error.into()),
        }
    }
    if lines.is_empty() {
        let version = env!("CARGO_PKG_VERSION");
        lines.push(format!("$CondorVersion: {HTCONDOR_RELEASE} Kondor: {version} $"));
        lines.push(format!("$CondorPlatform: {arch}-{SYSTEM} $"));
    }
    writeln!(io::stdout(), "{}", lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
