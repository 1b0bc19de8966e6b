//! `input`, `output`, `error` and `log`.

use super::Outcome;
use crate::jobs::{Draft, Spellings};
use crate::values::{NULL_FILE, join_path};

pub fn input(job: &mut Draft) -> Outcome {
    let (transfer, live) = (&["transfer_input", "TransferIn"], &["stream_input", "StreamIn"]);
    stream(job, "In", &["input", "stdin"], transfer, live)
}

pub fn output(job: &mut Draft) -> Outcome {
    let (transfer, live) = (&["transfer_output", "TransferOut"], &["stream_output", "StreamOut"]);
    stream(job, "Out", &["output", "stdout"], transfer, live)
}

pub fn error(job: &mut Draft) -> Outcome {
    let (transfer, live) = (&["transfer_error", "TransferErr"], &["stream_error", "StreamErr"]);
    stream(job, "Err", &["error", "stderr"], transfer, live)
}

/// `transfer` and `live` are each a command and its attribute.
fn stream(
    job: &mut Draft,
    name: &str,
    file: Spellings,
    transfer: &'static [&'static str; 2],
    live: &'static [&'static str; 2],
) -> Outcome {
    let (is_transferred, is_live) = (job.boolean(transfer)?, job.boolean(live)?);
    let Some(given) = job.command(file)? else {
        if job.inherited(name).is_none() {
            job.put(name, NULL_FILE, None);
            job.put(transfer[1], false, None);
        }
        return Ok(());
    };
    job.set(name, given.text.as_str(), &given);
    if given.text == NULL_FILE || matches!(is_transferred, Some((false, _))) {
        job.put(transfer[1], false, None);
        return Ok(());
    }
    if job.inherited(transfer[1]).is_some() {
        job.put(transfer[1], true, None);
    }
    match is_live {
        Some((is_live, given)) => job.set(live[1], is_live, &given),
        None => job.default(live[1], false),
    }
    Ok(())
}

pub fn log(job: &mut Draft) -> Outcome {
    if let Some(given) = job.command(&["log", "UserLog"])? {
        let folder = job.string("Iwd").unwrap_or_default();
        job.set("UserLog", join_path(&folder, &given.text), &given);
    }
    Ok(())
}
