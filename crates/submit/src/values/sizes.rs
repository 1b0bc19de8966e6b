pub const KIB: u64 = 1 << 10;
pub const MIB: u64 = 1 << 20;

/// Reads a size such as `1.5 GB`, in `unit`s and rounded up. A bare number is in `unit`s already.
/// As in HTCondor, decimals after the third do not count.
pub fn size(text: &str, unit: u64) -> Option<i64> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    let (number, suffix) = text.split_at(end);
    let bytes_each: u64 = match suffix.trim_start().to_ascii_uppercase().as_str() {
        "" => unit,
        "K" | "KB" => KIB,
        "M" | "MB" => MIB,
        "G" | "GB" => 1 << 30,
        "T" | "TB" => 1 << 40,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.len() + fraction.len() == 0 || fraction.contains('.') {
        return None;
    }
    let thousandths: u64 = format!("{whole}{fraction:0<3.3}").parse().ok()?;
    let scaled = u128::from(thousandths) * u128::from(bytes_each);
    scaled.div_ceil(1000 * u128::from(unit)).try_into().ok()
}
