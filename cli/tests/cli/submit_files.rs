use std::{
    fs::{self, Permissions},
    os::unix::{
        fs::{PermissionsExt, symlink},
        net::UnixListener,
    },
};

use kondor_protocol::limits::MAX_UPLOAD_BYTES;
use serde_json::Value;

use crate::{script::*, submit_mock::*};

fn paths(batch: &Value) -> Vec<&str> {
    let inputs = batch["spec"]["job"]["inputs"].as_array().unwrap();
    inputs.iter().map(|input| input["path"].as_str().unwrap()).collect()
}

/// Takes three calls to send.
fn large() -> Vec<u8> {
    b"0123456".repeat(2 * MAX_UPLOAD_BYTES / 7 + 1)
}

#[test]
fn a_folder_is_sent_as_it_is() {
    let desk = Desk::with(&[("d/run", "#!"), ("d/.a/b c", "same"), ("d/e", ""), ("d.txt", "same")]);
    fs::set_permissions(desk.path("d/run"), Permissions::from_mode(0o755)).unwrap();
    fs::create_dir_all(desk.path("d/x/empty")).unwrap();
    symlink("run", desk.path("d/link")).unwrap();
    let arguments = "--image a --input d/ --input d.txt --input d/x -o json";
    let batch = desk.submit(arguments).json();
    assert_eq!(paths(&batch), ["d/", "d.txt", "d/x"]);
    let listed = ["d.txt=same", "d/.a/b c=same", "d/e=", "d/link*=#!", "d/run*=#!", "d/x/empty/"];
    assert_eq!(desk.listed(&batch), listed);

    let sent = desk.store().bytes_written;
    assert_eq!(desk.submit(&format!("{arguments} --name again")).json()["spec"], batch["spec"]);
    assert_eq!(desk.store().bytes_written, sent);
}

#[test]
fn paths_from_different_places_do_not_meet() {
    let inputs = "inputs: [{path: f, name: own}, {path: _1}, {path: ../../f, name: up}]";
    let desk = Desk::with(&[
        ("sub/m.yaml", &manifest("a", inputs, "")),
        ("sub/f", "own"),
        ("sub/_1/f", "taken"),
        ("../f", "up"),
        ("f", "current"),
        ("../far/g", "absolute"),
    ]);
    let mut command = desk.command("sub/m.yaml -o json --input f --input");
    let batch = Outcome::of(command.arg(desk.path("../far/."))).json();
    assert_eq!(paths(&batch), ["f", "_1", "__1/f", "_2/f", "_3/far/"]);
    let listed = ["_1/f=taken", "_2/f=current", "_3/far/g=absolute", "__1/f=up", "f=own"];
    assert_eq!(desk.listed(&batch), listed);
}

#[test]
fn the_current_folder_stands_for_its_contents() {
    let desk = Desk::with(&[("f", "1")]);
    let batch = desk.submit("--image a --input . -o json").json();
    assert_eq!(paths(&batch), ["_1/"]);
    assert_eq!(desk.listed(&batch), ["_1/f=1"]);
}

#[test]
fn only_what_the_items_name_is_sent() {
    let desk = Desk::with(&[("d/a", "1"), ("d/b", "2"), ("d/c", "3"), ("i", "./d/a\nd/c\nd/c")]);
    let arguments = "--image a --items i --input $(item) -o json";
    assert_eq!(desk.listed(&desk.submit(arguments).json()), ["d/a=1", "d/c=3"]);

    let absolute = desk.path("d/b").display().to_string();
    desk.write("i", &absolute);
    let batch = desk.submit(&format!("{arguments} --name absolute")).json();
    assert_eq!(paths(&batch), ["_1$(item)"]);
    assert_eq!(desk.listed(&batch), [format!("_1{absolute}=2")]);

    desk.write("i", "https://example.org/a");
    let batch = desk.submit(&format!("{arguments} --name urls")).json();
    assert_eq!(batch["spec"]["job"]["inputs"][0]["url"], "$(item)");

    for (items, words) in [
        ("d/a\nd/z", "cannot read ./d/z"),
        ("d/../d/a", "is not a name inside the folder"),
        (&format!("d/a\n{absolute}"), "absolute path for some items"),
    ] {
        desk.write("i", items);
        desk.assert_refuses(arguments, words);
    }
    desk.assert_refuses("--image a --items i --input $(itme)", "$(itme), which is no variable");
}

