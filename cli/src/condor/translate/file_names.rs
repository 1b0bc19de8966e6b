//! `$$([ProcId + 1])` and the like in the names of files, which the submit host must know.

use kondor_classad::{Expr, Name, Value};
use kondor_submit::{Piece, Refusal, Submission, match_time_pieces};

use super::{
    Site,
    job::{Job, text_of},
    room::Room,
};

const ATTRIBUTES: [&str; 7] =
    ["Cmd", "In", "Out", "Err", "TransferInput", "TransferOutput", "TransferOutputRemaps"];

/// Replaces in the ads each `$$(…)` of a file's name that needs no machine.
pub fn settle(submission: &mut Submission, site: &Site, room: &mut Room) -> Result<(), Refusal> {
    for attribute in ATTRIBUTES {
        let name = Name::from(attribute);
        let shared = submission.ad(0).and_then(|ad| ad.string(attribute));
        let is_shared_open = shared.is_some_and(|text| has_reference(&text));
        for index in 0..submission.jobs.len() {
            let is_own = submission.jobs[index].own.get(&name).is_some();
            if (is_shared_open || is_own)
                && let Some(ad) = submission.ad(index)
                && let Some(text) = ad.string(attribute).filter(|text| has_reference(text))
            {
                let text = settled(&Job::new(submission, ad, site), attribute, &text)?;
                room.take(text.len())?;
                submission.jobs[index].own.insert(name.clone(), text);
            }
        }
    }
    Ok(())
}

fn settled(job: &Job, attribute: &str, text: &str) -> Result<String, Refusal> {
    let pieces = job.checked(attribute, match_time_pieces(text))?;
    let texts = pieces.into_iter().map(|piece| match piece {
        Piece::Text("$$") => Ok("$$(DOLLARDOLLAR)".into()),
        Piece::Text(text) => Ok(text.into()),
        Piece::Attribute { name, default: None } => Ok(format!("$$({name})")),
        Piece::Attribute { name, default: Some(default) } => Ok(format!("$$({name}:{default})")),
        Piece::Expression(expr) => computed(job, attribute, &expr),
    });
    texts.collect()
}

fn computed(job: &Job, attribute: &str, expr: &Expr) -> Result<String, Refusal> {
    match job.without_machine(expr) {
        None => Ok(format!("$$([{expr}])")),
        Some(value @ (Value::Undefined | Value::Error)) => Err(job
            .refusal(attribute, format!("$$([{expr}]) can't name a file: it gives {value}"))
            .way_round("Use attributes that the job has when it is submitted, such as ProcId.")),
        Some(value) => Ok(text_of(&value)),
    }
}

fn has_reference(text: &str) -> bool {
    text.contains("$$(")
}

/// Refuses the name of a file to be written on the submit host, if it still needs a machine.
pub fn check_known(job: &Job, attribute: &str, name: &str) -> Result<(), Refusal> {
    if !has_reference(name) {
        return Ok(());
    }
    Err(job
        .refusal(attribute, format!("the name {name} must be known before a machine is chosen"))
        .way_round(
            "Name the file by $(Process) or an item, and have the job print the machine's value.",
        ))
}
