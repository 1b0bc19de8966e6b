//! Cluster numbers, and which jobs count as being in the queue.

use kondor_protocol::v1::*;
use kondor_schedd::queue::reservations::MAX_RESERVATIONS;

use crate::rig::*;

const DAY_MILLIS: i64 = 86_400_000;

impl Rig {
    pub fn clusters(&self, scope: Scope) -> Vec<Cluster> {
        let request = ListClustersRequest {
            namespace: "lab".into(),
            scope: scope.into(),
            clusters: Vec::new(),
        };
        self.queue.board().list(&request).clusters
    }

    fn reserve(&mut self, namespace: &str) -> u64 {
        let cluster = self.queue.reserve_cluster(namespace.into()).unwrap();
        self.commit();
        cluster.0
    }

    fn put_as(&mut self, name: &str, reserved_cluster: u64) -> u64 {
        let items = column("x", ["a"]);
        self.put(PutBatchRequest { reserved_cluster, items, ..named(name, 1, |_| {}) }).cluster
    }
}

#[test]
fn a_reserved_number_serves_one_batch_of_its_namespace_for_a_day() {
    let mut rig = Rig::empty();
    assert_eq!(["lab", "other", "lab"].map(|it| rig.reserve(it)), [1, 2, 3]);
    // A table whose batch never followed must not spoil the number.
    rig.stage(Table { names: vec!["x".into()], cells: b"lost\0".to_vec() }, 1);
    let mut rig = rig.crash();
    assert_eq!([rig.put_as("foreign", 2), rig.put_as(UID, 1)], [4, 1]);
    while rig.store.purge().unwrap() {}
    assert_eq!(rig.job(0).variables, [Variable::new("x", "a")]);
    rig.queue.delete_batch(&UID.into());
    rig.commit();
    let mut rig = rig.crash();
    assert_eq!(rig.put_as("again", 1), 5);
    rig.set_time(DAY_MILLIS);
    assert_eq!([rig.put_as("late", 3), rig.reserve("lab")], [6, 7]);
    assert_eq!(rig.crash().reserve("lab"), 8);
}

#[test]
fn a_namespace_can_set_only_so_many_numbers_aside() {
    let mut rig = Rig::empty();
    let granted =
        (0..=MAX_RESERVATIONS).filter(|_| rig.queue.reserve_cluster("lab".into()).is_ok());
    assert_eq!(granted.count(), MAX_RESERVATIONS);
    assert!(rig.queue.reserve_cluster("other".into()).is_ok());
    rig.set_time(DAY_MILLIS);
    assert!(rig.queue.reserve_cluster("lab".into()).is_ok());
}

#[test]
fn a_job_that_is_left_in_the_queue_goes_when_it_is_removed_and_keeps_its_state() {
    let mut rig = Rig::new(edited(batch(2), |it| it.leaves_in_queue = true));
    for code in [0, 1] {
        let attempt = if code == 0 { rig.start(1) } else { rig.job_for(1) };
        rig.exit(1, attempt, code);
    }
    let mut rig = rig.crash();
    assert_eq!(
        (rig.clusters(Scope::Queue)[0].lingering, rig.clusters(Scope::History).len()),
        (2, 0)
    );
    assert_eq!(rig.act(action(Action::Remove, &[(0, 0)])), (1, 0));
    assert_eq!([Scope::Queue, Scope::History].map(|it| rig.indexes_in(it)), [[1], [0]]);
    assert_eq!(rig.act(action(Action::Remove, &[])), (1, 1));
    let rig = rig.crash();
    assert_eq!((rig.clusters(Scope::Queue), rig.counts()), (Vec::new(), [0, 0, 1, 1]));
}

#[test]
fn a_cluster_is_described_by_its_first_job() {
    let rig =
        Rig::new(edited(PutBatchRequest { items: column("x", ["a", "b"]), ..batch(1) }, |it| {
            it.attributes = attributes(&[("Owner", "\"ada\""), ("Cmd", "\"sh\"")]);
            it.queue_attributes = attributes(&[("cmd", "\"$(x).sh\""), ("Other", "1")]);
        }));
    let cluster = rig.crash().clusters(Scope::Queue).remove(0);
    assert_eq!(cluster.attributes, attributes(&[("Owner", "\"ada\""), ("Cmd", "\"a.sh\"")]));
    assert_eq!(cluster.queued, Some(IndexRange { first: 0, last: 1 }));
}
