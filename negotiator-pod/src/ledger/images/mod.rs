//! What a cohort's image stands for on each architecture, and whether it can be had at all.
//!
//! The first slot to run, or else a scout, gives a pin. The schedd stores it, and a slot is granted
//! only if it agrees with what is stored.

mod holds;
mod pins;
mod proof;
mod scouts;

use std::collections::{BTreeMap, BTreeSet};

use kondor_crds::SlotSpec;
use kondor_protocol::{ClaimId, NodeName, v1::ImagePin};

use super::{
    Ledger, Moment,
    facts::{NodeFacts, Role},
    hosts::{HostId, Machine},
};
use crate::reference;
pub use proof::Pulled;

#[derive(Default)]
pub struct Image {
    /// By architecture.
    pins: BTreeMap<String, Pin>,
    /// The architectures that it has nothing for.
    lacks: BTreeSet<String>,
    /// It is known to exist, so any number of slots may pull it.
    is_proven: bool,
    /// The nodes that could not pull it by digest, and may have it by its name alone. Each has the
    /// time at which that slot was made.
    fallbacks: BTreeMap<NodeName, Moment>,
    /// Where and when a slot was first given up for it, if none has started since.
    first_failure: Option<(NodeName, Moment)>,
}

#[derive(PartialEq)]
enum Pin {
    /// This slot was granted before its kubelet said what it runs. The others wait for that.
    Led {
        claim: ClaimId,
        until: Moment,
    },
    Proposed(ImagePin),
    Stored(ImagePin),
}

/// What a new slot's container is made from.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    pub image: String,
    /// These two are the image's, and are known only for jobs that have no command.
    pub entrypoint: Vec<String>,
    pub cmd: Vec<String>,
    /// It names the image by its tag although there is a pin.
    pub is_fallback: bool,
}

impl Image {
    pub fn has_nothing_for(&self, node: &NodeFacts) -> bool {
        self.lacks.iter().any(|it| it == node.architecture())
    }

    pub fn forget_failures(&mut self) {
        self.first_failure = None;
    }

    /// The name did no better there than the digest. Returns when that was tried.
    pub fn end_fallback(&mut self, node: &NodeName) -> Option<Moment> {
        self.fallbacks.remove(node)
    }

    /// `None` if a scout has to go first.
    pub fn launch(&self, spec: &SlotSpec, machine: &Machine) -> Option<Launch> {
        let by_name = Launch { image: spec.job.image.clone(), ..Launch::default() };
        let Some(ImagePin { digest, entrypoint, cmd, .. }) =
            self.pin(machine.node.architecture()).cloned()
        else {
            return (!spec.needs_entrypoint).then_some(by_name);
        };
        let is_pinned = can_be_pinned(spec) && !digest.is_empty();
        let is_fallback = is_pinned && self.fallbacks.contains_key(&machine.name);
        let image = if is_pinned && !is_fallback {
            reference::with_digest(&spec.job.image, &digest)
        } else {
            by_name.image
        };
        Some(Launch { image, entrypoint, cmd, is_fallback })
    }

    fn pin(&self, architecture: &str) -> Option<&ImagePin> {
        match self.pins.get(architecture)? {
            Pin::Led { .. } => None,
            Pin::Proposed(pin) | Pin::Stored(pin) => Some(pin),
        }
    }
}

fn is_never_pulled(spec: &SlotSpec) -> bool {
    spec.job.image_pull_policy.as_deref() == Some("Never")
}

/// Whether its name can stand for several images, of which a node could be sent for one.
fn can_be_pinned(spec: &SlotSpec) -> bool {
    !is_never_pulled(spec) && reference::digest(&spec.job.image).is_none()
}

impl Ledger {
    pub(super) fn review_images(&mut self, host: HostId) {
        for place in 0..self.hosts[host].slots.len() {
            if self.hosts[host].slots[place].role == Role::Worker {
                self.seek_proof(host, place);
                self.fall_back_on_name(host, place);
                self.vet(host, place);
            } else {
                self.debrief(host, place);
            }
        }
    }
}
