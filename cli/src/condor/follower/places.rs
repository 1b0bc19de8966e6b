//! Which local name each of a job's outputs gets.

use std::path::{Path, PathBuf};

use kondor_crds::queue::LogStream;
use kondor_protocol::paths::{self, BadPath};

use super::jobs::Destinations;

#[derive(Debug, PartialEq)]
pub struct Place {
    /// The part that the user named, in which links are followed.
    pub named: PathBuf,
    /// The part that the job named, in which they are not. It may be empty.
    pub below: String,
}

impl Place {
    pub fn path(&self) -> PathBuf {
        self.named.components().chain(Path::new(&self.below).components()).collect()
    }
}

/// The stream of which the output with this name is the whole.
pub fn whole_stream(name: &str) -> Option<LogStream> {
    match name {
        "_condor_stdout" => Some(LogStream::Stdout),
        "_condor_stderr" => Some(LogStream::Stderr),
        _ => None,
    }
}

impl Destinations {
    pub fn of_stream(&self, stream: LogStream) -> Option<&PathBuf> {
        let file = match stream {
            LogStream::Stdout => &self.output,
            LogStream::Stderr => &self.error,
        };
        // It would wipe out the events.
        file.as_ref().filter(|file| Some(*file) != self.log.as_ref())
    }

    /// The remap of the name itself applies, or else that of the innermost folder around it.
    pub fn of_output(&self, name: &str) -> Result<Place, BadPath> {
        paths::check(name)?;
        let remap = Path::new(name).ancestors().find_map(|part| {
            let remap = self.remaps.iter().find(|remap| Path::new(&remap.from) == part)?;
            Some((remap, name.get(part.as_os_str().len()..)?.trim_start_matches('/')))
        });
        let (to, below) = match remap {
            Some((remap, "")) if remap.to.ends_with('/') => {
                (&*remap.to, name.rsplit('/').next().unwrap_or(name))
            }
            Some((remap, below)) => (&*remap.to, below),
            None => self.split_at_listed(name),
        };
        Ok(Place { named: self.folder.join(to), below: below.into() })
    }

    /// The start of the name that is in `transfer_output_files`, and the rest.
    fn split_at_listed<'a>(&self, name: &'a str) -> (&'a str, &'a str) {
        let mut parts = Path::new(name).ancestors();
        let listed = parts.find(|part| self.listed.iter().any(|it| it == part));
        let split = listed.and_then(|part| name.split_at_checked(part.as_os_str().len()));
        split.map_or(("", name), |(listed, below)| (listed, below.trim_start_matches('/')))
    }
}

#[cfg(test)]
mod tests {
    use kondor_submit::split_remaps;

    use super::*;

    #[test]
    fn only_a_remap_leads_out_of_the_folder() {
        let remaps = split_remaps("a = ../b; plots/ = /all; plots/x/y = z; c = kept/").unwrap();
        let job = Destinations { folder: "/run".into(), remaps, ..Default::default() };
        for (name, named, below) in [
            ("a", "/run/../b", ""),
            ("ab", "/run", "ab"),
            ("sub/a", "/run", "sub/a"),
            ("plots/x/1.png", "/all", "x/1.png"),
            ("plots/x/y", "/run/z", ""),
            ("c", "/run/kept", "c"),
        ] {
            assert_eq!(job.of_output(name), Ok(Place { named: named.into(), below: below.into() }));
        }
        for name in ["../a", "/a", "plots/../../a", ""] {
            assert_eq!(job.of_output(name), Err(BadPath::Escapes(name.into())));
        }
    }
}
