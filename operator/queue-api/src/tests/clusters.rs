use std::sync::atomic::Ordering::SeqCst;

use kondor_protocol::{
    limits::MAX_PAGE_JOBS,
    v1::{Attempt, EventKind, Hold, IndexRange, ListAdsRequest, LoggedEvent, Scope},
};
use serde_json::json;

use super::*;

#[tokio::test]
async fn a_number_is_reserved_only_for_a_namespace_that_is_admitted() {
    let bed = Bed::start().await;
    let reserve = async |namespace: &str, access_point: &str| {
        let path = format!("{API}/namespaces/{namespace}/clusters");
        bed.post(&path, &json!({"accessPoint": access_point})).await
    };
    reserve("zoo", "default").await.assert_status(403, "Forbidden", "does not select");
    reserve("lab", "other").await.assert_status(404, "NotFound", "no AccessPoint");
    reserve("lab", "a.b").await.assert_status(400, "BadRequest", "not a valid name");
    assert_eq!(bed.schedd.calls.load(SeqCst), 0);
    let expected = json!({
        "cluster": 7, "defaultImage": "debian:stable-slim", "gpuResource": "nvidia.com/gpu",
        "sharedFileSystems": [],
    });
    assert_eq!(reserve("lab", "default").await.json(), expected);
}

#[tokio::test]
async fn clusters_come_from_the_schedd_alone() {
    let bed = Bed::start().await;
    for uid in ["lab.sweep", "zoo.other"] {
        bed.schedd.jobs.lock().unwrap().insert(uid.into(), vec![Job::default(); 2]);
    }
    let list = async |query: &str| bed.get(&format!("{LAB}/clusters?accessPoint={query}")).await;
    let counts = json!({
        "total": 2, "idle": 2, "running": 0, "held": 0, "succeeded": 0, "failed": 0, "removed": 0,
    });
    let expected = json!([{
        "cluster": 1, "batch": "sweep", "uid": "lab.sweep", "counts": counts, "lingering": 0,
        "queued": [0, 1], "attributes": {"Owner": "\"ann\""}, "lastEvent": 0,
    }]);
    for query in ["default", "default&scope=All&clusters=", "default&clusters=1,5"] {
        assert_eq!(list(query).await.json()["items"], expected);
    }
    assert_eq!(list("default&clusters=5").await.json()["items"], json!([]));
    list("default&clusters=x").await.assert_status(400, "BadRequest", "not a number");
    list("other").await.assert_status(404, "NotFound", "no AccessPoint");
    bed.schedd.is_down.store(true, SeqCst);
    list("default").await.assert_status(503, "ServiceUnavailable", "stopping");
}

#[tokio::test]
async fn ads_are_asked_for_within_the_batch_and_the_page() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[JobState::Idle; 12]);
    let ads = async |query: &str| bed.get(&format!("{LAB}/jobads/sweep?{query}")).await;
    let page =
        ads("scope=History&indexes=3,10-19,40&constraint=A&projection=A,b&from=2&limit=99999");
    let job = json!({"index": 2, "shared": 0, "attributes": {"ProcId": "2"}});
    assert_eq!(
        page.await.json(),
        json!({"shared": [{"ClusterId": "1"}], "items": [job], "next": 3})
    );
    let expected = ListAdsRequest {
        uid: "lab.sweep".into(),
        scope: Scope::History.into(),
        ranges: vec![IndexRange { first: 3, last: 3 }, IndexRange { first: 10, last: 11 }],
        constraint: "A".into(),
        projection: vec!["A".into(), "b".into()],
        first_index: 2,
        limit: MAX_PAGE_JOBS,
    };
    assert_eq!(bed.schedd.ad_requests.lock().unwrap().pop(), Some(expected));

    ads("indexes=&constraint=&projection=&from=0&limit=0").await.json();
    let plain = ListAdsRequest { uid: "lab.sweep".into(), ..Default::default() };
    assert_eq!(bed.schedd.ad_requests.lock().unwrap().pop(), Some(plain));
    assert_eq!(ads("indexes=12").await.json()["items"], json!([]));
    ads("indexes=5-4").await.assert_status(400, "BadRequest", "rising range");
    ads("constraint=(").await.assert_status(400, "BadRequest", "constraint");
    bed.api_server.change_uid("lab/sweep");
    ads("").await.assert_status(409, "CannotRun", "no record");
}

#[tokio::test]
async fn a_waiting_caller_gets_the_next_events() {
    let bed = Bed::start().await;
    let path = format!("{LAB}/jobevents/default/log?after=4");
    assert_eq!(bed.get(&path).await.json(), json!({"items": [], "cursor": 4}));

    let event = |sequence, kind: EventKind| LoggedEvent {
        sequence,
        kind: kind.into(),
        jobs: Some(IndexRange { first: 2, last: 3 }),
        ..LoggedEvent::default()
    };
    let happen = async {
        eventually(async || bed.schedd.calls.load(SeqCst) > 2).await;
        let attempt = Some(Attempt { signal: Some(9), ..Attempt::default() });
        let hold = Some(Hold { code: 1, subcode: 2, reason: "why".into() });
        *bed.schedd.events.lock().unwrap() = vec![
            event(4, EventKind::Started),
            LoggedEvent { attempt, ..event(5, EventKind::Evicted) },
            LoggedEvent { hold, ..event(6, EventKind::Held) },
        ];
    };
    let path = format!("{path}&wait=true");
    let page = tokio::join!(bed.get(&path), happen).0.json();
    let (evicted, held) = (&page["items"][0], &page["items"][1]);
    assert_eq!(json!([evicted["kind"], evicted["attempt"]["signal"]]), json!(["Evicted", 9]));
    assert_eq!(
        json!([held["jobs"], held["holdCode"], held["reason"], page["cursor"]]),
        json!([[2, 3], 1, "why", 6])
    );
}
