//! A slot of a shape that is asked for pauses between two jobs, so that the negotiator can take the
//! first that comes free and not only the one that it recalled.

use kondor_protocol::{ClaimId, v1::Ask};

use super::Queue;

/// Each offer costs its slot a round trip, which short jobs can afford only now and then.
const OFFER_INTERVAL_MILLIS: u64 = 1000;

impl Queue {
    pub(super) fn note_ask(&mut self, Ask { shape, is_asked }: Ask) {
        if is_asked {
            self.asked.insert(shape.into());
        } else {
            self.asked.remove(&shape.into());
        }
    }

    /// Says whether the slot was offered, in place of the job that it was about to get.
    pub(super) fn offer(&mut self, id: &ClaimId) -> bool {
        let Some(claim) = self.claims.get_mut(id) else { return false };
        let is_due = claim.granted.as_ref().is_some_and(|it| self.asked.contains(&it.shape))
            && self.just_freed.contains(id)
            && claim.last_offer.is_none_or(|last| self.now.since(last) >= OFFER_INTERVAL_MILLIS);
        if is_due {
            claim.offered = true;
            claim.last_offer = Some(self.now);
            self.claim_changed(id);
            self.unreported.offers.insert(id.clone());
        }
        is_due
    }

    pub(super) fn end_offer(&mut self, id: &ClaimId) {
        if let Some(claim) = self.claims.get_mut(id).filter(|claim| claim.offered) {
            claim.offered = false;
            self.claim_changed(id);
        }
    }

    /// Asks and offers last only as long as the stream that they were made on.
    pub(super) fn forget_asks(&mut self) {
        self.asked.clear();
        for id in self.claims_where(|_, claim| claim.offered) {
            self.end_offer(&id);
        }
    }
}
