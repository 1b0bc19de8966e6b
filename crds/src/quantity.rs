//! Kubernetes' quantities as integers.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

/// The longest that a user may write.
pub(crate) const MAX_LENGTH: usize = 32;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0:?} is not a quantity")]
pub struct BadQuantity(String);

/// The quantity in units of 10^-`decimals`, rounded up as kube-scheduler does, and at most `i64::MAX`.
pub fn parse(text: &str, decimals: i32) -> Result<i64, BadQuantity> {
    scaled(text, decimals).ok_or_else(|| BadQuantity(text.to_owned()))
}

pub fn bytes(amount: &Quantity) -> Result<u64, BadQuantity> {
    parse(&amount.0, 0).map(i64::cast_unsigned)
}

fn scaled(text: &str, decimals: i32) -> Option<i64> {
    let text = text.strip_prefix('+').unwrap_or(text);
    let suffix = text.trim_start_matches(|it: char| it.is_ascii_digit() || it == '.');
    let number = text.strip_suffix(suffix)?;
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits: u128 = [whole, fraction].concat().parse().ok()?;
    let (twos, tens) = powers(suffix)?;
    let tens = tens.saturating_add(decimals).saturating_sub(fraction.len().try_into().ok()?);
    let value = digits.saturating_mul(1 << twos);
    let scale = 10u128.saturating_pow(tens.unsigned_abs());
    let value = if tens < 0 { value.div_ceil(scale) } else { value.saturating_mul(scale) };
    Some(value.try_into().unwrap_or(i64::MAX))
}

/// The powers of two and of ten that a suffix stands for.
fn powers(suffix: &str) -> Option<(i32, i32)> {
    let place = |names: &[&str]| names.iter().zip(0..).find(|it| *it.0 == suffix).map(|it| it.1);
    if let Some(place) = place(&["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"]) {
        return Some((10 * place, 0));
    }
    match place(&["n", "u", "m", "", "k", "M", "G", "T", "P", "E"]) {
        Some(place) => Some((0, 3 * place - 9)),
        None => Some((0, suffix.strip_prefix(['e', 'E'])?.parse().ok()?)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_is_read() {
        for (text, decimals, value) in [
            ("2", 3, 2000),
            ("+.5", 3, 500),
            ("250m", 3, 250),
            ("1n", 3, 1),
            ("1.5Gi", 0, 1_610_612_736),
            ("129M", 0, 129_000_000),
            ("129e6", 0, 129_000_000),
            ("1E", 0, 1_000_000_000_000_000_000),
            ("15E-1", 0, 2),
            ("0", 0, 0),
            ("1e2147483647", 3, i64::MAX),
            ("1e-2147483648", 0, 1),
        ] {
            assert_eq!(parse(text, decimals), Ok(value), "{text}");
        }
    }

    #[test]
    fn anything_else_is_refused() {
        for text in ["", ".", "-1", "1.2.3", "1GB", "1K", "1e", "Mi", "1 Mi", "１"] {
            assert_eq!(parse(text, 0), Err(BadQuantity(text.into())));
        }
    }
}
