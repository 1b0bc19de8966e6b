//! A set of jobs that stays small while they end roughly in order.

use serde::{Deserialize, Serialize};

/// Pairs of a first and a last index, rising and apart.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct IndexSet(Vec<(u32, u32)>);

impl IndexSet {
    pub fn insert(&mut self, (first, last): (u32, u32)) {
        let from = self.0.partition_point(|range| range.1.saturating_add(1) < first);
        let to = self.0.partition_point(|range| range.0 <= last.saturating_add(1));
        let joined = self.0[from..to]
            .iter()
            .fold((first, last), |all, range| (all.0.min(range.0), all.1.max(range.1)));
        self.0.splice(from..to, [joined]);
    }

    pub fn remove(&mut self, (first, last): (u32, u32)) {
        let from = self.0.partition_point(|range| range.1 < first);
        let to = self.0.partition_point(|range| range.0 <= last);
        let met = &self.0[from..to];
        let before = met.first().filter(|range| range.0 < first).map(|range| (range.0, first - 1));
        let after = met.last().filter(|range| range.1 > last).map(|range| (last + 1, range.1));
        self.0.splice(from..to, before.into_iter().chain(after));
    }

    /// The parts of a range that are not in the set.
    pub fn gaps(&self, range: (u32, u32)) -> Self {
        let mut gaps = Self(vec![range]);
        let later = &self.0[self.0.partition_point(|it| it.1 < range.0)..];
        later.iter().take_while(|it| it.0 <= range.1).for_each(|it| gaps.remove(*it));
        gaps
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_agrees_with_a_list_of_flags() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut set, mut flags) = (IndexSet::default(), [false; 40]);
        for _ in 0..2_000 {
            let (first, is_in) = (random.u32(0..35), random.bool());
            let range = (first, first + random.u32(0..5));
            if is_in {
                set.insert(range)
            } else {
                set.remove(range)
            }
            flags[range.0 as usize..=range.1 as usize].fill(is_in);
            let gaps = set.gaps((3, 30));
            let absent = (3..=30).filter(|index| !flags[*index as usize]);
            assert!(gaps.ranges().iter().flat_map(|it| it.0..=it.1).eq(absent));
            assert!(set.ranges().windows(2).all(|pair| pair[0].1 + 1 < pair[1].0));
        }
    }
}
