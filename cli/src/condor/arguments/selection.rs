//! The arguments that choose jobs.

use std::{fmt, str::FromStr};

use kondor_classad::Expr;
use kondor_crds::queue::ClusterSummary;

use super::BadArgument;
use crate::cluster::{Portion, summary_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct JobId {
    pub cluster: u64,
    pub index: u32,
}

impl fmt::Display for JobId {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}.{}", self.cluster, self.index)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Cluster(u64),
    Job(JobId),
    Owner(String),
    Constraint(Expr),
}

/// A word is `12`, `12.`, `12.3` or an owner. A flag gives a constraint.
impl FromStr for Selector {
    type Err = BadArgument;

    fn from_str(word: &str) -> Result<Self, BadArgument> {
        if !word.chars().all(|it| it.is_ascii_digit() || it == '.') {
            return Ok(Self::Owner(word.into()));
        }
        let id = match word.split_once('.').unwrap_or((word, "")) {
            (cluster, "") => cluster.parse().map(Self::Cluster),
            (cluster, index) => cluster
                .parse()
                .and_then(|cluster| Ok(Self::Job(JobId { cluster, index: index.parse()? }))),
        };
        id.map_err(|_| BadArgument::Selector(word.into()))
    }
}

/// The jobs that any of its ids and owners names, or all if it has none, and that meet all of its
/// constraints.
#[derive(Clone, Debug, Default)]
pub struct Selection(pub Vec<Selector>);

impl Selection {
    /// Whether it has more than constraints.
    pub fn names_jobs(&self) -> bool {
        self.0.iter().any(|it| !matches!(it, Selector::Constraint(_)))
    }

    /// The clusters that it is confined to. Empty: any.
    pub fn clusters(&self) -> Vec<u64> {
        let mut clusters = Vec::new();
        for selector in &self.0 {
            match selector {
                Selector::Cluster(cluster) | Selector::Job(JobId { cluster, .. }) => {
                    clusters.push(*cluster);
                }
                Selector::Owner(_) => return Vec::new(),
                Selector::Constraint(_) => {}
            }
        }
        clusters.sort_unstable();
        clusters.dedup();
        clusters
    }

    /// `None` if it names no job of this cluster.
    pub fn portion(&self, of: &ClusterSummary) -> Option<Portion> {
        let owner = summary_text(of, "Owner");
        let (mut is_whole, mut indexes, mut constraints) = (!self.names_jobs(), vec![], vec![]);
        for selector in &self.0 {
            match selector {
                Selector::Cluster(cluster) => is_whole |= *cluster == of.cluster,
                Selector::Owner(name) => {
                    is_whole |= owner.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(name));
                }
                Selector::Job(id) => indexes.extend((id.cluster == of.cluster).then_some(id.index)),
                Selector::Constraint(expr) => constraints.push(format!("({expr})")),
            }
        }
        indexes.retain(|index| !is_whole && *index < of.counts.total);
        (is_whole || !indexes.is_empty()).then(|| Portion {
            cluster: of.cluster,
            batch: of.batch.clone(),
            ranges: ranges(indexes),
            constraint: constraints.join(" && "),
        })
    }
}

fn ranges(mut indexes: Vec<u32>) -> Vec<(u32, u32)> {
    indexes.sort_unstable();
    let runs = indexes.chunk_by(|earlier, later| later - earlier <= 1);
    runs.filter_map(|run| Some((*run.first()?, *run.last()?))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_is_an_id_or_an_owner() {
        assert_eq!("12".parse(), Ok(Selector::Cluster(12)));
        assert_eq!("12.".parse(), Ok(Selector::Cluster(12)));
        assert_eq!("12.3".parse(), Ok(Selector::Job(JobId { cluster: 12, index: 3 })));
        assert_eq!("3po".parse(), Ok(Selector::Owner("3po".into())));
        for word in ["", ".", ".3", "1.2.3", "1.4294967296", "18446744073709551616"] {
            assert_eq!(word.parse::<Selector>(), Err(BadArgument::Selector(word.into())));
        }
    }

    #[test]
    fn neighbours_become_a_range() {
        assert_eq!(ranges(vec![7, 2, 0, 1, 2, 9]), [(0, 2), (7, 7), (9, 9)]);
    }
}
