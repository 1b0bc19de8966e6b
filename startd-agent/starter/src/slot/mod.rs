//! A slot's logic. Events and the time go in; actions and messages come out.

mod attempt;
mod capture;
mod contact;
mod stay;
#[cfg(test)]
mod tests;

use std::{
    collections::VecDeque,
    mem::{replace, take},
    time::{Duration, Instant},
};

use kondor_protocol::{
    AccessPointName, ClaimId,
    v1::{Attach, FromSlot, Leaving, Run, Stream, ToSlot, from_slot::Message, to_slot},
};

use attempt::Attempt;
pub use contact::LEASE;
use contact::{Contact, Due};
use stay::{Phase, Stay};

/// Leaves 5 s of the pod's 30 for the report.
const EVICTION_GRACE: Duration = Duration::from_secs(25);

const CLOSING: &str = "its node is leaving the pool";
const EVICTED: &str = "its slot pod was told to stop";
const STOPPED: &str = "the queue stopped it";

#[derive(Debug, PartialEq)]
pub enum Action {
    /// To be followed by [`Slot::connected`] or [`Slot::disconnected`].
    Dial,
    HangUp,
    /// To be followed by [`Slot::job_ended`].
    Start(Run),
    /// SIGTERM for all of the job.
    Terminate,
    /// SIGKILL for all of the job.
    Kill,
    /// The slot is leaving and holds nothing.
    Exit,
    /// The lease has run out. The job is to die with the starter.
    GiveUp,
}

#[derive(Debug)]
pub enum Ending {
    Exited(i32),
    /// The kernel killed one of the job's processes, and the main one ended with this code.
    OutOfMemory(i32),
    CannotStart(String),
}

pub struct Slot {
    access_point: AccessPointName,
    claim: ClaimId,
    contact: Contact,
    stay: Stay,
    held: Option<Attempt>,
    leaving: bool,
    attach_due: bool,
    leaving_due: bool,
    actions: VecDeque<Action>,
}

impl Slot {
    pub fn new(
        access_point: AccessPointName,
        claim: ClaimId,
        jitter: fastrand::Rng,
        now: Instant,
    ) -> Self {
        Self {
            access_point,
            claim,
            contact: Contact::new(now, jitter),
            stay: Stay::new(now),
            held: None,
            leaving: false,
            attach_due: false,
            leaving_due: false,
            actions: VecDeque::new(),
        }
    }

    /// To be called after every wait, before anything else is reported.
    pub fn set_wall_clock(&mut self, unix_millis: i64, now: Instant) {
        self.stay.set_clock(unix_millis, now);
    }

    pub fn connected(&mut self, now: Instant) {
        self.contact.opened(now);
        self.attach_due = true;
        self.held.iter_mut().for_each(Attempt::rewind);
    }

    pub fn disconnected(&mut self, now: Instant) {
        self.contact.lost(now);
    }

    pub fn received(&mut self, said: ToSlot, now: Instant) {
        if !self.contact.is_open() {
            return;
        }
        match said.message {
            Some(to_slot::Message::Run(run)) => {
                if self.held.as_ref().is_some_and(Attempt::is_running) {
                    // The schedd has lost track of this slot. The next Attach puts that right.
                    self.contact.lost(now);
                    return self.actions.push_back(Action::HangUp);
                }
                self.accept(run, now);
            }
            Some(to_slot::Message::Stop(stop)) => {
                let kill_at = now + Duration::from_millis(stop.grace_millis.into());
                let named = self.held.as_mut().filter(|held| Some(held.id) == stop.attempt);
                self.actions.extend(named.and_then(|held| held.vacate(STOPPED, Some(kill_at))));
            }
            Some(to_slot::Message::Settled(id)) => {
                self.held.take_if(|held| held.id == id && !held.is_running());
            }
            Some(to_slot::Message::Reschedule(it)) => return self.stay.reschedule(it.closing),
            None => {}
        }
        self.contact.answered(self.held.as_ref().is_some_and(Attempt::awaits_settling), now);
    }

    fn accept(&mut self, run: Run, now: Instant) {
        let unheld = |id: &_| self.held.as_ref().is_none_or(|held| held.id != *id);
        let Some(id) = run.attempt.filter(unheld) else { return };
        self.stay.reschedule(run.closing);
        if !self.stay.is_open() {
            self.retire();
            self.held = Some(Attempt::declined(id, CLOSING, now));
        } else if self.leaving {
            self.held = Some(Attempt::declined(id, EVICTED, now));
        } else {
            self.held = Some(Attempt::new(id, now));
            self.actions.push_back(Action::Start(run));
        }
    }

    pub fn job_wrote(&mut self, stream: Stream, data: &[u8], now: Instant) {
        if let Some(held) = &mut self.held {
            held.wrote(stream, data, now);
        }
    }

    /// By now the slot must be clean again, or retired.
    pub fn job_ended(&mut self, ending: Ending, now: Instant) {
        // The container stays marked as killed for memory, and a later job could be blamed.
        if matches!(ending, Ending::OutOfMemory(_)) {
            self.retire();
        }
        if let Some(held) = &mut self.held {
            held.ended(ending, now);
        }
    }

    /// The kubelet wants the pod gone.
    pub fn evict(&mut self, now: Instant) {
        self.leave(EVICTED, Some(now + EVICTION_GRACE));
    }

    fn leave(&mut self, why: &'static str, kill_at: Option<Instant>) {
        self.retire();
        self.actions.extend(self.held.as_mut().and_then(|held| held.vacate(why, kill_at)));
    }

    /// The slot is to take no further job.
    pub fn retire(&mut self) {
        self.leaving_due |= !replace(&mut self.leaving, true);
    }

    pub fn is_leaving(&self) -> bool {
        self.leaving
    }

    /// When [`Self::next_action`] has to be called even if nothing happens.
    pub fn deadline(&self) -> Option<Instant> {
        let attempt = self.held.as_ref().and_then(Attempt::deadline);
        self.contact.deadline().into_iter().chain(attempt).chain(self.stay.deadline()).min()
    }

    pub fn next_action(&mut self, now: Instant) -> Option<Action> {
        while let Some(phase) = self.stay.advance() {
            self.leave(CLOSING, (phase == Phase::Closed).then_some(now));
        }
        if self.leaving && self.held.is_none() {
            return Some(Action::Exit);
        }
        self.actions.pop_front().or_else(|| self.held.as_mut()?.tick(now)).or_else(|| {
            self.contact.tick(now).map(|due| match due {
                Due::Dial => Action::Dial,
                Due::HangUp => Action::HangUp,
                Due::GiveUp => Action::GiveUp,
            })
        })
    }

    /// Messages are made as the connection takes them, so a slow one queues nothing.
    pub fn next_message(&mut self, now: Instant) -> Option<FromSlot> {
        if !self.contact.is_open() {
            return None;
        }
        let leaving_due = take(&mut self.leaving_due);
        let message = if take(&mut self.attach_due) {
            Message::Attach(Attach {
                access_point: self.access_point.to_string(),
                claim: self.claim.to_string(),
                holding: self.held.as_ref().map(|held| held.id),
                leaving: self.leaving,
            })
        } else if leaving_due {
            Message::Leaving(Leaving {})
        } else {
            self.held.as_mut()?.next_message()?
        };
        if matches!(message, Message::Finished(_)) {
            self.contact.sent_result(now);
        }
        Some(FromSlot { message: Some(message) })
    }
}
