use ring::digest::{SHA256, digest};

/// 128 bits of the text's SHA-256, short enough for a label.
pub fn of(text: &str) -> String {
    hex(&digest(&SHA256, text.as_bytes()).as_ref()[..16])
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
