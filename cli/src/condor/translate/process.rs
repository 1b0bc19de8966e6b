//! The container, the command and the environment.

use std::{collections::HashSet, path::Path};

use kondor_submit::Refusal;
use serde_json::{Value, json};

use super::{
    Purpose,
    file_names::check_known,
    job::{Job, base_name, plain},
    part::{Fields, Part},
    place::{Place, local_program, own_image, place},
};

const MAX_VARIABLE_NAME_BYTES: usize = 256;
/// They describe a login session on the submit host, or the job that is submitting.
const SESSION_VARIABLES: [&str; 7] =
    ["HOSTNAME", "JOB_COMPLETION_INDEX", "KONDOR_INDEX", "KONDOR_NODE", "OLDPWD", "PWD", "_"];
/// They name a folder to write to.
const FOLDER_VARIABLES: [&str; 5] = ["HOME", "TEMP", "TMP", "TMPDIR", "XDG_RUNTIME_DIR"];

pub fn container(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    match own_image(job) {
        Some((attribute, image)) if image.contains("$$(") => {
            return Err(job
                .refusal(attribute, "the image must be known before a machine is chosen")
                .way_round("Use one image for all machines. It may have several architectures."));
        }
        Some((_, image)) => part.set("image", image.strip_prefix("docker://").unwrap_or(&image)),
        None => {
            part.set("image", job.site.default_image);
            if job.site.purpose == Purpose::Manifest {
                let text = "the file names no image: see that job.image has what the jobs need";
                part.warnings.push(job.warning("DockerImage", text));
            }
        }
    }
    if job.text("DockerPullPolicy").is_some_and(|it| it.eq_ignore_ascii_case("always")) {
        part.set("imagePullPolicy", "Always");
    }
    match job.text("DockerNetworkType").unwrap_or_default().to_ascii_lowercase().as_str() {
        "host" => part.set("network", "Host"),
        "none" => part.set("network", "None"),
        "" | "nat" | "bridge" => {}
        other => {
            return Err(job
                .refusal("DockerNetworkType", format!("there is no network named {other}"))
                .way_round("Use host or none, or leave it out for the cluster's own network."));
        }
    }
    Ok(())
}

pub fn command(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    if let Some(program) = program(job)? {
        let program = part.matched(job, "Cmd", &program)?;
        // Apptainer runs the executable itself, whatever the image's ENTRYPOINT is.
        let has_entrypoint = own_image(job).is_some_and(|it| it.0 != "SingularityImage")
            && !job.is("DockerOverrideEntrypoint");
        part.set(if has_entrypoint { "args" } else { "command" }, [program]);
    }
    Ok(())
}

pub fn arguments(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let mut args = Vec::new();
    for word in job.arguments()? {
        args.push(part.matched(job, "Arguments", &word)?);
    }
    part.set_list("args", args);
    Ok(())
}

/// The executable, by the name under which the job finds it.
fn program(job: &Job) -> Result<Option<String>, Refusal> {
    let Some(name) = job.text("Cmd") else { return Ok(None) };
    let is_local = local_program(job).is_some();
    let is_relative = !name.starts_with('/');
    Ok(Some(match place(job)? {
        Place::Scratch if is_local => format!("./{}", base_name(&name)),
        Place::InitialFolder if is_local || (is_relative && own_image(job).is_none()) => {
            plain(&job.locate(&name)).to_string_lossy().into()
        }
        Place::Scratch if is_relative && is_input(job, &name) => format!("./{name}"),
        _ => name.to_string(),
    }))
}

fn is_input(job: &Job, name: &str) -> bool {
    job.files("TransferInput").iter().flatten().any(|input| base_name(input) == name)
}

/// It reads nothing of the ad, so it is made once however the jobs' own variables differ.
pub fn imported_environment(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let mut variables = Vec::new();
    for (name, value) in job.imported_environment() {
        if !is_of_submit_host(job, name, value) && fits_a_container(job, part, name) {
            // The image's programs must still be found.
            let ending = if name == "PATH" { ":$(PATH)" } else { "" };
            variables.push(json!({"name": name, "value": part.hole(value) + ending}));
        }
    }
    part.set_list("env", variables);
    Ok(())
}

pub fn environment(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let mut variables = Vec::new();
    for (name, value) in job.declared_environment()? {
        if fits_a_container(job, part, &name) {
            let value = part.matched(job, "Environment", &value)?;
            variables.push(json!({"name": name, "value": value}));
        }
    }
    part.set_list("env", variables);
    Ok(())
}

/// Keeps the last of each name, so that the file's own variables win over those of `getenv`.
pub fn drop_overridden_variables(template: &mut Fields) {
    if let Some(Value::Array(variables)) = template.get_mut("env") {
        let mut seen = HashSet::new();
        variables.reverse();
        variables.retain(|variable| seen.insert(variable["name"].clone()));
        variables.reverse();
    }
}

/// Warns if it does not.
fn fits_a_container(job: &Job, part: &mut Part, name: &str) -> bool {
    let fits =
        name.len() <= MAX_VARIABLE_NAME_BYTES && name.bytes().all(|it| matches!(it, b' '..=b'~'));
    if !fits {
        let text = format!("{name:?} is left out: a container can't have such a variable");
        part.warnings.push(job.warning("Environment", text));
    }
    fits
}

/// Whether a variable would be wrong in a container.
fn is_of_submit_host(job: &Job, name: &str, value: &str) -> bool {
    SESSION_VARIABLES.contains(&name)
        || name.starts_with("_CONDOR_")
        || (FOLDER_VARIABLES.contains(&name) && !job.site.shares(Path::new(value)))
}

pub fn streams(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let (output, error) = (job.stream("Out"), job.stream("Err"));
    if let (Some(output), Some(error)) = (&output, &error)
        && is_one_file(job, output, error)
    {
        part.set("mergeStderr", true);
    }
    if job.site.purpose == Purpose::Manifest || (output.is_none() && error.is_none()) {
        return Ok(());
    }
    part.set("keepWholeLogs", true);
    let log = job.text("UserLog");
    for (attribute, command, name) in [("Out", "output", output), ("Err", "error", error)] {
        let Some(name) = name else { continue };
        check_known(job, attribute, &name)?;
        if log.as_ref().is_some_and(|log| is_one_file(job, log, &name)) {
            let text = format!("{command} and log are one file, so each will damage the other");
            part.warnings.push(job.warning(attribute, text));
        }
    }
    Ok(())
}

fn is_one_file(job: &Job, left: &str, right: &str) -> bool {
    base_name(left) == base_name(right) && plain(&job.locate(left)) == plain(&job.locate(right))
}
