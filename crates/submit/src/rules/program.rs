//! What a job runs, and where from.

use super::Outcome;
use crate::jobs::Draft;
use crate::values::{self, join_words};
use crate::{Entry, Refusal};

pub fn folder(job: &mut Draft) -> Outcome {
    let Some(given) = job.command(&["initialdir", "Iwd", "initial_dir", "job_iwd"])? else {
        job.default("Iwd", job.macros.site.folder.clone());
        return Ok(());
    };
    let path = job.macros.site.absolute(&given.text);
    if !matches!(job.macros.site.host.inspect(path.as_ref()), Ok(Entry::Folder)) {
        return Err(given.refuse(format!("No such directory: {path}")));
    }
    job.set("Iwd", path, &given);
    Ok(())
}

/// A relative name starts from the submit folder, whatever `initialdir` is.
pub fn executable(job: &mut Draft) -> Outcome {
    if let Some(shell) = job.command(&["shell"])? {
        job.set("Cmd", "/bin/sh", &shell);
        job.set("TransferExecutable", false, &shell);
        job.put("ExecutableSize", 0, None);
        return Ok(());
    }
    let Some(given) = job.command(&["executable", "Cmd"])? else {
        if !job.is_true("WantDocker") && !job.is_true("WantContainer") {
            return Err(Refusal::new("No 'executable' parameter was provided"));
        }
        job.put("Cmd", "", None);
        job.put("TransferExecutable", false, None);
        job.put("ExecutableSize", 0, None);
        return Ok(());
    };
    let site = &mut job.macros.site;
    let size = site.kilobytes(&site.folder.clone(), &given.text);
    job.put("ExecutableSize", as_integer(size.clone().unwrap_or(0)), None);
    if let Some((false, line)) = job.boolean(&["transfer_executable", "TransferExecutable"])? {
        job.set("Cmd", given.text.as_str(), &given);
        job.set("TransferExecutable", false, &line);
        return Ok(());
    }
    let size = if values::is_url(&given.text) { Err("it is a URL".into()) } else { size };
    size.map_err(|why| {
        given
            .refuse(format!("Can't access executable file {}: {why}", given.text))
            .way_round("If the program is in the job's image, add `transfer_executable = false`.")
    })?;
    job.set("Cmd", job.macros.site.absolute(&given.text), &given);
    if job.inherited("TransferExecutable").is_some() {
        job.put("TransferExecutable", true, None);
    }
    Ok(())
}

pub fn as_integer(size: u64) -> i64 {
    size.try_into().unwrap_or(i64::MAX)
}

pub fn arguments(job: &mut Draft) -> Outcome {
    let given = job.command(&["arguments", "Args"])?;
    if let Some(shell) = job.command(&["shell"])? {
        job.set("Arguments", join_words(["-c", &shell.text]), &shell);
        return Ok(());
    }
    let Some(given) = given else {
        if job.inherited("Args").is_none() {
            job.default("Arguments", "");
        }
        return Ok(());
    };
    let arguments = values::arguments(&given.text).map_err(|error| {
        given.refuse(format!("{error}\nThe full arguments you specified were: {}", given.text))
    })?;
    if !arguments.is_new_syntax {
        job.set("Args", arguments.words.join(" "), &given);
    }
    // `Arguments` wins over `Args`, so an inherited one must not stay.
    if arguments.is_new_syntax || job.inherited("Arguments").is_some() {
        job.set("Arguments", join_words(&arguments.words), &given);
    }
    Ok(())
}
