//! A slot's credential. Its init container makes the key and publishes only the digest, as its
//! termination message. So the key is in no Kubernetes object, and only the kubelet can vouch for it.

use ring::digest::{SHA256, digest};

pub const KEY_BYTES: usize = 32;
/// The key's file, beside the starter.
pub const FILE: &str = "key";
const PREFIX: &str = "kondor-slot-key-sha256:";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyDigest(pub [u8; 32]);

impl KeyDigest {
    pub fn of(key: &[u8]) -> Self {
        let mut bytes = [0; 32];
        bytes.copy_from_slice(digest(&SHA256, key).as_ref());
        Self(bytes)
    }

    /// As a `SlotKey` carries it.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        bytes.try_into().ok().map(Self)
    }

    pub fn termination_message(self) -> String {
        format!("{PREFIX}{}", hex::encode(self.0))
    }

    pub fn from_termination_message(message: &str) -> Option<Self> {
        Self::from_bytes(&hex::decode(message.strip_prefix(PREFIX)?).ok()?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_digest_is_read_from_a_termination_message() {
        let message = KeyDigest::of(b"key").termination_message();
        assert_eq!(KeyDigest::from_termination_message(&message), Some(KeyDigest::of(b"key")));
        assert_eq!(KeyDigest::from_termination_message(&message[..message.len() - 2]), None);
        assert_eq!(KeyDigest::from_termination_message("can't copy the starter"), None);
    }
}
