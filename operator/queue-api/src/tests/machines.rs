use kondor_protocol::v1::Machine;
use serde_json::json;

use super::{mock_negotiator::Negotiator, *};

const MACHINES: &str = "/apis/queue.kondor.dev/v1alpha1/machines";

async fn serving(node: &str) -> SocketAddr {
    let machine = Machine {
        name: node.into(),
        group: "physics".into(),
        state: "Vacating".into(),
        detail: String::new(),
        next_change_unix_millis: Some(60_000),
        millicpus: 8_000,
        claimed_millicpus: 2_500,
        slots: 3,
        busy_slots: 2,
    };
    Negotiator { machines: vec![machine], ..Negotiator::default() }.start().await
}

fn names(list: &Value) -> Vec<&str> {
    let items = list["items"].as_array().unwrap();
    items.iter().map(|it| it["metadata"]["name"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn the_machines_of_every_pool_are_listed_or_those_of_one() {
    let bed = Bed::start().await;
    assert!(names(&bed.get(MACHINES).await.json()).is_empty());
    bed.add_pool("a", serving("node1").await);
    bed.add_pool("b", serving("node2").await);
    assert_eq!(names(&bed.get(&format!("{MACHINES}?limit=1")).await.json()), ["node1", "node2"]);

    let of =
        async |pool| bed.get(&format!("{MACHINES}?labelSelector=kondor.dev/pool={pool}")).await;
    let expected = json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "MachineList", "metadata": {},
        "items": [{
            "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "Machine",
            "metadata": {"name": "node2", "labels": {"kondor.dev/pool": "b"}},
            "pool": "b", "group": "physics", "state": "Vacating", "reason": null,
            "nextChange": "1970-01-01T00:01:00Z",
            "millicpus": 8000, "claimedMillicpus": 2500, "slots": 3, "busySlots": 2,
        }],
        "unavailable": [],
    });
    assert_eq!(of("b").await.json(), expected);
    // The bed panics if it is asked to dial for a Pool that does not exist.
    assert!(names(&of("absent").await.json()).is_empty());
}

#[tokio::test]
async fn a_negotiator_that_fails_or_hangs_hides_no_other_pool() {
    let bed = Bed::start().await;
    let (_never_accepts, hung) = listen().await;
    bed.add_pool("down", Negotiator::failing("\"stopping\"\n").await);
    bed.add_pool("hung", hung);
    bed.add_pool("up", serving("node1").await);

    let answer = bed.get(MACHINES).await;
    assert_eq!(names(&answer.json()), ["node1"]);
    assert_eq!(answer.json()["unavailable"][1]["pool"], "hung");
    assert_eq!(
        Vec::from_iter(answer.headers.get_all("warning")),
        [
            r#"299 - "the negotiator of the Pool down is unavailable: ?stopping??""#,
            r#"299 - "the negotiator of the Pool hung is unavailable: it did not answer in 5s""#,
        ]
    );
    let alone = bed.get(&format!("{MACHINES}?labelSelector=kondor.dev/pool=down")).await;
    alone.assert_status(503, "ServiceUnavailable", "the Pool down is unavailable");
}

#[tokio::test]
async fn kubectl_gets_a_table() {
    let bed = Bed::start().await;
    bed.add_pool("a", serving("node1").await);
    let table = call(&bed.proxy, as_kubectl(MACHINES)).await.json();
    assert_eq!(table["columnDefinitions"][4]["name"], "Until");
    assert_eq!(
        table["rows"][0]["cells"],
        json!([
            "node1",
            "a",
            "physics",
            "Vacating",
            "1970-01-01T00:01:00Z",
            "2.5/8",
            "3",
            "2",
            "-"
        ])
    );
    assert_eq!(table["rows"][0]["object"]["metadata"]["name"], "node1");
}

#[tokio::test]
async fn a_list_needs_the_right_to_list_machines() {
    let bed = Bed::start().await;
    let answer = call(&bed.proxy, Request::get(MACHINES).header("X-Remote-User", "bob")).await;
    answer.assert_status(
        403,
        "Forbidden",
        "list machines of queue.kondor.dev at the cluster scope",
    );
    assert_eq!(
        bed.api_server.reviews.lock().unwrap()[0]["resourceAttributes"],
        json!({
            "verb": "list", "group": "queue.kondor.dev", "version": "v1alpha1",
            "resource": "machines",
        })
    );
}

#[tokio::test]
async fn what_a_list_of_machines_cannot_honour_is_refused() {
    let bed = Bed::start().await;
    for (rest, code, reason, words) in [
        ("?labelSelector=a=b", 400, "BadRequest", "use kondor.dev/pool=VALUE"),
        ("?labelSelector=kondor.dev/pool=A/b", 400, "BadRequest", "not a valid name"),
        ("?fieldSelector=state=Open", 400, "BadRequest", "no field selector"),
        ("?continue=x", 400, "BadRequest", "one page"),
        ("?watch=true", 405, "MethodNotAllowed", "not support watch"),
        ("/node1", 405, "MethodNotAllowed", "only be listed"),
    ] {
        bed.get(&format!("{MACHINES}{rest}")).await.assert_status(code, reason, words);
    }
}

#[tokio::test]
async fn an_ad_comes_from_the_oldest_pool_that_has_the_node() {
    let bed = Bed::start().await;
    bed.add_pool("young", serving("node1").await);
    bed.add_pool("old", serving("node1").await);
    bed.add_pool("oldest", serving("node2").await);
    let ad = async |node| bed.get(&format!("{MACHINES}/{node}/ad")).await;
    let expected = json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "MachineAd",
        "metadata": {"name": "node1", "labels": {"kondor.dev/pool": "old"}},
        "pool": "old", "attributes": {"Name": "\"node1\""},
    });
    assert_eq!(ad("node1").await.json(), expected);
    ad("node3").await.assert_status(404, "NotFound", r#"a node named "node3""#);
    ad("A%2Fb").await.assert_status(400, "BadRequest", "not a valid name");

    bed.add_pool("down", Negotiator::failing("stopping").await);
    assert_eq!(ad("node1").await.json(), expected);
    ad("node3").await.assert_status(503, "ServiceUnavailable", "the Pool down is unavailable");
}
