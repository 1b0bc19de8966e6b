//! The time, the dice and the record, which all parts share.

use std::{
    collections::BTreeMap,
    fmt::Debug,
    hash::{DefaultHasher, Hash, Hasher},
    ops::Range,
    time::{Duration, Instant},
};

use crate::network::Outages;

/// Since the run began.
pub type Millis = u64;
pub const TICK: Millis = 200;
pub const SECOND: Millis = 1000;
const START_UNIX_MILLIS: i64 = 1_800_000_000_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Voice {
    Quiet,
    Loud,
}

/// What a run came to.
#[derive(Debug, Default, PartialEq)]
pub struct Record {
    /// Of every event and its time.
    pub digest: u64,
    pub events: BTreeMap<&'static str, u64>,
}

pub struct Env {
    pub now: Millis,
    pub dice: fastrand::Rng,
    pub outages: Outages,
    pub record: Record,
    /// Faults are injected only until it is false.
    pub is_stormy: bool,
    started: Instant,
    voice: Voice,
}

impl Env {
    pub fn new(seed: u64, voice: Voice) -> Self {
        Self {
            now: 0,
            dice: fastrand::Rng::with_seed(seed),
            outages: Outages::default(),
            record: Record::default(),
            is_stormy: true,
            started: Instant::now(),
            voice,
        }
    }

    pub fn instant(&self) -> Instant {
        self.started + Duration::from_millis(self.now)
    }

    pub fn wall(&self, skew_millis: i64) -> i64 {
        unix_millis(self.now) + skew_millis
    }

    pub fn after(&mut self, wait: Range<Millis>) -> Millis {
        self.now + self.dice.u64(wait)
    }

    pub fn one_in(&mut self, odds: u32) -> bool {
        self.dice.u32(..odds) == 0
    }

    pub fn mishap(&mut self, odds: u32) -> bool {
        self.is_stormy && self.one_in(odds)
    }

    pub fn note(&mut self, kind: &'static str, detail: impl Debug + Hash) {
        let mut hasher = DefaultHasher::new();
        (self.record.digest, self.now, kind, &detail).hash(&mut hasher);
        self.record.digest = hasher.finish();
        *self.record.events.entry(kind).or_default() += 1;
        self.whisper(kind, detail);
    }

    /// For a replay alone.
    pub fn whisper(&self, kind: &str, detail: impl Debug) {
        if self.voice == Voice::Loud {
            println!("{:8.1} {kind}: {detail:?}", self.now as f64 / SECOND as f64);
        }
    }
}

pub fn unix_millis(time: Millis) -> i64 {
    START_UNIX_MILLIS + time.cast_signed()
}
