//! A store that can't be used is refused, and left as it is.

use std::fs;

use kondor_schedd::store::{Error, Store};
use kondor_spool::database::Unusable;

use crate::rig::*;

fn closed_store() -> tempfile::TempDir {
    Rig::new(batch(1)).folder
}

#[test]
fn two_schedds_never_have_one_store() {
    let Rig { store, folder, .. } = Rig::new(batch(1));
    assert!(matches!(Store::open(folder.path()), Err(Error::InUse)));
    drop(store);
    Store::open(folder.path()).unwrap();
}

#[test]
fn a_newer_format_is_refused() {
    let folder = closed_store();
    let file = folder.path().join("queue.db");
    rusqlite::Connection::open(file).unwrap().pragma_update(None, "user_version", 2).unwrap();
    let refusal = Store::open(folder.path()).err().unwrap().to_string();
    assert_eq!(refusal, "queue.db has format 2, and this schedd knows only 1; run a newer Kondor");
}

#[test]
fn a_damaged_or_missing_file_is_never_replaced_by_an_empty_one() {
    let folder = closed_store();
    let file = folder.path().join("queue.db");
    let whole = fs::read(&file).unwrap();
    for damaged in [&[7; 4096], &whole[..whole.len() / 2], &[]] {
        fs::write(&file, damaged).unwrap();
        let refusal = Store::open(folder.path()).err().unwrap();
        assert!(
            matches!(refusal, Error::Unusable(Unusable::Damaged(..) | Unusable::Lost(_))),
            "{refusal}"
        );
        assert!(fs::read(&file).unwrap() == damaged);
    }
    fs::remove_file(&file).unwrap();
    assert!(matches!(Store::open(folder.path()), Err(Error::Unusable(Unusable::Lost(_)))));
    assert!(!file.exists());

    fs::write(&file, whole).unwrap();
    assert_eq!(Rig::open(folder, 0).counts(), [1, 0, 0, 0]);
}
