//! The arguments that name a batch, and choose among its jobs.

use http::StatusCode;
use kondor_classad::Expr;
use kondor_crds::queue::{JobName, JobState, NameError, dns_subdomain};

use crate::{
    cluster::Cluster,
    error::Error,
    output::{BATCH_PREFIX, JOB_PREFIX},
};

/// Takes a name alone, or after its kind, as kubectl does and as `-o name` prints it.
pub fn batch_name(text: &str) -> Result<String, NameError> {
    let kinds = [BATCH_PREFIX, "jobbatch/", "jobbatches/", "jb/"];
    dns_subdomain(kinds.iter().find_map(|kind| text.strip_prefix(kind)).unwrap_or(text))
}

/// The name of a batch, or of a job as `q` prints it.
#[derive(Clone)]
pub enum Name {
    Batch(String),
    Job(JobName),
    /// Such as `run-2`, which a batch may be called too.
    Either(JobName),
}

pub enum Subject {
    Batch(String),
    Job(JobName),
}

impl Name {
    pub fn parse(text: &str) -> Result<Self, NameError> {
        let kinds = [JOB_PREFIX, "batchjob/", "batchjobs/"];
        match kinds.iter().find_map(|kind| text.strip_prefix(kind)) {
            Some(job) => job.parse().map(Self::Job),
            None => text.parse().map(Self::Either).or_else(|_| batch_name(text).map(Self::Batch)),
        }
    }

    /// A batch that has the name wins over a job that has it.
    pub async fn resolve(self, index: Option<u32>, cluster: &Cluster) -> Result<Subject, Error> {
        match (self, index) {
            (Self::Job(_), Some(_)) => Err(Error::Usage("a job's name has its index already")),
            (Self::Job(job), None) => Ok(Subject::Job(job)),
            (Self::Batch(batch), None) => Ok(Subject::Batch(batch)),
            (Self::Batch(batch), Some(index)) => Ok(Subject::Job(JobName { batch, index })),
            (Self::Either(name), Some(index)) => {
                Ok(Subject::Job(JobName { batch: name.to_string(), index }))
            }
            (Self::Either(job), None) => match cluster.batch(&job.to_string()).await {
                Err(unknown @ Error::Refused { code: StatusCode::NOT_FOUND, .. }) => {
                    match cluster.batch(&job.batch).await {
                        Err(Error::Refused { code: StatusCode::NOT_FOUND, .. }) => Err(unknown),
                        found => found.map(|_| Subject::Job(job)),
                    }
                }
                found => found.map(|_| Subject::Batch(job.to_string())),
            },
        }
    }
}

#[derive(clap::Args)]
pub struct Indexes {
    /// Jobs by index, such as 3, 10-19 or 3,7,10-19 [default: every job]
    #[arg(value_name = "INDEX", value_delimiter = ',', value_parser = range)]
    indexes: Vec<(u32, u32)>,
}

impl Indexes {
    /// Pairs of a first and a last index, rising and apart. None if no job was named.
    pub fn ranges(&self) -> Vec<(u32, u32)> {
        let mut ranges = self.indexes.clone();
        ranges.sort_unstable();
        ranges.dedup_by(|(first, last), (_, end)| {
            let joins = *first <= end.saturating_add(1);
            if joins {
                *end = (*last).max(*end);
            }
            joins
        });
        ranges
    }

    pub fn contains(&self, index: u32) -> bool {
        self.indexes.is_empty() || self.indexes.iter().any(|it| (it.0..=it.1).contains(&index))
    }
}

#[derive(Debug, PartialEq, thiserror::Error)]
enum BadRange {
    #[error("use an index from 0, such as 3, or a range, such as 10-19")]
    Syntax,
    #[error("a range has its lower index first")]
    Backwards,
}

fn range(text: &str) -> Result<(u32, u32), BadRange> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok((first, last)),
        (Ok(_), Ok(_)) => Err(BadRange::Backwards),
        _ => Err(BadRange::Syntax),
    }
}

#[derive(clap::Args)]
pub struct Filter {
    /// Only the jobs that are Idle, Running, Held, Succeeded, Failed or Removed. Takes a list
    #[arg(long = "state", value_name = "STATE", value_delimiter = ',')]
    pub states: Vec<JobState>,
    /// Only the jobs that make this ClassAd expression true, such as 'ExitCode == 3'
    #[arg(long, value_name = "EXPR", value_parser = expression)]
    pub constraint: Option<String>,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.states.is_empty() && self.constraint.is_none()
    }
}

/// An empty one, as from an unset shell variable, is refused too: it would choose every job.
fn expression(text: &str) -> Result<String, String> {
    text.parse::<Expr>().map(|_| text.into()).map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_that_overlap_or_touch_become_one() {
        let texts = ["10-19", "3", "4294967295", "12", "4", "20-4294967295", "0-1"];
        let indexes = Indexes { indexes: texts.map(|text| range(text).unwrap()).into() };
        assert_eq!(indexes.ranges(), [(0, 1), (3, 4), (10, u32::MAX)]);
        assert_eq!([2, 3, 19].map(|index| indexes.contains(index)), [false, true, true]);
    }

    #[test]
    fn what_is_no_range_is_refused() {
        for text in ["", "-", "3-", "-3", "1-2-3", "1.5", "a", "4294967296"] {
            assert_eq!(range(text), Err(BadRange::Syntax), "{text}");
        }
        assert_eq!(range("5-4"), Err(BadRange::Backwards));
    }
}
