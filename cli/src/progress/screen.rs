//! Bars on a terminal, and plain lines anywhere else.

use std::{
    collections::BTreeMap,
    io::{self, Write},
    time::Instant,
};

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressStyle};
use kondor_crds::queue::printable;

use super::tracked::Tracked;
use crate::{output::note, standing::State};

const BAR: &str = "{prefix} [{bar:20}] {wide_msg}";

pub enum Screen {
    Bars(MultiProgress, BTreeMap<String, ProgressBar>),
    /// A line on stdout for each change. It keeps each batch's last.
    Changes(BTreeMap<String, String>),
    /// A line on stderr for each new obstacle.
    Obstacles(BTreeMap<String, String>),
}

impl Screen {
    pub fn for_watching() -> Self {
        Self::bars(ProgressDrawTarget::stdout()).unwrap_or(Self::Changes(BTreeMap::new()))
    }

    pub fn for_waiting() -> Self {
        Self::bars(ProgressDrawTarget::stderr()).unwrap_or(Self::Obstacles(BTreeMap::new()))
    }

    fn bars(target: ProgressDrawTarget) -> Option<Self> {
        (!target.is_hidden())
            .then(|| Self::Bars(MultiProgress::with_draw_target(target), BTreeMap::new()))
    }

    pub fn show(&mut self, batches: &BTreeMap<String, Tracked>, now: Instant) -> io::Result<()> {
        let width = batches.keys().map(String::len).max().unwrap_or(0);
        for (name, batch) in batches {
            let (standing, total) = (&batch.standing, batch.standing.counts.total);
            let details = [Some(batch.headline()), batch.forecast(now), standing.reason.clone()];
            let details = printable(&Vec::from_iter(details.into_iter().flatten()).join("; "));
            let details = format!("{}/{total}  {details}", standing.ended_jobs());
            match self {
                Self::Bars(screen, bars) => {
                    let bar = bars.entry(name.clone()).or_insert_with(|| screen.add(new_bar()));
                    // A bar of no length is drawn full.
                    bar.set_length(total.max(1).into());
                    bar.set_position(standing.ended_jobs().into());
                    bar.set_prefix(format!("{name:width$}"));
                    bar.set_message(details);
                }
                Self::Changes(shown) => {
                    let gist = format!("{} {:?}", batch.headline(), standing.reason);
                    if is_new(shown, name, gist) {
                        writeln!(io::stdout(), "{name:width$}  {details}")?;
                    }
                }
                Self::Obstacles(shown) => {
                    let obstacle = obstacle(batch);
                    if is_new(shown, name, obstacle.clone().unwrap_or_default())
                        && let Some(obstacle) = obstacle
                    {
                        note(format_args!("Waiting: {name} is {obstacle}"));
                    }
                }
            }
        }
        Ok(())
    }

    /// Makes way for a remark. The bars come back below it.
    pub fn clear(&self) -> io::Result<()> {
        match self {
            Self::Bars(screen, _) => screen.clear(),
            _ => Ok(()),
        }
    }

    /// Leaves the bars as they stand.
    pub fn finish(self) {
        if let Self::Bars(_, bars) = self {
            bars.values().for_each(ProgressBar::abandon);
        }
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template(BAR).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::hidden().with_style(style.progress_chars("=> "))
}

fn is_new(shown: &mut BTreeMap<String, String>, name: &str, text: String) -> bool {
    shown.insert(name.into(), text.clone()) != Some(text)
}

fn obstacle(batch: &Tracked) -> Option<String> {
    match (batch.standing.state, &batch.standing.reason) {
        (state @ (State::Pending | State::Blocked | State::Held), Some(reason)) => {
            Some(format!("{state}: {reason}"))
        }
        (state, Some(reason)) if batch.batch.status.gated => Some(format!("{state}: {reason}")),
        (state @ (State::Suspended | State::Held), _) => Some(state.to_string()),
        _ => None,
    }
}
