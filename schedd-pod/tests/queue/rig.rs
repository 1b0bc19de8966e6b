use std::collections::{BTreeMap, VecDeque};

use kondor_protocol::v1::{from_slot::Message as Said, to_slot::Message as Told, *};
use kondor_schedd::{
    queue::{Queue, RelayId, Route, records::UnixMillis},
    store::Store,
};
use tempfile::TempDir;

const NODES: [&str; 3] = ["a", "b", "c"];
pub const SLOTS_PER_NODE: u64 = 100;
pub const UID: &str = "uid";

pub fn batch(count: u32) -> PutBatchRequest {
    let template = Template {
        shape: Some(Shape { key: "shape".into(), spec: "spec".into(), ..Shape::default() }),
        process: Some(Process { argv: vec!["true".into()], ..Process::default() }),
        ..Template::default()
    };
    PutBatchRequest {
        uid: UID.into(),
        namespace: "lab".into(),
        name: "sweep".into(),
        generation: 1,
        items: Some(Items { count, ..Items::default() }),
        template: Some(template),
    }
}

pub fn edited(mut batch: PutBatchRequest, edit: impl FnOnce(&mut Template)) -> PutBatchRequest {
    batch.generation += 1;
    edit(batch.template.as_mut().unwrap());
    batch
}

/// Batch `lab/NAME`.
pub fn named(name: &str, count: u32, edit: impl FnOnce(&mut Template)) -> PutBatchRequest {
    edited(PutBatchRequest { uid: name.into(), name: name.into(), ..batch(count) }, edit)
}

pub fn expecting(millis: u64, name: &str, count: u32) -> PutBatchRequest {
    named(name, count, |it| it.expected_runtime_millis = Some(millis))
}

/// A slot is known by a number, which is also its connection's and tells its node.
pub fn route(slot: u64) -> Route {
    Route { relay: RelayId(slot / SLOTS_PER_NODE), connection: slot }
}

pub fn node_of(slot: u64) -> &'static str {
    NODES[(slot / SLOTS_PER_NODE) as usize]
}

pub fn grant(slot: u64) -> Grant {
    Grant {
        claim: slot.to_string(),
        shape: "shape".into(),
        node: node_of(slot).into(),
        group: "lab".into(),
        millicpus: 2000,
        ..Grant::default()
    }
}

pub fn significant(names: &[&str]) -> Option<Significant> {
    Some(Significant { names: names.iter().map(|name| name.to_string()).collect(), all: false })
}

pub struct Rig {
    pub queue: Queue,
    pub store: Store,
    pub folder: TempDir,
    /// What each slot has not yet read.
    mail: BTreeMap<u64, VecDeque<Told>>,
}

impl Rig {
    pub fn new(batch: PutBatchRequest) -> Self {
        let mut rig = Self::open(TempDir::new().unwrap());
        rig.put(batch);
        rig
    }

    fn open(folder: TempDir) -> Self {
        let store = Store::open(folder.path()).unwrap();
        let mut queue = Queue::restore(store.restore().unwrap());
        (0..).zip(NODES).for_each(|(relay, node)| queue.relay_opened(RelayId(relay), node.into()));
        Self { queue, store, folder, mail: BTreeMap::new() }
    }

    /// What was not committed is lost, and so are the messages under way.
    pub fn crash(self) -> Self {
        drop(self.store);
        Self::open(self.folder)
    }

    pub fn commit(&mut self) {
        let effects = self.queue.flush();
        self.store.commit(&effects.writes).unwrap();
        for (route, told) in effects.messages {
            self.mail.entry(route.connection).or_default().extend(told.and_then(|it| it.message));
        }
    }

    pub fn set_time(&mut self, unix_millis: i64) {
        self.queue.set_time(UnixMillis(unix_millis));
    }

    pub fn reach_negotiator(&mut self) {
        self.queue.negotiator_said(Grants { complete: true, ..Grants::default() });
    }

    pub fn put(&mut self, batch: PutBatchRequest) -> BatchSummary {
        let summary = self.queue.put_batch(batch).unwrap();
        self.commit();
        summary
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
        let attach = Attach { claim: slot.to_string(), holding, ..Attach::default() };
        self.say(slot, Said::Attach(attach));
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

    pub fn exit(&mut self, slot: u64, attempt: AttemptId, code: i32) {
        self.say(slot, finished(attempt, Outcome::Exited, code));
    }

    pub fn write(
        &mut self,
        slot: u64,
        attempt: AttemptId,
        stream: Stream,
        offset: u32,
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
        let request =
            ListJobsRequest { uid: UID.into(), first_index, limit, state: state.map(Into::into) };
        self.store.reader().list_jobs(&request).unwrap()
    }

    pub fn job(&self, index: u32) -> Job {
        self.list(index, 1, None).jobs.remove(0)
    }

    /// Of job 0.
    pub fn output(&self, stream: Stream, attempt: u32, offset: u32) -> String {
        let (uid, stream) = (UID.into(), stream.into());
        let request = ReadOutputRequest { uid, index: 0, stream, attempt, offset };
        String::from_utf8(self.store.reader().read_output(&request).unwrap().data).unwrap()
    }
}

pub fn finished(attempt: AttemptId, outcome: Outcome, code: i32) -> Said {
    let (attempt, outcome, exit_code) = (Some(attempt), outcome.into(), Some(code));
    Said::Finished(Finished { attempt, outcome, exit_code, ..Finished::default() })
}

pub fn ran(attempt: AttemptId, outcome: Outcome, runtime_millis: u64) -> Said {
    let (attempt, outcome, exit_code) = (Some(attempt), outcome.into(), Some(0));
    Said::Finished(Finished { attempt, outcome, exit_code, runtime_millis, detail: String::new() })
}
