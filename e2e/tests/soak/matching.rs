//! A job's expressions, and a node group's.

use anyhow::{Context, Result};
use kondor_e2e::{Batch, Lab, Site, Spec};
use serde_json::json;

#[test]
fn both_sides_choose_and_a_bad_edit_changes_nothing() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let groups = |start: &str| {
        let fast = json!({"attributes": {"Speed": "Cpus * 5"}, "policy": {"start": start}});
        json!([site.group("fast", fast), site.group("slow", json!({"attributes": {"Speed": "1"}}))])
    };
    let start = r#"TARGET.Project == "genome""#;
    let pool = site.pool(json!({"nodeGroups": groups(start), "unusedClaimTimeout": "10m"}))?;
    let [fast, slow] = site.workers(["fast", "slow"], 2)?;
    pool.await_nodes(2)?;
    let job = |project: &str, field: &str, expression: &str| {
        let attributes = json!({"Project": format!("{project:?}")});
        site.admit(Spec::script("echo $KONDOR_NODE; hostname"))
            .job(json!({"attributes": attributes, field: expression}))
    };
    let place_of = |batch: &Batch| -> Result<_> {
        let output = batch.outputs()?.concat();
        let (node, slot) = output.split_once('\n').with_context(|| output.clone())?;
        Ok((node.to_owned(), slot.to_owned()))
    };
    let run = |name, spec: Spec| place_of(&lab.submit(name, &spec)?);

    assert_eq!(run("eager", job("genome", "rank", "TARGET.Speed"))?.0, fast.name);
    assert_eq!(run("modest", job("genome", "rank", "-TARGET.Speed"))?.0, slow.name);
    assert_eq!(run("second-best", job("climate", "rank", "TARGET.Speed"))?.0, slow.name);
    let needs_speed = |project| job(project, "requirements", "TARGET.Speed == 10");
    let warm = run("welcome", needs_speed("genome"))?;
    assert_eq!(warm.0, fast.name);

    // Only an attribute tells this job from those before and after it, which share a slot.
    let refused = lab.submit("refused", &needs_speed("climate"))?;
    refused.is_blocked("NoMatchingNode", start)?;
    assert_eq!(run("welcome-again", needs_speed("genome"))?, warm);
    let eval = fast.kondor("eval --node NODE --batch refused Requirements Project -n");
    assert_eq!(eval.arg(&lab.name).run()?, "true\n\"climate\"\n");

    pool.patch(json!({"nodeGroups": groups("true ||")}))?;
    pool.await_condition("BadExpression", "policy.start")?;
    pool.restart_negotiator("SIGKILL")?;
    assert_eq!(run("new-slot", needs_speed("genome").request("cpu", "20m"))?.0, fast.name);
    refused.is_explained("NoMatchingNode", &[start])?;
    assert_eq!(refused.jobs()?[0].starts, 0);

    pool.patch(json!({"nodeGroups": groups("true")}))?;
    assert_eq!(place_of(&refused)?.0, fast.name);
    pool.until("is mended", |it| it.conditions.iter().all(|it| it.reason != "BadExpression"))?;
    Ok(())
}
