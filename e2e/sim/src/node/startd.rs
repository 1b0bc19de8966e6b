//! The real switchboard and the real judge of a node's policy, in a shell that can be killed.

use std::{collections::BTreeMap, mem::take, time::Duration};

use anyhow::Result;
use kondor_protocol::{
    NodeName,
    v1::{
        Detached, FromNode, FromSlot, JobPolicy, Load, Ruling, SlotStatus, ToNode, ToSlot,
        from_node::Event, from_slot::Message as Said, to_slot::Message as Told,
    },
};
use kondor_startd::{
    machine::{Job, Machine},
    switchboard::{Claimant, ConnectionId, Switchboard},
};

use super::Peers;
use crate::{
    env::{Env, SECOND, TICK},
    network::{Broken, End, Host, dial},
};

pub struct Startd {
    host: Host,
    node: NodeName,
    machine: Machine,
    cpu_time: Duration,
    negotiator: Option<End<Option<Load>, JobPolicy>>,
    /// Starters that have yet to attach, with the index of their access point.
    callers: Vec<(usize, End<ToSlot, FromSlot>)>,
    relays: BTreeMap<usize, Relay>,
}

struct Relay {
    stream: End<FromNode, ToNode>,
    switchboard: Switchboard<Line>,
    connections: Vec<ConnectionId>,
}

struct Line {
    stream: End<ToSlot, FromSlot>,
    job: Option<Job>,
}

impl Startd {
    pub fn new(host: Host, node: NodeName) -> Self {
        Self {
            host,
            node,
            machine: Machine::default(),
            cpu_time: Duration::ZERO,
            negotiator: None,
            callers: Vec::new(),
            relays: BTreeMap::new(),
        }
    }

    pub fn node(&self) -> &NodeName {
        &self.node
    }

    pub fn accept(&mut self, env: &mut Env, access_point: usize) -> Option<End<FromSlot, ToSlot>> {
        let (theirs, ours) = dial(env, self.host, self.host)?;
        self.callers.push((access_point, ours));
        Some(theirs)
    }

    pub fn step(
        &mut self,
        env: &mut Env,
        peers: &mut Peers,
        wall: i64,
        owner_cores: u32,
    ) -> Result<()> {
        self.cpu_time += Duration::from_millis(TICK) * owner_cores;
        if env.now.is_multiple_of(SECOND) {
            self.machine.node_has_used(self.cpu_time, env.instant());
            self.beat(env, peers)?;
        }
        for (access_point, mut stream) in take(&mut self.callers) {
            match stream.receive(env) {
                Ok(said) if said.is_empty() => self.callers.push((access_point, stream)),
                Ok(said) => _ = self.attach(env, peers, access_point, (stream, said), wall),
                Err(Broken) => {}
            }
        }
        self.relays.retain(|_, relay| relay.carry(env, &self.machine, wall).is_ok());
        Ok(())
    }

    fn beat(&mut self, env: &mut Env, peers: &mut Peers) -> Result<()> {
        if let Some(negotiator) = peers.negotiator.as_mut().filter(|_| self.negotiator.is_none()) {
            self.negotiator = negotiator.accept_startd(env, self.host, self.node.clone());
        }
        let Some(stream) = &mut self.negotiator else { return Ok(()) };
        stream.send(env, self.machine.load());
        match stream.receive(env).map(|mut policies| policies.pop()) {
            Ok(Some(policy)) => self.machine.set_policy(policy)?,
            Ok(None) => {}
            Err(Broken) => self.negotiator = None,
        }
        Ok(())
    }

    fn attach(
        &mut self,
        env: &mut Env,
        peers: &mut Peers,
        access_point: usize,
        (stream, said): (End<ToSlot, FromSlot>, Vec<FromSlot>),
        wall: i64,
    ) -> Option<()> {
        let Said::Attach(attach) = said.first()?.message.as_ref()? else { return None };
        let claimant = Claimant { claim: attach.claim.as_str().into(), key: attach.key.clone() };
        if !self.relays.contains_key(&access_point) {
            let schedd = &mut peers.access_points[access_point];
            let stream = schedd.accept_startd(env, self.host, self.node.clone())?;
            let (switchboard, connections) = Default::default();
            self.relays.insert(access_point, Relay { stream, switchboard, connections });
        }
        let relay = self.relays.get_mut(&access_point)?;
        let (id, _) = relay.switchboard.attach(claimant, Line { stream, job: None });
        relay.connections.push(id);
        relay.pass_on(env, &self.machine, id, said, wall)
    }
}

impl Relay {
    fn carry(&mut self, env: &mut Env, machine: &Machine, wall: i64) -> Result<(), Broken> {
        for ToNode { connection, slot } in self.stream.receive(env)? {
            let id = ConnectionId(connection);
            match (self.switchboard.line(id), slot) {
                (Some(line), Some(message)) => line.stream.send(env, message),
                _ => drop(self.switchboard.detach(id)),
            }
        }
        for id in take(&mut self.connections) {
            if let Some(Ok(said)) = self.switchboard.line(id).map(|it| it.stream.receive(env)) {
                self.connections.push(id);
                self.pass_on(env, machine, id, said, wall);
            } else {
                self.switchboard.detach(id);
                let event = Some(Event::Detached(Detached {}));
                self.stream.send(env, FromNode { connection: id.0, event });
            }
        }
        Ok(())
    }

    fn pass_on(
        &mut self,
        env: &mut Env,
        machine: &Machine,
        id: ConnectionId,
        all_said: Vec<FromSlot>,
        wall: i64,
    ) -> Option<()> {
        let line = self.switchboard.line(id)?;
        for mut said in all_said {
            match said.message.take()? {
                Said::Status(status) => _ = line.judge(env, machine, status, wall),
                mut message => {
                    if let Said::Attach(attach) = &mut message {
                        attach.status.take().and_then(|it| line.judge(env, machine, it, wall));
                    }
                    let event = Some(Event::Slot(FromSlot { message: Some(message) }));
                    self.stream.send(env, FromNode { connection: id.0, event });
                }
            }
        }
        Some(())
    }
}

impl Line {
    fn judge(&mut self, env: &mut Env, machine: &Machine, it: SlotStatus, wall: i64) -> Option<()> {
        let earlier = self.job.take();
        let job = self.job.insert(Job::following(earlier, it.job?));
        let measure = machine.judge(job, wall)?;
        env.note("a startd rules on a job", measure);
        let ruling = Ruling { attempt: job.status().attempt, measure: measure.into() };
        self.stream.send(env, ToSlot { message: Some(Told::Ruling(ruling)) });
        Some(())
    }
}
