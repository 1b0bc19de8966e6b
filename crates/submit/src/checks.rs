//! The checks of files that a real submission makes, and a dry run does not.

use std::collections::HashSet;
use std::path::Path;

use kondor_classad::{Name, Value};

use crate::site::describe;
use crate::values::{NULL_FILE, is_url, join_path, split_files};
use crate::{Entry, Host, JobAd, Refusal, Submission};

const PATH_ATTRIBUTES: [&str; 7] = ["Iwd", "Cmd", "In", "Out", "Err", "UserLog", "TransferInput"];

impl Submission {
    /// Refuses inputs that can't be read, and logs and streams that could not be written. Call it
    /// before a real submission. `skip_filechecks` turns it off.
    pub fn check_files(&self, host: &dyn Host) -> Result<(), Refusal> {
        if self.skips_file_checks {
            return Ok(());
        }
        let names = PATH_ATTRIBUTES.map(Name::from);
        let mut checks = Checks { host, seen: HashSet::new(), writable: HashSet::new() };
        self.ads()
            .filter(|ad| ad.index == 0 || names.iter().any(|name| ad.job.own.get(name).is_some()))
            .try_for_each(|ad| checks.job(ad))
    }
}

struct Checks<'a> {
    host: &'a dyn Host,
    /// Each path that has been checked, with the attribute that named it.
    seen: HashSet<(&'static str, String)>,
    writable: HashSet<String>,
}

impl Checks<'_> {
    fn job(&mut self, ad: JobAd) -> Result<(), Refusal> {
        let folder = ad.string("Iwd").unwrap_or_default();
        let switches = [
            ("Cmd", Some("TransferExecutable")),
            ("In", Some("TransferIn")),
            ("TransferInput", None),
            ("Out", Some("TransferOut")),
            ("Err", Some("TransferErr")),
            ("UserLog", None),
        ];
        for (attribute, switch) in switches {
            let Some(text) = ad.string(attribute) else { continue };
            if switch.is_some_and(|switch| ad.value(switch) == Value::Bool(false)) {
                continue;
            }
            let names = if attribute == "TransferInput" {
                split_files(&text).collect()
            } else {
                vec![&*text]
            };
            for name in names {
                let path = join_path(&folder, name);
                let is_local = name != NULL_FILE && !is_url(name) && !name.contains("$$(");
                if is_local && self.seen.insert((attribute, path.clone())) {
                    self.file(attribute, &path).map_err(|why| {
                        Refusal::new(format!("Can't open \"{path}\" ({why})"))
                            .at(ad.origin(attribute))
                    })?;
                }
            }
        }
        Ok(())
    }

    fn file(&mut self, attribute: &str, path: &str) -> Result<(), String> {
        match (attribute, self.host.inspect(path.as_ref())) {
            ("TransferInput", Ok(_)) | ("Cmd" | "In", Ok(Entry::File { .. })) => Ok(()),
            (_, Ok(Entry::Folder)) => Err("Is a directory".into()),
            ("Cmd" | "In" | "TransferInput", Err(error)) => Err(describe(&error)),
            _ => {
                let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
                if self.writable.insert(folder.into()) {
                    let folder = Path::new(path).parent().unwrap_or(Path::new("/"));
                    self.host.check_writable(folder).map_err(|error| describe(&error))?;
                }
                Ok(())
            }
        }
    }
}
