//! Who may ask a schedd for what.

use std::sync::Arc;

use futures::FutureExt;
use kondor_protocol::Identity;
use kondor_spool::Permits;
use tonic::Status;

use super::engine::{Inbox, Request, ask};
use crate::queue::Denial;

pub fn admits(own_pool: &str, caller: &Identity, method: &str) -> bool {
    match (caller, method.split('/').next()) {
        (Identity::Operator, Some("Queue" | "Spool" | "Backups")) => true,
        (Identity::Startd { pool, .. }, Some("Relay" | "Transfers")) => pool == own_pool,
        _ => false,
    }
}

pub fn permits(inbox: Inbox) -> Permits {
    Arc::new(move |caller, holder| {
        let inbox = inbox.clone();
        async move {
            let permit = match caller {
                Some(Identity::Startd { node, .. }) => {
                    ask(&inbox, |reply| Request::Permit(node, holder, reply)).await?
                }
                _ => Err(Denial::Stranger),
            };
            permit.map_err(Status::from)
        }
        .boxed()
    })
}

impl From<Denial> for Status {
    fn from(denial: Denial) -> Self {
        match denial {
            Denial::Stranger => Self::permission_denied(denial.to_string()),
            Denial::NotHeld => Self::invalid_argument(denial.to_string()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_operator_has_the_queue_and_the_pools_startds_have_their_slots() {
        let startd = |pool: &str| Identity::Startd { pool: pool.into(), node: "a".into() };
        for (caller, allowed) in [
            (Identity::Operator, "Queue/Act Spool/ReadUpload Backups/ReadBackup"),
            (startd("lab"), "Relay/Open Transfers/Save"),
            (startd("other"), ""),
            (Identity::Negotiator { pool: "lab".into() }, ""),
            (Identity::Schedd { access_point: "other".into(), pool: "lab".into() }, ""),
        ] {
            let all = "Queue/Act Spool/ReadUpload Backups/ReadBackup Relay/Open Transfers/Save";
            let admitted: Vec<_> = all.split(' ').filter(|it| admits("lab", &caller, it)).collect();
            assert_eq!(admitted.join(" "), allowed, "{caller:?}");
        }
    }
}
