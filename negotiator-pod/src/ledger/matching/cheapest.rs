//! The cheapest set of victims that frees enough, and that the taker has a right to as a whole.

use super::{
    rights::{Losses, Right, Taker},
    victims::{Clearing, Cost, Victim},
};

/// Where jobs would be preempted, this many sets are compared on a node. That is all of them for 12 slots.
const SETS_COMPARED: usize = 4096;

/// A set in the making.
struct Draft<'a> {
    taker: &'a Taker<'a>,
    charge: i64,
    short: Vec<i64>,
    losses: Losses,
    taken: Vec<(&'a Victim, Right)>,
}

impl<'a> Draft<'a> {
    fn is_enough(&self) -> bool {
        self.short.iter().all(|short| *short <= 0)
    }

    /// Says whether it helps and may be taken.
    fn take(&mut self, victim: &'a Victim) -> bool {
        let helps =
            self.short.iter().zip(&victim.frees).any(|(short, frees)| *short > 0 && *frees > 0);
        let right = helps.then(|| self.taker.right(self.charge, &victim.holding, &self.losses));
        right
            .flatten()
            .inspect(|right| {
                self.taken.push((victim, *right));
                self.count(victim, 1);
            })
            .is_some()
    }

    fn give_back(&mut self, place: usize) {
        let (victim, _) = self.taken.remove(place);
        self.count(victim, -1);
    }

    fn count(&mut self, victim: &Victim, sign: i64) {
        self.taker.count(&victim.holding, &mut self.losses, sign);
        for (short, frees) in self.short.iter_mut().zip(&victim.frees) {
            *short = short.saturating_sub(sign * frees);
        }
    }

    /// A later victim can make an earlier one needless.
    fn spare_the_needless(&mut self) {
        for place in (0..self.taken.len()).rev() {
            let mut shortfalls = self.short.iter().zip(&self.taken[place].0.frees);
            if shortfalls.all(|(short, frees)| short.saturating_add(*frees) <= 0) {
                self.give_back(place);
            }
        }
    }

    fn cost(&self) -> Cost {
        self.taken.iter().map(|(victim, _)| victim.cost).fold(Cost::default(), Cost::and)
    }

    fn clearing(&self) -> Clearing {
        Clearing {
            victims: self.taken.iter().map(|(victim, _)| (*victim).clone()).collect(),
            cost: self.cost(),
            is_turn: self.taken.iter().any(|(_, right)| *right == Right::Turn),
            moves: 0,
        }
    }

    /// Tries every way to go on with `victims` that could still beat `best`.
    fn improve(&mut self, victims: &'a [Victim], best: &mut Clearing, tries: &mut usize) {
        for (place, victim) in victims.iter().enumerate() {
            if *tries >= SETS_COMPARED || !self.take(victim) {
                continue;
            }
            *tries += 1;
            if self.cost() < best.cost {
                if self.is_enough() {
                    *best = self.clearing();
                } else {
                    self.improve(&victims[place + 1..], best, tries);
                }
            }
            self.give_back(self.taken.len() - 1);
        }
    }
}

impl Taker<'_> {
    /// `short` is what is lacking of each thing that a victim `frees`.
    pub fn choose(
        &self,
        charge: i64,
        short: Vec<i64>,
        mut victims: Vec<Victim>,
    ) -> Option<Clearing> {
        let mut losses = Losses::default();
        for taken in self.taken {
            self.count(&taken.holding, &mut losses, 1);
            if let Some(again) = victims.iter_mut().find(|it| it.holder == taken.holder) {
                (again.holding.is_spare, again.holding.charge) = (true, 0);
            }
        }
        victims.sort_by_key(|victim| victim.cost);
        let empty = || Draft {
            taker: self,
            charge,
            short: short.clone(),
            losses: losses.clone(),
            taken: Vec::new(),
        };
        let mut draft = empty();
        victims.iter().for_each(|victim| _ = draft.take(victim));
        draft.is_enough().then_some(())?;
        draft.spare_the_needless();
        let mut best = draft.clearing();
        if best.cost.lost_work > 0 {
            empty().improve(&victims, &mut best, &mut 0);
        }
        Some(best)
    }
}
