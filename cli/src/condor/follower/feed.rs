//! One long poll for the events of all the submissions to one queue.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::{Rc, Weak},
    time::Duration,
};

use kondor_crds::queue::{ClusterSummary, EventsQuery, Scope};
use tokio::{
    sync::Notify,
    time::{Instant, sleep, timeout_at},
};

use super::{fault::Fault, inbox::Inbox, record::Target, trouble::log};
use crate::cluster::Cluster;

/// How often the clusters are listed, as the deletion of a batch is no event.
const SURVEY_EVERY: Duration = Duration::from_secs(10);
/// More would make too long a URL.
const MAX_NAMED_CLUSTERS: usize = 200;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

pub struct Feed {
    target: Target,
    /// Or why there is none, once that is known.
    connection: RefCell<Result<Rc<Cluster>, Option<String>>>,
    cursor: Cell<Option<u64>>,
    /// By the cluster's number.
    subscribers: RefCell<BTreeMap<u64, Vec<Weak<Subscription>>>>,
}

#[derive(Default)]
pub struct Subscription {
    pub inbox: RefCell<Inbox>,
    pub changed: Notify,
}

/// Pauses that grow.
#[derive(Default)]
pub struct Backoff(Duration);

impl Backoff {
    pub async fn pause(&mut self) {
        self.0 = (self.0 * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
        sleep(self.0).await;
    }
}

impl Feed {
    pub fn new(target: Target) -> Self {
        let connection = RefCell::new(Err(None));
        Self { target, connection, cursor: Cell::default(), subscribers: RefCell::default() }
    }

    /// It lasts until it is dropped.
    pub fn subscribe(&self, cluster: u64) -> Rc<Subscription> {
        let subscription = Rc::new(Subscription::default());
        if let Some(cursor) = self.cursor.get() {
            subscription.inbox.borrow_mut().restart(cursor);
        }
        let mut subscribers = self.subscribers.borrow_mut();
        subscribers.entry(cluster).or_default().push(Rc::downgrade(&subscription));
        subscription
    }

    pub fn connection(&self) -> Result<Rc<Cluster>, Option<String>> {
        self.connection.borrow().clone()
    }

    /// Until nobody subscribes. After any fault it starts over, with the credentials as they are then.
    pub async fn run(self: Rc<Self>) {
        let mut backoff = Backoff::default();
        while !self.clusters().is_empty() {
            let Err(fault) = self.serve(&mut backoff).await else { return };
            let why = Some(fault.to_string());
            if self.connection.replace(Err(why.clone())).err() != Some(why) {
                log(format_args!("the namespace {}: {fault}", self.target.namespace));
            }
            backoff.pause().await;
        }
    }

    async fn serve(&self, backoff: &mut Backoff) -> Result<(), Fault> {
        let cluster = Rc::new(self.target.connect().await?);
        let listed = self.survey(&cluster, &[]).await?;
        let head = listed.values().map(|summary| summary.last_event).max().unwrap_or(0);
        self.cursor.set(Some(head));
        *self.connection.borrow_mut() = Ok(cluster.clone());
        for number in self.clusters() {
            let after = listed.get(&number).map_or(head, |summary| summary.last_event);
            self.post(number, |inbox| inbox.restart(after));
        }
        loop {
            let due = Instant::now() + SURVEY_EVERY;
            while let Ok(outcome) = timeout_at(due, self.poll(&cluster)).await {
                outcome?;
                *backoff = Backoff::default();
            }
            let numbers = self.clusters();
            if numbers.is_empty() {
                return Ok(());
            }
            self.survey(&cluster, &numbers).await?;
        }
    }

    async fn poll(&self, cluster: &Cluster) -> Result<(), Fault> {
        let (access_point, after) = (self.target.access_point.clone(), self.cursor.get());
        let query = EventsQuery { access_point, cluster: 0, after: after.unwrap_or(0), wait: true };
        let page = cluster.events(&query).await?;
        self.cursor.set(Some(page.cursor));
        for event in &page.items {
            self.post(event.cluster, |inbox| inbox.put(event.clone()));
        }
        Ok(())
    }

    async fn survey(&self, cluster: &Cluster, numbers: &[u64]) -> Result<Listed, Fault> {
        let listed = list(cluster, &self.target.access_point, numbers).await?;
        for number in self.clusters() {
            let uid = listed.get(&number).map(|summary| &summary.uid);
            self.post(number, |inbox| inbox.note_listed(uid.cloned()));
        }
        Ok(listed)
    }

    fn post(&self, cluster: u64, change: impl Fn(&mut Inbox)) {
        let subscribers = self.subscribers.borrow();
        for subscription in subscribers.get(&cluster).into_iter().flatten().flat_map(Weak::upgrade)
        {
            change(&mut subscription.inbox.borrow_mut());
            subscription.changed.notify_one();
        }
    }

    /// Those that somebody subscribes to.
    fn clusters(&self) -> Vec<u64> {
        let mut subscribers = self.subscribers.borrow_mut();
        subscribers.retain(|_, all| all.iter().any(|it| it.strong_count() > 0));
        subscribers.keys().copied().collect()
    }
}

/// By their numbers.
type Listed = BTreeMap<u64, ClusterSummary>;

/// These clusters at least, or all if none is named.
pub async fn list(cluster: &Cluster, access_point: &str, numbers: &[u64]) -> Result<Listed, Fault> {
    let named = if numbers.len() > MAX_NAMED_CLUSTERS { &[] } else { numbers };
    let listed = cluster.clusters(access_point, Scope::All, named).await?;
    Ok(listed.into_iter().map(|summary| (summary.cluster, summary)).collect())
}
