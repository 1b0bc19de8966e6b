//! A checkpoint reaches the next start, in whatever order the news of a vacated attempt comes.

use kondor_protocol::v1::{from_slot::Message as Said, *};

use crate::rig::*;

fn checkpointed(rig: &mut Rig, attempt: AttemptId) {
    rig.say(1, Said::Leaving(Leaving {}));
    rig.say(1, saved(attempt, Outcome::Vacated, 0, Saved::Checkpoint));
}

#[test]
fn the_next_start_restores_it() {
    let histories: [fn(Rig, AttemptId) -> Rig; 4] = [
        |mut rig, attempt| {
            checkpointed(&mut rig, attempt);
            rig.end(1, Cause::Lost);
            rig
        },
        |mut rig, attempt| {
            rig.end(1, Cause::Lost);
            checkpointed(&mut rig, attempt);
            rig
        },
        |mut rig, attempt| {
            checkpointed(&mut rig, attempt);
            let mut rig = rig.crash();
            rig.end(1, Cause::Lost);
            rig
        },
        |mut rig, attempt| {
            rig.act(action(Action::Hold, &[]));
            checkpointed(&mut rig, attempt);
            rig.act(action(Action::Release, &[]));
            rig
        },
    ];
    for history in histories {
        let mut rig = Rig::new(batch(1));
        rig.reach_negotiator();
        let run = rig.start_as_asked(1);
        assert_eq!(run.checkpoint_attempt, 0);
        let mut rig = history(rig, run.attempt.unwrap()).crash();
        assert_eq!(rig.start_as_asked(2).checkpoint_attempt, 1);
    }
}

#[test]
fn it_outlasts_an_attempt_that_saves_none_but_not_a_users_retry() {
    let mut rig = Rig::new(batch(1));
    let first = rig.start(1);
    checkpointed(&mut rig, first);
    rig.start(2);
    rig.end(2, Cause::Lost);
    let third = rig.start_as_asked(3);
    assert_eq!(third.checkpoint_attempt, 1);
    rig.exit(3, third.attempt.unwrap(), 1);
    rig.all_told(3);
    rig.act(action(Action::Retry, &[]));
    assert_eq!(rig.run_for(3).checkpoint_attempt, 0);
}

#[test]
fn work_that_was_saved_is_no_loss() {
    let mut rig = Rig::new(batch(1));
    rig.reach_negotiator();
    let attempt = Some(rig.start(1));
    let saved = Saved::Checkpoint.into();
    rig.say(
        1,
        Said::Finished(Finished { attempt, saved, runtime_millis: 900, ..Finished::default() }),
    );
    assert_eq!((rig.job(0).starts, rig.queue.changed_needs().losses), (2, vec![]));
}
