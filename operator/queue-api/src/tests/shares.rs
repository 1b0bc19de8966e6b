use kondor_protocol::v1::Share;
use serde_json::json;

use super::{mock_negotiator::Negotiator, *};

const SHARES: &str = "/apis/queue.kondor.dev/v1alpha1/shares";

#[tokio::test]
async fn shares_are_in_cores_and_keep_the_negotiators_order() {
    let share = |namespace: &str, owner: &str| Share {
        namespace: namespace.into(),
        owner: owner.into(),
        weight: 3.0,
        usage_millicores: 1_250.0,
        held_millicores: 2_000,
        due_millicores: 2_500,
        floor_millicores: Some(1_000),
        ceiling_millicores: None,
        max_jobs_running: Some(4),
        running_jobs: 2,
        idle_jobs: 9,
    };
    let shares = vec![share("lab", ""), share("lab", "ada"), share("atlas", "")];
    let bed = Bed::start().await;
    bed.add_pool("a", Negotiator { shares, ..Negotiator::default() }.start().await);
    bed.add_pool("down", Negotiator::failing("stopping").await);

    let list = bed.get(SHARES).await.json();
    let expected = json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "Share",
        "metadata": {"name": "a.lab.ada", "labels": {"kondor.dev/pool": "a"}},
        "pool": "a", "namespace": "lab", "owner": "ada", "weight": 3.0,
        "usageCores": 1.25, "heldCores": 2.0, "dueCores": 2.5, "floorCores": 1.0,
        "ceilingCores": null, "maxJobsRunning": 4, "runningJobs": 2, "idleJobs": 9,
    });
    assert_eq!(list["items"][1], expected);
    assert_eq!(list["items"][0]["owner"], Value::Null);
    assert_eq!(list["items"][2]["metadata"]["name"], "a.atlas");
    assert_eq!([&list["kind"], &list["unavailable"][0]["pool"]], ["ShareList", "down"]);

    let table = call(&bed.proxy, as_kubectl(SHARES)).await.json();
    assert_eq!(table["rows"][0]["cells"][2], "(all)");
    for (rest, code, reason, words) in [
        ("?labelSelector=kondor.dev/pool=down", 503, "ServiceUnavailable", "stopping"),
        ("?fieldSelector=owner=ada", 400, "BadRequest", "list of shares takes no field selector"),
        ("/a.lab", 405, "MethodNotAllowed", "shares can only be listed"),
    ] {
        bed.get(&format!("{SHARES}{rest}")).await.assert_status(code, reason, words);
    }
}
