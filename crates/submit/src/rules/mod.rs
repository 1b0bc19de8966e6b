//! From commands to attributes. A rule reads only the commands and the attributes of earlier rules,
//! and is kept small since it runs again for each job that changes anything it reads.

mod custom;
mod environment;
mod plain;
mod policy;
mod program;
mod queueing;
mod requirements;
mod resources;
mod streams;
mod transfer;
mod universe;
mod unsupported;

use crate::Refusal;
use crate::jobs::Draft;
use crate::readers::Readers;

type Outcome = Result<(), Refusal>;

pub const RULES: &[fn(&mut Draft) -> Outcome] = &[
    queueing::new_job,
    universe::universe,
    unsupported::commands,
    program::folder,
    program::executable,
    program::arguments,
    environment::environment,
    streams::input,
    streams::output,
    streams::error,
    streams::log,
    transfer::inputs,
    transfer::outputs,
    transfer::remaps,
    transfer::mode,
    transfer::sizes,
    transfer::url_schemes,
    resources::requests,
    resources::other_requests,
    resources::gpu_properties,
    resources::retry_memory,
    policy::retries,
    policy::concurrency_limits,
    queueing::state,
    queueing::batch_name,
    queueing::accounting,
    queueing::submission,
    plain::commands,
    custom::attributes,
    unsupported::attributes,
    requirements::requirements,
];

const _: () = assert!(RULES.len() <= Readers::CAPACITY);
