//! `condor_qedit`.

mod edits;
mod order;

use std::process::ExitCode;

use kondor_crds::queue::Scope;

use super::{
    Failure, Outcome, Queue,
    act::{Change, narrowed},
};
use crate::output::say;
use edits::Plan;
use order::Order;

const NOT_ENDED: &str = "JobStatus != 3 && JobStatus != 4";

pub async fn run(words: Vec<String>) -> Outcome {
    let Some(order) = Order::parse(words)? else {
        order::USAGE.lines().for_each(say);
        return Ok(ExitCode::SUCCESS);
    };
    let Plan { mut edits, gpus } = Plan::new(&order.values).map_err(|refusal| {
        Failure::Said(format!("{refusal}\nTransaction failed.  No attributes were set."))
    })?;
    let queue = Queue::open(order.access_point.as_deref()).await?;
    let portions = queue.portions(Scope::Queue, &order.selection()).await?;

    let mut count = 0;
    if order.is_dry_run || !order.lone_jobs().is_empty() {
        let editable = portions.iter().map(|portion| narrowed(portion, NOT_ENDED)).collect();
        let found = queue.numbers(Scope::Queue, editable, "ProcId").await?;
        if let Some(id) = order.lone_jobs().iter().find(|id| !found.contains_key(id)) {
            return Err(failure(&order, &format!("for job {id}.")));
        }
        count = found.len() as u64;
    }
    if !order.is_dry_run {
        if let Some(gpus) = gpus {
            // Users may submit, but need not be allowed to read the AccessPoint.
            let settings = queue.cluster.reserve_cluster(&queue.access_point).await?;
            edits.requests.insert(settings.gpu_resource, gpus);
        }
        count = queue.change(portions, &Change::edit(edits)).await?;
    }
    if count == 0 {
        return Err(failure(&order, &format!("by constraint: {}", order.description())));
    }
    let can = if order.is_dry_run { "Can " } else { "" };
    for name in order.values.keys() {
        say(format_args!("{can}Set attribute \"{name}\" for {count} matching jobs."));
    }
    Ok(ExitCode::SUCCESS)
}

fn failure(order: &Order, which: &str) -> Failure {
    let name = order.values.keys().next().map_or("", String::as_str);
    Failure::Said(format!(
        "Failed to set attribute \"{name}\" {which}\n\
         Queue transaction failed.  No attributes were set."
    ))
}
