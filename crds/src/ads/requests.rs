//! A job's requests, as expressions see them.

use kondor_classad::Value;

use super::BadExpression;
use crate::{is_gpu, quantity};

/// The attributes for the resources that are named, in HTCondor's units and rounded up. Only cores
/// may be a fraction. `field` is where the amounts were written.
pub fn attributes<'a>(
    field: &str,
    amounts: impl Iterator<Item = (&'a str, &'a str)> + Clone,
) -> Result<Vec<(&'static str, Value)>, BadExpression> {
    let total = |counts: fn(&str) -> bool, decimals| {
        let mut amounts = amounts.clone().filter(|(name, _)| counts(name));
        amounts.try_fold(None, |sum: Option<i64>, (name, amount)| {
            let amount = quantity::parse(amount, decimals)
                .map_err(|error| BadExpression::new(format!("{field}.{name}"), error))?;
            Ok(Some(sum.unwrap_or(0).saturating_add(amount)))
        })
    };
    let in_units =
        |unit| move |bytes: i64| Value::Int(bytes.cast_unsigned().div_ceil(unit).cast_signed());
    let cores = |millicores| match millicores % 1000 {
        0 => Value::Int(millicores / 1000),
        _ => Value::Real(millicores as f64 / 1000.0),
    };
    let attributes = [
        ("RequestCpus", total(|it| it == "cpu", 3)?.map(cores)),
        ("RequestMemory", total(|it| it == "memory", 0)?.map(in_units(1 << 20))),
        ("RequestDisk", total(|it| it == "ephemeral-storage", 0)?.map(in_units(1 << 10))),
        ("RequestGPUs", total(is_gpu, 0)?.map(Value::Int)),
    ];
    Ok(attributes.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}