#[test]
fn for_items_in_a_config_map_a_variable_matches_any_name() {
    let items = "itemsFrom: {configMapKeyRef: {name: a, key: b}}";
    let desk = Desk::with(&[
        ("m.yaml", &manifest("a", "inputs: [{path: '$(x)/[$(y)$(z)].in'}]", items)),
        ("a/[1].in", "1"),
        ("a/1.in", "no"),
        (".hidden/[2].in", "no"),
        ("b/[].in", "3"),
    ]);
    desk.assert_refuses("m.yaml --input $(x).none", "matches no file");
    symlink("../m.yaml", desk.path("a/[link].in")).unwrap();
    desk.assert_refuses("m.yaml", "leads out of its input");
    fs::remove_file(desk.path("a/[link].in")).unwrap();
    assert_eq!(desk.listed(&desk.submit("m.yaml -o json").json()), ["a/[1].in=1", "b/[].in=3"]);
}

#[test]
fn a_link_leads_out_of_a_folder_only_when_asked_to() {
    let desk = Desk::with(&[("d/f", "1"), ("private/key", "2")]);
    symlink("../private", desk.path("d/out")).unwrap();
    desk.assert_refuses("--image a --input d", "the link ./d/out leads out of its input");
    let batch = desk.submit("--image a --input d --follow-links -o json").json();
    assert_eq!(desk.listed(&batch), ["d/f=1", "d/out/key=2"]);
    let batch = desk.submit("--image a --name named --input d/out -o json").json();
    assert_eq!(desk.listed(&batch), ["d/out/key=2"]);
}

#[test]
fn what_cannot_be_an_input_is_refused_by_name() {
    let desk = Desk::with(&[("a/f", ""), ("b/f", ""), ("c/line\nbreak", ""), ("d/f", "")]);
    let _socket = UnixListener::bind(desk.path("a/socket")).unwrap();
    symlink(".", desk.path("b/loop")).unwrap();
    symlink("nowhere", desk.path("d/dangling")).unwrap();
    for (inputs, words) in [
        ("--input a", "./a/socket is neither a regular file nor a folder"),
        ("--input b", "./b/loop: it is a link to a folder that it is in"),
        ("--input c", "has a control character"),
        ("--input d", "cannot read ./d/dangling"),
        ("--input a/f/", "Not a directory"),
        ("--input a/f --input b/f", "two inputs would both be \"f\""),
        ("--stdin a", "a is a folder"),
    ] {
        desk.assert_refuses(&format!("--image a {inputs}"), words);
    }
}

#[test]
fn an_upload_goes_on_where_it_stopped_and_through_an_outage() {
    let (desk, content) = (Desk::with(&[]), large());
    desk.write("f", &content);
    desk.store().uploads.insert(sha256(&content), content[..1000].into());
    let mut outage = Some(status(503, "ServiceUnavailable", "down"));
    desk.store().before_write =
        Some(Box::new(move |_, query| outage.take_if(|_| query.offset > 1000)));
    let outcome = desk.submit("--image a --input f");
    assert_eq!(outcome.stderr, "Waiting: down\nSent 1 file (4.00 MiB).\n");
    let store = desk.store();
    assert!(store.uploads[&sha256(&content)] == content);
    assert_eq!(store.bytes_written, content.len() - 1000 + store.uploads[&store.sealed[0]].len());
}

#[test]
fn a_file_whose_beginning_was_damaged_is_sent_again() {
    let (desk, content) = (Desk::with(&[("f", "right")]), b"right");
    desk.store().uploads.insert(sha256(content), b"wr".into());
    assert_eq!(desk.listed(&desk.submit("--image a --input f -o json").json()), ["f=right"]);
}

#[test]
fn a_spool_that_keeps_losing_a_file_or_is_full_ends_the_submission() {
    let desk = Desk::with(&[]);
    desk.write("f", large());
    desk.store().before_write = Some(Box::new(|arrived, _| {
        arrived.clear();
        None
    }));
    desk.submit("--image a --input f").assert_error(1, "cannot send ./f: it would leave a gap");
    desk.store().before_write = Some(Box::new(|_, _| Some(status(403, "SpoolFull", "no room"))));
    desk.assert_refuses("--image a --input f", "cannot send ./f: no room");
    assert!(desk.store().batches.is_empty());
}

#[test]
fn a_file_that_changes_meanwhile_is_named() {
    let desk = Desk::with(&[]);
    desk.write("f", large());
    let path = desk.path("f");
    desk.store().before_write = Some(Box::new(move |_, query| {
        if query.size > MAX_UPLOAD_BYTES as u64 {
            fs::write(&path, "shorter").unwrap();
        }
        None
    }));
    desk.submit("--image a --input f").assert_error(1, "./f changed while it was being sent");
    assert!(desk.store().batches.is_empty());
}
