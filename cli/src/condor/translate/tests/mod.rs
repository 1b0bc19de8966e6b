//! Submit files go in, and the tests look at what each job would be given.

mod batches;
mod files;
mod jobs;

use std::fs;

use kondor_crds::{JobTemplate, SharedFileSystem, VARIANT_VARIABLE, Variant};
use kondor_protocol::variables;
use kondor_submit::Request;
use serde_json::{Value, from_value, json};
use tempfile::TempDir;

use super::*;
use crate::condor::submit::host::ThisMachine;

/// A submit folder with a few files.
struct Desk {
    folder: TempDir,
    shared: Vec<SharedFileSystem>,
    /// As if `getenv` had found them.
    imported: Vec<(&'static str, &'static str)>,
}

impl Desk {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::create_dir(folder.path().join("d")).unwrap();
        for name in ["run.sh", "a", "b", "d/a", "d/c"] {
            fs::write(folder.path().join(name), "#!/bin/sh\n").unwrap();
        }
        Self { folder, shared: Vec::new(), imported: Vec::new() }
    }

    fn on_shared_file_system() -> Self {
        let desk = Self::new();
        let shared = json!([{"path": desk.path(), "nfs": {"server": "files", "path": "/home"}}]);
        Self { shared: from_value(shared).unwrap(), ..desk }
    }

    fn path(&self) -> &str {
        self.folder.path().to_str().unwrap()
    }

    fn translate(&self, lines: &str) -> Result<Translation, Refusal> {
        self.translate_within(lines, Room::default()).map(|(translation, _)| translation)
    }

    /// The executable is `run.sh` unless the lines name another.
    fn translate_within(
        &self,
        lines: &str,
        room: Room,
    ) -> Result<(Translation, Submission), Refusal> {
        let ending = if lines.contains("queue") { "" } else { "\nqueue" };
        let text = format!("executable = run.sh\n{lines}{ending}\n");
        let (file_name, folder) = ("a.sub", self.folder.path());
        let request = Request {
            file_name,
            text: text.as_bytes(),
            assignments: &[],
            appended: &[],
            queue: None,
            batch_name: None,
            cluster: 7,
            owner: "ann",
            folder,
        };
        let mut submission = kondor_submit::expand(&request, &ThisMachine).unwrap();
        submission.imported.extend(self.imported.iter().map(|it| (it.0.into(), it.1.into())));
        let site = Site {
            purpose: Purpose::Queue,
            default_image: "plain",
            gpu_resource: "amd.com/gpu",
            shared_file_systems: Some(&self.shared),
            user: Some(&User { name: "ann".into(), uid: 501, gid: 20, groups: vec![7] }),
            file_name,
            folder,
            now: 1_800_000_000,
            is_spooling: false,
        };
        Ok((translate_within(&mut submission, &site, room)?, submission))
    }

    /// With `~` for this folder's path in an upload.
    fn job(&self, lines: &str) -> Value {
        let job = job(&self.translate(lines).unwrap(), 0).to_string();
        serde_json::from_str(&job.replace(&self.path()[1..], "~")).unwrap()
    }

    #[track_caller]
    fn assert_refuses(&self, lines: &str, words: &str) {
        let refusal = self.translate(lines).err().unwrap();
        assert!(refusal.to_string().contains(words), "{refusal}");
        assert!(refusal.way_round.is_some(), "{refusal}");
    }

    #[track_caller]
    fn assert_warns(&self, lines: &str, words: &str) {
        let warnings = self.translate(lines).unwrap().remarks.warnings;
        assert!(matches!(&warnings[..], [one] if one.text.contains(words)), "{warnings:?}");
    }
}

/// One job's template, patched and expanded as the cluster would.
fn job(translation: &Translation, index: usize) -> Value {
    let Translation { spec, items, .. } = translation;
    let process = index.to_string();
    let row = items.rows.get(index / items.count).into_iter().flatten();
    let mut known = HashMap::<&str, &str>::from([("Process", process.as_str())]);
    known.extend(items.names.iter().zip(row).map(|(name, cell)| (name.as_str(), cell.as_str())));

    let patch = known.get(VARIANT_VARIABLE).filter(|name| !name.is_empty());
    let patch = patch.map_or(json!({}), |name| spec["variants"][name].clone());
    let mut base: JobTemplate = from_value(spec["job"].clone()).unwrap();
    base.upload = Some("0".repeat(64));
    let mut job = json!(from_value::<Variant>(patch).unwrap().apply(&base).unwrap());
    expand(&mut job, &known);
    job
}

fn expand(value: &mut Value, known: &HashMap<&str, &str>) {
    match value {
        Value::String(text) => {
            *text = variables::expand(text, |name| known.get(name).copied()).collect();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| expand(item, known)),
        Value::Object(fields) => fields.values_mut().for_each(|field| expand(field, known)),
        _ => {}
    }
}
