//! What an image's name stands for, and for how long.

use kondor_protocol::v1::*;

use crate::rig::*;

fn pin(rig: &mut Rig, architecture: &str, digest: &str) {
    let pin = ImagePin {
        architecture: architecture.into(),
        digest: digest.into(),
        ..ImagePin::default()
    };
    let pins = vec![ShapePin { shape: "shape".into(), pin: Some(pin) }];
    rig.hear(Grants { pins, ..Grants::default() });
}

/// Of each shape that is asked for.
fn digests(rig: &mut Rig) -> Vec<Vec<String>> {
    let of = |demand: Demand| demand.pins.into_iter().map(|it| it.digest).collect();
    let mut digests: Vec<_> = rig.queue.all_needs().demands.into_iter().map(of).collect();
    digests.sort();
    digests
}

#[test]
fn the_first_pin_for_an_architecture_is_confirmed_and_stands() {
    let mut rig = Rig::new(batch(1));
    rig.queue.all_needs();
    pin(&mut rig, "arm64", "first");
    assert_eq!(rig.queue.changed_needs().demands[0].pins[0].digest, "first");
    let mut rig = rig.crash();
    pin(&mut rig, "arm64", "second");
    pin(&mut rig, "amd64", "other");
    assert_eq!(digests(&mut rig.crash()), [["other", "first"]]);
}

#[test]
fn a_pin_holds_for_every_shape_with_the_same_image_even_if_no_job_waited() {
    let mut rig = Rig::new(batch(2));
    rig.act(action(Action::Hold, &[]));
    pin(&mut rig, "amd64", "first");
    rig.act(amending(&[(0, 0)], memory(2)));
    rig.act(amending(&[(1, 1)], Amendment { image: "other".into(), ..Amendment::default() }));
    rig.act(action(Action::Release, &[]));
    assert_eq!(digests(&mut rig), [vec![], vec!["first"]]);
}

#[test]
fn a_pin_outlasts_an_edit_unless_that_changes_the_image_or_needs_its_entrypoint() {
    let edits: [(fn(&mut Template), _); 3] = [
        (|it| it.shape.as_mut().unwrap().key = "larger".into(), 1),
        (|it| it.shape.as_mut().unwrap().image = "other".into(), 0),
        (|it| it.process.as_mut().unwrap().command.clear(), 0),
    ];
    for (edit, pins) in edits {
        let mut rig = Rig::new(batch(1));
        pin(&mut rig, "amd64", "first");
        rig.put(edited(batch(1), edit));
        assert_eq!(rig.crash().demand().pins.len(), pins);
    }
}

#[test]
fn batches_that_share_slots_share_a_pin_until_the_last_has_ended() {
    let mut rig = Rig::new(batch(1));
    pin(&mut rig, "amd64", "first");
    rig.put(named("second", 1, |_| {}));
    rig.queue.delete_batch(&UID.into());
    assert_eq!(digests(&mut rig), [["first"]]);
    let attempt = rig.start(1);
    rig.grant(Grant { recalled: true, ..grant(1) });
    rig.exit(1, attempt, 0);
    rig.put(named("third", 1, |_| {}));
    assert_eq!(rig.demand().pins, []);
}

#[test]
fn a_batch_that_starts_in_the_warm_slots_of_another_has_its_pin() {
    let mut rig = Rig::new(batch(1));
    pin(&mut rig, "amd64", "first");
    let attempt = rig.start(1);
    rig.exit(1, attempt, 0);
    rig.put(named("second", 2, |_| {}));
    assert_eq!(digests(&mut rig.crash()), [["first"]]);
}

#[test]
fn a_retry_beside_a_batch_with_another_pin_gets_slots_of_its_own() {
    let mut rig = Rig::new(batch(1));
    pin(&mut rig, "amd64", "old");
    let attempt = rig.start(1);
    rig.grant(Grant { recalled: true, ..grant(1) });
    rig.exit(1, attempt, 1);
    rig.put(named("second", 1, |_| {}));
    pin(&mut rig, "amd64", "new");
    rig.act(action(Action::Retry, &[]));
    let mut rig = rig.crash();
    assert_eq!(digests(&mut rig), [["new"], ["old"]]);
    rig.put(edited(batch(1), |it| it.priority = 5));
    assert_eq!(digests(&mut rig), [["new"], ["old"]]);
    assert_eq!(rig.start(2).batch, attempt.batch + 1);
}

#[test]
fn a_pin_made_for_a_command_does_not_reach_a_shape_that_needs_the_entrypoint() {
    let without_command = |it: &mut Template| {
        it.shape.as_mut().unwrap().key = "entrypoint".into();
        it.process.as_mut().unwrap().command.clear();
    };
    let mut rig = Rig::new(batch(1));
    rig.put(named("second", 1, |_| {}));
    rig.put(edited(batch(1), without_command));
    pin(&mut rig, "amd64", "late");
    assert_eq!(digests(&mut rig), [vec![], vec!["late"]]);

    let varied = PutBatchRequest { items: rows("variant", &["", "bare"]), ..batch(1) };
    let mut rig = Rig::new(with_variant(varied, "bare", without_command));
    pin(&mut rig, "amd64", "first");
    assert_eq!(digests(&mut rig.crash()), [vec![], vec!["first"]]);
}

#[test]
fn batches_share_neither_slots_nor_pins_for_an_amended_image() {
    let mut rig = Rig::new(batch(1));
    rig.put(named("second", 1, |_| {}));
    for uid in [UID, "second"] {
        let edit = amending(&[], Amendment { image: "other".into(), ..Amendment::default() });
        rig.act(ActRequest { uid: uid.into(), ..edit });
    }
    let shape = rig.demand().shape.unwrap().key;
    let pin = Some(ImagePin { digest: "own".into(), ..ImagePin::default() });
    rig.hear(Grants { pins: vec![ShapePin { shape, pin }], ..Grants::default() });
    assert_eq!(digests(&mut rig), [vec![], vec!["own"]]);
}
