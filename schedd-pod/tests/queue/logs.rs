//! Logs that are too long for their cap, or for the volume.

use kondor_protocol::{
    limits::{MAX_CHUNK_BYTES, OUTPUT_HEAD_BYTES as HEAD, OUTPUT_TAIL_BYTES as TAIL},
    v1::{Stream::Stdout, *},
};

use crate::rig::*;

fn follow(rig: &Rig, offset: &mut u64) -> String {
    let request = ReadOutputRequest { uid: UID.into(), offset: *offset, ..Default::default() };
    let page = rig.store.reader().read_output(&request).unwrap();
    *offset = page.next_offset;
    String::from_utf8(page.data).unwrap()
}

fn gap(bytes: usize) -> String {
    format!("\n[kondor: {bytes} bytes of output left out]\n")
}

fn stored_bytes(rig: &Rig) -> usize {
    let store = rusqlite::Connection::open(rig.folder.path().join("queue.db")).unwrap();
    store.query_row("SELECT sum(length(data)) FROM output", [], |row| row.get(0)).unwrap()
}

#[test]
fn output_is_capped_whatever_a_slot_sends() {
    for chunk in [MAX_CHUNK_BYTES - 7, 4 * HEAD] {
        let mut rig = Rig::new(batch(1));
        let attempt = rig.start(1);
        let written: String = (0..300_000).map(|line| format!("{line}\n")).collect();
        for (number, data) in written.as_bytes().chunks(chunk).enumerate() {
            rig.write(1, attempt, Stdout, (number * chunk) as u64, str::from_utf8(data).unwrap());
        }
        rig.write(1, attempt, Stdout, u64::MAX, "beyond");
        let tail = written.len() - TAIL;
        let expected = [&written[..HEAD], &gap(tail - HEAD), &written[tail..]].concat();
        assert!(rig.output(Stdout, 0, 0) == expected);
        assert!(stored_bytes(&rig) <= HEAD + TAIL + MAX_CHUNK_BYTES);
        assert_eq!(rig.output(Stdout, 0, u64::MAX), "");
    }
}

#[test]
fn a_follower_sees_each_tail_once_and_the_last_outlives_the_slot() {
    let (head, tail, far) = ("h".repeat(HEAD), "t".repeat(TAIL), 5_usize << 30);
    let (mut rig, mut offset) = (Rig::new(batch(1)), 0);
    let attempt = rig.start(1);
    rig.write(1, attempt, Stdout, 0, &head);
    rig.write(1, attempt, Stdout, HEAD as u64, "next");
    assert!(follow(&rig, &mut offset) == format!("{head}next"));
    rig.write(1, attempt, Stdout, far as u64, &tail);
    assert!(follow(&rig, &mut offset) == gap(far - HEAD - 4) + &tail);

    let mut rig = rig.crash();
    rig.grant(grant(1));
    rig.attach(1, Some(attempt));
    rig.write(1, attempt, Stdout, 0, &head);
    rig.write(1, attempt, Stdout, far as u64 + 3, &format!("{}end", &tail[3..]));
    rig.end(1, Cause::OutOfMemory);
    assert_eq!([follow(&rig, &mut offset), follow(&rig, &mut offset)], ["end", ""]);
    assert!(rig.output(Stdout, 0, 0) == [&head, &gap(far + 3 - HEAD), &tail[3..], "end"].concat());
}

#[test]
fn a_full_volume_cuts_a_log_for_good_and_the_result_still_counts() {
    let mut rig = Rig::new(batch(1));
    let attempt = rig.start(1);
    rig.write(1, attempt, Stdout, 0, "kept");
    rig.queue.set_room(kondor_schedd::queue::Room::Scarce);
    rig.write(1, attempt, Stdout, 4, "lost");
    rig.write(1, attempt, Stdout, 8, "lost");

    let mut rig = rig.crash();
    rig.attach(1, Some(attempt));
    rig.write(1, attempt, Stdout, 0, &"x".repeat(200));
    rig.queue.set_room(kondor_schedd::queue::Room::Scarce);
    rig.exit(1, attempt, 0);
    let mut offset = 0;
    let cut = "kept\n[kondor: the log was cut here, as the access point's volume is full]\n";
    assert_eq!([follow(&rig, &mut offset), follow(&rig, &mut offset)], [cut, ""]);
    assert_eq!(rig.states(), [JobState::Succeeded]);
}
