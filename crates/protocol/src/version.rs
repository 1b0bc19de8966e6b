//! The protocol's version. A slot's starter is never replaced, so after an upgrade or a rollback
//! programs of two releases talk to each other.

use crate::v1::Version;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "the peer speaks protocol {} to {}, and this program {} to {}; change one release at a time",
    .theirs.oldest, .theirs.current, .ours.oldest, .ours.current
)]
pub struct Incompatible {
    pub ours: Version,
    pub theirs: Version,
}

impl Version {
    /// `current` rises when a peer must know more than it can ignore. `oldest` stays at or below the
    /// `current` of the release before.
    pub const OURS: Self = Self { current: 1, oldest: 1 };

    pub fn meet(self, theirs: Self) -> Result<(), Incompatible> {
        let can_talk = self.current >= theirs.oldest && theirs.current >= self.oldest;
        if can_talk { Ok(()) } else { Err(Incompatible { ours: self, theirs }) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_talk_while_their_ranges_overlap() {
        let range = |oldest, current| Version { current, oldest };
        for (one, other, can_talk) in
            [(range(1, 1), range(1, 2), true), (range(1, 1), range(2, 3), false)]
        {
            assert_eq!(one.meet(other).is_ok(), can_talk);
            assert_eq!(other.meet(one).is_ok(), can_talk);
        }
    }
}
