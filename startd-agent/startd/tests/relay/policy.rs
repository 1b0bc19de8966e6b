//! The policy's way from the negotiator to a starter, and the load's way back.

use std::time::{Duration, Instant};

use kondor_protocol::v1::{
    Attach, AttemptId, Attribute, Heartbeat, HeartbeatReply, JobPolicy, JobStatus, Load, Measure,
    Preempted, Ruling, SlotStatus, from_slot::Message as Said, to_slot::Message as Order,
};
use kondor_startd::starters::Limits;

use crate::{
    DETACHED, LEAVING,
    fakes::{Call, Node, Starter, attach, slot},
};

const ATTEMPT: Option<AttemptId> = Some(AttemptId { batch: 1, index: 2, number: 3 });
const SUSPENDED_JOBS: &str = "kondor_startd_suspended_jobs";

/// A node that has had four busy cores for some time.
async fn busy_node() -> Node {
    let node = Node::start(Limits::default()).await;
    let start = Instant::now() - Duration::from_secs(12);
    for elapsed in (0..=12).map(Duration::from_secs) {
        node.warden.node_has_used(4 * elapsed, start + elapsed);
    }
    node
}

/// Gives the next heartbeat, which shows that the startd has read the reply.
async fn reply(call: &mut Call<Heartbeat, HeartbeatReply>, policy: Option<JobPolicy>) -> Heartbeat {
    call.send(HeartbeatReply { policy }).await;
    call.next().await
}

fn status(is_suspended: bool, attributes: &[Attribute]) -> SlotStatus {
    let attributes = attributes.into();
    let job = JobStatus { attempt: ATTEMPT, attributes, is_suspended, ..JobStatus::default() };
    SlotStatus { job: Some(job), ..SlotStatus::default() }
}

fn ruling(measure: Measure) -> Option<Order> {
    Some(Order::Ruling(Ruling { attempt: ATTEMPT, measure: measure.into() }))
}

async fn ask(starter: &mut Starter, status: SlotStatus) -> Option<Order> {
    starter.say(Said::Status(status)).await;
    starter.next().await
}

fn attach_with(access_point: &str, status: SlotStatus) -> Said {
    let Said::Attach(plain) = attach(access_point, "pod") else { panic!("it is no Attach") };
    Said::Attach(Attach { status: Some(status), ..plain })
}

#[tokio::test]
async fn a_job_is_suspended_until_the_policy_goes_and_the_schedd_hears_none_of_it() {
    let mut node = busy_node().await;
    let mut call = node.meet_negotiator().await.accept().await;
    call.next().await;
    let machine = vec![Attribute::new("Cpus", 4)];
    let suspend = "OwnerLoadAvg + TARGET.RequestCpus > Cpus".into();
    reply(&mut call, Some(JobPolicy { machine, suspend, ..JobPolicy::default() })).await;

    let mut starter = node.connect().await;
    starter.say(attach_with("a", status(false, &[Attribute::new("RequestCpus", 1)]))).await;
    assert_eq!(starter.next().await, ruling(Measure::Suspend));
    let (mut stream, id) = node.first_stream("a").await;

    reply(&mut call, None).await;
    assert_eq!(ask(&mut starter, status(true, &[])).await, ruling(Measure::Suspend));
    reply(&mut call, Some(JobPolicy::default())).await;
    assert_eq!(ask(&mut starter, status(true, &[])).await, ruling(Measure::Continue));
    assert_eq!(node.metric(SUSPENDED_JOBS), 1);

    drop(starter);
    assert_eq!(stream.event().await, (id, DETACHED));
    assert_eq!(node.metric(SUSPENDED_JOBS), 0);
}

#[tokio::test]
async fn the_policy_holds_without_the_negotiator_and_the_schedd() {
    let node = busy_node().await;
    let mut negotiator = node.meet_negotiator().await;
    let mut call = negotiator.accept().await;
    call.next().await;
    reply(&mut call, Some(JobPolicy { preempt: "true".into(), ..JobPolicy::default() })).await;
    drop(call);
    let _unanswered = negotiator.accept().await;

    let mut starter = node.connect().await;
    starter.say(attach_with("frozen", status(true, &[]))).await;
    assert_eq!(starter.next().await, ruling(Measure::Preempt));
    assert_eq!(node.metric("kondor_startd_policy_preemptions_total"), 1);
}

#[tokio::test]
async fn a_heartbeat_has_the_load_and_the_slots_part() {
    let mut node = busy_node().await;
    let (mut starter, mut stream, id) = node.attach_first("a").await;
    let period_micros = 3_600_000_000;
    let usage = SlotStatus { cpu_micros: 3 * period_micros, period_micros, job: None };
    let relayed = [LEAVING, Said::Preempted(Preempted {})];
    starter.say(Said::Status(usage)).await;
    for said in relayed {
        starter.say(said.clone()).await;
        assert_eq!(stream.event().await, (id, slot(said)));
    }
    let heartbeat = node.meet_negotiator().await.accept().await.next().await;
    assert_eq!(heartbeat.load, Some(Load { millicpus: 4000, job_millicpus: 3000 }));
}

#[tokio::test]
async fn no_load_is_given_while_a_frozen_schedd_holds_up_a_starters_reports() {
    let node = busy_node().await;
    let mut call = node.meet_negotiator().await.accept().await;
    assert!(call.next().await.load.is_some());

    let mut starter = node.connect().await;
    starter.say(attach("frozen", "pod")).await;
    for _ in 0..100 {
        starter.say(LEAVING).await;
    }
    let mut loads = Vec::new();
    while loads.len() < 10 && loads.last() != Some(&None) {
        loads.push(reply(&mut call, None).await.load);
    }
    assert_eq!(loads.last(), Some(&None));
}
