//! A submit file, and the way from it to a translation.

use std::{
    env,
    path::{Path, PathBuf},
};

use jiff::Timestamp;
use kondor_crds::{DEFAULT_GPU_RESOURCE, DEFAULT_IMAGE};
use kondor_submit::{MAX_FILE_BYTES, Refusal, Request, Submission};

use super::{host::ThisMachine, options::Options};
use crate::{
    commands::submit::{Fault, read_past},
    condor::{
        translate::{Purpose, Site},
        user_name,
    },
};

pub struct Source<'a> {
    options: &'a Options,
    name: &'a str,
    text: Vec<u8>,
    folder: PathBuf,
}

impl<'a> Source<'a> {
    pub fn read(options: &'a Options) -> Result<Self, Refusal> {
        let name = options.file.as_deref().unwrap_or("-");
        let text = match options.file.is_none() && options.queue.is_some() {
            true => Vec::new(),
            false => read_past(Path::new(name), MAX_FILE_BYTES).map_err(|fault| {
                let why = if let Fault::Unreadable { why, .. } = fault {
                    why.to_string()
                } else {
                    fault.to_string()
                };
                let why = why.split(" (os error").next().unwrap_or_default();
                Refusal::new(format!("Failed to open command file ({name}) ({why})"))
            })?,
        };
        let folder = env::current_dir()
            .map_err(|why| Refusal::new(format!("cannot find the current folder: {why}")))?;
        Ok(Self { options, name, text, folder })
    }

    pub fn expand(&self, cluster: u64) -> Result<Submission, Refusal> {
        let Options { assignments, appended, queue, batch_name, max_jobs, .. } = self.options;
        let request = Request {
            file_name: self.name,
            text: &self.text,
            assignments,
            appended,
            queue: queue.as_deref(),
            batch_name: batch_name.as_deref(),
            cluster,
            owner: &user_name(),
            folder: &self.folder,
        };
        let submission = kondor_submit::expand(&request, &ThisMachine)?;
        match max_jobs.filter(|most| submission.jobs.len() > *most) {
            Some(most) => Err(Refusal::new(format!(
                "Number of submitted jobs would exceed -maxjobs ({most})"
            ))),
            None => Ok(submission),
        }
    }

    /// As far as it is known without a cluster.
    pub fn site(&self, purpose: Purpose) -> Site<'_> {
        Site {
            purpose,
            default_image: DEFAULT_IMAGE,
            gpu_resource: DEFAULT_GPU_RESOURCE,
            shared_file_systems: None,
            user: None,
            file_name: self.name,
            folder: &self.folder,
            now: Timestamp::now().as_second(),
            is_spooling: self.options.is_spooling,
        }
    }
}
