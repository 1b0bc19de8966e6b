//! The connections on one stream to a schedd.

use std::collections::HashMap;

use kondor_protocol::ClaimId;

/// Who a connection says that it is. Only the schedd can tell whether that is so, and the key keeps
/// one that merely knows a slot's name from taking its line.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Claimant {
    pub claim: ClaimId,
    pub key: Vec<u8>,
}

/// Never used twice on one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId(pub u64);

/// `Line` is whatever reaches a starter.
pub struct Switchboard<Line> {
    issued: u64,
    lines: HashMap<ConnectionId, (Claimant, Line)>,
    claims: HashMap<Claimant, ConnectionId>,
}

impl<Line> Default for Switchboard<Line> {
    fn default() -> Self {
        Self { issued: 0, lines: HashMap::new(), claims: HashMap::new() }
    }
}

impl<Line> Switchboard<Line> {
    /// Also gives up the claim's earlier line, to which the schedd will no longer listen.
    pub fn attach(&mut self, claim: Claimant, line: Line) -> (ConnectionId, Option<Line>) {
        let earlier = self.claims.get(&claim).copied().and_then(|id| self.detach(id));
        self.issued += 1;
        let id = ConnectionId(self.issued);
        self.claims.insert(claim.clone(), id);
        self.lines.insert(id, (claim, line));
        (id, earlier)
    }

    pub fn detach(&mut self, id: ConnectionId) -> Option<Line> {
        let (claim, line) = self.lines.remove(&id)?;
        self.claims.remove(&claim);
        Some(line)
    }

    pub fn line(&mut self, id: ConnectionId) -> Option<&mut Line> {
        self.lines.get_mut(&id).map(|(_, line)| line)
    }

    pub fn line_of(&self, claim: &Claimant) -> Option<&Line> {
        self.lines.get(self.claims.get(claim)?).map(|(_, line)| line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn claimant(claim: &str, key: u8) -> Claimant {
        Claimant { claim: claim.into(), key: vec![key] }
    }

    #[test]
    fn a_claims_name_without_its_key_displaces_nobody() {
        let mut board = Switchboard::default();
        board.attach(claimant("a", 1), "slot");
        assert_eq!(board.attach(claimant("a", 2), "stranger").1, None);
        assert_eq!(board.line_of(&claimant("a", 1)), Some(&"slot"));
    }

    #[test]
    fn a_claim_has_one_line_even_if_an_older_one_detaches_late() {
        let mut board = Switchboard::default();
        let (old, _) = board.attach(claimant("a", 1), "old");
        let (other, _) = board.attach(claimant("b", 1), "other");
        let (new, displaced) = board.attach(claimant("a", 1), "new");
        assert_eq!(displaced, Some("old"));
        assert_eq!(board.detach(old), None);
        assert_eq!(
            [old, other, new].map(|id| board.line(id).copied()),
            [None, Some("other"), Some("new")]
        );
        assert_eq!(board.attach(claimant("a", 1), "newest").1, Some("new"));
    }
}
