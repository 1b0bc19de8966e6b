//! From the start of `kubectl apply` to the moment at which the job makes a file.

use std::{collections::BTreeSet, fs, time::SystemTime};

use anyhow::{Result, ensure};
use kondor_e2e::{Lab, Spec, Volume};

use crate::{Row, drop_slots, pull_images};

const SAMPLES: usize = 5;

struct Start {
    seconds: f64,
    slot: String,
}

pub fn measure() -> Result<Vec<Row>> {
    let lab = Lab::exclusive()?;
    pull_images(&lab)?;
    let volume = lab.volume("shared")?;
    let (mut cold, mut warm) = (Vec::new(), Vec::new());
    let mut used = BTreeSet::new();
    for sample in 0..SAMPLES {
        let first = time_start(&lab, &volume, &format!("cold-{sample}"))?;
        let second = time_start(&lab, &volume, &format!("warm-{sample}"))?;
        ensure!(second.slot == first.slot, "a warm start got a new slot");
        ensure!(used.insert(first.slot), "a cold start got an old slot");
        cold.push(first.seconds);
        warm.push(second.seconds);
        drop_slots(&lab)?;
    }
    Ok(vec![row("warm slot", warm, 0.5), row("cold, image on the node", cold, 6.0)])
}

fn time_start(lab: &Lab, volume: &Volume, name: &str) -> Result<Start> {
    let spec = Spec::script_with(volume, &format!(r#"echo "$HOSTNAME" >/shared/{name}"#));
    let applied = SystemTime::now();
    lab.submit(name, &spec)?.completes()?;
    let file = volume.path(name);
    let seconds = file.metadata()?.modified()?.duration_since(applied)?.as_secs_f64();
    Ok(Start { seconds, slot: fs::read_to_string(file)? })
}

fn row(case: &str, mut seconds: Vec<f64>, target: f64) -> Row {
    seconds.sort_by(f64::total_cmp);
    let (least, median, most) = (seconds[0], seconds[SAMPLES / 2], seconds[SAMPLES - 1]);
    Row::judged(
        format!("Apply to first start, {case} (median of {SAMPLES})"),
        format!("{median:.2} s ({least:.2} to {most:.2})"),
        format!("at most {target} s"),
        median <= target,
    )
}
