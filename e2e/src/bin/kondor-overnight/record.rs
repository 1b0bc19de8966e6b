//! What was seen during the night. It is also told in the terminal as it comes in.

use std::collections::BTreeMap;

use jiff::Timestamp;
use kondor_e2e::{Machine, Mark};

/// Own, borrowed and burst.
pub const GROUPS: [&str; 3] = ["biology", "physics", "cloud"];
/// Starts are averaged over this many seconds, since slots keep in step with each other.
pub const SMOOTHING: usize = 2;
const SECONDS_BETWEEN_LINES: usize = 10;

/// The negotiator's books at one moment. Times are in seconds from the submit.
pub struct Sample {
    pub time: f64,
    pub cores: u32,
    /// By group, on the nodes that are reporting.
    pub running: [u32; 3],
    /// On nodes that have fallen silent, and have not yet been declared lost.
    pub in_doubt: u32,
}

pub struct Record {
    began: Timestamp,
    states: BTreeMap<String, String>,
    pub samples: Vec<Sample>,
    pub events: Vec<(f64, &'static str)>,
    /// By group, in each span of [`SMOOTHING`] seconds. The jobs themselves noted these.
    pub starts: Vec<[u32; 3]>,
}

impl Record {
    pub fn new(began: Timestamp) -> Self {
        Self {
            began,
            states: BTreeMap::new(),
            samples: Vec::new(),
            events: Vec::new(),
            starts: Vec::new(),
        }
    }

    fn time_of(&self, at: Timestamp) -> f64 {
        at.duration_since(self.began).as_secs_f64()
    }

    pub fn length(&self) -> f64 {
        self.samples.last().map_or(0.0, |sample| sample.time.floor())
    }

    pub fn event(&mut self, at: Timestamp, what: &'static str) {
        let time = self.time_of(at);
        println!("{time:4.0} s  == {what} ==");
        self.events.push((time, what));
    }

    pub fn sample(&mut self, machines: &[Machine]) {
        let time = self.time_of(Timestamp::now());
        let mut sample = Sample { time, cores: 0, running: [0; 3], in_doubt: 0 };
        for machine in machines {
            let (name, state) = (machine.name(), &machine.state);
            if self.states.insert(name.into(), state.clone()).as_ref() != Some(state) {
                println!("{time:4.0} s  {name} is {state}");
            }
            match (state.as_str(), GROUPS.iter().position(|it| *it == machine.group)) {
                ("Open" | "Vacating", Some(group)) => {
                    sample.cores += machine.millicpus / 1000;
                    sample.running[group] += machine.busy_slots;
                }
                _ => sample.in_doubt += machine.busy_slots,
            }
        }
        if self.samples.len().is_multiple_of(SECONDS_BETWEEN_LINES) {
            let running: u32 = sample.running.iter().sum();
            let bar = "#".repeat(running as usize);
            println!("{time:4.0} s  {running:2} jobs on {:2} cores  {bar}", sample.cores);
        }
        self.samples.push(sample);
    }

    pub fn count_starts(&mut self, marks: &[Mark]) {
        self.starts = vec![[0; 3]; self.length() as usize / SMOOTHING];
        for mark in marks {
            let span = self.time_of(mark.at) as usize / SMOOTHING;
            let group = GROUPS.iter().position(|group| mark.node.contains(group));
            if let Some((counts, group)) = self.starts.get_mut(span).zip(group) {
                counts[group] += 1;
            }
        }
    }
}
