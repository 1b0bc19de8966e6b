//! A scout asks the registry what an image runs. It is placed as a slot is, so it finds out for a
//! node that the jobs can use, and it keeps that room for the first slot.

use kondor_protocol::{
    image_lookup::{ImageLookup, LookupFailure},
    v1::{HoldCode, ImagePin},
};

use crate::ledger::{
    Ledger,
    facts::{Role, Trouble, TroubleKind},
    hosts::{Horizon, HostId, Standing},
    matching::Promise,
};

impl Ledger {
    pub(super) fn debrief(&mut self, id: HostId, place: usize) -> Option<()> {
        let host = &mut self.hosts[id];
        let scout = Some(&mut host.slots[place]).filter(|it| it.is_open())?;
        let Role::Scout(Some(lookup)) = scout.role.clone() else { return None };
        let (architecture, cohort) = (host.node.as_ref()?.architecture().to_owned(), scout.cohort);
        let demand = self.cohorts[cohort].demand.as_mut()?;
        scout.demote(Standing::Dismissed);
        match *lookup {
            _ if demand.image.pin(&architecture).is_some() => {}
            ImageLookup::Found { digest, entrypoint, cmd } => {
                (demand.setback, demand.dead_end, demand.image.is_proven) = (None, None, true);
                self.propose(cohort, ImagePin { architecture, digest, entrypoint, cmd });
                self.hand_over_room(id, place);
            }
            ImageLookup::Failed { cause, detail } => {
                let message = format!("could not look up {}: {detail}", demand.spec.job.image);
                let is_lost_cause = demand.backlog.idle_jobs > 0 && demand.image.pins.is_empty();
                let (kind, remedy) = meaning(cause);
                let reason = remedy.filter(|_| is_lost_cause).map(|it| format!("{message}. {it}"));
                self.give_up(id, place, Trouble { kind, message });
                self.hold_jobs(cohort, HoldCode::Image, reason?);
            }
        }
        Some(())
    }

    fn hand_over_room(&mut self, host: HostId, place: usize) -> Option<()> {
        let scout = Some(&self.hosts[host].slots[place]).filter(|it| it.finish_by.is_none())?;
        let demand = self.cohorts[scout.cohort].waiting()?;
        let fit = demand.fits.as_ref()?.on(host)?;
        self.make_promise(Promise {
            cohort: scout.cohort,
            host: Some(host),
            horizon: Horizon::Soon,
            requests: demand.requests.clone(),
            price: fit.price.clone(),
            machine_rank: fit.machine_rank,
            is_turn: scout.is_turn,
            made_at: self.clock.now,
            moves: 0,
            waits_for: None,
            preemptible: Vec::new(),
        });
        Some(())
    }
}

/// With what the user can do, if asking again or elsewhere would not help.
fn meaning(failure: LookupFailure) -> (TroubleKind, Option<&'static str>) {
    let remedy = match failure {
        LookupFailure::NoPlatform => return (TroubleKind::NoPlatform, None),
        LookupFailure::Throttled => return (TroubleKind::Throttled, None),
        LookupFailure::NotFound => {
            "Mend the image's name, or set `command` if only the nodes have it, and release the jobs"
        }
        LookupFailure::Denied => {
            "Check the image's name and imagePullSecrets, or set `command` if the nodes have \
             credentials of their own, and release the jobs"
        }
        LookupFailure::Unreachable => {
            "Set `command`, so that the image's ENTRYPOINT is not needed, or the Pool's \
             registryMirrors, and release the jobs"
        }
    };
    (TroubleKind::NotLookedUp, Some(remedy))
}
