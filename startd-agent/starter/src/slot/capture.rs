//! What is kept of one stream of a job, and how much of it has been sent.

use std::collections::VecDeque;

use kondor_protocol::limits::{MAX_CHUNK_BYTES, OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES};

#[derive(Default)]
pub struct Capture {
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// What lay between the two.
    dropped: u64,
    /// How much of the head may be sent.
    released: usize,
    /// How many bytes of the tail may be sent. It is no offset, as the tail may move on meanwhile.
    allowance: usize,
    /// The offset in the stream up to which it has been sent or skipped.
    sent: u64,
}

impl Capture {
    pub fn append(&mut self, data: &[u8]) {
        let room = OUTPUT_HEAD_BYTES.saturating_sub(self.head.len());
        let (head, rest) = data.split_at(data.len().min(room));
        self.head.extend_from_slice(head);

        let excess = (self.tail.len() + rest.len()).saturating_sub(OUTPUT_TAIL_BYTES);
        let evicted = excess.min(self.tail.len());
        self.tail.drain(..evicted);
        self.tail.extend(&rest[excess - evicted..]);
        self.dropped += excess as u64;
    }

    /// If this much more would leave a gap: what there is, which is whole until the first such write.
    pub fn outgrown_by(&self, bytes: usize) -> Option<[&[u8]; 3]> {
        let (front, back) = self.tail.as_slices();
        let is_outgrown =
            self.head.len() + self.tail.len() + bytes > OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES;
        is_outgrown.then_some([&self.head, front, back])
    }

    pub fn has_tail(&self) -> bool {
        !self.tail.is_empty()
    }

    pub fn release_head(&mut self) {
        self.released = self.head.len();
    }

    /// Says how many bytes of the tail are now to be sent.
    pub fn release_all(&mut self) -> usize {
        self.release_head();
        self.allowance = self.tail.len() - self.sent_of_tail();
        self.allowance
    }

    pub fn rewind(&mut self) {
        self.sent = 0;
        if self.has_tail() {
            self.release_all();
        }
    }

    /// The next released bytes, with their offset.
    pub fn next_chunk(&mut self) -> Option<(u64, Vec<u8>)> {
        let (offset, data) = if self.sent < self.released as u64 {
            let start = self.sent as usize;
            (self.sent, self.head[start..self.released.min(start + MAX_CHUNK_BYTES)].to_vec())
        } else {
            let start = self.sent_of_tail();
            let unsent = self.tail.range(start..).take(self.allowance.min(MAX_CHUNK_BYTES));
            let data: Vec<_> = unsent.copied().collect();
            self.allowance -= data.len();
            (self.tail_offset() + start as u64, data)
        };
        if data.is_empty() {
            return None;
        }
        self.sent = offset + data.len() as u64;
        Some((offset, data))
    }

    fn tail_offset(&self) -> u64 {
        self.head.len() as u64 + self.dropped
    }

    fn sent_of_tail(&self) -> usize {
        self.sent.saturating_sub(self.tail_offset()) as usize
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CAP: usize = OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES;

    fn capture(length: usize, write_size: usize) -> (Vec<u8>, Capture) {
        let written: Vec<_> = (0..length).map(|at| (at % 251) as u8).collect();
        let mut capture = Capture::default();
        written.chunks(write_size).for_each(|data| capture.append(data));
        (written, capture)
    }

    /// All that may be sent, which must begin at `start` and have no gap.
    fn receive(capture: &mut Capture, start: usize) -> Vec<u8> {
        let mut received = Vec::new();
        while let Some((offset, data)) = capture.next_chunk() {
            assert_eq!(offset as usize, start + received.len());
            assert!(data.len() <= MAX_CHUNK_BYTES);
            received.extend(data);
        }
        received
    }

    #[test]
    fn output_up_to_the_cap_is_whole() {
        for length in [0, 1, OUTPUT_HEAD_BYTES, OUTPUT_HEAD_BYTES + 1, CAP] {
            let (written, mut capture) = capture(length, 7001);
            capture.release_all();
            assert!(receive(&mut capture, 0) == written, "{length} bytes");
            capture.rewind();
            assert!(receive(&mut capture, 0) == written, "{length} bytes");
        }
    }

    #[test]
    fn longer_output_is_its_head_and_then_what_is_new_in_its_tail() {
        for (excess, write_size) in [(1, 7001), (CAP, 7001), (CAP, 2 * CAP)] {
            let (written, mut capture) = capture(CAP + excess, write_size);
            capture.release_head();
            assert!(receive(&mut capture, 0) == written[..OUTPUT_HEAD_BYTES]);

            let tail = OUTPUT_HEAD_BYTES + excess;
            assert_eq!(capture.release_all(), OUTPUT_TAIL_BYTES);
            assert!(receive(&mut capture, tail) == written[tail..]);

            capture.append(b"more");
            assert_eq!(capture.next_chunk(), None);
            capture.release_all();
            assert_eq!(receive(&mut capture, written.len()), b"more");
        }
    }
}
