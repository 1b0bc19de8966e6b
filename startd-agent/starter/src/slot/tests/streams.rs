//! When a job's output is sent.

use kondor_protocol::limits::{OUTPUT_HEAD_BYTES, OUTPUT_TAIL_BYTES};

use super::*;
use crate::slot::transcript::{BULK_INTERVAL, HEAD_START, OUTPUT_DELAY, TAIL_INTERVAL};

#[test]
fn a_short_jobs_output_goes_with_its_result() {
    let mut bench = Bench::running();
    bench.slot.job_wrote(Stream::Stderr, b"oops", bench.now);
    assert_eq!((bench.action(), bench.messages()), (None, vec![]));
    assert_eq!(bench.end(exit(2)), [output(Stream::Stderr, 0, "oops"), exited(2)]);
    bench.offer(SECOND);
    assert_eq!(bench.action(), Some(Action::Prepare(run(SECOND).into())));
}

#[test]
fn output_is_streamed_and_all_is_repeated_until_it_is_settled() {
    let mut bench = Bench::running();
    for (offset, text) in [(0, "ab"), (2, "c")] {
        bench.slot.job_wrote(Stream::Stdout, text.as_bytes(), bench.now);
        bench.now += OUTPUT_DELAY;
        assert_eq!(bench.slot.deadline(), Some(bench.now));
        assert_eq!(bench.action(), None);
        assert_eq!(bench.messages(), [output(Stream::Stdout, offset, text)]);
    }
    bench.slot.disconnected(bench.now);
    assert_eq!(bench.end(exit(0)), []);
    let result = after(bench.now - bench.began, exited(0));
    for settled in [NOTHING, SECOND, FIRST] {
        let all = [attach(Some(FIRST), false), output(Stream::Stdout, 0, "abc"), result.clone()];
        assert_eq!(bench.connect(), all);
        bench.settle(settled);
        bench.slot.disconnected(bench.now);
    }
    assert_eq!(bench.connect(), [attach(None, false)]);
}

#[test]
fn output_goes_at_once_until_a_job_is_chatty_and_again_after_a_pause() {
    let mut bench = Bench::running();
    let delay = |bench: &mut Bench| {
        let written = bench.now;
        bench.slot.job_wrote(Stream::Stdout, b"x", written);
        while bench.messages().is_empty() {
            bench.now = bench.slot.deadline().unwrap();
            assert_eq!(bench.action(), None);
        }
        bench.now - written
    };
    let delays: Vec<_> = (0..100).map(|_| delay(&mut bench)).collect();
    assert_eq!((&delays[..20], delays[99]), (&[OUTPUT_DELAY; 20][..], BULK_INTERVAL));
    bench.now += HEAD_START;
    assert_eq!(delay(&mut bench), OUTPUT_DELAY);
}

#[test]
fn the_tail_is_sent_while_the_job_runs_and_at_a_bounded_rate() {
    let mut bench = Bench::running();
    let mut written = 0;
    let mut delay = |bytes: usize| {
        let began = bench.now;
        bench.slot.job_wrote(Stream::Stdout, &vec![b'x'; bytes], began);
        written += bytes as u64;
        let is_last = |message: &Message| match message {
            Message::Output(it) => it.offset + it.data.len() as u64 == written,
            _ => false,
        };
        while !bench.messages().iter().any(is_last) {
            bench.now = bench.slot.deadline().unwrap();
            assert_eq!(bench.action(), None);
        }
        bench.now - began
    };
    assert_eq!([delay(OUTPUT_HEAD_BYTES + 1), delay(1)], [OUTPUT_DELAY, BULK_INTERVAL]);
    let delays: Vec<_> = (0..6).map(|_| delay(2 * OUTPUT_TAIL_BYTES)).collect();
    assert_eq!((delays[0], delays[5]), (BULK_INTERVAL, TAIL_INTERVAL));
}
