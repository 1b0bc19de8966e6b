//! The real queue, store and spool, in a shell that can die at any step of a commit.

mod disk;
mod spool;

use std::{collections::BTreeMap, mem::take, path::Path, time::Duration};

use anyhow::Result;
use kondor_protocol::{
    NodeName,
    v1::{FromNode, Grants, Needs, ToNode, from_node::Event},
};
use kondor_schedd::{
    queue::{Queue, RelayId, Route, records::UnixMillis},
    store::Store,
};

use crate::{
    audit::Audit,
    env::{Env, Millis, SECOND},
    negotiator::Negotiator,
    network::{End, Host, dial},
    scenario::{BatchPlan, Step},
};
use disk::{Image, Platter};
pub use spool::Spool;

const EXPIRE_AFTER: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub enum CrashPoint {
    BeforeCommit,
    /// The power goes during the sync, and only some of the blocks have reached the disk.
    InCommit,
    AfterCommit,
    WhileSpeaking,
}

/// A machine whose schedd comes and goes.
pub struct AccessPoint {
    index: usize,
    platter: Platter,
    pub schedd: Option<Schedd>,
    restart_at: Millis,
    /// Where its next commit is to end.
    pub doom: Option<CrashPoint>,
    pub skew_millis: i64,
}

pub struct Schedd {
    pub queue: Queue,
    pub store: Store,
    pub spool: Spool,
    relays: BTreeMap<RelayId, End<ToNode, FromNode>>,
    relays_opened: u64,
    negotiator: Option<End<Needs, Grants>>,
    has_heard_something: bool,
}

impl AccessPoint {
    pub fn new(index: usize) -> Result<Self> {
        let platter = Platter::new()?;
        Ok(Self { index, platter, schedd: None, restart_at: 0, doom: None, skew_millis: 0 })
    }

    pub fn accept_startd(
        &mut self,
        env: &mut Env,
        host: Host,
        node: NodeName,
    ) -> Option<End<FromNode, ToNode>> {
        let schedd = self.schedd.as_mut()?;
        let (theirs, ours) = dial(env, host, Host::Schedd(self.index))?;
        schedd.relays_opened += 1;
        let relay = RelayId(schedd.relays_opened);
        schedd.relays.insert(relay, ours);
        schedd.queue.relay_opened(relay, node);
        Some(theirs)
    }

    /// Says whether the user got an answer.
    pub fn serve_user(
        &mut self,
        env: &mut Env,
        audit: &mut Audit,
        plan: &BatchPlan,
        step: Option<usize>,
    ) -> Result<bool> {
        let Some(Schedd { queue, .. }) = &mut self.schedd else { return Ok(false) };
        queue.set_time(UnixMillis(env.wall(self.skew_millis)));
        match step.filter(|step| plan.steps[*step].1 != Step::Delete) {
            Some(step) => audit.numbered(plan, queue.put_batch(plan.request(step)?, None)?.cluster),
            None => {
                audit.asked_to_delete(plan);
                queue.delete_batch(&plan.uid().into());
            }
        }
        self.commit_then_speak(env, audit)?;
        Ok(self.schedd.is_some())
    }

    pub fn step(
        &mut self,
        env: &mut Env,
        audit: &mut Audit,
        negotiator: Option<&mut Negotiator>,
    ) -> Result<()> {
        if self.schedd.is_none() && env.now >= self.restart_at {
            let schedd = self.schedd.insert(Schedd::start(self.platter.path())?);
            audit.restarted(self.index, &schedd.queue.all_batches())?;
        }
        let Some(schedd) = &mut self.schedd else { return Ok(()) };
        let now = UnixMillis(env.wall(self.skew_millis));
        schedd.queue.set_time(now);
        schedd.listen(env);
        let is_due = schedd.queue.next_alarm().is_some_and(|alarm| alarm <= now);
        if take(&mut schedd.has_heard_something) || is_due {
            self.commit_then_speak(env, audit)?;
        }
        let Some(schedd) = &mut self.schedd else { return Ok(()) };
        schedd.report(env)?;
        if let Some(negotiator) = negotiator.filter(|_| schedd.negotiator.is_none()) {
            schedd.negotiator = negotiator.accept_schedd(env, self.index);
            if let Some(stream) = &schedd.negotiator {
                stream.send(env, schedd.queue.all_needs());
            }
        }
        Ok(())
    }

