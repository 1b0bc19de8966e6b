//! The caller's own rights decide what the queue shows.

use anyhow::Result;
use kondor_e2e::{Cmd, Lab, Spec};
use serde_json::json;

fn reads(lab: &Lab, user: &str) -> [Cmd; 3] {
    [lab.kondor("q work"), lab.kondor("logs work 0"), lab.kubectl("get batchjobs")]
        .map(|command| command.arg("--as").arg(user))
}

#[test]
fn the_stock_roles_reach_batches_and_their_jobs_in_their_namespace_only() -> Result<()> {
    let lab = Lab::shared()?;
    // Each user is named after their role.
    for role in ["view", "edit", "admin"] {
        lab.kubectl(&format!("create rolebinding {role} --clusterrole {role} --user {role}"))
            .run()?;
    }
    let spec = Spec::command(&["echo", "hello"]);
    let submitting = |user| lab.submitting("work", &spec).arg("--as").arg(user);
    submitting("view").fails_with("forbidden")?;
    submitting("edit").run()?;
    lab.batch("work").completes()?;

    for user in ["view", "edit", "admin"] {
        let [q, logs, get] = reads(&lab, user);
        assert!(q.run()?.contains("Succeeded"));
        assert_eq!(logs.run()?, "hello\n");
        assert!(get.run()?.contains("work-0"));
    }
    for read in reads(&lab, "stranger") {
        read.fails_with("forbidden")?;
    }
    lab.kubectl("get batchjobs -A --as admin").fails_with("forbidden")?;
    lab.cluster.kubectl("get batchjobs -n default --as admin").fails_with("forbidden")?;
    lab.kubectl("delete kpool default --dry-run=server --as admin").fails_with("forbidden")?;
    lab.kubectl("delete jobbatch work --as admin").run().map(drop)
}

#[test]
fn the_right_to_list_jobs_is_not_the_right_to_read_their_output() -> Result<()> {
    let lab = Lab::shared()?;
    let rules = json!([{
        "apiGroups": ["kondor.dev", "queue.kondor.dev"],
        "resources": ["jobbatches", "batchjobs"],
        "verbs": ["get", "list"],
    }]);
    lab.apply("rbac.authorization.k8s.io/v1/Role", "lister", json!({"rules": rules}))?;
    lab.kubectl("create rolebinding lister --role lister --user lister").run()?;
    let batch = lab.submit("work", &Spec::no_op().with(json!({"suspend": true})))?;
    batch.until("is accepted", |status| status.is("Accepted"))?;

    let [q, logs, _] = reads(&lab, "lister");
    assert!(q.run()?.contains("Idle"));
    logs.fails_with("forbidden")
}
