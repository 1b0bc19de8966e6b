//! Matching is done for a batch as a whole, so it can't read what tells one job from another.

use std::collections::BTreeSet;

use kondor_classad::{Ad, Expr, Name, Reference, Scope};
use kondor_protocol::ads::JOB_STATE_ATTRIBUTES;

use super::{BadExpression, Problem, parse};

pub fn attributes() -> impl Iterator<Item = &'static str> {
    ["ProcId", "NumJobStarts"].into_iter().chain(JOB_STATE_ATTRIBUTES.iter().copied())
}

/// Parses an expression that matching evaluates. `own` holds the attributes that the user has
/// written beside it, and `job` is the prefix by which it names the job's ad.
pub fn parse_for_matching(
    field: &str,
    text: &str,
    own: &Ad,
    job: Scope,
) -> Result<Expr, BadExpression> {
    let expr = parse(field, text)?;
    let mut seen = BTreeSet::new();
    let mut unread: Vec<(&Expr, Option<Name>)> = vec![(&expr, None)];
    while let Some((next, through)) = unread.pop() {
        for Reference { scope, name, .. } in next.reads().references {
            if let Some(definition) = own.get(&name).filter(|_| scope != Scope::Target) {
                if seen.insert(name.clone()) {
                    unread.push((definition, Some(name)));
                }
            } else if (scope == job || scope == Scope::Either)
                && let Some(attribute) = attributes().find(|it| name == Name::from(*it))
            {
                let through = through.map(|it| it.to_string());
                return Err(BadExpression::new(field, Problem::PerJob { attribute, through }));
            }
        }
    }
    Ok(expr)
}
