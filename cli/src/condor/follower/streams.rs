//! `stream_output` and `stream_error`. The logs are read in rounds, as a call that waits for each of
//! many jobs would take up all that the queue API allows.

use std::{collections::HashMap, path::PathBuf, time::Duration};

use futures::{StreamExt, stream};
use kondor_crds::queue::{JobName, LogQuery};
use tokio::time::Instant;

use super::{
    delivery::{STREAMS, is_lost, write_stream},
    fault::Fault,
    ledger::Ledger,
    position::Position,
    record::Record,
};
use crate::{cluster::Cluster, transfer::FILES_AT_ONCE};

const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
/// The pause after a round, as a multiple of its length.
const REST: u32 = 4;

/// A job's index, its attempt, and the position of the stream in [`STREAMS`].
type Key = (u32, u32, usize);

pub struct Streams {
    /// After a restart or a fault, each is found anew from its file.
    written: HashMap<Key, Position>,
    due: Instant,
}

impl Streams {
    pub fn new() -> Self {
        Self { written: HashMap::new(), due: Instant::now() }
    }

    /// `None` while no job streams.
    pub fn due(&self, record: &Record, ledger: &Ledger) -> Option<Instant> {
        open(record, ledger).next().map(|_| self.due)
    }

    pub async fn copy(
        &mut self,
        cluster: &Cluster,
        record: &Record,
        ledger: &Ledger,
    ) -> Result<(), Fault> {
        let began = Instant::now();
        let copy = async |(key, path): (Key, PathBuf)| {
            let ((index, attempt, stream), written) = (key, self.written.get(&key).copied());
            let query = LogQuery { stream: STREAMS[stream], attempt, ..LogQuery::default() };
            let job = JobName { batch: record.batch.clone(), index };
            let read = async {
                let from = match written {
                    Some(position) => position,
                    None => Position::find(cluster, &job, query, &path).await?,
                };
                let query = LogQuery { offset: from.in_stream, ..query };
                Ok::<_, Fault>((from, cluster.log(&job, query).await?))
            };
            let (from, (progress, data)) = match read.await {
                Err(Fault::Cluster(error)) if is_lost(&error) => {
                    return Ok(written.map(|position| (key, position)));
                }
                answer => answer?,
            };
            let to = Position {
                in_stream: progress.next_offset,
                in_file: from.in_file + data.len() as u64,
            };
            if written != Some(to) {
                write_stream(&path, from.in_file, data, false).await?;
            }
            Ok::<_, Fault>(Some((key, to)))
        };
        let copies = stream::iter(open(record, ledger)).map(copy).buffer_unordered(FILES_AT_ONCE);
        // Every write is awaited, as one that came late would cut the finished file short.
        let outcomes: Vec<_> = copies.collect().await;
        self.written =
            outcomes.into_iter().filter_map(Result::transpose).collect::<Result<_, _>>()?;
        self.due = Instant::now() + (began.elapsed() * REST).max(SHORTEST_PAUSE);
        Ok(())
    }
}

fn open(record: &Record, ledger: &Ledger) -> impl Iterator<Item = (Key, PathBuf)> {
    let running = ledger.running().filter(|_| !record.is_spooled);
    let keys = running.flat_map(|(index, attempt)| [(index, attempt, 0), (index, attempt, 1)]);
    keys.filter(|(index, _, stream)| record.jobs.streams(*index)[*stream]).filter_map(|key| {
        Some((key, record.jobs.destinations(key.0).of_stream(STREAMS[key.2])?.clone()))
    })
}
