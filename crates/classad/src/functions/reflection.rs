//! Functions that take an expression, not its value.

use std::collections::BTreeSet;

use super::conversions::{string, unparsed};
use super::patterns::Pattern;
use super::site::{Outcome, Site, list, text};
use crate::eval::{Frame, Implicit, Val};
use crate::expr::{Node, Side};
use crate::{Expr, Name, Scope};

pub(super) fn if_then_else<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [condition, then, otherwise] = &site.call.arguments[..] else { return Err(Val::Error) };
    Ok(site.evaluator.choose([condition, then, otherwise], site.frame))
}

pub(super) fn eval<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let source = site.argument(0);
    let source = string(site, source).or(Err(Val::Error))?;
    site.spend(source.len())?;
    let expr = site.evaluator.keep_expr(source.parse().or(Err(Val::Error))?);
    Ok(site.evaluator.eval(expr, site.frame))
}

pub(super) fn unparse<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let found = match site.call.arguments.first().map(Expr::node) {
        Some(Node::Attribute(name)) => site.frame.ad.get(name),
        Some(Node::Select(..) | Node::Absolute(_) | Node::Side(..)) => None,
        _ => return Err(Val::Error),
    };
    let written = found.map(|expr| unparsed(site, expr)).transpose()?;
    site.string(&written.unwrap_or_default())
}

/// An attribute's expression, and the ad or record that it is in.
type Found<'a> = (&'a Expr, &'a Frame<'a>);

/// The attribute that the first argument names, or None if it names nothing. Any argument that
/// is not a reference stands for itself, in `Err`.
fn referent<'a>(site: &mut Site<'_, 'a>) -> Result<Option<Found<'a>>, Option<&'a Expr>> {
    let argument = site.call.arguments.first();
    let (name, frame) = match argument.map(Expr::node) {
        Some(Node::Attribute(name)) => {
            let other = site.evaluator.side(Side::Target, site.frame);
            let is_near = site.evaluator.find(name.key(), site.frame).is_some();
            (name, if is_near { site.frame } else { other })
        }
        Some(Node::Absolute(name)) => (name, site.frame.root()),
        Some(Node::Select(base, name)) => match site.evaluator.eval(base, site.frame) {
            Val::Record(record) => (name, site.evaluator.keep_frame(record)),
            _ => return Ok(None),
        },
        _ => return Err(argument),
    };
    Ok(site.evaluator.find(name.key(), frame))
}

pub(super) fn unresolved<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let found = referent(site).or(Err(Val::Error))?.ok_or(Val::Undefined)?;
    let names = missing_names(site, found)?;
    let Some(source) = site.optional(1) else {
        return site.string(&Vec::from_iter(names.iter().map(Name::as_str)).join(","));
    };
    let pattern = Pattern::of_call(site, text(source)?, "i", [1, 1])?;
    for name in names {
        if pattern.is_match(site, name.as_str())? {
            return Ok(Val::Bool(true));
        }
    }
    Ok(Val::Bool(false))
}

/// What an attribute reads, at any remove, that is not defined. Only `TARGET.` reaches the other ad.
fn missing_names<'a>(site: &mut Site<'_, 'a>, start: Found<'a>) -> Outcome<'a, BTreeSet<Name>> {
    let (mut missing, mut followed) = (BTreeSet::new(), BTreeSet::new());
    let mut pending = vec![start];
    while let Some((expr, home)) = pending.pop() {
        site.spend(expr.weight())?;
        for reference in expr.reads().references {
            let name = reference.name;
            let side = if reference.scope == Scope::Target { Side::Target } else { Side::My };
            match site.evaluator.find(name.key(), site.evaluator.side(side, home)) {
                Some(next) => pending.extend(followed.insert(&raw const *next.0).then_some(next)),
                None if side == Side::Target => drop(missing.insert(name)),
                _ if Implicit::named(name.as_str()).is_some() => {}
                _ => drop(missing.insert(match reference.member {
                    Some(member) => format!("{name}.{member}").into(),
                    None => name,
                })),
            }
        }
    }
    Ok(missing)
}

/// The value of the first argument inside each record of the second.
pub(super) fn in_each_context<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a, Vec<Val<'a>>> {
    let expr = referent(site).map_or_else(|written| written, |found| found.map(|it| it.0));
    let expr = expr.or(site.call.arguments.first()).ok_or(Val::Error)?;
    let contexts = list(site.argument(1))?;
    let mut values = Vec::new();
    while let Some(context) = site.item(contexts, values.len()) {
        values.push(match context {
            Val::Record(record) => site.evaluator.eval_inside(expr, record),
            _ => context.rejected(),
        });
    }
    Ok(values)
}

pub(super) fn count_matches<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let values = match in_each_context(site) {
        Err(Val::Undefined) => Vec::new(),
        values => values?,
    };
    Ok(Val::Int(values.iter().filter(|value| value.truth() == Some(true)).count() as i64))
}
