//! The files that a job leaves.

use kondor_submit::{Refusal, Remap, is_url};
use serde_json::{Value, json};

use super::{
    Purpose,
    file_names::check_known,
    inputs::url,
    job::{Job, base_name, name_below},
    part::Part,
    place::{Place, place},
};

const LIST: &str = "TransferOutput";
const REMAPS: &str = "TransferOutputRemaps";
const DESTINATION: &str = "OutputDestination";
const SCHEMES: [&str; 1] = ["s3"];

pub fn outputs(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    if job.expr("SuccessCheckpointExitCode").is_some() {
        let reason = "Kondor does not restart a job that exits to save a checkpoint";
        return Err(job.refusal("SuccessCheckpointExitCode", reason).way_round(
            "Have it save its state on SIGTERM, and set when_to_transfer_output = ON_EXIT_OR_EVICT.",
        ));
    }
    if place(job)? == Place::InitialFolder {
        part.set("outputs", json!([]));
        return Ok(());
    }
    let when = job.text("WhenToTransferOutput").unwrap_or_default().to_ascii_uppercase();
    let remaps = job.remaps()?;
    for remap in remaps.iter().filter(|remap| !is_url(&remap.to)) {
        check_known(job, REMAPS, &remap.from)?;
        check_known(job, REMAPS, &remap.to)?;
    }
    match job.files(LIST) {
        Some(names) => {
            let mut outputs = Vec::new();
            for name in &names {
                outputs.push(named(job, part, name, &remaps, when == "ON_SUCCESS")?);
            }
            part.set("outputs", outputs);
        }
        None => unnamed(job, part, &remaps)?,
    }
    if when == "ON_EXIT_OR_EVICT" {
        checkpoint(job, part)?;
    }
    Ok(())
}

fn named(
    job: &Job,
    part: &mut Part,
    name: &str,
    remaps: &[Remap],
    is_optional: bool,
) -> Result<Value, Refusal> {
    let path = path_in_job(job, LIST, name)?;
    let brought_as = if job.is("PreserveRelativePaths") { &path } else { base_name(&path) };
    let mut output = json!({"path": part.matched(job, LIST, &path)?});
    if is_optional {
        output["optional"] = true.into();
    }
    if name.ends_with('/') && !job.is("PreserveRelativePaths") {
        let text = "an output folder with a final slash arrives as a folder, not as its contents";
        part.warnings.push(job.warning(LIST, text));
    }
    let remap = remaps.iter().find(|remap| remap.from == brought_as || remap.from == path);
    let target = remap.map(|remap| remap.to.as_str());
    let to = match (target, job.text(DESTINATION), job.site.purpose) {
        (Some(to), ..) if is_url(to) => Some(url(job, part, REMAPS, to, &SCHEMES)?),
        (_, Some(prefix), _) => {
            let to = format!("{}/{}", prefix.trim_end_matches('/'), target.unwrap_or(brought_as));
            Some(url(job, part, DESTINATION, &to, &SCHEMES)?)
        }
        (Some(to), None, Purpose::Manifest) => {
            let to = name_below(to).map(|to| part.hole(to));
            part.warnings.extend(to.is_none().then(|| {
                job.warning(REMAPS, "a remap that leads out of the submit folder is left out")
            }));
            to
        }
        // The follower applies the remaps to this name.
        (_, None, Purpose::Queue) if brought_as != path => {
            Some(part.matched(job, LIST, brought_as)?)
        }
        _ => None,
    };
    if let Some(to) = to {
        output["to"] = to.into();
    }
    Ok(output)
}

/// The job leaves whatever it has made or changed.
fn unnamed(job: &Job, part: &mut Part, remaps: &[Remap]) -> Result<(), Refusal> {
    if let Some(Remap { from, .. }) = remaps.iter().find(|remap| is_url(&remap.to)) {
        return Err(job
            .refusal(REMAPS, format!("{from} can go to a URL only if the outputs are named"))
            .way_round("List them in transfer_output_files."));
    }
    if job.site.purpose == Purpose::Manifest && !remaps.is_empty() {
        let text = "the remaps are left out, as there is no transfer_output_files";
        part.warnings.push(job.warning(REMAPS, text));
    }
    if let Some(prefix) = job.text(DESTINATION) {
        let prefix = url(job, part, DESTINATION, prefix.trim_end_matches('/'), &SCHEMES)?;
        part.set("outputDestination", prefix);
        let text =
            "without transfer_output_files, each job's outputs go below its own number there";
        part.warnings.push(job.warning(DESTINATION, text));
    }
    Ok(())
}

fn checkpoint(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let lists = ["TransferCheckpoint", LIST];
    let Some((list, names)) = lists.into_iter().find_map(|list| Some((list, job.files(list)?)))
    else {
        let text = "an evicted job starts afresh, as transfer_output_files names nothing to keep";
        part.warnings.push(job.warning("WhenToTransferOutput", text));
        return Ok(());
    };
    let mut paths = Vec::new();
    for name in &names {
        paths.push(part.matched(job, list, &path_in_job(job, list, name)?)?);
    }
    if !paths.is_empty() {
        part.set("checkpoint", json!({"paths": paths}));
    }
    Ok(())
}

fn path_in_job(job: &Job, list: &str, name: &str) -> Result<String, Refusal> {
    name_below(name).ok_or_else(|| {
        job.refusal(list, format!("the output {name} is not inside the job's folder"))
            .way_round("Have the job put it there, and name it by a relative path.")
    })
}
