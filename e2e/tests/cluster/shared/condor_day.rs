//! The `condor_*` commands, against what HTCondor's printed.

use anyhow::Result;
use kondor_e2e::{Desk, Lab, day};

#[test]
fn a_day_goes_as_it_does_on_htcondor() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    desk.write("day", day::SCRIPT)?;
    day::check(desk.shell("exec bash day"))?;
    desk.home.await_no_follower()
}
