//! `+Name` and `MY.Name`, which win over every command.

use kondor_classad::{Value, is_attribute_name};

use super::Outcome;
use crate::jobs::Draft;
use crate::{MAX_CUSTOM_ATTRIBUTES, Refusal};

const PREFIX: &str = "MY.";

pub fn attributes(job: &mut Draft) -> Outcome {
    for macro_name in names(job, PREFIX)? {
        let Some(given) = job.macros.get(&macro_name)? else { continue };
        let name = &macro_name.as_str()[PREFIX.len()..];
        if !is_attribute_name(name) {
            return Err(given
                .refuse(format!("'{name}' can't name an attribute"))
                .way_round("Use letters, digits and _, and start with no digit."));
        }
        if given.text.is_empty() {
            job.set(name, Value::Undefined, &given);
        } else {
            job.set_expression(name, &given)?;
        }
        job.findings.custom.insert(name.into());
    }
    Ok(())
}

/// The commands with a prefix, each of which makes an attribute.
pub fn names(job: &mut Draft, prefix: &'static str) -> Result<Vec<kondor_classad::Name>, Refusal> {
    let names = job.macros.list(prefix);
    if names.len() > MAX_CUSTOM_ATTRIBUTES {
        return Err(Refusal::new(format!(
            "more than {MAX_CUSTOM_ATTRIBUTES} attributes are added"
        )));
    }
    Ok(names)
}
