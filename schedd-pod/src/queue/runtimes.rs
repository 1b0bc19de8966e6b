//! How long a batch's next job will take, going by those that have succeeded.

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Runtimes {
    pub count: u32,
    pub mean_millis: f64,
    /// The sum of the squared distances from the mean, kept by Welford's method.
    pub squares: f64,
    pub longest_millis: f64,
}

impl Runtimes {
    pub fn add(&mut self, millis: u64) {
        let millis = millis as f64;
        let distance = millis - self.mean_millis;
        self.count += 1;
        self.mean_millis += distance / f64::from(self.count);
        self.squares += distance * (millis - self.mean_millis);
        self.longest_millis = self.longest_millis.max(millis);
    }

    /// The mean and two standard deviations, but no more than the longest. 0 with nothing to go by.
    pub fn expected_millis(&self) -> u64 {
        let deviation = (self.squares / f64::from(self.count.max(2) - 1)).sqrt();
        (self.mean_millis + 2.0 * deviation).min(self.longest_millis).ceil() as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(runtimes: &[u64]) -> Runtimes {
        let mut all = Runtimes::default();
        runtimes.iter().for_each(|millis| all.add(*millis));
        all
    }

    #[test]
    fn the_estimate_allows_for_spread_but_not_for_an_outlier() {
        assert_eq!(of(&[]).expected_millis(), 0);
        assert_eq!(of(&[700]).expected_millis(), 700);
        assert_eq!(of(&[100, 300]).expected_millis(), 300);
        // The mean is 200 and the deviation 1,000.
        let expected = of(&[&[100; 99][..], &[10_100]].concat()).expected_millis();
        assert!((2200..=2201).contains(&expected), "{expected}");
    }
}
