//! Nodes that run on with no network.

use anyhow::Result;
use kondor_e2e::{JITTER, Lab, SLACK, Site, borrow, from_now, secs, sleep_until};
use serde_json::json;

#[test]
fn a_node_that_is_cut_off_still_closes_on_time() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let opens = from_now(-60);
    let pool = site.pool(json!({
        "nodeGroups": [site.group("physics", borrow(opens, from_now(3600), "3s"))],
        "limits": {"turn": {"capacity": 1}},
    }))?;
    let [lent] = site.workers(["physics"], 2)?;
    let script = "mark start; if [ $KONDOR_INDEX = 0 ]; then gate next; exit; fi
                  trap 'mark term' TERM; while true; do sleep 0.2 || true; done";
    let spec =
        site.script(script).count(2).holding("turn", 1).job(json!({"expectedRuntime": "1s"}));
    lab.submit("work", &spec)?;
    site.journal.await_mark("start", 1)?;

    let close = from_now(22);
    pool.set_window(opens, close)?;
    pool.await_machine(&lent, "is to be vacated", |it| it.next_change == Some(close - secs(3)))?;
    // The slot's next job shows that it has been told.
    site.volume.open("next")?;
    site.journal.await_mark("start", 2)?;
    lent.command("cut").run()?;

    let term = site.journal.await_mark("term", 1)?.at;
    assert!(
        term >= close - secs(3) - JITTER && term < close,
        "SIGTERM at {term}, to close at {close}"
    );
    sleep_until(close + SLACK);
    lent.has_no_job_process()?;

    lent.command("heal").run()?;
    lent.await_label("kondor.dev/pool", None)?;
    lab.await_no_slots()
}

#[test]
fn what_a_node_did_while_it_was_cut_off_does_not_count() -> Result<()> {
    // On the far node, job 0 fails once it has been written off, and job 1 never ends.
    const SCRIPT: &str = r#"
        mark start; echo "$KONDOR_NODE"
        case $KONDOR_NODE-$KONDOR_INDEX in
          *-far-0) gate fail; mark failed; exit 7 ;;
          *-far-1) gate never ;;
          *) gate finish ;;
        esac"#;
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let pool = site.pool(json!({"nodeGroups": [site.own_group("far"), site.own_group("near")]}))?;
    let [far, near] = site.workers(["far", "near"], 2)?;
    far.invite()?;
    let batch = lab.submit("work", &site.script(SCRIPT).count(2).by_invitation())?;
    site.journal.await_on(&far, "start", 2)?;
    near.invite()?;

    far.command("cut").run()?;
    site.journal.await_on(&near, "start", 2)?;
    site.volume.open("fail")?;
    site.journal.await_on(&far, "failed", 1)?;

    far.command("heal").run()?;
    assert_eq!(pool.await_state(&far, "Open")?.slots, 0);
    far.await_no_job_process()?;
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [2, 2]);
    assert_eq!(batch.outputs()?, [&*near.name; 2]);
    Ok(())
}
