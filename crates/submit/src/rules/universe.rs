//! The universe and the image.

use super::Outcome;
use crate::Refusal;
use crate::jobs::Draft;
use crate::macros::Given;
use crate::values::unquote;

/// Docker and container jobs have this number too.
const VANILLA: i64 = 5;

pub const USE_A_REGISTRY: &str =
    "Push the image to a registry, and write `container_image = docker://NAME`.";

pub fn universe(job: &mut Draft) -> Outcome {
    job.put("JobUniverse", VANILLA, None);
    let universe = job.command(&["universe", "JobUniverse"])?;
    let name = universe.as_ref().map_or("vanilla".into(), |given| given.text.to_ascii_lowercase());
    if let Some(given) = &universe
        && !matches!(name.as_str(), "vanilla" | "5" | "docker" | "container")
    {
        return Err(unsupported(&name, given));
    }
    let refuse =
        |reason| Refusal::new(reason).at(universe.as_ref().and_then(|it| it.location.as_ref()));
    let docker = job.command(&["docker_image", "DockerImage"])?;
    let container = job.command(&["container_image", "ContainerImage"])?;
    let given = match (name.as_str(), docker, container) {
        ("docker", _, Some(given)) => {
            return Err(given.refuse("docker universe does not allow use of container_image."));
        }
        (_, Some(_), Some(given)) => {
            return Err(given.refuse("cannot declare both docker_image and container_image"));
        }
        ("docker", None, None) => return Err(refuse("docker jobs require a docker_image")),
        ("container", None, None) => {
            return Err(refuse("container jobs require a container_image or docker_image"));
        }
        (_, None, None) => return Ok(()),
        (_, Some(given), None) => {
            job.set("DockerImage", unquote(&given.text), &given);
            given
        }
        (_, None, Some(given)) => {
            let image = unquote(&given.text);
            if !image.starts_with("docker://") {
                let reason = format!("Kondor can't run '{image}', which names an Apptainer image");
                return Err(given.refuse(reason).way_round(USE_A_REGISTRY));
            }
            job.set("ContainerImage", image, &given);
            job.set("ContainerImageSource", "docker", &given);
            given
        }
    };
    if name == "docker" {
        job.set("WantDocker", true, &given);
    } else {
        job.set("WantContainer", true, &given);
        job.set("WantDockerImage", true, &given);
    }
    Ok(())
}

fn unsupported(name: &str, given: &Given) -> Refusal {
    let advice = match name {
        "grid" | "globus" | "9" => "Use the vanilla universe to run the job in this pool.",
        "parallel" | "mpi" | "11" => {
            "Use the vanilla universe with request_cpus for one machine, or a JobSet for several."
        }
        "local" | "scheduler" | "7" | "12" => {
            "Run the program on this machine yourself, or use the vanilla universe."
        }
        "java" | "10" => "Use the container universe with an image that has Java.",
        "vm" | "13" => "Use the container universe.",
        "standard" | "1" => "Use the vanilla universe.",
        _ => return given.refuse(format!("I don't know about the '{}' universe.", given.text)),
    };
    given.refuse(format!("'{}' is not a supported universe.", given.text)).way_round(advice)
}
