use std::sync::atomic::Ordering::SeqCst;

use kondor_protocol::v1::{Clause, Explanation, Hold, HoldCode, JobState::*, Note, Obstacle};
use serde_json::json;

use super::{mock_api_server::refused, mock_negotiator::Negotiator, *};

const WHY: &str = "/apis/queue.kondor.dev/v1alpha1/namespaces/lab/explanations";

impl Bed {
    /// Its negotiator knows the shape of the batch `sweep`, and no other.
    async fn judging(states: &[JobState]) -> Self {
        let explanation = Explanation {
            headline: Some(obstacle("NoMatchingNode")),
            nodes: 3,
            matching_nodes: 0,
            clauses: vec![Clause { text: "insufficient cpu".into(), nodes_ruled_out: 3 }],
            notes: vec![Note { topic: "Size".into(), text: "4 cores would fit".into() }],
        };
        let explanations = [("default/lab.sweep".into(), explanation)].into();
        let bed = Self::start().await;
        bed.add_pool("main", Negotiator { explanations, ..Negotiator::default() }.start().await);
        bed.add_batch("lab", "sweep", states);
        bed
    }

    async fn why(&self, question: &str) -> Value {
        self.get(&format!("{WHY}/{question}")).await.json()
    }

    async fn headline(&self, question: &str) -> String {
        let answer = self.why(question).await;
        let [reason, message] = ["reason", "message"].map(|it| answer[it].as_str().unwrap());
        let mark = if answer["blocked"] == true { "!" } else { "" };
        format!("{mark}{reason}: {message}")
    }

    fn obstruct(&self, reason: &str) {
        *self.schedd.obstacle.lock().unwrap() = Some(obstacle(reason));
    }
}

fn obstacle(reason: &str) -> Obstacle {
    Obstacle { reason: reason.into(), message: "words".into(), is_turn: reason == "BehindBatch" }
}

#[tokio::test]
async fn idle_jobs_get_the_negotiators_answer() {
    let bed = Bed::judging(&[Running, Idle, Idle]).await;
    bed.obstruct("AnOlderFinding");
    let expected = json!({
        "apiVersion": "queue.kondor.dev/v1alpha1", "kind": "Explanation",
        "metadata": {"name": "sweep", "namespace": "lab"},
        "reason": "NoMatchingNode", "message": "words", "blocked": true,
        "nodes": 3, "matchingNodes": 0,
        "clauses": [{"text": "insufficient cpu", "nodesRuledOut": 3}],
        "notes": [{"topic": "Size", "text": "4 cores would fit"}],
        "counts": {
            "total": 3, "idle": 2, "running": 1, "held": 0, "succeeded": 0, "failed": 0, "removed": 0,
        },
        "job": null,
    });
    assert_eq!(bed.why("sweep").await, expected);
    let table = call(&bed.proxy, as_kubectl(&format!("{WHY}/sweep"))).await.json();
    assert_eq!(table["rows"][0]["cells"], json!(["sweep", "NoMatchingNode", "0/3", "words"]));
}

#[tokio::test]
async fn the_schedds_own_obstacle_takes_the_headline() {
    let bed = Bed::judging(&[Idle]).await;
    for reason in ["RetryBackoff", "BatchCap", "BehindBatch", "NegotiatorUnreachable"] {
        bed.obstruct(reason);
        let answer = bed.why("sweep").await;
        assert_eq!(answer["reason"], reason);
        assert_eq!(answer["blocked"], reason != "BehindBatch");
        assert_eq!(answer["notes"][0], json!({"topic": "Pool", "text": "NoMatchingNode: words"}));
        assert_eq!(answer["clauses"][0]["nodesRuledOut"], 3);
    }
}

#[tokio::test]
async fn a_negotiator_may_not_know_the_shape() {
    let bed = Bed::judging(&[Idle]).await;
    bed.add_batch("lab", "new", &[Idle]);
    assert!(bed.headline("new").await.starts_with("NotYetConsidered: "));
    bed.obstruct("BatchCap");
    assert_eq!(bed.headline("new").await, "!BatchCap: words");
    assert_eq!(bed.why("new").await["nodes"], Value::Null);
}

