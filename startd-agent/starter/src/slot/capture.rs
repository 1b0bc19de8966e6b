//! What is kept of one stream of a job, and how much of it has been sent.

use std::{collections::VecDeque, mem::take};

use kondor_protocol::limits::{MAX_CHUNK_BYTES, OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES};

#[derive(Default)]
pub struct Capture {
    /// The head and, once the stream is closed, the gap line and the tail.
    kept: Vec<u8>,
    tail: VecDeque<u8>,
    dropped: u64,
    /// How much of `kept` may be sent.
    released: usize,
    sent: usize,
}

impl Capture {
    pub fn append(&mut self, data: &[u8]) {
        let room = OUTPUT_HEAD_BYTES.saturating_sub(self.kept.len());
        let (head, rest) = data.split_at(data.len().min(room));
        self.kept.extend_from_slice(head);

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
            self.kept.len() + self.tail.len() + bytes > OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES;
        is_outgrown.then_some([&self.kept, front, back])
    }

    pub fn release(&mut self) {
        self.released = self.kept.len();
    }

    pub fn close(&mut self) {
        if self.dropped > 0 {
            let gap = format!("\n[kondor: {} bytes of output left out]\n", self.dropped);
            self.kept.extend_from_slice(gap.as_bytes());
        }
        self.kept.extend(take(&mut self.tail));
        self.release();
    }

    pub fn rewind(&mut self) {
        self.sent = 0;
    }

    /// The next released bytes, with their offset.
    pub fn next_chunk(&mut self) -> Option<(u32, Vec<u8>)> {
        let start = self.sent;
        self.sent = self.released.min(start + MAX_CHUNK_BYTES);
        (start < self.sent).then(|| (start as u32, self.kept[start..self.sent].to_vec()))
    }
}

#[cfg(test)]
mod tests {
    use kondor_protocol::limits::MAX_OUTPUT_BYTES;

    use super::*;

    const CAP: usize = OUTPUT_HEAD_BYTES + OUTPUT_TAIL_BYTES;

    fn capture(length: usize, write_size: usize) -> (Vec<u8>, Capture) {
        let written: Vec<_> = (0..length).map(|at| (at % 251) as u8).collect();
        let mut capture = Capture::default();
        written.chunks(write_size).for_each(|data| capture.append(data));
        (written, capture)
    }

    fn receive(capture: &mut Capture, received: &mut Vec<u8>) {
        while let Some((offset, data)) = capture.next_chunk() {
            assert_eq!(offset as usize, received.len());
            assert!(data.len() <= MAX_CHUNK_BYTES);
            received.extend(data);
        }
    }

    #[test]
    fn output_up_to_the_cap_is_whole() {
        for length in [0, 1, OUTPUT_HEAD_BYTES, OUTPUT_HEAD_BYTES + 1, CAP] {
            let ((written, mut capture), mut received) = (capture(length, 7001), Vec::new());
            capture.close();
            receive(&mut capture, &mut received);
            assert!(received == written, "{length} bytes");
        }
    }

    #[test]
    fn longer_output_is_its_head_and_then_a_gap_line_and_its_tail() {
        for (excess, write_size) in [(1, 7001), (CAP, 7001), (CAP, 2 * CAP)] {
            let ((written, mut capture), mut received) =
                (capture(CAP + excess, write_size), Vec::new());
            let (head, tail) =
                (&written[..OUTPUT_HEAD_BYTES], &written[OUTPUT_HEAD_BYTES + excess..]);
            capture.release();
            receive(&mut capture, &mut received);
            assert!(received == head);

            capture.close();
            receive(&mut capture, &mut received);
            let gap = format!("\n[kondor: {excess} bytes of output left out]\n");
            assert!(received == [head, gap.as_bytes(), tail].concat());
            assert!(received.len() <= MAX_OUTPUT_BYTES);
        }
    }
}
