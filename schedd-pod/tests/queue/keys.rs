//! A slot's key is good for its own claim, on its own node, until it ends.

use kondor_protocol::v1::{from_slot::Message as Said, *};
use kondor_schedd::queue::Denial;

use crate::rig::*;

/// Whether the connection was closed.
fn attaches_in_vain(rig: &mut Rig, connection: u64, attach: Attach) -> bool {
    rig.say_uncommitted(connection, Said::Attach(attach));
    let messages = rig.queue.flush().messages;
    assert!(messages.iter().all(|(to, told)| *to == route(connection) && told.is_none()));
    !messages.is_empty()
}

fn revocation(claim: &str) -> Grants {
    Grants {
        keys: vec![SlotKey { claim: claim.into(), ..SlotKey::default() }],
        ..Grants::default()
    }
}

#[test]
fn a_slot_that_comes_before_its_key_waits_and_is_then_served() {
    let mut rig = Rig::new(batch(1));
    rig.grant(grant(1));
    assert!(!attaches_in_vain(&mut rig, 1, attach("1", None)));
    rig.hear(key("1", "a"));
    assert_eq!(rig.job_for(1).index, 0);
}

#[test]
fn what_it_says_meanwhile_does_not_count_and_it_is_made_to_say_it_again() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.hear(revocation("1"));
    let mut rig = rig.crash();
    rig.say(1, Said::Attach(attach("1", Some(attempt))));
    rig.exit(1, attempt, 0);
    rig.queue.negotiator_said(key("1", "a"));
    assert_eq!((rig.queue.flush().messages, rig.counts()), (vec![(route(1), None)], [0, 1, 0, 0]));
    rig.attach(1, Some(attempt));
    rig.exit(1, attempt, 0);
    assert_eq!(rig.counts(), [0, 0, 1, 0]);
}

#[test]
fn no_other_key_node_or_protocol_speaks_for_a_slot() {
    let mut rig = Rig::new(batch(2));
    let [theirs, _] = [1, 2].map(|slot| rig.start(slot));
    let posing = attach("1", Some(theirs));
    for (connection, attach) in [
        (3, Attach { key: "2".into(), ..posing.clone() }),
        (SLOTS_PER_NODE + 3, posing.clone()),
        (3, Attach { version: None, ..posing.clone() }),
    ] {
        assert!(attaches_in_vain(&mut rig, connection, attach));
        rig.exit(connection, theirs, 0);
    }
    rig.write(2, theirs, Stream::Stdout, 0, "forged");
    rig.exit(2, theirs, 0);
    assert_eq!((rig.counts(), rig.output(Stream::Stdout, 0, 0)), ([0, 2, 0, 0], String::new()));
    rig.exit(1, theirs, 0);
    assert_eq!(rig.counts(), [0, 1, 1, 0]);
}

#[test]
fn files_move_only_for_the_attempt_that_a_live_slot_holds() {
    let files = Some(Files { upload: "listing".into(), ..Files::default() });
    let mut rig = Rig::new(edited(batch(2), |it| it.process.as_mut().unwrap().files = files));
    let [own, other] = [1, 2].map(|slot| rig.start(slot));
    let permit = |rig: &Rig, node: &str, key: &str, attempt| {
        let holder = Holder { claim: "1".into(), key: key.into(), attempt: Some(attempt) };
        rig.queue.permit(&node.into(), &holder)
    };
    assert_eq!(permit(&rig, "a", "1", own), Ok("listing".into()));
    assert_eq!(permit(&rig, "b", "1", own), Err(Denial::Stranger));
    assert_eq!(permit(&rig, "a", "2", own), Err(Denial::Stranger));
    assert_eq!(permit(&rig, "a", "1", other), Err(Denial::NotHeld));

    rig.exit(1, own, 0);
    assert_eq!(permit(&rig, "a", "1", own), Err(Denial::NotHeld));
    rig.hear(revocation("1"));
    assert_eq!(permit(&rig, "a", "1", own), Err(Denial::Stranger));
}

#[test]
fn a_key_ends_when_it_is_revoked_or_a_new_negotiator_does_not_list_it() {
    for word in [revocation("1"), Grants { complete: true, ..Grants::default() }] {
        let mut rig = Rig::new(batch(1));
        rig.hear(key("1", "a"));
        rig.hear(word);
        rig.grant(grant(1));
        attaches_in_vain(&mut rig, 1, attach("1", None));
        assert_eq!(rig.counts(), [1, 0, 0, 0]);
    }
}

#[test]
fn a_verdict_on_a_node_has_none_of_a_jobs_own_text() {
    let mut rig = Rig::new(batch(1));
    rig.reach_negotiator();
    rig.open_slot(Grant { probe: true, ..grant(1) });
    let (attempt, outcome) = (Some(rig.job_for(1)), Outcome::CannotStart.into());
    let detail = "no such file: /secret/tool".into();
    rig.say(1, Said::Finished(Finished { attempt, outcome, detail, ..Finished::default() }));
    let evidence = rig.queue.changed_needs().verdicts.remove(0).evidence;
    assert_eq!(evidence, "its probe, job 0 of lab/sweep, could not start");
}

#[test]
fn a_schedd_that_restarts_takes_results_with_no_negotiator() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    let mut rig = rig.crash();
    rig.say(1, Said::Attach(attach("1", Some(attempt))));
    rig.exit(1, attempt, 0);
    assert_eq!(rig.counts(), [0, 0, 1, 0]);
}

#[test]
fn a_slot_that_says_it_holds_anothers_attempt_cannot_give_that_a_checkpoint() {
    let mut rig = Rig::new(batch(1));
    let theirs = rig.start(1);
    rig.attach(2, Some(theirs));
    let (attempt, saved) = (Some(theirs), Saved::Checkpoint.into());
    rig.say(2, Said::Finished(Finished { attempt, saved, ..Finished::default() }));
    rig.end(1, Cause::Lost);
    rig.open_slot(grant(3));
    assert_eq!(rig.run_for(3).checkpoint_attempt, 0);
}
