//! The one thread that owns the queue and writes the store.
//!
//! Whatever arrives during a commit is handled together before the next, so the syncs per job fall
//! as the load rises.

use std::{
    collections::HashMap,
    time::{Duration, Instant, SystemTime},
};

use futures::future::OptionFuture;
use kondor_protocol::{
    BatchUid, NodeName,
    v1::{BatchChanges, BatchSummary, FromSlot, Grants, Needs, PutBatchRequest, ToNode},
};
use tokio::{
    runtime::Handle,
    sync::{mpsc, oneshot},
};
use tokio_util::sync::CancellationToken;

use super::metrics::Metrics;
use crate::{
    queue::{Queue, Refusal, RelayId, Route, records::UnixMillis},
    store::{Error, Store},
};

/// The most requests that wait, and so the most in one commit. Each holds at most a chunk of output.
const INBOX_CAPACITY: usize = 512;
const REPORT_INTERVAL: Duration = Duration::from_millis(100);

pub type Inbox = mpsc::Sender<Request>;

/// The engine never waits for a peer. It drops one whose channel is full, which then connects again
/// and catches up.
pub enum Request {
    PutBatch(Box<PutBatchRequest>, oneshot::Sender<Result<BatchSummary, Refusal>>),
    DeleteBatch(BatchUid, oneshot::Sender<()>),
    WatchBatches(mpsc::Sender<BatchChanges>),
    RelayOpened(RelayId, NodeName, mpsc::Sender<ToNode>),
    RelayClosed(RelayId),
    SlotSaid(Route, FromSlot),
    SlotDetached(Route),
    NegotiatorDialled(mpsc::Sender<Needs>),
    NegotiatorSaid(Grants),
    NegotiatorLost,
}

/// An answer that must wait for the commit.
type Deferred = Box<dyn FnOnce(&mut Engine)>;

pub struct Engine {
    queue: Queue,
    store: Store,
    access_point: String,
    requests: mpsc::Receiver<Request>,
    relays: HashMap<RelayId, mpsc::Sender<ToNode>>,
    watchers: Vec<mpsc::Sender<BatchChanges>>,
    negotiator: Option<mpsc::Sender<Needs>>,
    next_report: Instant,
    purging: bool,
    metrics: Metrics,
}

impl Engine {
    pub fn new(store: Store, access_point: &str, metrics: Metrics) -> Result<(Self, Inbox), Error> {
        let restored = store.restore()?;
        tracing::info!(batches = restored.batches.len(), "opened the store");
        let (inbox, requests) = mpsc::channel(INBOX_CAPACITY);
        let engine = Self {
            queue: Queue::restore(restored),
            store,
            access_point: access_point.to_owned(),
            requests,
            relays: HashMap::new(),
            watchers: Vec::new(),
            negotiator: None,
            next_report: Instant::now(),
            purging: true,
            metrics,
        };
        Ok((engine, inbox))
    }

    pub fn run(mut self, runtime: &Handle, shutdown: &CancellationToken) -> Result<(), Error> {
        let mut requests = Vec::new();
        while runtime.block_on(shutdown.run_until_cancelled(self.wait(&mut requests))).is_some() {
            self.queue.set_time(now());
            let deferred: Vec<_> = requests.drain(..).filter_map(|it| self.handle(it)).collect();
            self.commit_then_speak()?;
            deferred.into_iter().for_each(|answer| answer(&mut self));
            let offers = self.queue.new_offers();
            self.tell_negotiator(offers);
            if self.queue.has_news() && Instant::now() >= self.next_report {
                self.report();
            }
            if self.purging {
                self.purging = self.store.purge()?;
            }
        }
        Ok(())
    }

    async fn wait(&mut self, requests: &mut Vec<Request>) {
        let alarm = self.queue.next_alarm();
        let alarm = alarm.map(|at| Instant::now() + Duration::from_millis(at.since(now())));
        let report = self.queue.has_news().then_some(self.next_report);
        let wake = alarm.into_iter().chain(report).min();
        tokio::select! {
            biased;
            1.. = self.requests.recv_many(requests, INBOX_CAPACITY) => {}
            () = std::future::ready(()), if self.purging => {}
            Some(()) = OptionFuture::from(wake.map(|at| tokio::time::sleep_until(at.into()))) => {}
            else => std::future::pending().await,
        }
    }

    fn handle(&mut self, request: Request) -> Option<Deferred> {
        match request {
            Request::PutBatch(batch, reply) => {
                let answer = self.queue.put_batch(*batch);
                return Some(Box::new(|_| drop(reply.send(answer))));
            }
            Request::DeleteBatch(uid, reply) => {
                self.queue.delete_batch(&uid);
                self.purging = true;
                return Some(Box::new(|_| reply.send(()).unwrap_or_default()));
            }
            Request::WatchBatches(watcher) => {
                return Some(Box::new(|it| it.greet_watcher(watcher)));
            }
            Request::NegotiatorDialled(link) => {
                return Some(Box::new(|it| it.greet_negotiator(link)));
            }
            Request::RelayOpened(relay, node, link) => {
                self.relays.insert(relay, link);
                self.queue.relay_opened(relay, node);
            }
            Request::RelayClosed(relay) => {
                self.relays.remove(&relay);
                self.queue.relay_closed(relay);
            }
            Request::SlotSaid(route, said) => self.queue.slot_said(route, said),
            Request::SlotDetached(route) => self.queue.slot_detached(route),
            Request::NegotiatorSaid(grants) => self.queue.negotiator_said(grants),
            Request::NegotiatorLost => self.queue.negotiator_lost(),
        }
        None
    }

    fn commit_then_speak(&mut self) -> Result<(), Error> {
        let effects = self.queue.flush();
        if !effects.writes.is_empty() {
            let began = Instant::now();
            self.store.commit(&effects.writes)?;
            self.metrics.committed(&effects.writes, began.elapsed());
        }
        for (Route { relay, connection }, slot) in effects.messages {
            let message = ToNode { connection, slot };
            if self.relays.get(&relay).is_some_and(|link| link.try_send(message).is_err()) {
                self.relays.remove(&relay);
            }
        }
        Ok(())
    }

    fn greet_watcher(&mut self, watcher: mpsc::Sender<BatchChanges>) {
        self.watchers.retain(|earlier| !earlier.is_closed());
        if watcher.try_send(self.queue.all_batches()).is_ok() {
            self.watchers.push(watcher);
        }
    }

    fn greet_negotiator(&mut self, link: mpsc::Sender<Needs>) {
        let needs = Needs { access_point: self.access_point.clone(), ..self.queue.all_needs() };
        self.negotiator = link.try_send(needs).is_ok().then_some(link);
    }

    fn tell_negotiator(&mut self, needs: Needs) {
        if needs != Needs::default() {
            self.negotiator.take_if(|link| link.try_send(needs).is_err());
        }
    }

    fn report(&mut self) {
        self.next_report = Instant::now() + REPORT_INTERVAL;
        let needs = self.queue.changed_needs();
        self.tell_negotiator(needs);
        let changes = self.queue.changed_batches();
        if changes != BatchChanges::default() {
            self.watchers.retain(|watcher| watcher.try_send(changes.clone()).is_ok());
        }
        self.metrics.observe(self.queue.totals(), self.relays.len());
    }
}

fn now() -> UnixMillis {
    UnixMillis(SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as i64))
}