    fn commit_then_speak(&mut self, env: &mut Env, audit: &mut Audit) -> Result<()> {
        let Some(schedd) = &mut self.schedd else { return Ok(()) };
        let mut effects = schedd.queue.flush();
        let doom = self.doom.take_if(|_| !effects.writes.is_empty());
        if doom == Some(CrashPoint::BeforeCommit) {
            return self.crash(env, doom, None);
        }
        let before = (doom == Some(CrashPoint::InCommit)).then(|| self.platter.image());
        if !effects.writes.is_empty() {
            schedd.store.commit(&effects.writes)?;
        }
        if let Some(before) = before
            && let Some(torn) = before?.torn_towards(&self.platter.image()?, &mut env.dice)
        {
            env.note("fault: unsynced writes are lost", self.index);
            return self.crash(env, doom, Some(torn));
        }
        audit.stored(env, self.index, &effects.writes)?;
        let spoken = match doom {
            None => effects.messages.len(),
            Some(CrashPoint::WhileSpeaking) => env.dice.usize(..=effects.messages.len()),
            Some(_) => 0,
        };
        for (Route { relay, connection }, slot) in effects.messages.drain(..spoken) {
            env.whisper("a schedd says", (relay, connection, &slot));
            if let Some(stream) = schedd.relays.get(&relay) {
                stream.send(env, ToNode { connection, slot });
            }
        }
        if doom.is_some() { self.crash(env, doom, None) } else { Ok(()) }
    }

    fn crash(&mut self, env: &mut Env, at: Option<CrashPoint>, left: Option<Image>) -> Result<()> {
        env.note("fault: a schedd dies", (self.index, at));
        (self.schedd, self.restart_at) = (None, env.after(0..15 * SECOND));
        left.map_or(Ok(()), |image| self.platter.put_back(&image))
    }
}

impl Schedd {
    fn start(folder: &Path) -> Result<Self> {
        let store = Store::open(folder)?;
        let queue = Queue::restore(store.restore()?, EXPIRE_AFTER);
        Ok(Self {
            spool: Spool::open(folder, queue.all_batches())?,
            queue,
            store,
            relays: BTreeMap::new(),
            relays_opened: 0,
            negotiator: None,
            has_heard_something: true,
        })
    }

    fn listen(&mut self, env: &Env) {
        let (queue, has_heard) = (&mut self.queue, &mut self.has_heard_something);
        self.negotiator.take_if(|stream| {
            let said = stream.receive(env).ok();
            *has_heard |= said.as_ref().is_none_or(|it| !it.is_empty());
            let Some(said) = said else {
                queue.negotiator_lost();
                return true;
            };
            said.into_iter().for_each(|grants| queue.negotiator_said(grants));
            false
        });
        self.relays.retain(|&relay, stream| {
            let said = stream.receive(env).ok();
            *has_heard |= said.as_ref().is_none_or(|it| !it.is_empty());
            let Some(said) = said else {
                queue.relay_closed(relay);
                return false;
            };
            for FromNode { connection, event } in said {
                env.whisper("a schedd hears", (relay, connection, &event));
                let route = Route { relay, connection };
                match event {
                    Some(Event::Slot(said)) => queue.slot_said(route, said),
                    _ => queue.slot_detached(route),
                }
            }
            true
        });
    }

    fn report(&mut self, env: &mut Env) -> Result<()> {
        let mut reports = vec![self.queue.new_offers()];
        if self.queue.has_news() {
            reports.push(self.queue.changed_needs());
            self.spool.hear(self.queue.changed_batches())?;
        }
        for needs in reports.into_iter().filter(|it| *it != Needs::default()) {
            if let Some(stream) = &self.negotiator {
                env.whisper("a schedd reports", &needs);
                stream.send(env, needs);
            }
        }
        Ok(())
    }
}
