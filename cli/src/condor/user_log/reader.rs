//! Whole events out of a log that may be growing.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
};

use super::END;

/// Far more than any event. What is longer is given in pieces, which are no events.
const MAX_EVENT_BYTES: u64 = 4 << 20;

pub struct Reader<'a> {
    lines: BufReader<&'a File>,
    /// Where the next event begins.
    offset: u64,
}

impl<'a> Reader<'a> {
    pub fn at(file: &'a File, offset: u64) -> io::Result<Self> {
        let mut lines = BufReader::new(file);
        lines.seek(SeekFrom::Start(offset))?;
        Ok(Self { lines, offset })
    }

    /// The text up to the next end of an event. An unfinished one is read anew at the next call.
    pub fn next(&mut self) -> io::Result<Option<Vec<u8>>> {
        let (mut text, mut lines) = (Vec::new(), (&mut self.lines).take(MAX_EVENT_BYTES));
        loop {
            let start = text.len();
            if lines.read_until(b'\n', &mut text)? == 0 {
                self.lines.seek(SeekFrom::Start(self.offset))?;
                return Ok(None);
            }
            let line = &text[start..];
            if line == END.as_bytes() || line == b"...\r\n" || lines.limit() == 0 {
                self.offset += text.len() as u64;
                return Ok(Some(text));
            }
        }
    }
}

#[derive(Debug, PartialEq)]
pub struct Event<'a> {
    pub number: u8,
    /// The cluster, the job and the part of it. An event of a whole cluster has -1 for the last two.
    pub job: [i64; 3],
    /// The number and the job, as they are written.
    pub head: &'a str,
    pub date: &'a str,
    pub time: &'a str,
    /// All that follows the time.
    pub message: &'a str,
}

impl<'a> Event<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (head, rest) = text.trim_start().split_at(text.trim_start().find(") ")? + 1);
        let (number, job) = head.strip_suffix(')')?.split_once(" (")?;
        let job: Vec<_> = job.split('.').map(|part| part.parse().ok()).collect::<Option<_>>()?;
        let (date, rest) = rest.trim_start().split_once([' ', 'T'])?;
        let (time, message) = rest.split_once(' ')?;
        let (number, job) = (number.parse().ok()?, job.try_into().ok()?);
        Some(Self { number, job, head, date, time, message })
    }
}
