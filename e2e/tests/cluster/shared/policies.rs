//! Namespaces with rules of their own, and images with nothing in them.

use anyhow::Result;
use kondor_e2e::{Lab, SYSTEM_NAMESPACE, Spec};
use serde_json::json;

const RESTRICTED: &str = "pod-security.kubernetes.io/enforce=restricted";

#[test]
fn an_image_with_no_shell_runs_under_pod_security_restricted() -> Result<()> {
    let lab = Lab::shared()?;
    lab.kubectl(&format!("label namespace {} {RESTRICTED}", lab.name)).run()?;
    lab.kubectl("run plain --image busybox:1.36 --dry-run=server").fails_with("PodSecurity")?;

    let spec =
        Spec::command(&["kondor-schedd", "--help"]).job(json!({"image": lab.cluster.image()}));
    let help = lab.submit("help", &spec)?.outputs()?.concat();
    assert!(help.contains("--pool"), "{help}");
    Ok(())
}

#[test]
fn the_daemons_pass_pod_security_restricted() -> Result<()> {
    let lab = Lab::shared()?;
    // The API server warns of each pod that the label would have kept out.
    let label = format!("label namespace {SYSTEM_NAMESPACE} {RESTRICTED} --overwrite");
    lab.kubectl(&label).words("--dry-run=server --warnings-as-errors").run().map(drop)
}

#[test]
fn jobs_run_under_a_limit_range() -> Result<()> {
    let lab = Lab::shared()?;
    let limits = json!([{
        "type": "Container",
        "default": {"cpu": "200m", "memory": "16Mi"},
        "defaultRequest": {"cpu": "50m", "memory": "16Mi"},
        "min": {"cpu": "5m", "memory": "8Mi"},
        "max": {"cpu": "1", "memory": "256Mi"},
    }]);
    lab.apply("v1/LimitRange", "limits", json!({"spec": {"limits": limits}}))?;

    let below = lab.submit("below-the-default", &Spec::no_op())?;
    let above = lab.submit("above-the-default", &Spec::no_op().request("cpu", "300m"))?;
    let too_large = lab.submit("above-the-maximum", &Spec::no_op().request("memory", "512Mi"))?;
    below.completes()?;
    above.completes()?;
    too_large.is_blocked("SlotRefused", "maximum memory usage").map(drop)
}

#[test]
fn a_quota_that_allows_some_slots_lets_every_job_run() -> Result<()> {
    let lab = Lab::shared()?;
    lab.quota(json!({"requests.cpu": "250m", "requests.memory": "1Gi"}))?;
    let volume = lab.volume("shared")?;
    let census = lab.slot_census()?;
    let spec = Spec::script_with(&volume, "gate finish").count(20).request("cpu", "100m");
    let batch = lab.submit("work", &spec)?;
    batch.runs(2)?;

    volume.open("finish")?;
    batch.completes()?;
    batch.ran_once_each(20)?;
    assert_eq!(census.finish()?, 2);
    Ok(())
}

#[test]
fn jobs_without_a_cpu_limit_run_under_a_quota_on_limits() -> Result<()> {
    let lab = Lab::shared()?;
    lab.quota(json!({"limits.cpu": "1", "limits.memory": "1Gi"}))?;
    lab.submit("work", &Spec::no_op().request("cpu", "300m"))?.completes().map(drop)
}
