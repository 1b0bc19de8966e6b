//! The scripted day of `e2e/condor/`, which HTCondor and Kondor must both play alike.

use std::time::Duration;

use anyhow::{Context, Result};

use crate::{Cmd, repository};

pub const SCRIPT: &str = include_str!("../condor/day");
/// Longer than the script's own waits, whose errors say more.
const LIMIT: Duration = Duration::from_secs(240);

/// Runs a command that plays the [`SCRIPT`]. The error shows where its output differs.
pub fn check(playing: Cmd) -> Result<()> {
    let printed = playing.within(LIMIT).run()?;
    let expected = repository().join("e2e/condor/day.expected");
    let diff = Cmd::new("sh").arg("-c").arg(r#"diff --unified "$0" - >&2"#).arg(expected);
    diff.input(printed).run().map(drop).context("the day went differently")
}
