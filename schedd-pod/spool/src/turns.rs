//! Limits how many large transfers run at once in one direction. The others wait in order.

use std::{num::NonZeroU32, sync::Arc};

use prometheus::{IntGauge, IntGaugeVec};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::Error;

/// More are refused, and their starters ask again.
const MAX_WAITING: usize = 2048;

pub struct Turns {
    running: Places,
    waiting: Places,
}

struct Places {
    free: Arc<Semaphore>,
    taken: IntGauge,
}

/// It is given back when it is dropped.
pub struct Place {
    _permit: OwnedSemaphorePermit,
    taken: IntGauge,
}

impl Turns {
    pub fn new(limit: NonZeroU32, direction: &str, gauge: &IntGaugeVec) -> Self {
        let places = |count, state| Places {
            free: Arc::new(Semaphore::new(count)),
            taken: gauge.with_label_values(&[direction, state]),
        };
        Self {
            running: places(limit.get() as usize, "running"),
            waiting: places(MAX_WAITING, "waiting"),
        }
    }

    pub async fn wait(&self) -> Result<Place, Error> {
        let in_line = self.waiting.free.clone().try_acquire_owned().map_err(|_| Error::Busy)?;
        let _in_line = self.waiting.occupy(in_line);
        let turn = self.running.free.clone().acquire_owned().await.map_err(|_| Error::Stopping)?;
        Ok(self.running.occupy(turn))
    }
}

impl Places {
    fn occupy(&self, permit: OwnedSemaphorePermit) -> Place {
        self.taken.inc();
        Place { _permit: permit, taken: self.taken.clone() }
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.taken.dec();
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use prometheus::Registry;

    use super::*;
    use crate::Metrics;

    #[tokio::test]
    async fn a_full_line_refuses_until_its_first_gets_a_turn() {
        let metrics = Metrics::register(&Registry::new()).unwrap();
        let turns = Turns::new(NonZeroU32::MIN, "upload", &metrics.transfers);
        let turn = turns.wait().await.unwrap();
        let mut line: Vec<_> = (0..MAX_WAITING).map(|_| turns.wait().boxed()).collect();
        assert!(line.iter_mut().all(|waiter| waiter.now_or_never().is_none()));
        assert!(matches!(turns.wait().await, Err(Error::Busy)));
        drop(turn);
        let _turn = line.remove(0).await.unwrap();
        assert!(turns.wait().now_or_never().is_none());
    }
}
