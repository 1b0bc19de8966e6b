//! Whom the starter shows its key.

use std::{fs, io::Read, mem::replace};

use kondor_protocol::{slot_key::KeyDigest, v1::to_slot::Message as Order};

use crate::{harness::Container, tls::Certified};

#[test]
fn each_slot_has_a_key_of_its_own_and_publishes_only_its_digest() {
    let [one, other] = [(); 2].map(|()| Container::start());
    assert_ne!(one.key(), other.key());
    let published = fs::read_to_string(one.path("/key-digest")).unwrap();
    assert_eq!(KeyDigest::from_termination_message(&published), Some(KeyDigest::of(&one.key())));
}

#[test]
fn only_its_own_nodes_startd_hears_anything() {
    let mut container = Container::start();
    for impostor in [Certified::for_node("node1"), container.certified.sibling("node2")] {
        let genuine = replace(&mut container.certified, impostor);
        container.hang_up();
        assert!(container.accept().read(&mut [0]).is_err());
        container.certified = genuine;
        assert_eq!(container.await_attach().key, container.key());
    }
}

#[test]
fn it_goes_on_with_the_authorities_that_its_startd_names() {
    let (mut container, next) = (Container::start(), Certified::for_node("node1"));
    container.send(Order::Authorities(next.pem()));
    container.stdout("true");
    container.certified = next;
    assert_eq!(container.reconnect().claim, "pod");
}
