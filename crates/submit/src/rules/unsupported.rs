//! What HTCondor does and Kondor does not.

use super::Outcome;
use super::universe::USE_A_REGISTRY;
use crate::Refusal;
use crate::jobs::{Draft, Spellings};

/// Commands without which a job would do something else than was meant, and the way round.
const REFUSED: &[(Spellings, &str)] = &[
    (
        &[
            "deferral_time",
            "cron_minute",
            "cron_hour",
            "cron_day_of_month",
            "cron_month",
            "cron_day_of_week",
        ],
        "Run condor_submit at that time, or submit with `hold = true` and release the jobs then.",
    ),
    (
        &[
            "use_x509userproxy",
            "x509userproxy",
            "use_scitokens",
            "scitokens_file",
            "use_oauth_services",
            "aws_access_key_id_file",
            "s3_access_key_id_file",
            "gs_access_key_id_file",
            "docker_send_credentials",
        ],
        "Put the credential in a Secret, and name it in the JobBatch that `kubectl kondor convert` prints.",
    ),
    (
        &["checkpoint_exit_code"],
        "Have the job save its state on SIGTERM, and list it in transfer_checkpoint_files.",
    ),
    (&["checkpoint_destination"], "Remove the line: checkpoints are kept by the access point."),
    (
        &["container_service_names"],
        "Use a Deployment and a Service for a program that is to be reached.",
    ),
    (&["encrypt_execute_directory"], "Have the nodes' disks encrypted, and remove the line."),
    (&["log_xml"], "Remove the line: the log is written as text."),
    (&["noop_job"], "Leave the job out, or run /bin/true."),
    (&["output_directory"], "Use initialdir or transfer_output_remaps."),
    (&["remote_initialdir"], "Change the folder in the job's script."),
    (&["transfer_plugins"], "Fetch the files in the job's script."),
    (&["arguments2", "environment2"], "Write it without the 2, with its value in double quotes."),
];

/// Those that are harmless to leave out, and that give the ad nothing.
const IGNORED: Spellings = &[
    "buffer_block_size",
    "buffer_size",
    "container_is_common",
    "copy_to_spool",
    "cuda_version",
    "dont_encrypt_input_files",
    "dont_encrypt_output_files",
    "encrypt_input_files",
    "encrypt_output_files",
    "erase_output_and_error_on_restart",
    "hold_kill_sig",
    "job_machine_attrs_history_length",
    "jobset",
    "kill_sig",
    "load_profile",
    "manifest",
    "manifest_dir",
    "match_list_length",
    "mount_under_scratch",
    "remove_kill_sig",
    "skip_if_dataflow",
    "starter_debug",
    "starter_log",
    "submit_event_user_notes",
    "transfer_container",
    "ulog_execute_attrs",
];

pub fn commands(job: &mut Draft) -> Outcome {
    for (names, advice) in REFUSED {
        for name in *names {
            let given = job.command(std::slice::from_ref(name))?;
            if let Some(given) = given.filter(|given| !given.text.eq_ignore_ascii_case("false")) {
                return Err(given
                    .refuse(format!("Kondor does not support {name}"))
                    .way_round(*advice));
            }
        }
    }
    for name in IGNORED {
        if job.command(std::slice::from_ref(name))?.is_some() {
            job.findings.ignored.insert(name);
        }
    }
    Ok(())
}

/// Many sites choose an Apptainer image by this attribute. It may name an OCI image too.
pub fn attributes(job: &mut Draft) -> Outcome {
    let Some(image) = job.string("SingularityImage").filter(|it| !it.starts_with("docker://"))
    else {
        return Ok(());
    };
    let origin = job.attribute("SingularityImage").and_then(|setting| setting.origin.as_ref());
    Err(Refusal::new(format!("Kondor can't run '{image}', which names an Apptainer image"))
        .at(origin)
        .way_round(USE_A_REGISTRY))
}
