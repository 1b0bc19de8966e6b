//! Items that come as a table, and are kept in the store alone.

use kondor_protocol::{limits::MAX_ITEM_ROWS, v1::*};
use kondor_schedd::queue::{Refusal, StagedRows, table};

use crate::rig::*;

fn table(cells: impl Into<Vec<u8>>) -> Table {
    Table { names: vec!["n".into(), "note".into()], cells: cells.into() }
}

fn stage(rig: &mut Rig, rows: u32) -> StagedRows {
    let cells: String =
        (0..rows).map(|n| format!("{n}\0{}\0", ["", "é"][n as usize % 2])).collect();
    rig.stage(table(cells), 2)
}

fn put(rig: &mut Rig, rows: StagedRows) -> Result<BatchSummary, Refusal> {
    let items = Some(Items { count: 2, table: Some(table("")), ..Items::default() });
    let summary = rig.queue.put_batch(PutBatchRequest { items, ..batch(1) }, Some(rows));
    rig.commit();
    summary
}

fn pages_left(rig: &mut Rig) -> u32 {
    while rig.store.purge().unwrap() {}
    let connection = rusqlite::Connection::open(rig.folder.path().join("queue.db")).unwrap();
    connection.query_row("SELECT count(*) FROM item_pages", [], |row| row.get(0)).unwrap()
}

#[test]
fn runs_listings_and_constraints_get_each_jobs_row() {
    let mut rig = Rig::empty();
    let rows = stage(&mut rig, 5000);
    assert_eq!(put(&mut rig, rows).unwrap().counts.unwrap().total, 10_000);
    let mut rig = rig.crash();
    assert!(pages_left(&mut rig) > 1);
    let row = |n, note| vec![Variable::new("n", n), Variable::new("note", note)];
    assert_eq!(rig.job(9999).variables, row("4999", "é"));
    let constraint = "n != 3210".into();
    assert_eq!(rig.act(ActRequest { constraint, ..action(Action::Hold, &[]) }), (9998, 0));
    let run = rig.start_as_asked(1);
    assert_eq!(run.variables[..2], row("3210", ""));
    assert_eq!(run.variables[2], Variable::new("Process", "6420"));
}

#[test]
fn rows_that_no_batch_came_to_use_are_removed_and_their_number_is_not_used_again() {
    let mut rig = Rig::empty();
    let abandoned = stage(&mut rig, 10);
    let mut rig = rig.crash();
    let [used, repeated] = [(); 2].map(|()| stage(&mut rig, 10));
    assert!(used.table.0 > abandoned.table.0);
    assert_eq!(put(&mut rig, used), put(&mut rig, repeated));
    assert_eq!(pages_left(&mut rig), 1);
    rig.queue.delete_batch(&UID.into());
    rig.commit();
    assert_eq!(pages_left(&mut rig), 0);
}

#[test]
fn a_bad_table_is_refused() {
    for (cells, refusal) in [
        (b"a\0b\0c\0".to_vec(), Refusal::BadTable),
        (b"a\0b".to_vec(), Refusal::BadTable),
        (b"a\0\xff\0".to_vec(), Refusal::BadTable),
        (format!("a\0b\0c\0{}\0", "x".repeat(300_000)).into(), Refusal::RowTooLarge(2)),
        (vec![0; 2 * MAX_ITEM_ROWS + 2], Refusal::TableTooLarge),
    ] {
        assert_eq!(table::into_pages(table(cells)).err(), Some(refusal));
    }
    let mut rig = Rig::empty();
    let none = stage(&mut rig, 0);
    assert_eq!(put(&mut rig, none), Err(Refusal::NoJobs));
}
