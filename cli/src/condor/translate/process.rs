//! The container, the command and the environment.

use std::path::Path;

use kondor_submit::Refusal;
use serde_json::json;

use super::{
    Purpose,
    job::{Job, base_name, plain},
    part::Part,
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
    let mut args = Vec::new();
    for word in job.arguments()? {
        args.push(part.matched(job, "Arguments", &word)?);
    }
    if let Some(program) = program(job)? {
        let program = part.matched(job, "Cmd", &program)?;
        match own_image(job).is_none() || job.is("DockerOverrideEntrypoint") {
            true => part.set("command", [program]),
            false => args.insert(0, program),
        }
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

pub fn environment(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let mut variables = Vec::new();
    let declared = job.declared_environment()?;
    let inherited = job.imported_environment().iter().filter(|(name, value)| {
        declared.iter().all(|it| it.0 != **name) && !is_of_submit_host(job, name, value)
    });
    let inherited = inherited.map(|(name, value)| (name, value, true));
    for (name, value, is_inherited) in
        inherited.chain(declared.iter().map(|it| (&it.0, &it.1, false)))
    {
        let is_printable = name.bytes().all(|it| matches!(it, b' '..=b'~'));
        if !is_printable || name.len() > MAX_VARIABLE_NAME_BYTES {
            let text = format!("{name:?} is left out: a container can't have such a variable");
            part.warnings.push(job.warning("Environment", text));
            continue;
        }
        let value = match (is_inherited, name.as_str()) {
            // The image's programs must still be found.
            (true, "PATH") => part.hole(value) + ":$(PATH)",
            (true, _) => part.hole(value),
            (false, _) => part.matched(job, "Environment", value)?,
        };
        variables.push(json!({"name": name, "value": value}));
    }
    part.set_list("env", variables);
    Ok(())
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
        && base_name(output) == base_name(error)
        && plain(&job.locate(output)) == plain(&job.locate(error))
    {
        part.set("mergeStderr", true);
    }
    if job.site.purpose == Purpose::Queue && (output.is_some() || error.is_some()) {
        part.set("keepWholeLogs", true);
    }
    Ok(())
}
