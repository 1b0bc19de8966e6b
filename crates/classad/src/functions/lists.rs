use super::site::{Outcome, Site, defined, list, text};
use crate::eval::Val;
use crate::eval::operators::{arithmetic, compare};
use crate::expr::{Arithmetic, Comparison};

pub(super) fn size(value: Val<'_>) -> Outcome<'_> {
    let size = match value {
        Val::Str(text) => text.len(),
        Val::List(list) => list.len(),
        Val::Record(record) => record.ad.iter().len(),
        _ => return Err(value.rejected()),
    };
    Ok(Val::Int(size as i64))
}

pub(super) fn member<'a>(site: &mut Site<'_, 'a>, comparison: Comparison) -> Outcome<'a> {
    let [wanted, items] = site.pair();
    let is_strict = comparison == Comparison::Equal;
    defined(&[items])?;
    match wanted {
        Val::Undefined | Val::Error if is_strict => return Err(wanted),
        Val::List(_) | Val::Record(_) => return Err(Val::Error),
        _ => {}
    }
    let is_wanted = |item| matches!(compare(comparison, item, wanted), Val::Bool(true));
    Ok(Val::Bool(site.items(list(items)?).any(is_wanted)))
}

/// `anyCompare` if `decisive` is true, and `allCompare` if it is false.
pub(super) fn compare_each<'a>(site: &mut Site<'_, 'a>, decisive: bool) -> Outcome<'a> {
    let operator = site.argument(0);
    defined(&[operator])?;
    let comparison = match text(operator)? {
        "<" => Comparison::Less,
        "<=" => Comparison::LessOrEqual,
        "==" => Comparison::Equal,
        "!=" => Comparison::NotEqual,
        ">=" => Comparison::GreaterOrEqual,
        ">" => Comparison::Greater,
        "is" => Comparison::Is,
        "isnt" => Comparison::Isnt,
        _ => return Err(Val::Error),
    };
    let items = list(site.argument(1))?;
    let right = site.argument(2);
    for item in site.items(items) {
        match compare(comparison, item, right) {
            Val::Bool(holds) if holds == decisive => return Ok(Val::Bool(decisive)),
            Val::Bool(_) => {}
            Val::Undefined => return Ok(Val::Bool(false)),
            _ => return Err(Val::Error),
        }
    }
    Ok(Val::Bool(!decisive))
}

/// The items of the only argument, without those that are undefined.
fn numbers<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a, Vec<Val<'a>>> {
    let items = list(site.argument(0))?;
    let known = site.items(items).filter(|item| !matches!(item, Val::Undefined));
    known.map(|item| item.number().and(Some(item)).ok_or(Val::Error)).collect()
}

fn total(numbers: Vec<Val<'_>>) -> Val<'_> {
    let sum = numbers.into_iter().reduce(|sum, item| arithmetic(Arithmetic::Add, sum, item));
    sum.unwrap_or(Val::Int(0))
}

pub(super) fn sum<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    numbers(site).map(total)
}

pub(super) fn average<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let numbers = numbers(site)?;
    Ok(match numbers.len() {
        0 => Val::Int(0),
        count => arithmetic(Arithmetic::Divide, total(numbers), Val::Real(count as f64)),
    })
}

/// The item that `beats` the others, as a real if any of them is one.
pub(super) fn extreme<'a>(site: &mut Site<'_, 'a>, beats: Comparison) -> Outcome<'a> {
    let best = numbers(site)?.into_iter().reduce(|best, item| {
        let wins = matches!(compare(beats, item, best), Val::Bool(true));
        let winner = if wins { item } else { best };
        match (winner.number(), best, item) {
            (Some(number), Val::Real(_), _) | (Some(number), _, Val::Real(_)) => {
                Val::Real(number.real())
            }
            (number, ..) => number.map_or(Val::Error, Val::from),
        }
    });
    best.ok_or(Val::Undefined)
}
