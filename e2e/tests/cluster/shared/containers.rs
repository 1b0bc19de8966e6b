//! What a job's container gives it.

use anyhow::Result;
use kondor_e2e::{Lab, Spec};
use serde_json::json;

#[test]
fn a_job_under_any_uid_has_a_home_its_ads_and_no_gpu() -> Result<()> {
    let lab = Lab::shared()?;
    let script = r#"
        touch "$HOME/a" "$TMPDIR/b" c "$_CONDOR_SCRATCH_DIR/d"
        echo $USER $OMP_NUM_THREADS $NVIDIA_VISIBLE_DEVICES
        grep -h -e '^ProcId ' -e '^Machine ' "$_CONDOR_JOB_AD" "$_CONDOR_MACHINE_AD"
        df -m /dev/shm | awk 'NR == 2 { print $2 }'"#;
    let spec = Spec::script(script).on("node1").request("cpu", "1500m").job(json!({
        "securityContext": {"runAsUser": 54321},
        "env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}],
        "shmSize": "20Mi",
    }));
    let outputs = lab.submit("work", &spec)?.outputs()?;
    assert_eq!(outputs, ["kondor 2 none\nProcId = 0\nMachine = \"node1\"\n20"]);
    Ok(())
}

#[test]
fn a_fresh_job_may_be_root_and_leaves_nothing_in_the_image() -> Result<()> {
    let lab = Lab::shared()?;
    let spec = Spec::script("[ ! -e /bin/mine ]; touch /bin/mine; id -u; hostname")
        .with(json!({"count": 2, "maxJobsRunning": 1}))
        .job(json!({"isolation": "Fresh", "securityContext": {"runAsUser": 0}}));
    let outputs = lab.submit("work", &spec)?.outputs()?;
    assert!(outputs.iter().all(|it| it.starts_with("0\n")), "{outputs:?}");
    assert_ne!(outputs[0], outputs[1]);

    let restricted = "pod-security.kubernetes.io/enforce=restricted";
    lab.kubectl("label namespace").arg(&lab.name).arg(restricted).run()?;
    lab.submit("refused", &spec)?.is_blocked("SlotRefused", "PodSecurity").map(drop)
}
