//! The files that a job takes along.

use std::path::{Component, Path, PathBuf};

use kondor_submit::{Refusal, is_url};
use serde_json::json;

use super::{
    Purpose,
    job::{Job, base_name, name_below, plain},
    part::{Part, Shipment},
    place::{Place, local_program, place},
};

const SCHEMES: [&str; 3] = ["http", "https", "s3"];
/// Stands for `..` in an upload. Where that leads depends on links, so it can't just be resolved.
const PARENT: &str = "%2E%2E";

pub fn inputs(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let is_in_scratch = place(job)? == Place::Scratch;
    let stdin = job.stream("In");
    let sends_stdin = is_in_scratch && !job.is_off("TransferIn");
    let mut names: Vec<(&str, String)> = Vec::new();
    if is_in_scratch {
        names.extend(local_program(job).map(|name| ("Cmd", name.to_string())));
        names.extend(stdin.iter().filter(|_| sends_stdin).map(|name| ("In", name.to_string())));
        let listed = job.files("TransferInput").unwrap_or_default();
        names.extend(listed.into_iter().map(|name| ("TransferInput", name)));
    }
    let mut inputs = Vec::new();
    for (attribute, name, name_in_job) in without_clashes(job, part, names) {
        let mut input = match is_url(&name) {
            true => json!({"url": url(job, part, attribute, &name, &SCHEMES)?}),
            false => json!({"path": shipped(job, part, attribute, &name)?}),
        };
        if name_in_job.contains('/') {
            input["name"] = part.hole(name_in_job).into();
        }
        inputs.push(input);
    }
    part.set_list("inputs", inputs);
    if let Some(name) = stdin {
        let name = match sends_stdin {
            true => part.matched(job, "In", base_name(&name))?,
            false => part.matched(job, "In", &plain(&job.locate(&name)).to_string_lossy())?,
        };
        part.set("stdin", name);
    }
    Ok(())
}

/// Adds each one's name in the job's folder, which is empty for a folder's contents. Of two with one
/// name the later counts, as it would overwrite the other, but nothing displaces the executable.
fn without_clashes<'a>(
    job: &Job,
    part: &mut Part,
    names: Vec<(&'a str, String)>,
) -> Vec<(&'a str, String, String)> {
    let keeps_paths = job.is("PreserveRelativePaths");
    let mut kept: Vec<(&str, String, String)> = Vec::new();
    for (attribute, name) in names {
        let has_path = keeps_paths && attribute == "TransferInput" && !is_url(&name);
        let whole = has_path.then(|| name_below(&name)).flatten();
        let name = if whole.is_some() { name.trim_end_matches('/').into() } else { name };
        let last = Some(base_name(&name)).filter(|it| !matches!(*it, "." | ".."));
        let name_in_job = whole.unwrap_or_else(|| last.unwrap_or_default().into());
        match kept.iter_mut().find(|it| !name_in_job.is_empty() && it.2 == name_in_job) {
            None => kept.push((attribute, name, name_in_job)),
            Some(earlier) if job.locate(&earlier.1) == job.locate(&name) => {}
            Some(earlier) => {
                let text = "several inputs have the same name, and the job gets only one of them";
                part.warnings.push(job.warning(attribute, text));
                if earlier.0 != "Cmd" {
                    *earlier = (attribute, name, name_in_job);
                }
            }
        }
    }
    kept
}

/// The scheme stays outside of the hole, since the API server checks it.
pub fn url(
    job: &Job,
    part: &mut Part,
    attribute: &str,
    url: &str,
    schemes: &[&str],
) -> Result<String, Refusal> {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let scheme = scheme.to_ascii_lowercase();
    if !schemes.contains(&scheme.as_str()) {
        let usable = schemes.join(", ");
        return Err(job
            .refusal(attribute, format!("Kondor can't transfer {url}: here it knows only {usable}"))
            .way_round("Use such a URL or a local file, or let the job do the transfer itself."));
    }
    Ok(format!("{scheme}://{}", part.matched(job, attribute, rest)?))
}

/// Gives the input's `path`.
fn shipped(job: &Job, part: &mut Part, attribute: &str, name: &str) -> Result<String, Refusal> {
    if name.contains("$$(") {
        return Err(job
            .refusal(attribute, format!("{name} would be sent before a machine is chosen"))
            .way_round("Send the files for all machines, and choose one with $$() in arguments."));
    }
    let path = job.locate(name);
    let listed_as = match job.site.purpose {
        Purpose::Queue => path_in_upload(&path),
        Purpose::Manifest => path_in_manifest(&path, job.site.folder),
    };
    let slash = if matches!(base_name(name), "" | "." | "..") { "/" } else { "" };
    let template = part.hole(&listed_as) + slash;
    part.files.push(Shipment { listed_as, path, is_program: attribute == "Cmd" });
    Ok(template)
}

fn path_in_upload(path: &Path) -> String {
    let parts = path.components().filter_map(|part| match part {
        Component::Normal(name) => name.to_str(),
        Component::ParentDir => Some(PARENT),
        _ => None,
    });
    Vec::from_iter(parts).join("/")
}

fn path_in_manifest(path: &Path, folder: &Path) -> String {
    let path = PathBuf::from_iter(path.strip_prefix(folder).unwrap_or(path).components());
    if path.as_os_str().is_empty() { ".".into() } else { path.to_string_lossy().into() }
}
