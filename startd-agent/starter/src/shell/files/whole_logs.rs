//! The streams of a job that have outgrown their logs, in files.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Seek, Write},
    path::Path,
};

use kondor_protocol::v1::Stream;

use super::{
    Problem,
    manifest::{Entry, Manifest},
};
use crate::invocation::Quoted;

/// By the names under which they are saved. After a failed write a stream has only that error.
#[derive(Default)]
pub struct WholeLogs(BTreeMap<&'static str, io::Result<File>>);

impl WholeLogs {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// `earlier` is all that the stream has had, and is read only for its first write. The file has
    /// a name in `folder`, or the kubelet would not count it against the job's disk.
    pub fn append(&mut self, folder: &Path, stream: Stream, earlier: [&[u8]; 3], data: &[u8]) {
        let name = match stream {
            Stream::Stdout => "_condor_stdout",
            Stream::Stderr => "_condor_stderr",
        };
        let log = self.0.entry(name).or_insert_with(|| {
            let mut file = File::create_new(folder.join(name))?;
            earlier.iter().try_for_each(|part| file.write_all(part)).map(|()| file)
        });
        if let Ok(file) = log
            && let Err(error) = file.write_all(data)
        {
            *log = Err(error);
        }
    }

    /// Each takes the place of any file of its name that the job has made.
    pub(super) fn add_to(&self, manifest: &mut Manifest) {
        for (&name, log) in &self.0 {
            match log {
                Ok(_) => {
                    let entry = Entry { source: name.into(), is_remapped: false, is_folder: false };
                    manifest.spool.insert(name.into(), entry);
                }
                Err(error) => {
                    let cause = io::Error::other(error.to_string());
                    manifest.problems.add(Problem::Write(Quoted::new(name), cause));
                }
            }
        }
    }

    pub(super) fn read(&self, name: &str) -> Option<io::Result<File>> {
        let mut file = self.0.get(name)?.as_ref().ok()?;
        Some(file.rewind().and_then(|()| file.try_clone()))
    }
}

/// Gives the disk back at once. The names go when the folder is readied for the next job.
impl Drop for WholeLogs {
    fn drop(&mut self) {
        self.0.values().flatten().for_each(|file| _ = file.set_len(0));
    }
}
