//! How a node or a group stands once the plan is carried out.

use jiff::Timestamp;
use kondor_crds::tenure::{State, Tenure};

use crate::time::local;

/// `at` gives the tenure at a later time.
pub fn outcome<'a>(
    subject: &str,
    before: &Tenure,
    after: &Tenure,
    at: impl Fn(Timestamp) -> Option<Tenure<'a>>,
) -> String {
    let is = if before == after { "is, as before," } else { "is" };
    let until = |time: Option<Timestamp>| match time {
        Some(time) => format!("until {}", local(time)),
        None => "until the reclaim is cancelled".into(),
    };
    let standing = match (after.state, after.closing) {
        (State::Open, None) => "open".into(),
        (State::Open, Some(closing)) => format!("open {}", until(Some(closing.close_at))),
        (State::Closed, _) => match after.next_change {
            Some(opening) => format!("closed, and opens at {}", local(opening)),
            None => "closed".into(),
        },
        (State::Reclaimed, _) => format!("reclaimed {}", until(after.next_change)),
        (State::Retiring, None) => format!("retiring {}: its jobs may finish", until(None)),
        (State::Retiring, Some(closing)) => format!(
            "retiring {}: its jobs may finish, or are told to stop at {}",
            until(Some(closing.close_at)),
            local(closing.vacate_at)
        ),
        (State::Vacating, _) => {
            let reclaimed =
                after.next_change.and_then(at).filter(|it| it.state == State::Reclaimed);
            let then =
                reclaimed.map(|it| format!(", and then reclaimed {}", until(it.next_change)));
            format!("vacating {}{}", until(after.next_change), then.unwrap_or_default())
        }
    };
    format!("{subject} {is} {standing}.")
}
