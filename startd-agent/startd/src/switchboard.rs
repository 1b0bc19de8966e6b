//! The connections on one stream to a schedd.

use std::collections::HashMap;

use kondor_protocol::ClaimId;

/// Never used twice on one stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ConnectionId(pub u64);

/// `Line` is whatever reaches a starter.
pub struct Switchboard<Line> {
    issued: u64,
    lines: HashMap<ConnectionId, (ClaimId, Line)>,
    claims: HashMap<ClaimId, ConnectionId>,
}

impl<Line> Default for Switchboard<Line> {
    fn default() -> Self {
        Self { issued: 0, lines: HashMap::new(), claims: HashMap::new() }
    }
}

impl<Line> Switchboard<Line> {
    /// Also gives up the claim's earlier line, to which the schedd will no longer listen.
    pub fn attach(&mut self, claim: ClaimId, line: Line) -> (ConnectionId, Option<Line>) {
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

    pub fn line_of(&self, claim: &ClaimId) -> Option<&Line> {
        self.lines.get(self.claims.get(claim)?).map(|(_, line)| line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_has_one_line_even_if_an_older_one_detaches_late() {
        let mut board = Switchboard::default();
        let (old, _) = board.attach("a".into(), "old");
        let (other, _) = board.attach("b".into(), "other");
        let (new, displaced) = board.attach("a".into(), "new");
        assert_eq!(displaced, Some("old"));
        assert_eq!(board.detach(old), None);
        assert_eq!(
            [old, other, new].map(|id| board.line(id).copied()),
            [None, Some("other"), Some("new")]
        );
        assert_eq!(board.attach("a".into(), "newest").1, Some("new"));
    }
}
