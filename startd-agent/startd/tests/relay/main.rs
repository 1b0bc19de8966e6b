//! The startd between fake starters, schedds and a negotiator, all on loopback.
#![cfg(test)]

mod fakes;
mod files;
mod policy;
mod strangers;

use std::time::Duration;

use kondor_protocol::v1::{
    AttemptId, Closing, Detached, HeartbeatReply, Leaving, Output, Process, Reschedule, Run,
    from_node::Event, from_slot::Message as Said, to_slot::Message as Order,
};
use kondor_startd::starters::Limits;
use tokio::{io::AsyncReadExt, net::TcpStream};

use fakes::{Node, attach, slot, soon};

const LEAVING: Said = Said::Leaving(Leaving {});
const DETACHED: Event = Event::Detached(Detached {});

fn settled(batch: u64) -> Order {
    Order::Settled(AttemptId { batch, ..AttemptId::default() })
}

fn output(bytes: usize) -> Said {
    Said::Output(Output { data: vec![0; bytes], ..Output::default() })
}

#[tokio::test]
async fn starters_share_one_stream_and_get_their_own_messages() {
    let mut node = Node::start(Limits::default()).await;
    let (mut first, mut stream, first_id) = node.attach_first("a").await;
    let (mut second, second_id) = node.attach_next(&mut stream, "a", "second").await;

    stream.tell(second_id + 1, Some(settled(0))).await;
    stream.tell(second_id, Some(settled(2))).await;
    stream.tell(first_id, Some(settled(1))).await;
    assert_eq!((first.next().await, second.next().await), (Some(settled(1)), Some(settled(2))));

    first.say(output(64 << 10)).await;
    first.say(LEAVING).await;
    drop(first);
    for event in [slot(output(64 << 10)), slot(LEAVING), DETACHED] {
        assert_eq!(stream.event().await, (first_id, event));
    }
    assert_eq!(node.dialled(), ["a"]);
}

#[tokio::test]
async fn a_new_closing_reaches_the_starter() {
    let mut node = Node::start(Limits::default()).await;
    let (mut starter, stream, id) = node.attach_first("a").await;
    for closing in [Some(Closing { vacate_unix_millis: 1, close_unix_millis: 2 }), None] {
        let order = Order::Reschedule(Reschedule { closing });
        stream.tell(id, Some(order.clone())).await;
        assert_eq!(starter.next().await, Some(order));
    }
}

#[tokio::test]
async fn the_end_of_a_stream_closes_only_its_starters_who_can_attach_again() {
    let mut node = Node::start(Limits::default()).await;
    let (mut lost, ending, _) = node.attach_first("a").await;
    let (mut other, stream, id) = node.attach_first("b").await;
    drop(ending);
    assert_eq!(lost.next().await, None);
    stream.tell(id, Some(settled(1))).await;
    assert_eq!(other.next().await, Some(settled(1)));
    node.attach_first("a").await;
}

#[tokio::test]
async fn a_dead_or_frozen_schedd_holds_up_no_other() {
    let mut node = Node::start(Limits::default()).await;
    let mut waiting = Vec::new();
    for access_point in ["dead", "frozen"] {
        let mut starter = node.connect().await;
        starter.say(attach(access_point, "pod")).await;
        waiting.push(starter);
    }
    node.attach_first("a").await;
    for mut starter in waiting {
        assert_eq!(starter.next().await, None);
    }
}

#[tokio::test]
async fn a_starter_that_does_not_read_is_closed_and_holds_up_no_other() {
    let mut node = Node::start(Limits::default()).await;
    let (_slow, mut stream, slow_id) = node.attach_first("a").await;
    let (mut quick, quick_id) = node.attach_next(&mut stream, "a", "quick").await;
    let process = Some(Process { command: vec!["x".repeat(1 << 20)], ..Process::default() });
    for _ in 0..64 {
        stream
            .tell(slow_id, Some(Order::Run(Run { process: process.clone(), ..Run::default() })))
            .await;
    }
    stream.tell(quick_id, Some(settled(1))).await;
    assert_eq!(quick.next().await, Some(settled(1)));
    assert_eq!(stream.event().await, (slow_id, DETACHED));
}

#[tokio::test]
async fn a_connection_that_the_schedd_no_longer_hears_is_closed() {
    let mut node = Node::start(Limits::default()).await;
    let (mut old, mut stream, old_id) = node.attach_first("a").await;
    let mut new = node.connect().await;
    new.say(attach("a", "pod")).await;
    assert_eq!(old.next().await, None);
    let mut events = [stream.event().await, stream.event().await];
    events.sort_by_key(|(id, _)| *id);
    let new_id = events[1].0;
    assert_eq!(events, [(old_id, DETACHED), (new_id, slot(attach("a", "pod")))]);

    stream.tell(new_id, None).await;
    assert_eq!(new.next().await, None);
}

#[tokio::test]
async fn a_bad_opening_is_closed_before_any_schedd_is_dialled() {
    let node = Node::start(Limits { attach_timeout: Duration::MAX, ..Limits::default() }).await;
    for said in [LEAVING, attach("not.a.label", "pod"), attach("a", "")] {
        let mut starter = node.connect().await;
        starter.say(said).await;
        assert_eq!(starter.next().await, None);
    }
    for bytes in [&b"GET / HTTP/1.1\r\n\r\n"[..], &[0, 0, 0, 1, 0xff], &[0; 4]] {
        let mut starter = node.connect().await;
        starter.write(bytes).await;
        assert_eq!(starter.next().await, None);
    }
    assert!(node.dialled().is_empty());
}

#[tokio::test]
async fn a_second_attach_is_not_relayed() {
    let mut node = Node::start(Limits::default()).await;
    let (mut starter, mut stream, id) = node.attach_first("a").await;
    starter.say(attach("a", "another")).await;
    assert_eq!(stream.event().await, (id, DETACHED));
    assert_eq!(starter.next().await, None);
}

#[tokio::test]
async fn a_silent_connection_is_closed() {
    let limits = Limits { attach_timeout: Duration::from_millis(10), ..Limits::default() };
    let node = Node::start(limits).await;
    let mut socket = TcpStream::connect(node.address).await.unwrap();
    assert_eq!(soon(socket.read(&mut [0])).await.unwrap(), 0);
}

#[tokio::test]
async fn a_connection_past_the_limit_is_refused_until_another_ends() {
    let mut node = Node::start(Limits { connections: 1, attach_timeout: Duration::MAX }).await;
    let (starter, mut stream, id) = node.attach_first("a").await;
    assert!(node.connect_from(1).await.is_none());

    drop(starter);
    assert_eq!(stream.event().await, (id, DETACHED));
    node.attach_next(&mut stream, "a", "later").await;
}

#[tokio::test]
async fn heartbeats_repeat_and_resume_on_a_new_stream() {
    let mut negotiator = Node::start(Limits::default()).await.meet_negotiator().await;
    for _stream in 0..2 {
        let mut call = negotiator.accept().await;
        for _beat in 0..2 {
            assert_eq!(call.next().await.load, None);
            call.send(HeartbeatReply::default()).await;
        }
    }
}
