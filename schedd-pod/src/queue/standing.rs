//! How a job stands: all that is known of it but its index.

use std::sync::Arc;

use kondor_protocol::{
    NodeName,
    v1::{HoldCode, JobState, Usage},
};

use super::{amendments::Variant, records::UnixMillis};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Standing {
    pub state: JobState,
    pub since: UnixMillis,
    /// Why it is in that state. May be empty.
    pub detail: Arc<str>,
    /// `NONE` unless it is held.
    pub hold: HoldKind,
    /// The end of its back-off. It stays set until the job leaves its state.
    pub retry_at: Option<UnixMillis>,
    pub starts: u32,
    /// The attempts that failed by the job's own fault, and used a retry.
    pub failures: u32,
    pub holds: u32,
    /// Those that no user asked for.
    pub system_holds: u32,
    /// The attempts whose process exited by itself.
    pub completions: u32,
    /// Of all the attempts that have ended.
    pub wall_millis: u64,
    pub variant: Variant,
    /// The attempts that last saved these. 0: none.
    pub checkpoint_attempt: u32,
    pub outputs_attempt: u32,
    pub latest: Option<LatestAttempt>,
    pub first_started: Option<UnixMillis>,
    /// Of the last hold from which it was released. Empty if there is none.
    pub last_hold_reason: Arc<str>,
    pub last_hold_code: HoldCode,
    pub release_reason: Arc<str>,
    /// It has succeeded or failed, and is still shown in the queue.
    pub lingers: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LatestAttempt {
    pub node: NodeName,
    pub started: UnixMillis,
    pub ended: Option<UnixMillis>,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct HoldKind {
    pub code: HoldCode,
    pub subcode: u32,
}

impl HoldKind {
    pub const NONE: Self = Self::of(HoldCode::None);
    pub const MEMORY: Self = Self { code: HoldCode::Resources, subcode: 102 };
    pub const DISK: Self = Self { code: HoldCode::Resources, subcode: 104 };

    pub const fn of(code: HoldCode) -> Self {
        Self { code, subcode: 0 }
    }
}

impl Standing {
    pub fn enter(&mut self, state: JobState, detail: Arc<str>, now: UnixMillis) {
        (self.state, self.since, self.detail) = (state, now, detail);
        (self.hold, self.retry_at) = (HoldKind::NONE, None);
    }

    pub fn enter_hold(&mut self, kind: HoldKind, reason: Arc<str>, now: UnixMillis) {
        self.enter(JobState::Held, reason, now);
        self.hold = kind;
        self.holds = self.holds.saturating_add(1);
        let is_asked_for = matches!(kind.code, HoldCode::User | HoldCode::Submitted);
        self.system_holds = self.system_holds.saturating_add((!is_asked_for).into());
    }

    /// To be called while it is still held.
    pub fn note_release(&mut self, reason: Arc<str>) {
        (self.last_hold_reason, self.release_reason) = (self.detail.clone(), reason);
        self.last_hold_code = self.hold.code;
    }

    pub fn has_ended(&self) -> bool {
        matches!(self.state, JobState::Succeeded | JobState::Failed | JobState::Removed)
    }

    /// It runs, or was held or removed while it ran and has yet to stop.
    pub fn is_in_slot(&self) -> bool {
        self.latest.as_ref().is_some_and(|it| it.ended.is_none())
    }

    /// Whether it has not run since `time`, and so lost its logs and files if they expired then.
    pub fn last_ran_by(&self, time: Option<UnixMillis>) -> bool {
        self.latest.as_ref().and_then(|it| it.ended).is_some_and(|ended| Some(ended) <= time)
    }

    /// The node on which it has just failed.
    pub fn shunned_node(&self) -> Option<&NodeName> {
        let has_just_failed = self.retry_at.is_some() && self.failures > 0;
        self.latest.as_ref().filter(|_| has_just_failed).map(|it| &it.node)
    }
}
