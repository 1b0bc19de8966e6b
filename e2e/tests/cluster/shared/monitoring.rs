use anyhow::Result;
use kondor_e2e::{Component, Lab};

#[test]
fn every_daemon_has_probes_metrics_and_logs() -> Result<()> {
    let lab = Lab::shared()?;
    lab.bystander_completes()?;
    for daemon in Component::ALL {
        let pod = lab.cluster.daemons(daemon)?.remove(0);
        let get = |path| lab.cluster.scrape(&pod, path);

        for (probe, path) in [("livenessProbe", "/healthz"), ("readinessProbe", "/readyz")] {
            assert_eq!(pod.0["spec"]["containers"][0][probe]["httpGet"]["path"], path, "{pod:?}");
            get(path)?;
        }
        let (metrics, prefix) = (get("/metrics")?, format!("kondor_{}_", daemon.name()));
        let has_counted = |line: &str| line.starts_with(&prefix) && !line.ends_with(" 0");
        assert!(metrics.lines().any(has_counted), "{daemon:?} has counted nothing:\n{metrics}");
        let logs = lab.cluster.system("logs").arg(pod.name()).run()?;
        assert!(logs.contains("starting"), "{daemon:?} has logged:\n{logs}");
    }
    Ok(())
}
