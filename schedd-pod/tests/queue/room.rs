//! A volume that fills, and a namespace that has too much.

use kondor_protocol::v1::{Stream::Stdout, *};
use kondor_schedd::queue::{Refusal, Room};

use crate::rig::*;

fn theirs(count: u32) -> PutBatchRequest {
    PutBatchRequest { namespace: "theirs".into(), ..named("theirs", count, |_| {}) }
}

#[test]
fn a_full_volume_refuses_new_work_and_keeps_results_until_there_is_room() {
    let mut rig = Rig::new(batch(2));
    let attempt = rig.start(1);
    rig.queue.set_room(Room::Exhausted);
    assert_eq!(rig.try_put(theirs(1)), Err(Refusal::VolumeFull));
    rig.exit(1, attempt, 0);
    assert_eq!((rig.counts(), rig.reasons()), ([1, 0, 1, 0], vec!["VolumeFull".into()]));
    assert_eq!(rig.demand().idle_jobs, 0);

    rig.queue.set_room(Room::Scarce);
    rig.put(theirs(1));
    assert_eq!((rig.counts(), rig.demand().idle_jobs), ([0, 1, 1, 0], 1));
}

#[test]
fn a_namespaces_unfinished_jobs_are_capped_and_no_others_count() {
    let capped = |batch| PutBatchRequest { max_namespace_jobs: Some(3), ..batch };
    let mut rig = Rig::new(capped(batch(2)));
    let more = || capped(named("more", 2, |_| {}));
    let refusal = Refusal::TooManyNamespaceJobs { jobs: 2, wanted: 2, most: 3 };
    assert_eq!(rig.try_put(more()), Err(refusal));
    rig.put(capped(theirs(3)));
    rig.put(capped(edited(batch(2), |_| {})));

    let attempt = rig.start(1);
    rig.exit(1, attempt, 0);
    rig.put(more());
}

#[test]
fn a_namespace_whose_logs_fill_their_quota_loses_only_its_own_further_logs() {
    let mut rig = Rig::new(named("first", 1, |_| {}));
    let first = rig.start(1);
    rig.write(1, first, Stdout, 0, "1234");
    rig.exit(1, first, 0);
    let mut rig = rig.crash();
    rig.queue.set_log_quota(4);

    let mut slots = 2..;
    let mut log_in = |rig: &mut Rig, namespace: &str| {
        let slot = slots.next().unwrap();
        rig.queue.delete_batch(&UID.into());
        rig.put(PutBatchRequest { namespace: namespace.into(), ..batch(1) });
        let attempt = rig.start(slot);
        rig.write(slot, attempt, Stdout, 0, "log");
        rig.output(Stdout, 0, 0)
    };
    assert!(log_in(&mut rig, "lab").contains("as the namespace's logs fill their quota"));
    assert_eq!(log_in(&mut rig, "theirs"), "log");
    rig.wait_until(EXPIRE_AFTER.as_millis() as i64);
    assert_eq!(
        [log_in(&mut rig, "lab"), log_in(&mut rig, "lab"), log_in(&mut rig, "lab")],
        ["log"; 3]
    );
}
