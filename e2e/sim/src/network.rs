//! Streams between hosts. Like TCP they keep order, and each end learns of a break in its own time.

use std::{
    cell::RefCell,
    collections::{BTreeMap, VecDeque},
    rc::Rc,
};

use crate::env::{Env, Millis, SECOND};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    ApiServer,
    Negotiator,
    Schedd(usize),
    Node(usize),
}

#[derive(Default)]
pub struct Outages {
    /// Until when a host can't reach another, or with `None` any other.
    cuts: BTreeMap<(Host, Option<Host>), Millis>,
    /// When all of a host's streams were last dropped.
    resets: BTreeMap<Host, Millis>,
}

impl Outages {
    pub fn cut(&mut self, host: Host, from: Option<Host>, until: Millis) {
        self.cuts.insert((host, from), until);
    }

    pub fn reset(&mut self, host: Host, now: Millis) {
        self.resets.insert(host, now);
    }
}

impl Env {
    pub fn connects(&self, one: Host, other: Host) -> bool {
        let is_cut = |key| self.outages.cuts.get(key).is_some_and(|until| self.now < *until);
        let cuts = [(one, None), (other, None), (one, Some(other)), (other, Some(one))];
        one == other || !cuts.iter().any(is_cut)
    }
}

type Wire<T> = Rc<RefCell<VecDeque<(Millis, T)>>>;

/// Dropping it closes the stream, once what was sent has arrived.
pub struct End<Out, In> {
    hosts: [Host; 2],
    opened_at: Millis,
    outgoing: Wire<Out>,
    incoming: Wire<In>,
    patience: Millis,
    reachable_at: Millis,
}

pub struct Broken;

pub fn dial<A, B>(env: &mut Env, from: Host, to: Host) -> Option<(End<A, B>, End<B, A>)> {
    let (there, back) = (Wire::default(), Wire::default());
    env.connects(from, to).then(|| {
        (
            End::new(env, [from, to], there.clone(), back.clone()),
            End::new(env, [to, from], back, there),
        )
    })
}

impl<Out, In> End<Out, In> {
    fn new(env: &mut Env, hosts: [Host; 2], outgoing: Wire<Out>, incoming: Wire<In>) -> Self {
        let patience = env.dice.u64(..20 * SECOND);
        Self { hosts, opened_at: env.now, outgoing, incoming, patience, reachable_at: env.now }
    }

    pub fn send(&self, env: &mut Env, message: Out) {
        let due = if env.mishap(20) { env.after(0..3 * SECOND) } else { env.now };
        self.outgoing.borrow_mut().push_back((due, message));
    }

    pub fn receive(&mut self, env: &Env) -> Result<Vec<In>, Broken> {
        let was_reset = |host| env.outages.resets.get(host).is_some_and(|at| *at > self.opened_at);
        if self.hosts.iter().any(was_reset) || !env.connects(self.hosts[0], self.hosts[1]) {
            let has_given_up = env.now > self.reachable_at + self.patience;
            return if has_given_up { Err(Broken) } else { Ok(Vec::new()) };
        }
        self.reachable_at = env.now;
        let mut wire = self.incoming.borrow_mut();
        if wire.is_empty() && Rc::strong_count(&self.incoming) == 1 {
            return Err(Broken);
        }
        let arrived = wire.iter().take_while(|(due, _)| *due <= env.now).count();
        Ok(wire.drain(..arrived).map(|(_, message)| message).collect())
    }
}
