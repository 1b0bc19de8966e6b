use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use kondor_protocol::v1::{from_slot::Message as Said, to_slot::Message as Told, *};
use kondor_schedd::{
    queue::{
        Queue, Refusal, RelayId, StagedRows, acts::ActError, records::UnixMillis, table,
        variants::Naming,
    },
    store::Store,
};
use tempfile::TempDir;

pub use crate::messages::*;

pub const EXPIRE_AFTER: Duration = Duration::from_secs(100_000);

pub struct Rig {
    pub queue: Queue,
    pub store: Store,
    pub folder: TempDir,
    pub now: i64,
    /// How many writes have been committed.
    pub writes: usize,
    /// What each slot has not yet read.
    mail: BTreeMap<u64, VecDeque<Told>>,
}

impl Rig {
    pub fn new(batch: PutBatchRequest) -> Self {
        let mut rig = Self::empty();
        rig.put(batch);
        rig
    }

    pub fn empty() -> Self {
        Self::open(TempDir::new().unwrap(), 0)
    }

    pub fn open(folder: TempDir, now: i64) -> Self {
        let store = Store::open(folder.path()).unwrap();
        let mut queue = Queue::restore(store.restore().unwrap(), EXPIRE_AFTER);
        store.supply_rows(&mut queue).unwrap();
        queue.set_time(UnixMillis(now));
        (0..).zip(NODES).for_each(|(relay, node)| queue.relay_opened(RelayId(relay), node.into()));
        Self { queue, store, folder, now, writes: 0, mail: BTreeMap::new() }
    }

    /// What was not committed is lost, and so are the messages under way.
    pub fn crash(self) -> Self {
        drop(self.store);
        let mut rig = Self::open(self.folder, self.now);
        rig.commit();
        rig
    }

    pub fn commit(&mut self) {
        self.store.supply_rows(&mut self.queue).unwrap();
        let mut effects = self.queue.flush();
        self.store.commit(&effects.writes).unwrap();
        self.store.fill_rows(&mut effects).unwrap();
        self.writes += effects.writes.len();
        for (route, told) in effects.messages {
            self.mail.entry(route.connection).or_default().extend(told.and_then(|it| it.message));
        }
    }

    pub fn set_time(&mut self, unix_millis: i64) {
        self.now = unix_millis;
        self.queue.set_time(UnixMillis(unix_millis));
    }

    /// Rings every alarm on the way at its own time, and says how many there were.
    pub fn wait_until(&mut self, unix_millis: i64) -> u32 {
        let mut alarms = 0;
        while let Some(UnixMillis(at)) = self.queue.next_alarm().filter(|it| it.0 <= unix_millis) {
            self.set_time(at.max(self.now));
            self.commit();
            alarms += 1;
            assert!(alarms < 10_000, "the alarms do not end");
        }
        self.set_time(unix_millis);
        alarms
    }

    pub fn try_act(&mut self, request: ActRequest) -> Result<ActReply, ActError> {
        let mut act = self.store.reader().choose(request, UnixMillis(self.now)).unwrap();
        loop {
            let failures = self.store.failures(&act).unwrap();
            self.queue.act(&mut act, failures)?;
            self.commit();
            if let Some(reply) = act.reply() {
                return Ok(reply);
            }
        }
    }

    /// The jobs changed, and those skipped.
    pub fn act(&mut self, request: ActRequest) -> (u32, u32) {
        let reply = self.try_act(request).unwrap();
        (reply.changed, reply.skipped)
    }

    pub fn reach_negotiator(&mut self) {
        self.queue.negotiator_said(Grants { complete: true, ..Grants::default() });
    }

    pub fn put(&mut self, batch: PutBatchRequest) -> BatchSummary {
        self.try_put(batch).unwrap()
    }

    pub fn try_put(&mut self, mut batch: PutBatchRequest) -> Result<BatchSummary, Refusal> {
        let items = batch.items.get_or_insert_default();
        let rows = items.table.as_mut().map(|it| {
            self.stage(
                Table { names: it.names.clone(), cells: std::mem::take(&mut it.cells) },
                items.count,
            )
        });
        let summary = self.queue.put_batch(batch, rows);
        self.commit();
        summary
    }

    pub fn stage(&mut self, table: Table, count: u32) -> StagedRows {
        let naming = Naming::of_table(&table, count).unwrap();
        let (paged, table) = (table::into_pages(table).unwrap(), self.queue.next_table());
        self.queue.stage_rows(table, paged.pages);
        self.commit();
        StagedRows { table, count: paged.rows, naming }
    }

    pub fn hear(&mut self, grants: Grants) {
        self.queue.negotiator_said(grants);
        self.commit();
    }

    pub fn grant(&mut self, grant: Grant) {
        self.hear(Grants { grants: vec![grant], ..Grants::default() });
    }

    pub fn group_by(&mut self, names: &[&str]) {
        self.hear(Grants { significant: significant(names), ..Grants::default() });
    }

    pub fn end(&mut self, slot: u64, cause: Cause) {
        let ending = Ending { cause: cause.into(), detail: "the cause".into() };
        self.grant(Grant { ending: Some(ending), ..grant(slot) });
    }

    pub fn say_uncommitted(&mut self, slot: u64, message: Said) {
        self.queue.slot_said(route(slot), FromSlot { message: Some(message) });
    }

