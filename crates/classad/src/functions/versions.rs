//! Comparing strings in which a run of digits counts as a number.

use super::conversions::string;
use super::site::{Outcome, Site, defined};
use super::strings::two_strings;
use crate::eval::Val;
use crate::expr::Comparison;

pub(super) fn versioncmp<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [left, right] = two_strings(site)?;
    Ok(Val::Int(difference(left, right)))
}

pub(super) fn holds<'a>(site: &mut Site<'_, 'a>, comparison: Comparison) -> Outcome<'a> {
    let [left, right] = two_strings(site)?;
    Ok(Val::Bool(comparison.holds(difference(left, right).cmp(&0))))
}

pub(super) fn in_range<'a>(site: &mut Site<'_, 'a>) -> Outcome<'a> {
    let [version, least] = site.pair();
    let most = site.argument(2);
    defined(&[least, most])?;
    let version = string(site, version).or(Err(Val::Error))?;
    let (least, most) = (string(site, least)?, string(site, most)?);
    Ok(Val::Bool(difference(least, version) <= 0 && difference(version, most) <= 0))
}

/// Orders as `strverscmp` does: a number with leading zeros is a fraction.
fn difference(left: &str, right: &str) -> i64 {
    let (left, right) = (left.as_bytes(), right.as_bytes());
    let shared = left.iter().zip(right).take_while(|(left, right)| left == right).count();
    let byte = |text: &[u8]| text.get(shared).map_or(0, |&byte| i64::from(byte as i8));
    let start = shared - left[..shared].iter().rev().take_while(|b| b.is_ascii_digit()).count();
    let zeros_and_digits = |text: &[u8]| {
        let digits = text[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        let zeros = text[start..].iter().take_while(|&&byte| byte == b'0').count();
        (zeros.min(digits.saturating_sub(1)) as i64, digits as i64)
    };
    match (zeros_and_digits(left), zeros_and_digits(right)) {
        ((_, 0), _) | (_, (_, 0)) => byte(left) - byte(right),
        ((left, _), (right, _)) if left != right => right - left,
        ((0, left), (0, right)) if left != right => left - right,
        _ => byte(left) - byte(right),
    }
}
