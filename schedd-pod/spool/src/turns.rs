//! Limits how many large transfers run at once in one direction. A namespace's transfers wait in
//! order, and no more of them stand before another's than can run at once.

use std::{
    collections::HashMap,
    num::NonZeroU32,
    sync::{Arc, Mutex, Weak},
};

use prometheus::{IntGauge, IntGaugeVec};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::{Error, lock};

/// For each namespace. More are refused, and their starters ask again.
const MAX_WAITING: usize = 2048;

pub struct Turns {
    limit: usize,
    free: Arc<Semaphore>,
    lines: Mutex<HashMap<String, Weak<Line>>>,
    running: IntGauge,
    waiting: IntGauge,
}

/// One namespace's.
struct Line {
    room: Semaphore,
    front: Arc<Semaphore>,
}

/// It is given back when it is dropped.
pub struct Place {
    _permits: [OwnedSemaphorePermit; 2],
    _line: Arc<Line>,
    _counted: Counted,
}

struct Counted(IntGauge);

impl Turns {
    pub fn new(limit: NonZeroU32, direction: &str, gauge: &IntGaugeVec) -> Self {
        let limit = limit.get() as usize;
        let [running, waiting] =
            ["running", "waiting"].map(|it| gauge.with_label_values(&[direction, it]));
        Self {
            limit,
            free: Semaphore::new(limit).into(),
            lines: Mutex::default(),
            running,
            waiting,
        }
    }

    pub async fn wait(&self, namespace: &str) -> Result<Place, Error> {
        let line = self.line(namespace);
        let _room = line.room.try_acquire().map_err(|_| Error::Busy)?;
        let _waiting = Counted::new(&self.waiting);
        let front = line.front.clone().acquire_owned().await.map_err(|_| Error::Stopping)?;
        let turn = self.free.clone().acquire_owned().await.map_err(|_| Error::Stopping)?;
        Ok(Place {
            _permits: [turn, front],
            _line: line.clone(),
            _counted: Counted::new(&self.running),
        })
    }

    fn line(&self, namespace: &str) -> Arc<Line> {
        let mut lines = lock(&self.lines);
        lines.get(namespace).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (room, front) = (Semaphore::new(MAX_WAITING), Semaphore::new(self.limit).into());
            let line = Arc::new(Line { room, front });
            lines.retain(|_, line| line.strong_count() > 0);
            lines.insert(namespace.into(), Arc::downgrade(&line));
            line
        })
    }
}

impl Counted {
    fn new(gauge: &IntGauge) -> Self {
        gauge.inc();
        Self(gauge.clone())
    }
}

impl Drop for Counted {
    fn drop(&mut self) {
        self.0.dec();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use prometheus::Registry;

    use super::*;
    use crate::Metrics;

    #[tokio::test]
    async fn a_full_line_refuses_until_it_moves_and_holds_up_no_other_namespace() {
        let metrics = Metrics::register(&Registry::new()).unwrap();
        let turns = Turns::new(NonZeroU32::MIN, "upload", &metrics.transfers);
        let turn = turns.wait("ours").await.unwrap();
        let mut line: Vec<_> = (0..MAX_WAITING).map(|_| turns.wait("ours").boxed()).collect();
        assert!(line.iter_mut().all(|waiter| waiter.now_or_never().is_none()));
        assert!(matches!(turns.wait("ours").await, Err(Error::Busy)));
        let mut other = turns.wait("theirs").boxed();
        assert!((&mut other).now_or_never().is_none());
        drop(turn);
        drop(other.await.unwrap());
        let _turn = line.remove(0).await.unwrap();
        assert!(turns.wait("ours").now_or_never().is_none());
    }
}
