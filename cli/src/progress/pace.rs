//! How fast a batch's jobs end.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use crate::output::amounts::millis;

/// Changes, not seconds: a batch of long jobs is judged over a longer time.
const CHANGES: usize = 30;
/// Over less than this, the rate would be that of the status's updates.
const SHORTEST: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Pace {
    /// When so many jobs had ended.
    samples: VecDeque<(Instant, u32)>,
}

impl Pace {
    pub fn restart(&mut self) {
        self.samples.clear();
    }

    pub fn record(&mut self, ended: u32, now: Instant) {
        match self.samples.back() {
            Some(&(_, before)) if before == ended => return,
            // Failed jobs were put back.
            Some(&(_, before)) if before > ended => self.restart(),
            _ => {}
        }
        if self.samples.len() == CHANGES {
            self.samples.pop_front();
        }
        self.samples.push_back((now, ended));
    }

    /// Such as `2.5 jobs/s, 40s left`. The rate sinks while no job ends.
    pub fn forecast(&self, remaining: u32, now: Instant) -> Option<String> {
        let (&(since, first), &(_, last)) = self.samples.front().zip(self.samples.back())?;
        let span = now.saturating_duration_since(since);
        if last == first || span < SHORTEST {
            return None;
        }
        let per_second = f64::from(last - first) / span.as_secs_f64();
        let (rate, unit) = match per_second {
            1.0.. => (per_second, "s"),
            _ if per_second * 60.0 >= 1.0 => (per_second * 60.0, "min"),
            _ => (per_second * 3600.0, "h"),
        };
        let left = millis(((f64::from(remaining) / per_second).ceil() * 1000.0) as u64);
        Some(format!("{rate:.1} jobs/{unit}, {left} left"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Takes pairs of a second and the jobs that had ended. 100 remain.
    fn forecast(samples: impl IntoIterator<Item = (u64, u32)>) -> Option<String> {
        let (start, mut pace) = (Instant::now(), Pace::default());
        let mut now = start;
        for (second, ended) in samples {
            now = start + Duration::from_secs(second);
            pace.record(ended, now);
        }
        pace.forecast(100, now)
    }

    #[test]
    fn it_counts_only_what_it_saw_end() {
        assert_eq!(forecast([(0, 500), (9, 500)]), None);
        assert_eq!(forecast([(0, 500), (1, 600)]), None);
        assert_eq!(forecast([(0, 500), (4, 510)]).unwrap(), "2.5 jobs/s, 40s left");
    }

    #[test]
    fn a_stall_lowers_the_rate_and_a_retry_restarts_it() {
        assert_eq!(forecast([(0, 0), (4, 10), (60, 10)]).unwrap(), "10.0 jobs/min, 10m0s left");
        assert_eq!(forecast([(0, 0), (4, 10), (8, 5)]), None);
    }

    #[test]
    fn a_slow_start_is_forgotten() {
        let samples = [(0, 0)].into_iter().chain((1..50).map(|n| (1000 + u64::from(n), 5 * n)));
        assert_eq!(forecast(samples).unwrap(), "5.0 jobs/s, 20s left");
    }
}
