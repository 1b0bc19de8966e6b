//! The ClassAds and expressions that the resources stand for.

mod amendment;
mod job;
mod per_job;
mod requests;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};

use kondor_classad::{Ad, Expr, ParseError, is_attribute_name};

use crate::{
    MAX_IMAGE_LENGTH,
    check::TooLittleMemory,
    quantity::{self, BadQuantity},
    schema::bounds::{MAX_ENTRIES, MAX_EXPRESSION_LENGTH, MAX_LABEL_LENGTH},
};
use amendment::MAX_EDITED_REQUESTS;
pub use amendment::amended_attributes;
pub use job::reserved_attributes;
pub use job::{job_ad, variant_ad};
pub use rules::Rules;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{field}: {problem}")]
pub struct BadExpression {
    /// Such as `job.requirements`, or in a node group `policy.start`.
    pub field: String,
    pub problem: Problem,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Problem {
    #[error(transparent)]
    Syntax(#[from] ParseError),
    #[error(transparent)]
    Quantity(#[from] BadQuantity),
    #[error("the name is a reserved word, or not made of letters, digits and '_'")]
    BadName,
    #[error("the name is longer than {MAX_LABEL_LENGTH} characters")]
    LongName,
    #[error("names ignore case, and another differs from this one only in that")]
    Repeated,
    #[error("can name at most {MAX_ENTRIES} attributes")]
    TooManyAttributes,
    #[error("must be at most {MAX_EXPRESSION_LENGTH} characters")]
    LongExpression,
    #[error("Kondor sets this attribute itself")]
    Reserved,
    #[error(
        "reads {attribute}{}, which differs between a batch's jobs, so matching can't see it",
        .through.as_ref().map(|it| format!(" through the attribute {it}")).unwrap_or_default()
    )]
    PerJob { attribute: &'static str, through: Option<String> },
    #[error("must name an image, with no spaces and at most {MAX_IMAGE_LENGTH} characters")]
    BadImage,
    #[error(
        "is not cpu, memory, ephemeral-storage, hugepages-SIZE or a name such as nvidia.com/gpu"
    )]
    UnknownResource,
    #[error("can name at most {MAX_EDITED_REQUESTS} resources")]
    TooManyRequests,
    #[error("must be at most {} characters", quantity::MAX_LENGTH)]
    LongAmount,
    #[error(transparent)]
    Memory(#[from] TooLittleMemory),
    #[error("must be a whole number")]
    Fraction,
}

impl BadExpression {
    fn new(field: impl Into<String>, problem: impl Into<Problem>) -> Self {
        Self { field: field.into(), problem: problem.into() }
    }
}

fn parse(field: &str, text: &str) -> Result<Expr, BadExpression> {
    text.parse().map_err(|error: ParseError| BadExpression::new(field, error))
}

fn parse_attributes(
    field: &str,
    attributes: &BTreeMap<String, String>,
    reserved: &[&str],
) -> Result<Ad, BadExpression> {
    check_names(field, attributes, reserved)?;
    let attribute = |(name, text): (&String, &String)| {
        Ok((name.clone(), parse(&format!("{field}.{name}"), text)?))
    };
    attributes.iter().map(attribute).collect()
}

fn check_names(
    field: &str,
    attributes: &BTreeMap<String, String>,
    reserved: &[&str],
) -> Result<(), BadExpression> {
    let mut seen = BTreeSet::new();
    for name in attributes.keys() {
        let problem = if !is_attribute_name(name) {
            Problem::BadName
        } else if name.len() > MAX_LABEL_LENGTH {
            Problem::LongName
        } else if reserved.iter().any(|it| it.eq_ignore_ascii_case(name)) {
            Problem::Reserved
        } else if !seen.insert(name.to_ascii_lowercase()) {
            Problem::Repeated
        } else {
            continue;
        };
        return Err(BadExpression::new(format!("{field}.{}", name.escape_debug()), problem));
    }
    Ok(())
}
