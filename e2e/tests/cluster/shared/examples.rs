//! The examples that need no more than a pool, run as they are written.

use anyhow::Result;
use kondor_e2e::{Desk, Lab, fixture};

#[test]
fn a_python_sweep() -> Result<()> {
    let lab = Lab::shared()?;
    fixture::command("python python:3.13").run()?;
    let desk = Desk::new(&lab)?;
    let printed = desk.example("sweep")?.run()?;
    assert_eq!(printed.matches("\"error\"").count(), 6, "{printed}");
    // The last six readings are off by 0.5, 2, 2.5, 0.5, 2 and 3.
    let result = desk.read("sweep/results/median-6.json")?;
    assert_eq!(result, "{\"method\": \"median\", \"window\": 6, \"error\": 1.75}\n");
    Ok(())
}

#[test]
fn a_pipeline() -> Result<()> {
    let lab = Lab::shared()?;
    let printed = Desk::new(&lab)?.example("pipeline")?.run()?;
    assert_eq!(printed.lines().last(), Some("500500"), "{printed}");
    lab.batch("sum").ran_once_each(4)
}
