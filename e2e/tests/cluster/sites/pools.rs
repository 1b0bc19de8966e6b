//! Mistakes in a Pool, and Pools that want the same node.

use anyhow::Result;
use kondor_e2e::{Lab, Pool, Site, borrow, from_now};
use serde_json::json;

#[test]
fn a_bad_window_selector_or_limit_is_refused() -> Result<()> {
    let lab = Lab::shared()?;
    let refuses = |spec, words| {
        lab.applying("Pool", "bad", json!({"spec": spec})).arg("--dry-run=server").fails_with(words)
    };
    let (early, late) = ("2027-03-26T12:00:00Z", "2027-03-30T05:00:00Z");
    for (window, words) in [
        (json!({"days": ["Mon"], "from": "25:00", "to": "07:00"}), "windows[0].from"),
        (json!({"days": ["Mon"], "from": "19:00", "to": "7pm"}), "windows[0].to"),
        (json!({"days": ["Someday"], "from": "19:00", "to": "07:00"}), "windows[0].days"),
        (json!({"start": "tonight", "end": late}), "windows[0].start"),
        (json!({"start": late, "end": early}), "windows[0]"),
        (json!({"start": early}), "windows[0]"),
    ] {
        let borrow = json!({"timeZone": "UTC", "windows": [window]});
        refuses(json!({"nodeGroups": [{"name": "a", "selector": {}, "borrow": borrow}]}), words)?;
    }
    let mut both = borrow(from_now(0), from_now(60), "2m");
    (both["name"], both["selector"], both["burst"]) =
        (json!("a"), json!({}), json!({"maxSlots": 1}));
    refuses(json!({"nodeGroups": [both]}), "burst")?;
    let empty = json!({"matchExpressions": [{"key": "department", "operator": "In"}]});
    refuses(json!({"nodeGroups": [{"name": "a", "selector": empty}]}), "selector")?;
    let twins = json!({"Disk": {"capacity": 1}, "disk": {"capacity": 2}});
    refuses(json!({"nodeGroups": [], "limits": twins}), "spec.limits")
}

#[test]
fn an_unknown_time_zone_lends_nothing_and_an_older_pool_keeps_its_node() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let mut physics = site.group("physics", borrow(from_now(-60), from_now(3600), "2m"));
    physics["borrow"]["timeZone"] = json!("Europe/Atlantis");
    let elder = site.pool(json!({"nodeGroups": [physics]}))?;
    let [node] = site.workers(["physics"], 2)?;
    let batch = lab.submit("work", &site.script("true"))?;
    elder.await_condition("UnknownTimeZone", "Europe/Atlantis")?;
    batch.is_blocked("NoMatchingNode", "1 not lent at present")?;

    let younger = Pool::new(&lab, &format!("{}-younger", lab.name));
    lab.afterwards(lab.kubectl("delete kpool --ignore-not-found --wait=false").arg(&younger.name));
    lab.apply("Pool", &younger.name, json!({"spec": {"nodeGroups": [site.own_group("physics")]}}))?;
    younger.await_condition("Serving", "")?;
    node.await_label("kondor.dev/pool", None)?;

    physics["borrow"]["timeZone"] = json!("Europe/Berlin");
    elder.patch(json!({"nodeGroups": [physics]}))?;
    batch.completes()?;
    node.await_label("kondor.dev/pool", Some(&elder.name))?;
    younger.await_nodes(0)?;

    elder.patch(json!({"nodeGroups": []}))?;
    node.await_label("kondor.dev/pool", Some(&younger.name))?;
    younger.await_nodes(1)?;
    elder.await_nodes(0)
}
