//! Checks a connection's first message. Any pod can send one, and its text picks a host to dial.

use kondor_protocol::{
    AccessPointName, address,
    slot_key::KEY_BYTES,
    v1::{Attach, FromSlot, OpenFiles, Version, from_slot::Message},
};

use crate::{closed::Closed, switchboard::Claimant};

const MAX_LABEL_BYTES: usize = 63;
const MAX_POD_NAME_BYTES: usize = 253;

pub fn admit(first: &FromSlot) -> Result<(AccessPointName, Claimant), Closed> {
    let Some(
        Message::Attach(Attach { access_point, claim, key, .. })
        | Message::OpenFiles(OpenFiles { access_point, claim, key }),
    ) = &first.message
    else {
        return Err(Closed::OutOfOrder);
    };
    let (access_point, claim) = (access_point.as_str(), claim.as_str());
    if !is_label(access_point) || !is_label(&address::schedd(access_point)) {
        return Err(Closed::BadName("access point"));
    }
    if claim.is_empty() || claim.len() > MAX_POD_NAME_BYTES {
        return Err(Closed::BadName("claim"));
    }
    if key.len() != KEY_BYTES {
        return Err(Closed::NoKey);
    }
    if let Some(Message::Attach(attach)) = &first.message {
        Version::OURS.meet(attach.version.unwrap_or_default())?;
    }
    Ok((access_point.into(), Claimant { claim: claim.into(), key: key.clone() }))
}

fn is_label(name: &str) -> bool {
    (1..=MAX_LABEL_BYTES).contains(&name.len())
        && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        && name.trim_matches('-') == name
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attach() -> Attach {
        let (access_point, claim, key) = ("default".into(), "slot".into(), vec![0; KEY_BYTES]);
        Attach { access_point, claim, key, version: Some(Version::OURS), ..Attach::default() }
    }

    fn is_admitted(attach: Attach) -> bool {
        admit(&FromSlot { message: Some(Message::Attach(attach)) }).is_ok()
    }

    fn admits(access_point: &str, claim: &str) -> bool {
        is_admitted(Attach { access_point: access_point.into(), claim: claim.into(), ..attach() })
    }

    #[test]
    fn a_starter_must_have_a_key_and_a_protocol_in_common() {
        assert!(!is_admitted(Attach { key: Vec::new(), ..attach() }));
        for (current, oldest, can_talk) in [(1, 1, true), (99, 1, true), (99, 98, false)] {
            let version = Some(Version { current, oldest });
            assert_eq!(is_admitted(Attach { version, ..attach() }), can_talk);
        }
    }

    #[test]
    fn an_access_point_must_make_one_dns_label() {
        for name in ["default", "0", "a-1", &"a".repeat(49)] {
            assert!(admits(name, "slot"), "{name}");
        }
        for name in ["", "-a", "a-", "A", "a.b", "a:1", "a@b", "a/b", "é", &"a".repeat(50)] {
            assert!(!admits(name, "slot"), "{name}");
        }
    }

    #[test]
    fn a_claim_must_be_as_long_as_the_name_of_a_pod() {
        assert!(admits("default", &"a".repeat(253)));
        assert!(!admits("default", &"a".repeat(254)));
        assert!(!admits("default", ""));
    }
}
