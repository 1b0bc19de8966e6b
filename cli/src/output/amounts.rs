//! Numbers and variables as people read them.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use kondor_crds::queue::elapsed;

/// Such as `1 job` or `3 jobs`.
pub fn counted(count: impl Into<u64>, noun: &str) -> String {
    match count.into() {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// As a Kubernetes quantity, such as `512Mi` or `1.5Gi`.
pub fn bytes(bytes: u64) -> String {
    let units = [("Ti", 1u64 << 40), ("Gi", 1 << 30), ("Mi", 1 << 20), ("Ki", 1 << 10)];
    let (unit, size) = units.into_iter().find(|(_, size)| bytes >= *size).unwrap_or(("", 1));
    let amount = format!("{:.1}", bytes as f64 / size as f64);
    format!("{}{unit}", amount.trim_end_matches(".0"))
}

/// Such as `2` or `0.25`.
pub fn cores(millicpus: u64) -> String {
    format!("{:.2}", millicpus as f64 / 1000.0).trim_end_matches('0').trim_end_matches('.').into()
}

/// Such as `40ms`, `1.5s` or `3m20s`.
pub fn millis(millis: u64) -> String {
    match millis {
        ..1_000 => format!("{millis}ms"),
        1_000..10_000 => format!("{}.{}s", millis / 1_000, millis % 1_000 / 100),
        _ => {
            let length = SignedDuration::from_millis(millis.try_into().unwrap_or(i64::MAX));
            let end = Timestamp::UNIX_EPOCH.checked_add(length).unwrap_or(Timestamp::MAX);
            elapsed(Timestamp::UNIX_EPOCH, end)
        }
    }
}

/// Such as `a=1,b=2`.
pub fn variables(pairs: &BTreeMap<String, String>) -> String {
    Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name}={value}"))).join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unit_fits_the_amount() {
        assert_eq!([0, 1023, 100 << 20, 3 << 29].map(bytes), ["0", "1023", "100Mi", "1.5Gi"]);
        assert_eq!([40, 1_599, 200_000].map(millis), ["40ms", "1.5s", "3m20s"]);
        assert_eq!([0, 250, 10_000].map(cores), ["0", "0.25", "10"]);
        assert!(millis(u64::MAX).ends_with('h'));
    }
}
