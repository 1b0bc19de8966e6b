//! Which of a batch's jobs a list or an action is about.

use kondor_classad::Expr;
use kondor_crds::queue::JobState;

use super::describe::schedd_state;
use crate::failure::Failure;

/// In a schedd's terms. The default lets every job through.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    pub states: Vec<i32>,
    pub constraint: String,
}

impl Filter {
    /// No states are any state. A blank constraint is refused: it must not stand for every job.
    pub fn new(states: Vec<JobState>, constraint: Option<String>) -> Result<Self, Failure> {
        if let Some(Err(error)) = constraint.as_deref().map(str::parse::<Expr>) {
            return Err(Failure::BadRequest(format!("constraint: {error}")));
        }
        let named = JobState::ALL.into_iter().filter(|state| states.contains(state));
        Ok(Self {
            states: named.map(|state| schedd_state(state).into()).collect(),
            constraint: constraint.unwrap_or_default(),
        })
    }
}

pub(super) fn comma_separated(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim).filter(|it| !it.is_empty())
}
