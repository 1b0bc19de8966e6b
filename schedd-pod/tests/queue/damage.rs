//! A store that can't be used is refused, and left as it is.

use std::fs;

use kondor_schedd::store::{Error, Store};
use kondor_spool::database::Unusable;

use crate::rig::*;

/// All of it is in its main file.
fn closed_store() -> tempfile::TempDir {
    let folder = Rig::new(batch(1)).folder;
    let store = rusqlite::Connection::open(folder.path().join("queue.db")).unwrap();
    store.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    folder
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

#[test]
fn the_log_is_not_written_into_a_damaged_file() {
    let mut rig = Rig::open(closed_store(), 0);
    rig.start(0);
    let Rig { store, folder, .. } = rig;
    let files = ["queue.db", "queue.db-wal"].map(|name| folder.path().join(name));
    let left = [vec![7; 8192], fs::read(&files[1]).unwrap()];
    drop(store);
    files.iter().zip(&left).for_each(|(file, content)| fs::write(file, content).unwrap());
    assert!(Store::open(folder.path()).and_then(|it| it.restore()).is_err());
    assert!(files.map(|file| fs::read(file).unwrap()) == left);
}

#[test]
fn damage_that_a_commit_came_upon_is_found_by_the_next_start() {
    let folder = closed_store();
    Store::doubt(folder.path()).unwrap();
    Store::open(folder.path()).unwrap();

    let file = folder.path().join("queue.db");
    let find = "SELECT rootpage - 1 FROM sqlite_schema WHERE name = 'events'";
    let page: u32 =
        rusqlite::Connection::open(&file).unwrap().query_row(find, [], |row| row.get(0)).unwrap();
    let mut content = fs::read(&file).unwrap();
    content[page as usize * 4096..][..4096].fill(7);
    fs::write(&file, content).unwrap();
    Store::open(folder.path()).unwrap().restore().unwrap();
    Store::doubt(folder.path()).unwrap();
    assert!(matches!(Store::open(folder.path()), Err(Error::Unusable(Unusable::Damaged(..)))));
}
