//! What is kept of a stream: its head, and a tail that moves on as the job writes.

use kondor_protocol::{
    ClaimId,
    limits::{OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES},
    v1::Output,
};

use super::{
    Queue,
    records::{Attempt, Write},
};

pub const HEAD_END: u64 = OUTPUT_HEAD_BYTES as u64;
/// The offset of the line that ends a stream early. No job gets so far, so all that it sends from
/// then on is taken for a repeat, after a restart too.
const CUT_OFFSET: u64 = 1 << 52;

impl Queue {
    pub(super) fn keep_output(&mut self, id: &ClaimId, output: Output) -> Option<()> {
        let attempt = self.claims.get(id)?.attempt().filter(|it| output.attempt == Some(it.id))?;
        let cluster = attempt.cluster();
        let cut_for = self.lack_of_room_for_logs(self.batches.get(&cluster)?);
        let attempt = self.claims.get_mut(id)?.attempt_mut()?;
        let before = attempt.kept_bytes();
        self.effects.writes.extend(attempt.take_output(output, cut_for));
        let growth = attempt.kept_bytes().saturating_sub(before);
        if growth > 0 && cut_for.is_none() {
            let batch = self.batches.get_mut(&cluster)?;
            batch.progress.log_bytes += growth;
            let namespace = batch.record.namespace.clone();
            self.count_logs(&namespace, 0, growth);
            self.unsaved.insert(cluster);
        }
        Some(())
    }
}

impl Attempt {
    fn kept_bytes(&self) -> u64 {
        self.output_bytes.iter().map(|it| (HEAD_END + OUTPUT_TAIL_BYTES as u64).min(*it)).sum()
    }

    /// The writes for what is new in `output`.
    fn take_output(&mut self, output: Output, cut_for: Option<&str>) -> Vec<Write> {
        let (id, stream) = (self.id, output.stream());
        let (stored, mut data) = (&mut self.output_bytes[stream as usize], output.data);
        let end = output.offset.saturating_add(data.len() as u64);
        let has_gap_in_head = *stored < output.offset.min(HEAD_END);
        if data.is_empty() || end <= *stored || end >= CUT_OFFSET || has_gap_in_head {
            return Vec::new();
        }
        if let Some(why) = cut_for {
            let data = format!("\n[kondor: the log was cut here, as {why}]\n").into();
            *stored = CUT_OFFSET;
            return vec![Write::Output { id, stream, offset: CUT_OFFSET, data }];
        }
        let start = output.offset.max(*stored);
        *stored = end;
        let tail_start = tail_start(end).clamp(start, end);
        let tail = data.split_off((tail_start - output.offset) as usize);
        data.truncate(HEAD_END.saturating_sub(output.offset) as usize);
        data.drain(..data.len().min((start - output.offset) as usize));
        [(start, data), (tail_start, tail)]
            .into_iter()
            .filter(|(_, data)| !data.is_empty())
            .map(|(offset, data)| Write::Output { id, stream, offset, data })
            .collect()
    }
}

fn tail_start(end: u64) -> u64 {
    end.saturating_sub(OUTPUT_TAIL_BYTES as u64).max(HEAD_END)
}

/// Where the tail begins once this chunk is stored, if that leaves something out.
pub fn gap_end(offset: u64, data: &[u8]) -> Option<u64> {
    Some(tail_start(offset + data.len() as u64)).filter(|at| *at > HEAD_END && offset < CUT_OFFSET)
}

/// What a reader gets from `offset` on, and the offset to ask for next. The chunks are in order.
pub fn join(chunks: &[(u64, Vec<u8>)], mut offset: u64) -> (Vec<u8>, u64) {
    let gap_end = chunks.iter().rev().find_map(|(start, data)| gap_end(*start, data));
    let mut text = Vec::new();
    for (start, data) in chunks {
        let wanted = offset.max(*start).max(gap_end.filter(|_| *start >= HEAD_END).unwrap_or(0));
        let Some(part @ [_, ..]) = data.get((wanted - start) as usize..) else { continue };
        if wanted > offset && *start < CUT_OFFSET {
            let line = format!("\n[kondor: {} bytes of output left out]\n", wanted - offset);
            text.extend_from_slice(line.as_bytes());
        }
        text.extend_from_slice(part);
        offset = wanted + part.len() as u64;
    }
    (text, offset)
}
