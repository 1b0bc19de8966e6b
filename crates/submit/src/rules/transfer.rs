//! The files that go to a job and come back.

use std::collections::BTreeSet;

use kondor_classad::Value;

use super::Outcome;
use super::program::as_integer;
use crate::Refusal;
use crate::jobs::{Draft, Spellings};
use crate::macros::Given;
use crate::site::OVERHEAD_BYTES;
use crate::values::{self, KIB, is_url, split_files, split_remaps, unquote};

const INPUTS: Spellings = &["transfer_input_files", "TransferInputFiles"];
const OUTPUTS: Spellings = &["transfer_output_files", "TransferOutputFiles"];

fn tidy(list: &Given) -> String {
    Vec::from_iter(split_files(unquote(&list.text))).join(",")
}

pub fn inputs(job: &mut Draft) -> Outcome {
    if let Some(given) = job.command(INPUTS)? {
        let list = tidy(&given);
        if !list.is_empty() {
            job.set("TransferInput", list, &given);
        }
    }
    Ok(())
}

/// An empty list, written `""`, means that nothing comes back.
pub fn outputs(job: &mut Draft) -> Outcome {
    if let Some(given) = job.command(OUTPUTS)? {
        job.set("TransferOutput", tidy(&given), &given);
    }
    if let Some(given) = job.command(&["output_destination", "OutputDestination"])? {
        if !is_url(&given.text) {
            return Err(given
                .refuse("output_destination must be a URL")
                .way_round("For a folder, use initialdir or transfer_output_remaps."));
        }
        job.set("OutputDestination", given.text.as_str(), &given);
    }
    Ok(())
}

pub fn remaps(job: &mut Draft) -> Outcome {
    if let Some(given) = job.command(&["transfer_output_remaps", "TransferOutputRemaps"])? {
        let text = unquote(&given.text);
        if !split_remaps(text).map_err(|error| given.refuse(error))?.is_empty() {
            job.set("TransferOutputRemaps", text, &given);
        }
    }
    Ok(())
}

/// `should_transfer_files` and `when_to_transfer_output`.
pub fn mode(job: &mut Draft) -> Outcome {
    let should = job.command(&["should_transfer_files", "ShouldTransferFiles"])?;
    let when = job.command(&["when_to_transfer_output", "WhenToTransferOutput"])?;
    let should = should.map(|given| match given.text.to_ascii_uppercase().as_str() {
        "YES" | "TRUE" => Ok(("YES", given)),
        "NO" | "FALSE" => Ok(("NO", given)),
        "IF_NEEDED" => Ok(("IF_NEEDED", given)),
        _ => Err(invalid(&given, "ShouldTransferFiles", "YES, NO, or IF_NEEDED")),
    });
    let when = when.map(|given| match given.text.to_ascii_uppercase().as_str() {
        "ON_EXIT" | "NEVER" => Ok(("ON_EXIT", given)),
        "ON_EXIT_OR_EVICT" => Ok(("ON_EXIT_OR_EVICT", given)),
        "ON_SUCCESS" => Ok(("ON_SUCCESS", given)),
        _ => {
            Err(invalid(&given, "WhenToTransferOutput", "ON_EXIT, ON_SUCCESS, or ON_EXIT_OR_EVICT"))
        }
    });
    let (should, when) = (should.transpose()?, when.transpose()?);
    match (&should, &when) {
        (Some(("NO", given)), _) => {
            job.set("ShouldTransferFiles", "NO", given);
            return check_no_transfer(job, when.map(|(_, given)| given));
        }
        (Some(("IF_NEEDED", given)), Some(("ON_EXIT_OR_EVICT", _))) => {
            let reason = "\"when_to_transfer_output = ON_EXIT_OR_EVICT\" and \
                \"should_transfer_files = IF_NEEDED\" are incompatible.";
            return Err(given.refuse(reason).way_round("Set should_transfer_files = YES."));
        }
        (Some((mode, given)), _) => job.set("ShouldTransferFiles", *mode, given),
        (None, Some(("ON_EXIT_OR_EVICT", given))) => job.set("ShouldTransferFiles", "YES", given),
        (None, _) => job.default("ShouldTransferFiles", "IF_NEEDED"),
    }
    match when {
        Some((when, given)) => job.set("WhenToTransferOutput", when, &given),
        None => job.default("WhenToTransferOutput", "ON_EXIT"),
    }
    Ok(())
}

