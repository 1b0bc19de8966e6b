//! Where each job's files go, kept small for jobs that differ only by their index.

use std::path::{Path, PathBuf};

use kondor_submit::{Remap, is_url, split_remaps};
use serde::{Deserialize, Serialize};

/// Stands for the job's index. No path has it.
const INDEX: &str = "\0";
pub const NULL_DEVICE: &str = "/dev/null";

/// As in the job's ad. A file is relative to `folder`, and an empty name or `/dev/null` is none.
#[derive(Default)]
pub struct JobFiles<'a> {
    pub folder: &'a str,
    pub log: &'a str,
    pub output: &'a str,
    pub error: &'a str,
    pub remaps: &'a str,
    /// The entries of `transfer_output_files`.
    pub results: &'a [String],
    pub preserves_paths: bool,
    pub streams_output: bool,
    pub streams_error: bool,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Jobs {
    count: u32,
    folders: Runs<String>,
    logs: Runs<String>,
    outputs: Runs<String>,
    errors: Runs<String>,
    remaps: Runs<String>,
    /// The names by which the listed results arrive, with a comma between them.
    listed: Runs<String>,
    streams: Runs<[bool; 2]>,
}

/// One job's paths, all of which the user named.
#[derive(Debug, Default, PartialEq)]
pub struct Destinations {
    pub folder: PathBuf,
    pub log: Option<PathBuf>,
    pub output: Option<PathBuf>,
    pub error: Option<PathBuf>,
    pub remaps: Vec<Remap>,
    /// The names by which the results in `transfer_output_files` arrive.
    pub listed: Vec<PathBuf>,
    /// Whether `output`, and whether `error`, are written while the job runs.
    pub streams: [bool; 2],
}

impl Jobs {
    /// Adds the job with the next index.
    pub fn push(&mut self, job: &JobFiles) {
        let (index, digits) = (self.count, self.count.to_string());
        let listed = job.results.iter().map(|name| arriving_name(name, job.preserves_paths));
        let listed = Vec::from_iter(listed).join(",");
        for (runs, text) in [
            (&mut self.folders, job.folder),
            (&mut self.logs, job.log),
            (&mut self.outputs, job.output),
            (&mut self.errors, job.error),
            (&mut self.remaps, job.remaps),
            (&mut self.listed, &listed),
        ] {
            if !runs.at(index).is_some_and(|pattern| fits(pattern, &digits, text)) {
                runs.0.push((index, text.replace(&digits, INDEX)));
            }
        }
        let streams = [job.streams_output, job.streams_error];
        if self.streams.at(index) != Some(&streams) {
            self.streams.0.push((index, streams));
        }
        self.count += 1;
    }

    pub fn count(&self) -> u32 {
        self.count
    }

    pub fn log(&self, index: u32) -> Option<PathBuf> {
        self.file(&self.logs, index)
    }

    /// Whether the job's output, and whether its error, are written while it runs.
    pub fn streams(&self, index: u32) -> [bool; 2] {
        self.streams.at(index).copied().unwrap_or_default()
    }

    pub fn destinations(&self, index: u32) -> Destinations {
        let mut remaps = split_remaps(&self.remaps.text(index)).unwrap_or_default();
        remaps.retain(|remap| !is_url(&remap.to));
        let output = self.file(&self.outputs, index);
        // The job itself merges the two streams if they have one file.
        let error = self.file(&self.errors, index).filter(|error| Some(error) != output.as_ref());
        let folder = self.folders.text(index).into();
        let listed = self.listed.text(index).split_terminator(',').map(PathBuf::from).collect();
        let (log, streams) = (self.log(index), self.streams(index));
        Destinations { folder, log, output, error, remaps, listed, streams }
    }

    fn file(&self, names: &Runs<String>, index: u32) -> Option<PathBuf> {
        let name = Some(names.text(index)).filter(|it| !it.is_empty() && it != NULL_DEVICE)?;
        Some(Path::new(&self.folders.text(index)).join(name))
    }
}

/// Each value holds from its index until the next one's.
#[derive(Default, Serialize, Deserialize)]
struct Runs<T>(Vec<(u32, T)>);

impl<T> Runs<T> {
    fn at(&self, index: u32) -> Option<&T> {
        let begun = self.0.partition_point(|(first, _)| *first <= index);
        Some(&self.0.get(begun.checked_sub(1)?)?.1)
    }
}

impl Runs<String> {
    fn text(&self, index: u32) -> String {
        self.at(index).map(|pattern| pattern.replace(INDEX, &index.to_string())).unwrap_or_default()
    }
}

fn arriving_name(result: &str, preserves_paths: bool) -> &str {
    let path = result.trim_start_matches("./").trim_end_matches('/');
    if preserves_paths { path } else { path.rsplit('/').next().unwrap_or(path) }
}

fn fits(pattern: &str, digits: &str, text: &str) -> bool {
    let mut pieces = pattern.split(INDEX);
    let rest = pieces.next().and_then(|first| text.strip_prefix(first));
    pieces.fold(rest, |rest, piece| rest?.strip_prefix(digits)?.strip_prefix(piece)) == Some("")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_that_differ_by_their_index_take_no_room() {
        let mut jobs = Jobs::default();
        for index in 0..10_000 {
            let output = &format!("run10/out.12.{index}");
            let error = if index == 7 { "/tmp/odd" } else { output };
            jobs.push(&JobFiles { folder: "/u0", log: "log", output, error, ..Default::default() });
        }
        assert!(serde_json::to_string(&jobs).unwrap().len() < 1_000);
        for index in [0, 1, 2, 7, 8, 10, 12, 9_999] {
            let expected = Destinations {
                folder: "/u0".into(),
                log: Some("/u0/log".into()),
                output: Some(format!("/u0/run10/out.12.{index}").into()),
                error: (index == 7).then(|| "/tmp/odd".into()),
                ..Destinations::default()
            };
            assert_eq!(jobs.destinations(index), expected);
        }
    }
}
