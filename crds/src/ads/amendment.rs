//! An edit of chosen jobs passes no CRD, so it is checked here.

use std::collections::BTreeMap;

use kondor_classad::{Ad, Scope};

use super::{
    BadExpression, Problem, parse_attributes, per_job::parse_for_matching, requests,
    reserved_attributes,
};
use crate::{
    MAX_IMAGE_LENGTH,
    check::enough_memory,
    quantity,
    queue::Edits,
    schema::bounds::{MAX_ENTRIES, MAX_EXPRESSION_LENGTH},
};

const MAX_RESOURCE_NAME_LENGTH: usize = 317;
pub(super) const MAX_EDITED_REQUESTS: usize = 16;

/// The attributes of a job's ad that the edits change, and no others.
pub fn amended_attributes(edits: &Edits) -> Result<Ad, BadExpression> {
    if edits.requests.len() > MAX_EDITED_REQUESTS {
        return Err(BadExpression::new("requests", Problem::TooManyRequests));
    }
    let amounts = edits.requests.iter().map(|(name, amount)| (name.as_str(), amount.as_str()));
    for (name, amount) in amounts.clone() {
        check_request(name, amount)
            .map_err(|it| BadExpression::new(format!("requests.{}", name.escape_debug()), it))?;
    }
    let mut ad = attributes(&edits.attributes)?;
    ad.extend(requests::attributes("requests", amounts)?);
    if let Some(image) = &edits.image {
        if !is_word(image, MAX_IMAGE_LENGTH) {
            return Err(BadExpression::new("image", Problem::BadImage));
        }
        ad.insert("DockerImage", image.as_str());
    }
    if let Some(priority) = edits.priority {
        ad.insert("JobPrio", i64::from(priority));
    }
    Ok(ad)
}

fn attributes(given: &BTreeMap<String, String>) -> Result<Ad, BadExpression> {
    if given.len() > MAX_ENTRIES {
        return Err(BadExpression::new("attributes", Problem::TooManyAttributes));
    }
    let field = |name: &str| format!("attributes.{}", name.escape_debug());
    if let Some((name, _)) = given.iter().find(|it| it.1.chars().count() > MAX_EXPRESSION_LENGTH) {
        return Err(BadExpression::new(field(name), Problem::LongExpression));
    }
    let is_for_matching =
        |name: &str| ["Requirements", "Rank"].iter().any(|it| it.eq_ignore_ascii_case(name));
    let mut reserved = reserved_attributes();
    reserved.retain(|name| !is_for_matching(name));
    let ad = parse_attributes("attributes", given, &reserved)?;
    for (name, text) in given.iter().filter(|(name, _)| is_for_matching(name)) {
        parse_for_matching(&field(name), text, &ad, Scope::My)?;
    }
    Ok(ad)
}

fn check_request(name: &str, amount: &str) -> Result<(), Problem> {
    let is_extended = name.contains('/');
    let is_standard =
        matches!(name, "cpu" | "memory" | "ephemeral-storage") || name.starts_with("hugepages-");
    if !(is_standard || is_extended) || !is_word(name, MAX_RESOURCE_NAME_LENGTH) {
        return Err(Problem::UnknownResource);
    }
    if amount.len() > quantity::MAX_LENGTH {
        return Err(Problem::LongAmount);
    }
    match quantity::parse(amount, 3)? {
        _ if name == "memory" => Ok(enough_memory(amount)?),
        thousandths if is_extended && thousandths % 1000 != 0 => Err(Problem::Fraction),
        _ => Ok(()),
    }
}

fn is_word(text: &str, max_length: usize) -> bool {
    (1..=max_length).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic())
}
