//! Which slots a schedd is told to believe.

use kondor_protocol::{ClaimId, slot_key::KeyDigest, v1::Ending};

use super::world::*;
use crate::ledger::facts::{Fact, Phase};

const KEY: KeyDigest = KeyDigest([7; 32]);

fn with_slot() -> (World, ClaimId) {
    let mut world = World::new([("a", node(4))]);
    let claim = world.run("shape", job(1), 1).remove(0);
    assert!(world.keys.is_empty());
    world.change(&claim, |slot| slot.key = Some(KEY));
    assert_eq!(world.keys[&claim], KEY.0);
    (world, claim)
}

#[test]
fn a_key_never_changes_and_ends_with_its_slot() {
    let (mut world, claim) = with_slot();
    world.change(&claim, |slot| slot.key = Some(KeyDigest([8; 32])));
    assert_eq!(world.keys[&claim], KEY.0);
    world.change(&claim, |slot| slot.phase = Phase::Ended(Ending::default()));
    assert!(world.keys[&claim].is_empty());
}

#[test]
fn a_copy_of_a_deleted_slot_is_not_believed_and_is_deleted() {
    let (mut world, claim) = with_slot();
    let copy = world.pods[&claim].clone();
    world.remove(std::slice::from_ref(&claim));
    world.observe(Fact::Pod(object(claim.as_str()), Some(copy)));
    assert!(world.keys[&claim].is_empty());
    // Its author has chosen its own grace period.
    assert_eq!(world.graces[&claim], Some(std::time::Duration::ZERO));
}
