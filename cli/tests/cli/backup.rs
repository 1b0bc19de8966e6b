use std::{fs, os::unix::fs::PermissionsExt};

use axum::response::{IntoResponse, Response};
use kondor_crds::queue::LAST_PART_HEADER;
use kondor_protocol::limits::MAX_UPLOAD_BYTES;
use serde_json::json;

use crate::script::*;

fn part(data: &'static str, is_last: bool) -> Response {
    ([(LAST_PART_HEADER, is_last.to_string())], data).into_response()
}

fn offsets(script: &Script) -> Vec<String> {
    script.urls().iter().map(|url| url.split_once("&offset=").unwrap().1.to_owned()).collect()
}

#[test]
fn a_backup_is_its_parts_in_order_and_only_its_owner_can_read_it() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("queue.tar.gz");
    let script = Script::new([part("", false), part("abc", false), part("de", true)]);
    assert!(script.run(&format!("backup {}", file.display())).text().contains("(5 B)"));
    assert_eq!(offsets(&script), ["0", "0", "3"]);
    assert_eq!(fs::read_to_string(&file).unwrap(), "abcde");
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_backup_that_breaks_off_leaves_the_earlier_one() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("queue.tar.gz");
    fs::write(&file, "earlier").unwrap();
    let script = Script::new([part("abc", false), status(404, "NotFound", "it is gone")]);
    script.run(&format!("backup {}", file.display())).assert_error(1, "it is gone");
    assert_eq!(fs::read_to_string(&file).unwrap(), "earlier");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
}

#[test]
fn a_restore_repeats_a_part_until_it_is_taken_and_marks_the_last() {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, vec![b' '; MAX_UPLOAD_BYTES]).unwrap();
    let script = Script::new([true, false, true].map(|taken| object(&json!({"taken": taken}))));
    let outcome = script.run(&format!("restore {} --replace", file.path().display()));
    assert!(outcome.text().starts_with("Restored"));
    let last = format!("{MAX_UPLOAD_BYTES}&last=true&replace=true");
    assert_eq!(offsets(&script), ["0&last=false&replace=true", &last, &last]);
}
