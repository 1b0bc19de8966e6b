//! Follows one submission until its jobs have ended.

use std::{pin::pin, rc::Rc, time::Duration};

use http::StatusCode;
use indicatif::ProgressBar;
use jiff::{Zoned, tz::TimeZone};
use kondor_crds::queue::{EventsQuery, LoggedEvent, Scope};
use tokio::{
    sync::Semaphore,
    time::{Instant, sleep, timeout, timeout_at},
};

use super::{
    delivery::{deliver, is_lost},
    fault::Fault,
    feed::{Backoff, Feed, Subscription},
    home::Shelf,
    inbox::Mail,
    journal::{Journal, Progress},
    ledger::Step,
    streams::Streams,
    trouble::{Trouble, log},
};
use crate::{
    cluster::Cluster,
    commands::fetch::Downloader,
    error::Error,
    transfer::{Transfer, off_thread},
};

/// The user is told of an outage or a silence that lasts longer.
const QUIET: Duration = Duration::from_secs(30);
/// Longer than the call that creates a JobBatch can be under way.
const CREATION_TIME: Duration = Duration::from_mins(2);
/// How long a queue keeps a cluster's number aside.
const RESERVATION_TIME: Duration = Duration::from_hours(24);
const ARRIVAL_PAUSE: Duration = Duration::from_secs(1);

/// Shared by the submissions on the same file systems, so that one that hangs ties up few threads.
pub struct Turns {
    logs: Semaphore,
    files: Semaphore,
}

impl Default for Turns {
    fn default() -> Self {
        Self { logs: Semaphore::new(16), files: Semaphore::new(8) }
    }
}

pub struct Errand {
    journal: Journal,
    feed: Rc<Feed>,
    subscription: Rc<Subscription>,
    turns: Rc<Turns>,
    trouble: Trouble,
}

impl Errand {
    pub fn new(journal: Journal, feed: Rc<Feed>, turns: Rc<Turns>) -> Self {
        let subscription = feed.subscribe(journal.record.cluster);
        Self { trouble: Trouble::of(journal.clone()), journal, feed, subscription, turns }
    }

    /// After a fault it goes on from what is stored, just as after a kill.
    pub async fn run(self) {
        let (mut backoff, mut outage) = (Backoff::default(), None);
        while let Err(fault) = self.follow(|| (backoff, outage) = Default::default()).await {
            let is_outage = matches!(&fault, Fault::Cluster(error) if error.is_outage());
            if !is_outage || outage.get_or_insert_with(Instant::now).elapsed() > QUIET {
                self.trouble.report(&fault);
            }
            if self.trouble.is_hopeless(&fault).await {
                self.log(format_args!("given up: {fault}"));
                break;
            }
            backoff.pause().await;
            if !self.journal.home.has(Shelf::Following, &self.journal.id) {
                self.log("given up, as its record was removed");
                break;
            }
        }
        let Journal { home, id, .. } = self.journal;
        off_thread(move || home.forget(&id)).await;
    }

    async fn follow(&self, mut on_success: impl FnMut()) -> Result<(), Fault> {
        let Some(mut progress) = self.start().await? else { return Ok(()) };
        let (record, mut streams) = (&*self.journal.record, Streams::new());
        while !progress.ledger.is_done() {
            let (cluster, cursor) = (self.cluster().await?, progress.ledger.cursor());
            let mail = self.subscription.inbox.borrow_mut().read(&progress.uid, cursor);
            let is_idle = mail.is_none();
            match mail {
                Some(Mail::Events(events)) => {
                    progress = self.step(&cluster, progress, &events).await?
                }
                Some(Mail::Behind(until)) => {
                    progress = self.read_on(&cluster, progress, until).await?
                }
                Some(Mail::Missed) => progress = self.close_if_gone(&cluster, progress).await?,
                None => {}
            }
            if streams.due(record, &progress.ledger).is_some_and(|due| due <= Instant::now()) {
                let round = streams.copy(&cluster, record, &progress.ledger);
                self.in_turn(&self.turns.files, &ProgressBar::hidden(), round).await?;
            }
            if is_idle || progress.ledger.cursor() > cursor {
                self.trouble.clear();
                on_success();
            }
            if is_idle {
                let due = streams.due(record, &progress.ledger).unwrap_or(Instant::now() + QUIET);
                let _ = timeout_at(due, self.subscription.changed.notified()).await;
            }
        }
        Ok(())
    }

    /// `None` if `condor_submit` was cut off before it created the JobBatch.
    async fn start(&self) -> Result<Option<Progress>, Fault> {
        if let Some(progress) = self.write(Journal::resume).await? {
            return Ok(Some(progress));
        }
        let Journal { home, id, record } = &self.journal;
        loop {
            let (cluster, age) = (self.cluster().await?, home.age(Shelf::Following, id));
            if let Some(uid) = self.uid(&cluster).await? {
                return self.write(|journal| journal.begin(uid)).await.map(Some);
            }
            let patience = match cluster.batch(&record.batch).await {
                Err(Error::Refused { code: StatusCode::NOT_FOUND, .. }) => CREATION_TIME,
                batch => batch.map(|_| RESERVATION_TIME)?,
            };
            if age > patience {
                self.log("dropped, as it never reached the queue");
                return Ok(None);
            }
            sleep(ARRIVAL_PAUSE.max(age / 10).min(QUIET)).await;
        }
    }

