//! `Requirements`: the user's, and a clause for each need that those do not mention.

use kondor_classad::{Name, Value};

use super::Outcome;
use crate::jobs::Draft;
use crate::macros::{ARCH, Given};
use crate::values;

struct Clauses {
    all: Vec<String>,
    mentioned: Vec<Name>,
}

impl Clauses {
    fn mentions(&self, names: &[&str]) -> bool {
        names.iter().any(|&name| self.mentioned.contains(&name.into()))
    }

    fn add(&mut self, clause: impl Into<String>) {
        self.all.push(clause.into());
    }
}

pub fn requirements(job: &mut Draft) -> Outcome {
    if let Some(given) = job.command(&["MY.Requirements"])? {
        job.findings.requirements = Some(job.parse("Requirements", &given.text, None)?);
        return Ok(());
    }
    let mut clauses = Clauses { all: Vec::new(), mentioned: Vec::new() };
    let given = job.command(&["requirements"])?;
    job.findings.requirements = None;
    if let Some(given) = &given {
        let expr = job.parse("Requirements", &given.text, given.location.as_ref())?;
        clauses.mentioned.extend(expr.reads().references.into_iter().map(|read| read.name));
        clauses.add(format!("({})", given.text));
        job.findings.requirements = Some(expr);
    }
    platform(job, &mut clauses);
    resources(job, &mut clauses);
    files(job, &mut clauses);
    let location = given.and_then(|given| given.location);
    job.set_expression("Requirements", &Given { text: clauses.all.join(" && "), location })
}

fn platform(job: &mut Draft, clauses: &mut Clauses) {
    if !clauses.mentions(&["Arch"]) {
        clauses.add(format!("(TARGET.Arch == \"{ARCH}\")"));
    }
    let system =
        ["OpSys", "OpSysAndVer", "OpSysLongName", "OpSysShortName", "OpSysName", "OpSysLegacy"];
    if job.is_true("WantDocker") {
        clauses.add("TARGET.HasDocker");
    } else if job.is_true("WantContainer") {
        clauses.add("TARGET.HasContainer && TARGET.HasDockerURL");
    } else if !clauses.mentions(&system) {
        clauses.add("(TARGET.OpSys == \"LINUX\")");
    }
}

fn resources(job: &mut Draft, clauses: &mut Clauses) {
    let mut exceeds = |name, least| {
        let amount = values::constant(&job.attribute(name)?.expr).and_then(|it| it.as_number());
        Some(amount.is_none_or(|amount| amount > least))
    };
    match exceeds("RequestDisk", 0.0) {
        Some(true) => clauses.add("(TARGET.Disk >= RequestDisk)"),
        Some(false) => {}
        None => clauses.add("(TARGET.Disk >= DiskUsage)"),
    }
    if exceeds("RequestMemory", 1.0) == Some(true) {
        clauses.add("(TARGET.Memory >= RequestMemory)");
    }
    if exceeds("RequestCpus", 1.0) == Some(true) && !clauses.mentions(&["Cpus"]) {
        clauses.add("(TARGET.Cpus >= RequestCpus)");
    }
    for (name, expr) in job.attributes("Request") {
        let tag = &name.as_str()["Request".len()..];
        let is_done = ["Disk", "Memory", "Cpus"].iter().any(|done| done.eq_ignore_ascii_case(tag));
        if is_done || !kondor_classad::is_attribute_name(tag) || clauses.mentions(&[tag]) {
            continue;
        }
        match values::constant(&expr) {
            Some(Value::String(_)) => clauses.add(format!("regexp({name}, TARGET.{tag})")),
            Some(amount) if amount.as_number().is_none_or(|amount| amount <= 0.0) => {}
            _ if job.attribute(&format!("Require{tag}")).is_some() => {
                clauses.add(format!(
                    "(countMatches(MY.Require{tag}, TARGET.Available{tag}) >= {name})"
                ));
            }
            _ => clauses.add(format!("(TARGET.{tag} >= {name})")),
        }
    }
}

fn files(job: &mut Draft, clauses: &mut Clauses) {
    const SHARED: &str = "(TARGET.FileSystemDomain == MY.FileSystemDomain)";
    let mode = job.string("ShouldTransferFiles").unwrap_or_default();
    if &*mode == "NO" {
        if !clauses.mentions(&["FileSystemDomain"]) {
            clauses.add(SHARED);
        }
        return;
    }
    if clauses.mentions(&["HasFileTransfer"]) {
        return;
    }
    let mut transfer = String::from("TARGET.HasFileTransfer");
    if job.attribute("TransferCheckpoint").is_some()
        || job.is_true("PreserveRelativePaths")
        || job.string("WhenToTransferOutput").as_deref() == Some("ON_SUCCESS")
    {
        transfer += r#" && versioncmp(split(TARGET.CondorVersion)[1], "8.9.7") >= 0"#;
    }
    for scheme in values::split_files(&job.string("WantTransferPluginMethods").unwrap_or_default())
    {
        let scheme = Value::from(scheme);
        transfer +=
            &format!(" && stringListIMember({scheme}, TARGET.HasFileTransferPluginMethods)");
    }
    clauses.add(match &*mode == "YES" || clauses.mentions(&["FileSystemDomain"]) {
        true => format!("({transfer})"),
        false => format!("({SHARED} || ({transfer}))"),
    });
}
