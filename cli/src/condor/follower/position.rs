//! How far a streamed file has come, which the file itself tells.
//!
//! A long log has lost its middle, so a file that was written as the job ran has more than the log.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    path::Path,
};

use kondor_crds::queue::{JobName, LogQuery};
use kondor_protocol::limits::OUTPUT_HEAD_BYTES;

use super::fault::{At, Fault};
use crate::{cluster::Cluster, transfer::off_thread};

/// Far more than a line that stands for a gap.
const LINE_PIECE_BYTES: u64 = 4096;

/// The two differ once the job has outrun its log.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Position {
    pub in_stream: u64,
    pub in_file: u64,
}

impl Position {
    /// The end of the file if that has the beginning of a log with a gap, and else its start.
    pub async fn find(
        cluster: &Cluster,
        job: &JobName,
        query: LogQuery,
        path: &Path,
    ) -> Result<Self, Fault> {
        let file = path.to_owned();
        let is_long = move || file.metadata().is_ok_and(|it| it.len() > OUTPUT_HEAD_BYTES as u64);
        if !off_thread(is_long).await {
            return Ok(Self::default());
        }
        let (progress, mut head) = cluster.log(job, LogQuery { offset: 0, ..query }).await?;
        if progress.next_offset == head.len() as u64 || head.len() < OUTPUT_HEAD_BYTES {
            return Ok(Self::default());
        }
        head.truncate(OUTPUT_HEAD_BYTES);
        let file = path.to_owned();
        let end = off_thread(move || Self::at_end(File::open(file)?, &head)).await.at(path)?;
        Ok(end.filter(|it| it.in_stream <= progress.next_offset).unwrap_or_default())
    }

    /// `None` if the file does not begin with `head`.
    fn at_end(file: File, head: &[u8]) -> io::Result<Option<Self>> {
        let (mut reader, mut piece) = (BufReader::new(file), Vec::new());
        reader.by_ref().take(head.len() as u64).read_to_end(&mut piece)?;
        if piece != head {
            return Ok(None);
        }
        let mut end = Self { in_stream: head.len() as u64, in_file: head.len() as u64 };
        loop {
            piece.clear();
            let length = reader.by_ref().take(LINE_PIECE_BYTES).read_until(b'\n', &mut piece)?;
            if length == 0 {
                return Ok(Some(end));
            }
            end.in_file += length as u64;
            // The line break before a gap's line is not the job's either.
            let in_stream = gap(&piece).map_or(length as u64, |bytes| bytes.saturating_sub(1));
            end.in_stream = end.in_stream.saturating_add(in_stream);
        }
    }
}

/// The bytes that this line stands for, if it is the schedd's.
fn gap(line: &[u8]) -> Option<u64> {
    let number = line.strip_prefix(b"[kondor: ")?.strip_suffix(b" bytes of output left out]\n")?;
    str::from_utf8(number).ok()?.parse().ok()
}
