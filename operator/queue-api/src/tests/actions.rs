use kondor_protocol::v1::{
    ActRequest, Action, Amendment, Attribute, IndexRange, JobState::*, Variable,
};
use serde_json::json;

use super::*;

const ACTIONS: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/jobactions";

async fn three_jobs() -> Bed {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle; 3]);
    bed
}

#[tokio::test]
async fn the_schedd_gets_the_choice_and_the_users_name() {
    let bed = three_jobs().await;
    let action = json!({
        "batch": "sweep", "verb": "Hold", "ranges": [[0, 0], [1, 2]], "states": ["Running"],
        "constraint": "ProcId < 2", "reason": "lunch",
    });
    assert_eq!(bed.post(ACTIONS, &action).await.json(), json!({"changed": 2, "skipped": 1}));
    let expected = ActRequest {
        uid: "lab.sweep".into(),
        action: Action::Hold.into(),
        ranges: vec![IndexRange { first: 0, last: 0 }, IndexRange { first: 1, last: 2 }],
        states: vec![Running.into()],
        constraint: "ProcId < 2".into(),
        user: "ada".into(),
        reason: "lunch".into(),
        amendment: None,
    };
    assert_eq!(*bed.schedd.actions.lock().unwrap(), [expected]);

    for verb in ["Release", "Remove", "Retry"] {
        bed.post(ACTIONS, &json!({"batch": "sweep", "verb": verb})).await.json();
        let action = bed.schedd.actions.lock().unwrap().pop().unwrap().action();
        assert_eq!(format!("{action:?}"), verb);
    }
}

#[tokio::test]
async fn an_edit_comes_with_what_it_changes_in_the_ad() {
    let bed = three_jobs().await;
    let edits = json!({"requests": {"memory": "2Gi"}});
    bed.post(ACTIONS, &json!({"batch": "sweep", "verb": "Edit", "edits": edits})).await.json();
    let expected = Amendment {
        requests: vec![Variable::new("memory", "2Gi")],
        attributes: vec![Attribute::new("RequestMemory", 2048)],
        memory_bytes: Some(2 << 30),
        ..Amendment::default()
    };
    let request = bed.schedd.actions.lock().unwrap().remove(0);
    assert_eq!((request.action(), request.amendment), (Action::Edit, Some(expected)));
}

#[tokio::test]
async fn a_bad_action_changes_nothing() {
    let bed = three_jobs().await;
    let with = |fields: Value| {
        let mut action = json!({"batch": "sweep", "verb": "Remove"});
        action.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        action
    };
    for (fields, words) in [
        (json!({"verb": "Pause"}), "unknown variant `Pause`"),
        (json!({"range": [[0, 0]]}), "unknown field `range`"),
        (json!({"batch": "../a"}), "not a valid name"),
        (json!({"ranges": [[2, 1]]}), "2-1 ends before it begins"),
        (json!({"constraint": ""}), "constraint: "),
        (json!({"constraint": "ProcId <"}), "constraint: "),
        (json!({"reason": "a".repeat(1025)}), "longer than 1024 bytes"),
        (json!({"edits": {"priority": 1}}), "only the verb Edit"),
        (json!({"verb": "Edit", "edits": {}}), "name an image, a request, a priority or"),
        (json!({"verb": "Edit", "edits": {"image": "a b"}}), "image: "),
        (json!({"verb": "Edit", "edits": {"requests": {"mem": "1Gi"}}}), "requests.mem: "),
        (json!({"verb": "Edit", "edits": {"requests": {"memory": "1GB"}}}), "not a quantity"),
    ] {
        bed.post(ACTIONS, &with(fields)).await.assert_status(400, "BadRequest", words);
    }
    let trial = bed.post(&format!("{ACTIONS}?dryRun=All"), &with(json!({}))).await;
    trial.assert_status(400, "BadRequest", "no dry run");
    let beyond = bed.post(ACTIONS, &with(json!({"ranges": [[0, 3]]}))).await;
    beyond.assert_status(404, "NotFound", "no job 3");
    bed.api_server.change_uid("lab/sweep");
    bed.post(ACTIONS, &with(json!({}))).await.assert_status(409, "CannotRun", "no record");
    assert!(bed.schedd.actions.lock().unwrap().is_empty());
}
