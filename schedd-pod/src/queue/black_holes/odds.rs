//! Whether a run of failures could be chance.

/// A streak is suspect if it is less likely than this.
const SUSPECT_BELOW: f64 = 1e-6;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub succeeded: u64,
    pub failed: u64,
}

impl Tally {
    /// What one node's outcomes say about the jobs: nothing until it has finished one, or two black
    /// holes would cover for each other.
    pub fn testimony(self) -> Self {
        if self.succeeded > 0 { self } else { Self::default() }
    }

    pub fn plus(self, other: Self) -> Self {
        Self { succeeded: self.succeeded + other.succeeded, failed: self.failed + other.failed }
    }

    pub fn minus(self, other: Self) -> Self {
        Self {
            succeeded: self.succeeded.saturating_sub(other.succeeded),
            failed: self.failed.saturating_sub(other.failed),
        }
    }

    /// Laplace's rule of succession.
    fn chance_of_failure(self) -> f64 {
        (self.failed + 1) as f64 / (self.succeeded + self.failed + 2) as f64
    }
}

/// Judges a streak of `length` jobs by the other nodes' outcomes `before` it began and `by_now`. The
/// batch may have come to a stretch of bad jobs, so the worse of lately and overall is taken.
pub fn is_unlikely(length: u32, before: Tally, by_now: Tally) -> bool {
    let chance = by_now.chance_of_failure().max(by_now.minus(before).chance_of_failure());
    chance.powf(length.into()) < SUSPECT_BELOW
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shortest_suspect(before: (u64, u64), since: (u64, u64)) -> Option<u32> {
        let [before, since] =
            [before, since].map(|(succeeded, failed)| Tally { succeeded, failed });
        (1..1000).find(|length| is_unlikely(*length, before, before.plus(since)))
    }

    #[test]
    fn the_more_the_others_fail_the_longer_a_streak_must_be() {
        assert_eq!(shortest_suspect((0, 0), (100, 0)), Some(3));
        assert_eq!(shortest_suspect((0, 0), (1, 0)), Some(13));
        assert_eq!(shortest_suspect((500, 510), (10, 0)), Some(20));
        assert_eq!(shortest_suspect((1_000_000, 0), (10, 10)), Some(20));
    }
}