    async fn read_on(
        &self,
        cluster: &Cluster,
        progress: Progress,
        until: u64,
    ) -> Result<Progress, Fault> {
        let (record, after) = (&self.journal.record, progress.ledger.cursor());
        let access_point = record.target.access_point.clone();
        let query = EventsQuery { access_point, cluster: record.cluster, after, wait: false };
        let page =
            self.in_turn(&self.turns.logs, &ProgressBar::hidden(), cluster.events(&query)).await;
        let page = match page {
            Err(error) if is_lost(&error) => return self.close_if_gone(cluster, progress).await,
            page => page?,
        };
        if page.items.is_empty() {
            self.subscription.inbox.borrow_mut().close_gap(after, until);
            return Ok(progress);
        }
        self.step(cluster, progress, &page.items).await
    }

    async fn step(
        &self,
        cluster: &Cluster,
        progress: Progress,
        events: &[LoggedEvent],
    ) -> Result<Progress, Fault> {
        let (record, Progress { uid, mut ledger, .. }) = (&self.journal.record, progress);
        let Step { harvests, entries } = ledger.take(events, &TimeZone::system());
        if !harvests.is_empty() && !record.is_spooled {
            let parcel = |(index, harvest)| (index, (harvest, record.jobs.destinations(index)));
            let parcels = harvests.into_iter().map(parcel).collect();
            let transfer = Transfer::new("Fetching");
            let downloader =
                Downloader { cluster, batch: &record.batch, transfer, overwrite: true };
            let delivery = deliver(&downloader, &parcels);
            let losses =
                self.in_turn(&self.turns.files, &downloader.transfer.meter, delivery).await?;
            if !losses.is_empty() {
                // An AccessPoint that is missing for a while has no files either, and fails this call.
                self.uid(cluster).await?;
            }
            losses.iter().for_each(|loss| self.log(loss));
        }
        self.write(|journal| journal.commit(uid, ledger, entries)).await
    }

    async fn close_if_gone(
        &self,
        cluster: &Cluster,
        progress: Progress,
    ) -> Result<Progress, Fault> {
        let uid = self.uid(cluster).await?;
        if uid.as_ref() == Some(&progress.uid) {
            self.subscription.inbox.borrow_mut().note_listed(uid);
            return Ok(progress);
        }
        let Progress { uid, mut ledger, .. } = progress;
        let entries = ledger.close(Zoned::now().datetime());
        self.write(|journal| journal.commit(uid, ledger, entries)).await
    }

    /// That of the batch with its number and its name, if the queue has one.
    async fn uid(&self, cluster: &Cluster) -> Result<Option<String>, Fault> {
        let record = &self.journal.record;
        let (access_point, numbers) = (&record.target.access_point, [record.cluster]);
        let list = cluster.clusters(access_point, Scope::All, &numbers);
        let listed = self.in_turn(&self.turns.logs, &ProgressBar::hidden(), list).await?;
        Ok(listed.into_iter().find(|it| it.batch == record.batch).map(|it| it.uid))
    }

    async fn cluster(&self) -> Result<Rc<Cluster>, Fault> {
        let mut is_late = false;
        loop {
            match self.feed.connection() {
                Ok(cluster) => return Ok(cluster),
                Err(Some(why)) if is_late => return Err(Fault::Cut(why)),
                Err(_) => {
                    is_late = timeout(QUIET, self.subscription.changed.notified()).await.is_err()
                }
            }
        }
    }

    async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Journal) -> T + Send + 'static,
    ) -> T {
        let journal = self.journal.clone();
        self.in_turn(&self.turns.logs, &ProgressBar::hidden(), off_thread(move || work(&journal)))
            .await
    }

    /// Work on a disk can't be called off, so work that stands still is only reported.
    async fn in_turn<T>(
        &self,
        turns: &Semaphore,
        meter: &ProgressBar,
        work: impl Future<Output = T>,
    ) -> T {
        let _turn = turns.acquire().await;
        let mut work = pin!(work);
        loop {
            let position = meter.position();
            match timeout(QUIET, &mut work).await {
                Ok(outcome) => return outcome,
                Err(_) if meter.position() == position => {
                    self.trouble.report(&Fault::Stalled(QUIET))
                }
                Err(_) => self.trouble.clear(),
            }
        }
    }

    fn log(&self, text: impl std::fmt::Display) {
        log(format_args!("cluster {}: {text}", self.journal.record.cluster));
    }
}