    pub fn say(&mut self, slot: u64, message: Said) {
        self.say_uncommitted(slot, message);
        self.commit();
    }

    pub fn attach(&mut self, slot: u64, holding: Option<AttemptId>) {
        self.queue.slot_detached(route(slot));
        self.queue.negotiator_said(key(&slot.to_string(), node_of(slot)));
        self.say(slot, Said::Attach(attach(&slot.to_string(), holding)));
    }

    pub fn open_slot(&mut self, grant: Grant) {
        let slot = grant.claim.parse().unwrap();
        self.grant(grant);
        self.attach(slot, None);
    }

    /// A new slot arrives, and must be given a job.
    pub fn start(&mut self, slot: u64) -> AttemptId {
        self.open_slot(grant(slot));
        self.job_for(slot)
    }

    /// The same, with a slot of the only shape that is asked for.
    pub fn start_as_asked(&mut self, slot: u64) -> Run {
        let shape = self.demand().shape.unwrap().key;
        self.open_slot(Grant { shape, ..grant(slot) });
        self.run_for(slot)
    }

    pub fn exit(&mut self, slot: u64, attempt: AttemptId, code: i32) {
        self.say(slot, finished(attempt, Outcome::Exited, code));
    }

    pub fn write(
        &mut self,
        slot: u64,
        attempt: AttemptId,
        stream: Stream,
        offset: u64,
        text: &str,
    ) {
        let (attempt, stream) = (Some(attempt), stream.into());
        self.say(slot, Said::Output(Output { attempt, stream, offset, data: text.into() }));
    }

    pub fn all_told(&mut self, slot: u64) -> Vec<Told> {
        self.mail.remove(&slot).unwrap_or_default().into()
    }

    /// The next message that is not about the slot's closing.
    pub fn told(&mut self, slot: u64) -> Option<Told> {
        let mail = self.mail.get_mut(&slot)?;
        std::iter::from_fn(|| mail.pop_front()).find(|it| !matches!(it, Told::Reschedule(_)))
    }

    pub fn run_for(&mut self, slot: u64) -> Run {
        match self.told(slot) {
            Some(Told::Run(run)) => run,
            other => panic!("slot {slot} got {other:?} and no job"),
        }
    }

    pub fn job_for(&mut self, slot: u64) -> AttemptId {
        self.run_for(slot).attempt.unwrap()
    }

    pub fn was_told_to_stop(&mut self, slot: u64) -> bool {
        matches!(self.told(slot), Some(Told::Stop(_)))
    }

    pub fn summary(&self) -> BatchSummary {
        self.queue.all_batches().changed.remove(0)
    }

    /// Idle, running, succeeded and failed.
    pub fn counts(&self) -> [u32; 4] {
        let counts = self.summary().counts.unwrap();
        [counts.idle, counts.running, counts.succeeded, counts.failed]
    }

    pub fn held_and_removed(&self) -> [u32; 2] {
        let counts = self.summary().counts.unwrap();
        [counts.held, counts.removed]
    }

    /// Each batch's reason for waiting, oldest first.
    pub fn reasons(&self) -> Vec<String> {
        let batches = self.queue.all_batches().changed;
        batches.into_iter().map(|it| it.obstacle.unwrap_or_default().reason).collect()
    }

    /// Of the only shape. All 0 if there is none.
    pub fn demand(&mut self) -> Demand {
        self.queue.all_needs().demands.pop().unwrap_or_default()
    }

    pub fn news_of(&mut self, slot: u64) -> Option<ClaimUse> {
        self.queue.changed_needs().uses.into_iter().find(|it| it.claim == slot.to_string())
    }

    pub fn use_of(&mut self, slot: u64) -> Option<Use> {
        self.news_of(slot).map(|it| it.r#use())
    }

    pub fn list(&self, first_index: u32, limit: u32, state: Option<JobState>) -> JobPage {
        let (uid, states) = (UID.into(), state.into_iter().map(Into::into).collect());
        let request =
            ListJobsRequest { uid, first_index, limit, states, constraint: String::new() };
        self.store.reader().list_jobs(&request, UnixMillis(self.now)).unwrap()
    }

    pub fn states(&self) -> Vec<JobState> {
        self.list(0, 0, None).jobs.iter().map(Job::state).collect()
    }

    /// The code and the subcode.
    pub fn hold_of(&self, index: u32) -> Option<(HoldCode, u32)> {
        self.job(index).hold.map(|it| (it.code(), it.subcode))
    }

    pub fn history(&self, index: u32) -> JobHistory {
        self.store.reader().history(&GetHistoryRequest { uid: UID.into(), index }).unwrap()
    }

    pub fn event_kinds(&self, index: u32) -> Vec<String> {
        self.history(index).events.into_iter().map(|it| it.kind).collect()
    }

    pub fn job(&self, index: u32) -> Job {
        self.list(index, 1, None).jobs.remove(0)
    }

    /// Of job 0.
    pub fn output(&self, stream: Stream, attempt: u32, offset: u64) -> String {
        let (uid, stream) = (UID.into(), stream.into());
        let request = ReadOutputRequest { uid, index: 0, stream, attempt, offset };
        String::from_utf8(self.store.reader().read_output(&request).unwrap().data).unwrap()
    }
}
