//! Who gets a certificate, and what it is good for.

use anyhow::{Result, ensure};
use kondor_e2e::{Component, Fields, Insider, Lab, NODES};
use serde_json::{Value, json};

use Component::{Negotiator, Schedd, Startd};

pub fn assert_refused<T>(answer: Result<T>, words: &str) {
    let refusal = answer.err().map(|error| format!("{error:#}"));
    assert!(refusal.as_ref().is_some_and(|it| it.contains(words)), "not {words:?}: {refusal:?}");
}

#[test]
fn a_daemon_answers_only_over_tls_and_only_the_calls_of_its_callers_kind() -> Result<()> {
    let lab = Lab::shared()?;
    let pose = |daemon| Insider::posing_as(lab.cluster, &lab.cluster.daemons(daemon)?[0]);
    let (startd, schedd) = (pose(Startd)?, pose(Schedd)?);
    let (stranger, admin) =
        (Insider::stranger(lab.cluster)?, Insider::certified_as(lab.cluster, "admin")?);
    let nothing = Fields::default();

    for (daemon, method) in [(Schedd, "Relay/Open"), (Negotiator, "Negotiator/Report")] {
        startd.call(daemon, method, &nothing)?;
        assert_refused(schedd.call(daemon, method, &nothing), "may not call");
        assert_refused(stranger.call_by("http", daemon, method, &nothing), "no answer");
        assert_refused(stranger.call(daemon, method, &nothing), "no answer");
        assert_refused(admin.call(daemon, method, &nothing), "no answer");
    }
    for (daemon, method) in [
        (Schedd, "Queue/ListClusters"),
        (Schedd, "Spool/ReadUpload"),
        (Schedd, "Backups/ReadBackup"),
        (Negotiator, "Negotiator/Negotiate"),
        (Negotiator, "Negotiator/ListShares"),
    ] {
        assert_refused(startd.call(daemon, method, &nothing), "may not call");
    }
    Ok(())
}

#[test]
fn a_tenants_pod_with_a_daemons_labels_gets_no_certificate() -> Result<()> {
    let lab = Lab::shared()?;
    let startd = &lab.cluster.daemons(Startd)?[0];
    lab.foreign_pod(startd.name(), NODES[0], "10m", json!({}))?;
    let labels = json!({"metadata": {"labels": startd.0["metadata"]["labels"]}});
    lab.kubectl("patch pod").arg(startd.name()).arg("-p").arg(labels.to_string()).run()?;

    let bound = format!(
        "create token default --bound-object-kind Pod --bound-object-name {}",
        startd.name()
    );
    let for_kondor = format!("{bound} --audience kondor.dev");
    Insider::enrolled(lab.cluster, &lab.cluster.system(&for_kondor).run()?)?;
    for token in [
        lab.kubectl(&for_kondor).arg("--as").arg(lab.tenant()?).run()?,
        lab.cluster.system(&bound).run()?,
        "nonsense".into(),
    ] {
        assert_refused(Insider::enrolled(lab.cluster, &token), "not that of a daemon");
    }
    Ok(())
}

/// The private cluster's network enforces none, so this shows only whom they name.
#[test]
fn each_daemon_has_a_network_policy() -> Result<()> {
    let lab = Lab::shared()?;
    for daemon in Component::ALL {
        let policy = lab.cluster.system(&format!("get networkpolicy kondor-{}", daemon.name()));
        let selector: Value = policy.words("-o jsonpath={.spec.podSelector.matchLabels}").json()?;
        let selector = selector.as_object().cloned().unwrap_or_default();
        for pod in lab.cluster.daemons(daemon)? {
            let labels = &pod.0["metadata"]["labels"];
            let is_named = selector.iter().all(|(key, value)| labels[key] == *value);
            ensure!(is_named && !selector.is_empty(), "{selector:?} does not name {labels}");
        }
    }
    Ok(())
}
