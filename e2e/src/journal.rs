//! What jobs did, where and when, in their own words.

use std::{fs, path::PathBuf};

use anyhow::{Context, Result, bail, ensure};
use jiff::{SignedDuration, Timestamp};

use crate::{Lab, Volume, Worker};

/// One call of `mark EVENT` in a job's script.
#[derive(Debug)]
pub struct Mark {
    pub index: u32,
    pub node: String,
    /// The name of the slot's pod.
    pub slot: String,
    pub at: Timestamp,
}

pub struct Journal<'a> {
    lab: &'a Lab,
    file: PathBuf,
    /// Jobs give the machine's uptime, which a shell can read to 10 ms without starting a process.
    booted: Timestamp,
}

impl<'a> Journal<'a> {
    pub fn on(volume: &Volume<'a>) -> Result<Self> {
        let figures = fs::read_to_string("/proc/uptime")?;
        let booted = Timestamp::now() - uptime(figures.split(' ').next().unwrap_or_default())?;
        Ok(Self { lab: volume.lab, file: volume.path("journal"), booted })
    }

    /// In the order in which they were written.
    pub fn marks(&self, event: &str) -> Result<Vec<Mark>> {
        let text = self.text()?;
        // The last line may be half written.
        let lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
        let entries = lines.filter_map(|line| line.strip_prefix(event)?.strip_prefix(' '));
        entries.map(|entry| self.parse(entry)).collect()
    }

    /// The most jobs that have been between their marks `start` and `end` at one time.
    pub fn most_at_once(&self) -> Result<i32> {
        let (mut running, mut most) = (0, 0);
        for line in self.text()?.lines() {
            running += i32::from(line.starts_with("start ")) - i32::from(line.starts_with("end "));
            most = most.max(running);
        }
        Ok(most)
    }

    fn text(&self) -> Result<String> {
        Ok(if self.file.exists() { fs::read_to_string(&self.file)? } else { String::new() })
    }

    fn parse(&self, entry: &str) -> Result<Mark> {
        let [index, node, slot, time] = entry.split(' ').collect::<Vec<_>>()[..] else {
            bail!("the journal has {entry:?}");
        };
        let at = self.booted + uptime(time)?;
        Ok(Mark { index: index.parse()?, node: node.into(), slot: slot.into(), at })
    }

    /// Waits for the `nth` such mark, counted from 1.
    pub fn await_mark(&self, event: &str, nth: usize) -> Result<Mark> {
        self.await_among(event, nth, |_| true)
    }

    /// As [`Self::await_mark`], counting only those that were made on this worker.
    pub fn await_on(&self, worker: &Worker, event: &str, nth: usize) -> Result<Mark> {
        self.await_among(event, nth, |mark| mark.node == worker.name)
            .with_context(|| format!("on {}", worker.name))
    }

    fn await_among(&self, event: &str, nth: usize, counts: impl Fn(&Mark) -> bool) -> Result<Mark> {
        self.lab.eventually(&format!("jobs have marked {event:?} {nth} times"), || {
            let mut marks = self.marks(event)?;
            let count = marks.iter().filter(|mark| counts(mark)).count();
            ensure!(count >= nth, "the marks are {marks:?}");
            marks.retain(&counts);
            Ok(marks.swap_remove(nth - 1))
        })
    }

    /// The longest time without such a mark on this worker, from `since` until now.
    pub fn longest_gap(
        &self,
        worker: &Worker,
        event: &str,
        since: Timestamp,
    ) -> Result<SignedDuration> {
        let now = Timestamp::now();
        let marks = self.marks(event)?.into_iter().filter(|mark| mark.node == worker.name);
        let mut times: Vec<_> = marks.map(|mark| mark.at).filter(|at| *at > since).collect();
        times.extend([since, now]);
        times.sort_unstable();
        let gaps = times.windows(2).map(|pair| pair[1].duration_since(pair[0]));
        Ok(gaps.max().unwrap_or_default())
    }
}

fn uptime(seconds: &str) -> Result<SignedDuration> {
    Ok(SignedDuration::try_from_secs_f64(seconds.parse()?)?)
}
