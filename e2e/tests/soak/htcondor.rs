//! What Kondor is held to is what HTCondor does.

use anyhow::Result;
use kondor_e2e::{Lab, day, script};

#[test]
fn the_scripted_day_is_as_it_was_recorded() -> Result<()> {
    let lab = Lab::shared()?;
    script("htcondor").words("up 4 NEGOTIATOR_INTERVAL=5 NEGOTIATOR_CYCLE_DELAY=2").run()?;
    lab.afterwards(script("htcondor").arg("down"));
    script("htcondor").words("run tee day").input(day::SCRIPT).run()?;
    day::check(script("htcondor").words("run bash day"))
}
