//! Which batches share slots, and what the negotiator and the slots are told of a job's ad.

use kondor_protocol::v1::*;

use crate::rig::*;

/// `ad` is such as `A = 1; B = A`.
fn attributes(ad: &str) -> Vec<Attribute> {
    let pairs = ad.split("; ").filter_map(|it| it.split_once(" = "));
    pairs.map(|(name, expression)| Attribute::new(name, expression)).collect()
}

fn with_ad(name: &str, ad: &str) -> PutBatchRequest {
    named(name, 5, |it| it.attributes = attributes(ad))
}

fn idle_by_shape(needs: &Needs) -> Vec<(&str, u64)> {
    needs.demands.iter().map(|it| (&*it.shape.as_ref().unwrap().key, it.idle_jobs)).collect()
}

#[test]
fn a_demand_has_the_attributes_that_matching_reads_and_no_others() {
    let all = "A B ClusterId Rank";
    for (ad, names, read) in [
        ("A = 1; B = 2", &[][..], ""),
        ("A = b; B = 2; C = 3", &["a", "absent"], "A B"),
        ("A = 1", &["clusterid", "procid", "numjobstarts"], "ClusterId"),
        ("A = 1; B = 2; requirements = MY.a < TARGET.B", &[], "A requirements"),
        ("A = B; B = A; C = 3; Rank = A", &[], "A B Rank"),
        ("A = 1; B = 2; ConcurrencyLimitsExpr = strcat(B, Site)", &[], "B ConcurrencyLimitsExpr"),
        ("A = 1; B = 2; Rank = eval(Name)", &[], all),
        ("A = MY[Name]; B = 2; Rank = A", &[], all),
        ("A = 1; B = 2; Rank = )", &[], all),
    ] {
        let mut rig = Rig::new(with_ad("a", ad));
        rig.group_by(names);
        let shape = rig.demand().shape.unwrap();
        let names: Vec<_> = shape.attributes.iter().map(|it| &*it.name).collect();
        assert_eq!((&*names.join(" "), &*shape.spec), (read, "spec"), "{ad}");
        assert_eq!((shape.key == "shape", &shape.key), (read.is_empty(), &rig.summary().shape));
    }
}

#[test]
fn batches_share_slots_unless_matching_can_tell_them_apart() {
    let mut rig = Rig::new(with_ad("other", "Project = 2; Note = 1"));
    rig.group_by(&["project"]);
    let [first, second] = [("a", "Project = 1; Note = 1"), ("b", "note = 2; PROJECT = 1")]
        .map(|(name, ad)| rig.put(with_ad(name, ad)).shape);
    // Slots that an earlier release made must keep their jobs.
    assert_eq!([&first, &second], ["29538b1389ba3c69acc3b68d5cfdd7ad"; 2]);
    rig.open_slot(Grant { shape: first, ..grant(1) });
    for batch in [[2; 5], [3; 5]].concat() {
        let attempt = rig.job_for(1);
        assert_eq!(attempt.batch, batch);
        rig.exit(1, attempt, 0);
    }
    assert_eq!((rig.use_of(1), rig.counts()), (Some(Use::Idle), [5, 0, 0, 0]));
}

#[test]
fn the_same_attributes_do_not_join_different_pods() {
    let mut rig = Rig::new(with_ad("a", "Rank = 1"));
    let larger = edited(with_ad("b", "Rank = 1"), |it| it.shape.as_mut().unwrap().key = "x".into());
    assert_ne!(rig.put(larger).shape, rig.summary().shape);
}

#[test]
fn a_slot_gets_no_further_job_once_an_attribute_that_is_read_has_been_edited() {
    let batch = with_ad("a", "Rank = 1");
    let mut rig = Rig::new(batch.clone());
    rig.open_slot(Grant { shape: rig.summary().shape, ..grant(1) });
    let first = rig.job_for(1);
    let batch = edited(batch, |it| it.attributes = attributes("Rank = 1; Note = 1"));
    rig.put(batch.clone());
    rig.exit(1, first, 0);
    let second = rig.job_for(1);
    rig.put(edited(batch, |it| it.attributes = attributes("Rank = 2")));
    rig.exit(1, second, 0);
    assert_eq!(rig.counts(), [3, 0, 2, 0]);
}

#[test]
fn a_regrouping_comes_before_the_grants_and_is_answered_with_the_demands() {
    let mut rig = Rig::new(with_ad("a", "Project = 1"));
    rig.attach(1, None);
    assert_eq!(rig.queue.all_needs().grouped_by, significant(&[]));
    rig.queue.changed_batches();
    let grouped_by = significant(&["project"]);
    let grants = vec![grant(1)];
    rig.hear(Grants { significant: grouped_by.clone(), grants, ..Grants::default() });
    let (needs, key) = (rig.queue.changed_needs(), &rig.queue.changed_batches().changed[0].shape);
    assert_eq!(idle_by_shape(&needs), [(key.as_str(), 5), ("shape", 0)]);
    assert_eq!(needs.grouped_by, grouped_by);

    rig.queue.negotiator_lost();
    assert_eq!((rig.queue.all_needs().grouped_by, &rig.summary().shape), (grouped_by, key));
    rig.group_by(&[]);
    assert_eq!(rig.counts(), [4, 1, 0, 0]);
}

#[test]
fn a_regrouping_that_moves_no_batch_is_answered_once() {
    let mut rig = Rig::new(batch(1));
    rig.queue.all_needs();
    rig.queue.changed_batches();
    rig.group_by(&["project"]);
    assert!(rig.queue.has_news());
    let answer = Needs { grouped_by: significant(&["project"]), ..Needs::default() };
    assert_eq!([(); 2].map(|()| rig.queue.changed_needs()), [answer, Needs::default()]);
}

#[test]
fn a_measured_runtime_outlasts_a_regrouping_and_a_new_priority_or_cap() {
    let mut rig = Rig::new(batch(5));
    let attempt = rig.start(1);
    rig.say(1, ran(attempt, Outcome::Exited, 700));
    rig.put(edited(batch(5), |it| (it.priority, it.max_jobs_running) = (1, Some(3))));
    rig.group_by(&["clusterid"]);
    assert_eq!(rig.demand().shortest_known_runtime_millis, Some(700));
}

#[test]
fn a_run_has_the_jobs_whole_ad() {
    let mut rig = Rig::new(edited(with_ad("a", "Note = 7"), |it| it.max_retries = 1));
    let attempt = rig.start(1);
    rig.exit(1, attempt, 1);
    let ad = "Note = 7; ClusterId = 1; ProcId = 0; NumJobStarts = 2";
    assert_eq!(rig.run_for(1).attributes, attributes(ad));
}
