//! Any pod can reach a startd.

use std::time::Duration;

use kondor_protocol::v1::{Attach, ToSlot, from_slot::Message as Said};
use kondor_startd::starters::Limits;
use prost::Message;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
};

use crate::{
    LEAVING,
    fakes::{Node, attach, slot, soon},
    settled,
};

#[tokio::test]
async fn a_starter_is_first_told_the_authorities() {
    let mut node = Node::start(Limits::default()).await;
    let (mut starter, ..) = node.attach_first("a").await;
    assert_eq!(starter.receive::<ToSlot>().await.unwrap().message, Some(node.authorities()));
}

#[tokio::test]
async fn nothing_is_taken_in_the_clear() {
    let node = Node::start(Limits::default()).await;
    let said = kondor_protocol::v1::FromSlot { message: Some(attach("a", "pod")) }.encode_to_vec();
    let mut socket = TcpStream::connect(node.address).await.unwrap();
    socket.write_all(&[&(said.len() as u32).to_be_bytes(), &said[..]].concat()).await.unwrap();
    // It ends, perhaps with a reset.
    drop(soon(socket.read_to_end(&mut Vec::new())).await);
    assert!(node.dialled().is_empty());
}

#[tokio::test]
async fn a_slots_name_with_another_key_does_not_cut_its_line() {
    let mut node = Node::start(Limits::default()).await;
    let (mut starter, mut stream, id) = node.attach_first("a").await;
    let (Said::Attach(genuine), mut stranger) = (attach("a", "pod"), node.connect().await) else {
        panic!("it is no Attach")
    };
    stranger.say(Said::Attach(Attach { key: vec![2; 32], ..genuine })).await;
    assert_ne!(stream.event().await.0, id);
    stream.tell(id, Some(settled(1))).await;
    assert_eq!(starter.next().await, Some(settled(1)));
}

#[tokio::test]
async fn one_address_cannot_take_every_connection() {
    let mut node = Node::start(Limits { connections: 4, attach_timeout: Duration::MAX }).await;
    let mut hoard = Vec::new();
    while let Some(connection) = node.connect_from(2).await {
        hoard.push(connection);
    }
    assert_eq!(hoard.len(), 4);
    node.attach_first("a").await;
}

#[tokio::test]
async fn one_address_cannot_take_every_stream_by_naming_schedds_that_do_not_answer() {
    let mut node = Node::start(Limits::default()).await;
    let mut hoard = Vec::new();
    for number in 0..300 {
        let mut stranger = node.connect_from(2).await.unwrap();
        stranger.say(attach(&format!("frozen-{number}"), "pod")).await;
        hoard.push(stranger);
    }
    node.attach_first("a").await;
    assert!(node.metric("kondor_startd_connections_closed_total{reason=\"full\"}") > 0);
}

#[tokio::test]
async fn little_is_passed_on_until_the_schedd_has_answered() {
    let mut node = Node::start(Limits::default()).await;
    let (mut stranger, mut stream, id) = node.attach_first("a").await;
    for _ in 0..8 {
        stranger.say(LEAVING).await;
    }
    for _ in 0..7 {
        assert_eq!(stream.event().await, (id, slot(LEAVING)));
    }
    node.attach_next(&mut stream, "a", "other").await;
    stream.tell(id, Some(settled(0))).await;
    while stream.event().await != (id, slot(LEAVING)) {}
}