#[tokio::test]
async fn a_negotiator_may_be_away() {
    let bed = Bed::start().await;
    bed.add_batch("lab", "sweep", &[Idle]);
    // The bed panics if it is asked to dial for a Pool that does not exist.
    assert_eq!(bed.headline("sweep").await, "!NegotiatorUnreachable: there is no Pool named main");

    bed.add_pool("main", Negotiator::failing("stopping").await);
    let cause = "the negotiator of the Pool main is unavailable: stopping";
    assert_eq!(bed.headline("sweep").await, format!("!NegotiatorUnreachable: {cause}"));
    bed.obstruct("BatchCap");
    let answer = bed.why("sweep").await;
    assert_eq!([&answer["reason"], &answer["notes"][0]["text"]], ["BatchCap", cause]);
}

#[tokio::test]
async fn a_batch_that_wants_no_slot_says_so() {
    let bed = Bed::judging(&[Idle]).await;
    bed.add_batch("lab", "busy", &[Running, Failed]);
    bed.add_batch("lab", "done", &[Succeeded, Succeeded]);
    bed.add_batch("lab", "bad", &[Succeeded, Failed]);
    bed.add_batch("lab", "cut", &[Succeeded, Removed]);
    assert_eq!(bed.headline("cut").await, "JobsRemoved: 1 of 2 jobs were removed");
    for name in ["lab/sweep", "lab/done"] {
        bed.api_server.edit(name, |batch| batch["spec"]["suspend"] = true.into());
    }
    assert!(bed.headline("sweep").await.starts_with("Suspended: "));
    assert!(bed.headline("busy").await.starts_with("NoIdleJobs: "));
    assert_eq!(bed.headline("done").await, "Completed: 2 of 2 jobs succeeded");
    assert_eq!(bed.headline("bad").await, "JobsFailed: 1 of 2 jobs failed; first job 1");
}

#[tokio::test]
async fn holds_take_the_headline_once_no_job_is_idle() {
    let bed = Bed::judging(&[Idle, Idle]).await;
    let hold = Hold { code: HoldCode::Image.into(), subcode: 0, reason: "no such tag".into() };
    bed.schedd.put_job("lab.sweep", Job { state: Held.into(), hold: Some(hold), ..Job::default() });
    let holds = "1 of 2 jobs are held until they are released: no such tag";
    let answer = bed.why("sweep").await;
    assert_eq!([&answer["reason"], &answer["notes"][0]["text"]], ["NoMatchingNode", holds]);
    assert_eq!(
        bed.headline("sweep?index=0").await,
        "!Held: job 0 is held with code 35: no such tag"
    );

    bed.schedd.put_job("lab.sweep", Job { index: 1, state: Running.into(), ..Job::default() });
    assert_eq!(bed.headline("sweep").await, format!("!JobsHeld: {holds}"));
    assert_eq!(bed.why("sweep").await["notes"], json!([]));
}

#[tokio::test]
async fn a_gated_batch_is_explained_by_its_conditions() {
    let bed = Bed::judging(&[Idle]).await;
    bed.schedd.is_gated.store(true, SeqCst);
    assert!(bed.headline("sweep").await.starts_with("After: it waits for the batches"));
    for (kind, reason, headline) in
        [("Waiting", "After", "After: details"), ("Blocked", "AfterCycle", "!AfterCycle: details")]
    {
        let mut condition = refused(reason)["conditions"][0].take();
        (condition["type"], condition["status"]) = (kind.into(), "True".into());
        bed.api_server.edit("lab/sweep", |it| it["status"]["conditions"] = json!([condition]));
        assert_eq!(bed.headline("sweep?index=0").await, headline);
    }
}

