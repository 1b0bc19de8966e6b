//! Requirements and rank, and the attributes that matching sees.

use kondor_classad::{Expr, Name, Scope};
use kondor_crds::ads::reserved_attributes;
use kondor_protocol::ads::JOB_STATE_ATTRIBUTES;
use kondor_submit::Refusal;
use serde_json::json;

use super::{Purpose, job::Job, part::Part, place::local_program};

/// A machine's means of running containers and moving files, which every slot has.
const ABILITIES: [&str; 8] = [
    "FileSystemDomain",
    "HasContainer",
    "HasDocker",
    "HasDockerURL",
    "HasFileTransfer",
    "HasFileTransferPluginMethods",
    "HasSingularity",
    "UidDomain",
];
/// Half of what a JobBatch may have, which leaves room for those that the job's expressions read.
const MAX_OFFERED_ATTRIBUTES: usize = 32;
const MAX_OFFERED_BYTES: usize = 1024;
const MAX_NAME_BYTES: usize = 63;

pub fn preferences(job: &Job, part: &mut Part) -> Result<(), Refusal> {
    let mut clauses = Vec::new();
    for clause in job.requirements().map(Expr::conjuncts).unwrap_or_default() {
        if !reads_only(&clause, &ABILITIES) && is_usable(job, part, "Requirements", &clause)? {
            clauses.push(clause);
        }
    }
    clauses.extend(architecture(job).filter(|clause| !clauses.contains(clause)));
    match Vec::from_iter(clauses.iter().map(Expr::to_string)).as_slice() {
        [] => {}
        [clause] => part.set("requirements", clause.as_str()),
        several => part.set("requirements", format!("({})", several.join(") && ("))),
    }
    if let Some(rank) = job.expr("Rank")
        && rank.reads() != Default::default()
        && is_usable(job, part, "Rank", rank)?
    {
        part.set("rank", rank.to_string());
    }
    if let Some(priority) = job.number::<i32>("JobPrio")?.filter(|it| *it != 0) {
        part.set("priority", priority);
    }
    Ok(())
}

/// HTCondor's clause that keeps a program of the submit host to machines that can run it.
fn architecture(job: &Job) -> Option<Expr> {
    local_program(job).filter(|_| job.site.purpose == Purpose::Queue)?;
    job.expr("Requirements")?.conjuncts().into_iter().find(|clause| reads_only(clause, &["Arch"]))
}

fn reads_only(clause: &Expr, names: &[&str]) -> bool {
    let references = clause.reads().references;
    !references.is_empty() && references.iter().all(|it| is_among(&it.name, names))
}

fn is_usable(job: &Job, part: &mut Part, attribute: &str, expr: &Expr) -> Result<bool, Refusal> {
    if let Some(name) = names_read(job, expr).find(is_state) {
        let text = format!("{expr} is left out, since matching can't see a job's {name}");
        part.warnings.push(job.warning(attribute, text));
        return Ok(false);
    }
    show_attributes(job, part, attribute, expr).map(|()| true)
}

/// Lets matching see the job's attributes that this expression reads.
pub fn show_attributes(
    job: &Job,
    part: &mut Part,
    attribute: &str,
    expr: &Expr,
) -> Result<(), Refusal> {
    if let Some(name) = names_read(job, expr).find(|it| is_state(it) || is_among(it, &["ProcId"])) {
        return Err(job
            .refusal(attribute, format!("{expr} reads {name}, which matching can't see"))
            .way_round("Use a macro such as $(Process), which is replaced at submission."));
    }
    let reserved = reserved_attributes();
    for (name, definition) in job.read_by(expr).iter().filter(|it| !is_among(it.0, &reserved)) {
        part.set("attributes", json!({name.as_str(): definition.to_string()}));
    }
    Ok(())
}

/// Those of the job's ad that an expression can read, whether or not it has them yet.
fn names_read(job: &Job, expr: &Expr) -> impl Iterator<Item = Name> {
    let (own, reserved) = (job.read_by(expr), reserved_attributes());
    // Kondor has values of its own for the reserved ones, whatever the file computes them from.
    let definitions = own.iter().filter(|it| !is_among(it.0, &reserved)).map(|it| it.1);
    let references = definitions.chain([expr]).flat_map(|expr| expr.reads().references);
    Vec::from_iter(references.filter(|it| it.scope != Scope::Target).map(|it| it.name)).into_iter()
}

/// Shows the Pool's policy those of the file's own attributes that all the jobs agree in.
pub fn offer_attributes(job: &Job, part: &mut Part, names: &[&Name]) {
    let reserved = reserved_attributes();
    let fitting = names.iter().filter_map(|name| {
        let text = job.expr((*name).clone())?.to_string();
        let fits = text.len() <= MAX_OFFERED_BYTES && name.as_str().len() <= MAX_NAME_BYTES;
        (fits && !is_among(name, &reserved)).then_some((name.as_str(), text))
    });
    for (name, text) in fitting.take(MAX_OFFERED_ATTRIBUTES) {
        part.set("attributes", json!({name: text}));
    }
}

/// Whether the schedd sets it as the job goes along.
pub fn is_state(name: &Name) -> bool {
    is_among(name, JOB_STATE_ATTRIBUTES) || is_among(name, &["NumJobStarts"])
}

pub fn is_among(name: &Name, names: &[&str]) -> bool {
    names.iter().any(|it| it.eq_ignore_ascii_case(name.as_str()))
}
