use anyhow::Result;
use kondor_e2e::{Lab, Pool, Site, borrow, from_now};
use serde_json::json;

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
