//! Jobs that differ from their template.

use kondor_protocol::v1::*;
use kondor_schedd::queue::acts::ActError;

use crate::rig::*;

fn priority(priority: i32) -> Amendment {
    let attributes = vec![Attribute::new("JobPrio", priority)];
    Amendment { priority: Some(priority), attributes, ..Amendment::default() }
}

#[test]
fn edited_jobs_ask_for_a_shape_of_their_own_and_keep_to_its_slots() {
    let mut rig = Rig::new(batch(5));
    rig.act(amending(&[(0, 1)], Amendment { image: "mended".into(), ..Amendment::default() }));
    rig.act(amending(&[(0, 1)], memory(2)));
    let mut rig = rig.crash();
    let mut demands = rig.queue.all_needs().demands;
    demands.sort_by_key(|it| it.idle_jobs);
    let [amended, plain] = [0, 1].map(|it| demands[it].shape.clone().unwrap());
    assert_eq!((demands[0].idle_jobs, demands[1].idle_jobs), (2, 3));
    assert_eq!((&*plain.key, &*plain.image, plain.requests.len()), ("shape", "image", 0));
    assert_eq!((&*amended.spec, &*amended.image), ("spec", "mended"));
    assert_eq!(amended.requests, memory(2).requests);

    assert_eq!(rig.start(1).index, 2);
    rig.open_slot(Grant { shape: amended.key, ..grant(2) });
    assert_eq!(rig.job_for(2).index, 0);
    assert_eq!(rig.history(0).events[2].detail, "memory=2Gi");
}

#[test]
fn a_higher_priority_goes_first_in_the_same_slots_and_shows_in_the_ad() {
    let mut rig =
        Rig::new(edited(batch(5), |it| it.attributes = vec![Attribute::new("JobPrio", 0)]));
    rig.put(named("other", 1, |it| it.priority = 3));
    rig.act(amending(&[(4, 4)], priority(5)));
    let levels = rig.demand().priorities;
    let levels: Vec<_> = levels.iter().map(|it| (it.priority, it.idle_jobs)).collect();
    assert_eq!(levels, [(5, 1), (3, 1), (0, 4)]);
    let run = rig.start_as_asked(1);
    let priorities: Vec<_> = run.attributes.into_iter().filter(|it| it.name == "JobPrio").collect();
    assert_eq!((run.attempt.unwrap().index, priorities), (4, priority(5).attributes));
    assert_eq!([2, 3].map(|slot| rig.start(slot).batch), [2, 1]);
}

#[test]
fn a_cap_is_shared_within_a_shape_and_open_to_each_shape() {
    let mut rig = Rig::new(edited(batch(9), |it| it.max_jobs_running = Some(2)));
    rig.act(amending(&[(0, 2)], priority(5)));
    rig.act(amending(&[(3, 5)], memory(2)));
    let demands = rig.queue.all_needs().demands;
    assert_eq!(demands.iter().map(|it| it.idle_jobs).collect::<Vec<_>>(), [2, 2]);
    rig.start(1);
    rig.start(2);
    assert_eq!(rig.queue.all_needs().demands, []);
}

#[test]
fn batches_share_no_slot_for_an_image_that_was_edited_in() {
    let mut rig = Rig::new(batch(1));
    rig.put(named("other", 1, |_| {}));
    let edit = amending(&[], Amendment { image: "x:latest".into(), ..Amendment::default() });
    rig.act(ActRequest { uid: "other".into(), ..edit.clone() });
    rig.act(edit);
    assert_eq!(rig.queue.all_needs().demands.len(), 2);
}

#[test]
fn the_summary_tells_of_the_shape_that_is_in_trouble() {
    let mut rig = Rig::new(batch(5));
    rig.reach_negotiator();
    rig.act(amending(&[(4, 4)], memory(999)));
    let demands = rig.queue.all_needs().demands.into_iter();
    let shape = demands.filter_map(|it| it.shape).find(|it| it.key != "shape").unwrap().key;
    let obstacle = Some(Obstacle { reason: "TooLarge".into(), ..Obstacle::default() });
    let obstacles = vec![ShapeObstacle { shape: shape.clone(), obstacle: obstacle.clone() }];
    rig.hear(Grants { obstacles, ..Grants::default() });
    assert_eq!((rig.summary().shape, rig.summary().obstacle), (shape, obstacle));
}

#[test]
fn an_edit_that_is_empty_huge_or_one_too_many_is_refused() {
    let mut rig = Rig::new(batch(1));
    let huge = Amendment { image: "x".repeat(20_000), ..Amendment::default() };
    assert_eq!(rig.try_act(action(Action::Edit, &[])), Err(ActError::EmptyEdit));
    assert_eq!(rig.try_act(amending(&[], huge)), Err(ActError::EditTooLarge));
    assert_eq!(rig.event_kinds(0), ["Submitted"]);
    let refusal =
        (0..=1000).find_map(|it| Some((it, rig.try_act(amending(&[], priority(it))).err()?)));
    assert_eq!(refusal, Some((1000, ActError::TooManyEdits)));
}
