use super::conversions::{self, truncate};
use super::site::{Outcome, Site};
use crate::eval::Val;

/// Here `undefined` is an error, as in HTCondor.
fn real(value: Val<'_>) -> Outcome<'_, f64> {
    conversions::real(value).or(Err(Val::Error))
}

pub(super) fn round(value: Val<'_>, direction: fn(f64) -> f64) -> Outcome<'_> {
    match value {
        Val::Int(_) => Ok(value),
        _ => Ok(Val::Int(truncate(direction(real(value)?)))),
    }
}

pub(super) fn pow<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [base, exponent] = site.pair();
    let power = real(base)?.powf(real(exponent)?);
    Ok(match (base, exponent) {
        // HTCondor's rounding, which leaves a negative power one too high.
        (Val::Int(_), Val::Int(0..)) => Val::Int(truncate(power + 0.5)),
        _ => Val::Real(power),
    })
}

pub(super) fn quantize<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [value, mut step] = site.pair();
    let wanted = real(value)?;
    if let Val::List(sizes) = step {
        step = Val::Int(0);
        for size in site.items(sizes) {
            if real(size)? >= wanted {
                return Ok(size);
            }
            step = size;
        }
    }
    let size = real(step)?;
    Ok(match (value, step) {
        _ if size.abs() <= 1e-8 => value,
        (Val::Int(value), Val::Int(step)) => {
            Val::Int(value.wrapping_add(step).wrapping_sub(1).wrapping_div(step).wrapping_mul(step))
        }
        _ => Val::Real((wanted / size).ceil() * size),
    })
}

pub(super) fn random<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    match site.optional(0).unwrap_or(Val::Real(1.0)) {
        Val::Int(end @ 1..) => Ok(Val::Int(site.evaluator.random.i64(0..end))),
        Val::Real(end) if end > 0.0 => Ok(Val::Real(site.evaluator.random.f64() * end)),
        _ => Err(Val::Error),
    }
}