#[tokio::test]
async fn a_refusal_is_given_in_its_conditions_words() {
    let bed = Bed::judging(&[Idle, Running]).await;
    for reason in ["InvalidSpec", "NamespaceNotSelected"] {
        bed.api_server.put_batch("lab", "new", "default", refused(reason));
        assert_eq!(bed.headline("new").await, format!("!{reason}: details"));
        assert_eq!(bed.headline("new?index=0").await, format!("!{reason}: details"));
    }
    assert_eq!(bed.schedd.calls.load(SeqCst), 0);

    bed.api_server.edit("lab/sweep", |batch| batch["metadata"]["generation"] = 2.into());
    assert_eq!(bed.why("sweep").await["notes"][0]["topic"], "Edit");
    bed.api_server.edit("lab/sweep", |batch| {
        batch["metadata"]["generation"] = 1.into();
        batch["status"]["conditions"] = refused("InvalidSpec")["conditions"].take();
    });
    assert_eq!(bed.headline("sweep").await, "!InvalidSpec: details");
    let running = bed.why("sweep?index=1").await;
    assert_eq!([&running["reason"], &running["notes"][0]["topic"]], ["Running", "Edit"]);
}

#[tokio::test]
async fn without_the_schedd_the_status_answers() {
    let bed = Bed::judging(&[Idle]).await;
    bed.api_server.change_uid("lab/sweep");
    assert_eq!(bed.headline("sweep").await, "!QueueLost: its schedd has no record of it");

    bed.schedd.is_down.store(true, SeqCst);
    let headline = bed.headline("sweep?index=0").await;
    assert!(headline.starts_with("!AccessPointUnavailable: ") && headline.ends_with("stopping"));
    assert_eq!(bed.why("sweep").await["counts"]["total"], 1);

    let mut complete = refused("Completed")["conditions"][0].take();
    (complete["type"], complete["status"]) = ("Complete".into(), "True".into());
    bed.api_server.edit("lab/sweep", |batch| batch["status"]["conditions"] = json!([complete]));
    assert_eq!(bed.headline("sweep").await, "Completed: details");
}

#[tokio::test]
async fn one_job_is_explained_by_its_own_state() {
    let bed = Bed::judging(&[Idle; 5]).await;
    let hours_ago = |hours: i64| Some(jiff::Timestamp::now().as_millisecond() - hours * 3_600_000);
    for (index, state) in (1..).zip([Running, Succeeded, Failed, Idle]) {
        let job = Job {
            index,
            state: state.into(),
            starts: index,
            node: "node1".into(),
            detail: "it was evicted".into(),
            started_unix_millis: hours_ago(50),
            ended_unix_millis: hours_ago(25).filter(|_| state != Running),
            ..Job::default()
        };
        bed.schedd.put_job("lab.sweep", job);
    }
    for (index, headline) in [
        (0, "!NoMatchingNode: words"),
        (1, "Running: job 1 has been running on node1 for 2d2h"),
        (2, "Succeeded: job 2 succeeded on node1 1d1h ago (attempt 2)"),
        (3, "Failed: job 3 failed on node1 1d1h ago: it was evicted (attempt 3)"),
        (4, "!NoMatchingNode: words"),
    ] {
        assert_eq!(bed.headline(&format!("sweep?index={index}")).await, headline);
    }
    assert_eq!(bed.why("sweep?index=0").await["notes"][0]["topic"], "Size");
    let again = bed.why("sweep?index=4").await;
    assert_eq!(again["job"]["starts"], 4);
    assert_eq!(
        again["notes"][0]["text"],
        "job 4 is back in the queue; attempt 4 ended on node1 1d1h ago: it was evicted"
    );
}

#[tokio::test]
async fn a_question_about_nothing_is_refused() {
    let bed = Bed::judging(&[Idle; 2]).await;
    for (rest, code, reason, words) in [
        ("/sweep?index=2", 404, "NotFound", r#"no job 2: the batch "sweep" has 2"#),
        ("/sweep?index=-1", 400, "BadRequest", "index"),
        ("/absent", 404, "NotFound", r#"no JobBatch "absent""#),
        ("/a%2Fb", 400, "BadRequest", "not a valid name"),
        ("", 405, "MethodNotAllowed", "name a JobBatch"),
    ] {
        bed.get(&format!("{WHY}{rest}")).await.assert_status(code, reason, words);
    }
}
