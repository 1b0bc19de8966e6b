use crate::{batches::*, script::*};

#[test]
fn the_limit_counts_only_finished_batches() {
    let (running, failed) = (batch("busy", [1; 5]), batch("bad", [0, 0, 0, 2, 1]));
    let script = Script::new([page(&[running], "a"), page(&[failed.clone(), failed], "b")]);
    assert_eq!(
        script.run("history --limit 1").text(),
        "NAME   STATE    TOTAL   SUCCEEDED   FAILED   REMOVED   TOOK    ENDED\n\
         bad    Failed   3       2           1        0         3m20s   Thu 2026-01-01 01:03:20 CET\n"
    );
}

#[test]
fn the_finished_jobs_show_what_they_used() {
    let script = Script::new([page(&[job(0)], "")]);
    assert_eq!(
        script.run("history sweep").text(),
        "NAME      STATE    STARTS   EXIT   WALL   CPU     MEMORY   REASON\n\
         sweep-0   Failed   1        3      7.0s   250ms   3Mi      bad\\r\\u{1b}[1m\n"
    );
    let unfinished = "state%21%3DIdle%2Cstate%21%3DRunning%2Cstate%21%3DHeld&";
    assert!(script.urls()[0].contains(unfinished), "{:?}", script.urls());
    script.run("history sweep --state Held").assert_error(1, "`q` lists the others");
}
