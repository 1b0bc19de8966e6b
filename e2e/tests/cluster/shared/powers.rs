//! What a JobBatch lets its author do, and what Kondor's own accounts can.

use anyhow::Result;
use kondor_e2e::{Lab, SYSTEM_NAMESPACE, Spec};
use serde_json::json;

#[test]
fn a_batch_is_refused_what_a_pod_in_its_namespace_would_be() -> Result<()> {
    let lab = Lab::shared()?;
    let lax = lab.annex(&format!("{}-lax", lab.name))?;
    let level = "pod-security.kubernetes.io/enforce=baseline";
    lab.kubectl("label namespace").arg(&lab.name).arg(level).run()?;
    let on_host = Spec::no_op().job(json!({"network": "Host"}));
    for lab in [&lab, &lax] {
        lab.submitting("work", &on_host).arg("--as").arg(lab.tenant()?).run()?;
    }
    lax.batch("work").completes()?;
    lab.batch("work").is_blocked("SlotRefused", "PodSecurity").map(drop)
}

#[test]
fn a_batch_reaches_the_secrets_of_its_own_namespace_only() -> Result<()> {
    let lab = Lab::shared()?;
    let other = lab.annex(&format!("{}-other", lab.name))?;
    lab.kubectl("create secret generic password --from-literal WORD=swordfish").run()?;
    let secret = json!({"secretRef": {"name": "password", "optional": true}});
    let spec = Spec::script("echo word=$WORD; test ! -e /var/run/secrets/kubernetes.io");
    let spec = spec.job(json!({"envFrom": [secret]}));
    let (owner, neighbour) = (lab.submit("work", &spec)?, other.submit("work", &spec)?);
    assert_eq!([owner.outputs()?, neighbour.outputs()?], [["word=swordfish"], ["word="]]);
    Ok(())
}

#[test]
fn no_daemon_may_read_a_users_secret_and_only_the_operator_kondors() -> Result<()> {
    let lab = Lab::shared()?;
    lab.kubectl("create secret generic password").run()?;
    lab.kubectl("get secret password --as").arg(lab.tenant()?).run()?;
    let credentials = || lab.cluster.system("get secret kondor-credentials --as");
    credentials().arg(&lab.name).fails_with("forbidden")?;

    let accounts = lab.cluster.system("get serviceaccounts -o jsonpath={..metadata.name}").run()?;
    assert_eq!(accounts, "default kondor-negotiator kondor-operator");
    for account in accounts.split(' ') {
        let user = format!("system:serviceaccount:{SYSTEM_NAMESPACE}:{account}");
        let rights = lab.kubectl("auth can-i --list --as").arg(&user).run()?;
        let is_on_secrets = |line: &&str| line.starts_with("secrets") || line.starts_with('*');
        let on_secrets = rights.lines().filter(is_on_secrets);
        assert_eq!(Vec::from_iter(on_secrets), [""; 0], "{account}");
        lab.kubectl("get secret password --as").arg(&user).fails_with("forbidden")?;
        assert_eq!(credentials().arg(&user).run().is_ok(), account == "kondor-operator");
    }
    Ok(())
}
