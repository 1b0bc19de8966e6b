//! `convert`: prints the JobBatch that a submit file stands for.

use std::{io, os::unix::fs::PermissionsExt, path::Path};

use kondor_submit::{JobAd, Submission};
use serde_json::Value;

use super::{manifest, options::Options, source::Source};
use crate::{
    condor::translate::{Purpose, Shipment, Translation, translate},
    error::Error,
    output::{Encoding, note},
    transfer::Sha256,
};

/// The file is expanded with this number, which no text has by chance, and `$(Cluster)` is then
/// put in its place.
const CLUSTER: u64 = 1_928_374_655;
const MAX_NAME_CHARACTERS: usize = 63;
/// The fields in which `$(name)` expands.
const EXPANDING_FIELDS: [&str; 10] = [
    "args",
    "checkpoint",
    "command",
    "env",
    "inputs",
    "outputDestination",
    "outputs",
    "queueAttributes",
    "stdin",
    "workingDir",
];

#[derive(clap::Args)]
pub struct Args {
    /// An HTCondor submit file. - is stdin
    file: String,
    /// Macros to set before the file is read
    #[arg(value_name = "NAME=VALUE")]
    assignments: Vec<String>,
    /// How to print the JobBatch
    #[arg(short = 'o', value_name = "FORMAT", default_value = "yaml")]
    encoding: Encoding,
}

pub fn run(args: Args) -> Result<(), Error> {
    let options = Options::of_file(args.file, args.assignments);
    let source = Source::read(&options)?;
    let mut submission = source.expand(CLUSTER)?;
    let site = source.site(Purpose::Manifest);
    let Translation { mut spec, items, remarks } = translate(&mut submission, &site)?;

    restore_cluster_in_job(&mut spec["job"]);
    let variants = spec.get_mut("variants").and_then(Value::as_object_mut);
    variants.into_iter().flat_map(|all| all.values_mut()).for_each(restore_cluster_in_job);
    if !items.rows.is_empty() {
        spec["items"] = manifest::objects(&items).collect();
    }
    let document = manifest::document(&name(&submission, site.file_name), spec, &items);
    let mut as_submitted = document.clone();
    as_submitted["spec"]["job"]["upload"] = Sha256::of(&[]).hex().into();
    manifest::check(&as_submitted)?;
    args.encoding.write(&mut io::stdout().lock(), &document)?;

    let warnings = submission.warnings.iter().chain(&remarks.warnings).map(ToString::to_string);
    let programs = remarks.files.iter().filter(|file| lacks_permission(file));
    let programs =
        programs.map(|file| format!("run `chmod +x {}`, as a file keeps its mode", file.listed_as));
    let has_number = document.to_string().contains(&CLUSTER.to_string());
    let number = has_number.then(|| format!("{CLUSTER} stands where $(Cluster) does not expand"));
    for text in warnings.chain(losses(&submission)).chain(programs).chain(number) {
        note(format_args!("warning: {text}"));
    }
    Ok(())
}

fn restore_cluster_in_job(job: &mut Value) {
    for field in EXPANDING_FIELDS {
        job.get_mut(field).into_iter().for_each(restore_cluster);
    }
}

fn restore_cluster(value: &mut Value) {
    match value {
        Value::String(text) => *text = text.replace(&CLUSTER.to_string(), "$(Cluster)"),
        Value::Array(items) => items.iter_mut().for_each(restore_cluster),
        Value::Object(fields) => fields.values_mut().for_each(restore_cluster),
        _ => {}
    }
}

/// Made of the batch's name, or else the file's.
fn name(submission: &Submission, file: &str) -> String {
    let given = submission.ad(0).and_then(|ad| ad.string("JobBatchName"));
    let stem = Path::new(file).file_stem().and_then(|stem| stem.to_str());
    let text = given.as_deref().or(stem).unwrap_or_default();
    let text = text.replace(&CLUSTER.to_string(), "").to_ascii_lowercase();
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let name = String::from_iter(Vec::from_iter(words).join("-").chars().take(MAX_NAME_CHARACTERS));
    if name.is_empty() { "jobs".into() } else { name.trim_end_matches('-').into() }
}

/// What only the `condor_*` commands do.
fn losses(submission: &Submission) -> impl Iterator<Item = String> {
    let losses = [
        ("UserLog", "log is left out: `kubectl kondor describe BATCH INDEX` has a job's events"),
        ("Out", "output is left out: `kubectl kondor logs BATCH INDEX` prints it"),
        ("Err", "error is left out: `kubectl kondor logs BATCH INDEX --stderr` prints it"),
        ("TransferOutput", "outputs stay in the spool until `kubectl kondor fetch` brings them"),
        ("LeaveJobInQueue", "leave_in_queue is left out: `kubectl kondor q` lists every job"),
    ];
    let is_set = |ad: JobAd, name| {
        let value = ad.value(name);
        value.is_true() || value.as_str().is_some_and(|text| !matches!(text, "" | "/dev/null"))
    };
    let met = losses.into_iter().filter(move |it| submission.ads().any(|ad| is_set(ad, it.0)));
    met.map(|(_, text)| text.into())
}

fn lacks_permission(file: &Shipment) -> bool {
    file.is_program && file.path.metadata().is_ok_and(|it| it.permissions().mode() & 0o100 == 0)
}
