//! The order of the batches that wait for the same slots.

use kondor_protocol::v1::*;

use crate::rig::*;

/// Batches `lab/1`, `lab/2` and so on, of one job each.
fn line_of(priorities: &[i32]) -> Rig {
    let mut batches = (1..).zip(priorities).map(|(cluster, priority): (u64, _)| {
        named(&cluster.to_string(), 1, |it| it.priority = *priority)
    });
    let mut rig = Rig::new(batches.next().unwrap());
    batches.for_each(|batch| drop(rig.put(batch)));
    rig.reach_negotiator();
    rig
}

fn changed_messages(rig: &mut Rig) -> Vec<(u64, String)> {
    let batches = rig.queue.changed_batches().changed;
    batches.into_iter().map(|it| (it.cluster, it.obstacle.unwrap_or_default().message)).collect()
}

#[test]
fn the_highest_priority_goes_first_and_then_the_oldest() {
    let mut rig = line_of(&[i32::MIN, 0, 5, 5, i32::MAX]);
    let levels = rig.demand().priorities;
    let levels: Vec<_> = levels.iter().map(|it| (it.priority, it.idle_jobs)).collect();
    assert_eq!(levels, [(i32::MAX, 1), (5, 2), (0, 1), (i32::MIN, 1)]);
    assert_eq!([1, 2, 3, 4, 5].map(|slot| rig.start(slot).batch), [5, 3, 4, 2, 1]);
}

#[test]
fn an_edit_of_the_priority_moves_a_batch_and_outlasts_a_restart() {
    let mut rig = line_of(&[0, 0, 0]);
    assert_eq!(rig.demand().priorities, []);
    rig.put(edited(named("3", 1, |_| {}), |it| it.priority = 1));
    assert_eq!((rig.demand().idle_jobs, rig.reasons()[0].as_str()), (3, "BehindBatch"));
    assert_eq!(rig.crash().start(1).batch, 3);
}

#[test]
fn a_batch_names_the_one_just_ahead_and_is_reported_only_when_that_changes() {
    let mut rig = line_of(&[0, 0, 0, 1]);
    let behind =
        |name, why| format!("it is behind lab/{name}, which waits for the same slots and {why}");
    let expected = [
        (1, behind(4, "has a higher priority")),
        (2, behind(1, "is older")),
        (3, behind(2, "is older")),
        (4, String::new()),
    ];
    assert_eq!(changed_messages(&mut rig), expected);
    rig.start(1);
    assert_eq!(changed_messages(&mut rig), [(1, String::new()), (4, String::new())]);
    rig.queue.delete_batch(&"2".into());
    assert_eq!(changed_messages(&mut rig), [(3, behind(1, "is older"))]);
}

#[test]
fn only_a_real_obstacle_matters_more_than_the_batch_ahead() {
    let mut rig = line_of(&[0, 0]);
    for (is_turn, second) in [(true, "BehindBatch"), (false, "Theirs")] {
        let obstacle = Some(Obstacle { reason: "Theirs".into(), message: String::new(), is_turn });
        let obstacles = vec![ShapeObstacle { shape: "shape".into(), obstacle }];
        rig.hear(Grants { obstacles, ..Grants::default() });
        assert_eq!(rig.reasons(), ["Theirs", second]);
    }
    rig.queue.negotiator_lost();
    assert_eq!(rig.reasons(), ["NegotiatorUnreachable"; 2]);
}
