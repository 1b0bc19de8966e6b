//! The Pool's Events about nodes that are lent or reclaimed by hand.

use std::sync::Arc;

use jiff::Timestamp;
use kondor_crds::{
    labels,
    tenure::{Loan, Reclaim},
};
use kube::{Resource, ResourceExt};

use super::{Claim, Host};
use crate::control::{Context, events::Notice};

pub fn announce(context: &Arc<Context>, before: &Host, after: &Host) {
    let notices = notices(before, after);
    if notices.is_empty() {
        return;
    }
    let (pools, now) = (context.pools.all(), Timestamp::now());
    let claim = Claim::on(after, &pools, now).or_else(|| Claim::on(before, &pools, now));
    let regarding = match claim {
        Some(Claim::Held(pool, _)) => pool.object_ref(&()),
        _ => after.object_ref(&()),
    };
    let context = context.clone();
    tokio::spawn(async move { Notice::record_all(notices, &context, &regarding).await });
}

pub fn notices(before: &Host, after: &Host) -> Vec<Notice> {
    let node = after.name_any();
    let changed = |key: &str| {
        let text = after.annotations().get(key);
        (text != before.annotations().get(key)).then_some(text)
    };
    let loan = changed(labels::LOAN).flatten().map(|text| match serde_json::from_str(text) {
        Ok(Loan { pool, until, .. }) => {
            Notice::normal("NodeLent", format!("{node} is lent to Pool {pool} until {until:.0}"))
        }
        Err(error) => Notice::warning(
            "UnreadableLoan",
            format!("{} on {node} is ignored: {error}", labels::LOAN),
        ),
    });
    let reclaim =
        changed(labels::RECLAIM).map(|text| match text.map(|it| serde_json::from_str(it)) {
            Some(Ok(Reclaim { mode, .. })) => {
                Notice::normal("NodeReclaimed", format!("{node} is reclaimed ({mode:?})"))
            }
            Some(Err(error)) => Notice::warning(
                "UnreadableReclaim",
                format!("{node} is closed until {} is removed: {error}", labels::RECLAIM),
            ),
            None => Notice::normal("ReclaimCancelled", format!("{node} is no longer reclaimed")),
        });
    loan.into_iter().chain(reclaim).collect()
}