fn invalid(given: &Given, name: &str, choices: &str) -> Refusal {
    given
        .refuse(format!("invalid value ({}) for {name}.", given.text))
        .way_round(format!("It is one of {choices}."))
}

fn check_no_transfer(job: &mut Draft, when: Option<Given>) -> Outcome {
    let advice = "Remove this line, or set should_transfer_files = YES.";
    for spellings in [INPUTS, OUTPUTS] {
        if let Some(given) = job.command(spellings)?.filter(|given| !tidy(given).is_empty()) {
            let reason = format!(
                "you specified files you want Condor to transfer via \"{}\", but you disabled \
                 should_transfer_files.",
                spellings[0]
            );
            return Err(given.refuse(reason).way_round(advice));
        }
    }
    if let Some(given) = when {
        let reason = format!(
            "WhenToTransferOutput specified as {} yet ShouldTransferFiles defined as NO.",
            given.text
        );
        return Err(given.refuse(reason).way_round(advice));
    }
    if let Some((true, given)) = job.boolean(&["transfer_executable", "TransferExecutable"])? {
        let reason = "the executable is to be transferred, but should_transfer_files is NO.";
        return Err(given.refuse(reason).way_round(advice));
    }
    Ok(())
}

/// What the inputs take up, from which the default disk request follows. A missing one counts as 0.
pub fn sizes(job: &mut Draft) -> Outcome {
    let program =
        if let Some(Value::Int(size)) = job.constant("ExecutableSize") { size } else { 0 };
    let folder = job.string("Iwd").unwrap_or_default();
    let list = job.string("TransferInput").unwrap_or_default();
    let stdin = job.string("In").filter(|_| job.constant("TransferIn") != Some(false.into()));
    let mut total = program;
    for name in split_files(&list).chain(stdin.as_deref()) {
        job.macros.site.spend(folder.len() + name.len() + OVERHEAD_BYTES)?;
        total =
            total.saturating_add(as_integer(job.macros.site.kilobytes(&folder, name).unwrap_or(0)));
    }
    job.put("TransferInputSizeMB", as_integer(total.unsigned_abs().div_ceil(1024)), None);
    for (spellings, name, default) in
        [(&["disk_usage"], "DiskUsage", total), (&["image_size"], "ImageSize", program)]
    {
        let Some(given) = job.command(spellings)? else {
            job.put(name, default, None);
            continue;
        };
        let size = values::size(&given.text, KIB).filter(|size| *size > 0);
        let invalid =
            || given.refuse(format!("'{}' is not valid for {}", given.text, spellings[0]));
        job.set(name, size.ok_or_else(invalid)?, &given);
    }
    Ok(())
}

pub fn url_schemes(job: &mut Draft) -> Outcome {
    let [inputs, destination, remaps] =
        ["TransferInput", "OutputDestination", "TransferOutputRemaps"]
            .map(|name| job.string(name).filter(|text| text.contains("://")).unwrap_or_default());
    let remaps = split_remaps(&remaps).unwrap_or_default();
    let names = split_files(&inputs).chain([&*destination]).chain(remaps.iter().map(|it| &*it.to));
    let urls = names.filter(|name| is_url(name)).filter_map(|url| url.split(':').next());
    let schemes = BTreeSet::from_iter(urls.map(str::to_ascii_lowercase));
    if !schemes.is_empty() {
        job.put("WantTransferPluginMethods", Vec::from_iter(schemes).join(","), None);
    }
    Ok(())
}
