use anyhow::Result;
use kondor_e2e::{Autoscaler, Lab, Site};
use serde_json::json;

#[test]
fn only_a_group_that_could_meet_the_requirements_is_asked_for_nodes() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let group = |role, has_ssd: &str| {
        let burst = json!({"after": "1s", "maxSlots": 10});
        site.group(role, json!({"burst": burst, "attributes": {"HasSsd": has_ssd}}))
    };
    let pool = site.pool(json!({"nodeGroups": [group("plain", "false"), group("ssd", "true")]}))?;
    let requiring = |text: &str| site.script("true").job(json!({"requirements": text}));
    let hopeless = lab.submit("hopeless", &requiring("TARGET.HasFpga").count(5))?;
    let picky = lab.submit("picky", &requiring("TARGET.HasSsd").count(2))?;

    pool.await_group("ssd", "is asked for two slots", |it| it.placeholders == 2)?;
    picky.is_explained("NoMatchingNode", &["plain is not asked", "ssd is asked for room for 2"])?;
    hopeless.is_explained("NoMatchingNode", &["plain is not asked", "ssd is not asked"])?;
    assert_eq!(pool.placeholders()?.len(), 2);

    let mut autoscaler = Autoscaler::start(&site, "ssd", 2);
    assert_eq!(picky.starts()?, [1, 1]);
    pool.until("asks for nothing", |it| it.groups.iter().all(|group| group.placeholders == 0))?;
    assert_eq!(hopeless.status()?.idle, 5);
    autoscaler.stop()
}
