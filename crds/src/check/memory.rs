//! An amount of memory whose unit was forgotten or mistyped.

use crate::quantity;

/// Container runtimes start nothing under a lower limit.
const LEAST_MEBIBYTES: i64 = 6;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error(
    "{amount} is less than the {LEAST_MEBIBYTES}Mi that a container needs to start{}",
    likely_meant(amount).map(|it| format!(": did you mean {it}?")).unwrap_or_default()
)]
pub struct TooLittleMemory {
    amount: String,
}

/// What is no quantity at all is for the caller to refuse.
pub fn enough_memory(amount: &str) -> Result<(), TooLittleMemory> {
    match quantity::parse(amount, 0) {
        Ok(bytes) if bytes < LEAST_MEBIBYTES << 20 => {
            Err(TooLittleMemory { amount: amount.into() })
        }
        _ => Ok(()),
    }
}

fn likely_meant(amount: &str) -> Option<String> {
    let number = amount.trim_end_matches(char::is_alphabetic);
    match (&amount[number.len()..], quantity::parse(number, 0).ok()?) {
        ("", 1..128) => Some(format!("{number}Gi")),
        ("" | "m", LEAST_MEBIBYTES..1_000_000) => Some(format!("{number}Mi")),
        _ => None,
    }
}
