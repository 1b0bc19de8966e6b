use anyhow::Result;
use kondor_e2e::{Lab, Site, secs, sleep_until};
use serde_json::json;

#[test]
fn a_node_that_was_set_aside_is_probed_until_it_has_been_mended() -> Result<()> {
    const SCRIPT: &str = "case $KONDOR_NODE in *-broken) [ -e /shared/mended ] || exit 1 ;; esac
                          mark done; sleep 0.2";
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let pool =
        site.pool(json!({"nodeGroups": [site.own_group("sound"), site.own_group("broken")]}))?;
    let [_, broken] = site.workers(["sound", "broken"], 2)?;
    let batch = lab.submit("work", &site.script(SCRIPT).count(100_000).request("cpu", "1"))?;

    let first_probe = pool.await_state(&broken, "SetAside")?.next_change.unwrap();
    sleep_until(first_probe);
    let later = Some(first_probe + secs(60));
    let machine =
        pool.await_machine(&broken, "has failed its probe", |it| it.next_change > later)?;

    site.volume.open("mended")?;
    sleep_until(machine.next_change.unwrap());
    pool.await_state(&broken, "Open")?;
    site.journal.await_on(&broken, "done", 10)?;
    batch.until("has all its failures back", |status| status.failed == 0).map(drop)
}
