use ring::digest::{SHA256, digest};

/// 128 bits of the text's SHA-256, short enough for a label.
pub fn of(text: &str) -> String {
    hex::encode(&digest(&SHA256, text.as_bytes()).as_ref()[..16])
}
