//! Nodes that are lent by the clock.

use anyhow::Result;
use kondor_e2e::{JITTER, Lab, POLITE, SLACK, Site, borrow, from_now, secs, sleep_until};
use serde_json::json;

const HOUR: i64 = 3600;
const STUBBORN: &str =
    "trap '' TERM; mark start; until [ -e /shared/finish ]; do mark alive; sleep 0.2; done";

#[test]
fn a_window_opens_is_lengthened_and_closes() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let later = borrow(from_now(HOUR), from_now(2 * HOUR), "4s");
    let pool = site.pool(json!({
        "nodeGroups": [site.group("physics", later), site.own_group("own")],
        "limits": {"licence": {"capacity": 2}},
    }))?;
    let [lent, own] = site.workers(["physics", "own"], 4)?;
    lent.invite()?;
    let script = format!("if [ $KONDOR_INDEX = 0 ]; then {POLITE}; else {STUBBORN}; fi");
    let spec = site.script(&script).count(2).request("cpu", "1").holding("licence", 1);
    let batch = lab.submit("work", &spec.by_invitation())?;
    batch.is_blocked("NoMatchingNode", "1 not lent at present")?;

    let (opens, far) = (from_now(2), from_now(HOUR));
    pool.set_window(opens, far)?;
    assert!(site.journal.await_on(&lent, "start", 1)?.at >= opens);
    site.journal.await_on(&lent, "start", 2)?;
    lent.await_label("kondor.dev/group", Some("physics"))?;
    pool.await_group("physics", "is open", |it| {
        (&*it.state, it.nodes, it.slots) == ("Open", 1, 2)
    })?;
    pool.await_usage("licence", 2)?;
    assert!(lent.has_no_job_process().is_err(), "the check for job processes sees none");
    own.invite()?;

    let first_close = from_now(20);
    pool.set_window(opens, first_close)?;
    let vacates = Some(first_close - secs(4));
    pool.await_machine(&lent, "is to be vacated", |it| it.next_change == vacates)?;
    let close = first_close + secs(4);
    pool.set_window(opens, close)?;

    let term = site.journal.await_on(&lent, "term", 1)?.at;
    assert!(
        term >= close - secs(4) - JITTER && term < close,
        "SIGTERM at {term}, to close at {close}"
    );
    sleep_until(close + SLACK);
    lent.has_no_job_process()?;
    let alive = site.journal.marks("alive")?.into_iter().filter(|it| it.node == lent.name);
    let last = alive.map(|it| it.at).max().unwrap();
    assert!(
        last > term + SLACK && last < close + SLACK,
        "last alive at {last}, to close at {close}"
    );

    site.journal.await_on(&own, "start", 2)?;
    site.volume.open("finish")?;
    assert_eq!(batch.starts()?, [2, 2]);
    assert_eq!(site.journal.await_on(&own, "end", 1)?.index, 0);
    lent.await_label("kondor.dev/pool", None)?;
    lent.await_no_pods()?;
    pool.await_group("physics", "has closed, and has counted its work", |it| {
        (&*it.state, it.nodes) == ("Closed", 0)
            && it.core_seconds_given >= 20
            && it.core_seconds_lost >= 20
    })?;
    for reason in ["GroupOpen", "GroupVacating", "GroupClosed"] {
        pool.await_event(reason, "physics")?;
    }
    Ok(())
}

#[test]
fn a_job_starts_only_where_it_can_finish() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let opens = from_now(-60);
    let pool = site.pool(
        json!({"nodeGroups": [site.group("physics", borrow(opens, from_now(HOUR), "2m"))]}),
    )?;
    site.workers(["physics"], 2)?;
    pool.await_nodes(1)?;
    let taking = |time: &str| site.script("true").job(json!({"expectedRuntime": time}));
    let long = lab.submit("long", &taking("2h"))?;
    long.is_blocked("NoMatchingNode", "1 closing too soon")?;

    // These have the same shape, so the long job could use their slots.
    lab.submit("short", &taking("1m"))?.completes()?;
    lab.submit("unknown", &site.script("true"))?.completes()?;
    assert_eq!(long.jobs()?[0].starts, 0);

    pool.set_window(opens, from_now(3 * HOUR))?;
    assert_eq!(long.starts()?, [1]);
    Ok(())
}
