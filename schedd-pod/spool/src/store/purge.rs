//! Removes what is no longer needed, in steps, so that no save waits long for the writer. Each step
//! says whether another may be needed.

use std::time::SystemTime;

use kondor_protocol::v1::Saved;
use rusqlite::{Params, params};

use super::{
    Change, View, content_id,
    uploads::{Name, end_of_life, unix_seconds},
};
use crate::{Error, batches::ClusterId};

/// A step ends early once it has deleted this many rows.
const STEP_ROWS: u64 = 5000;

/// The uploads that meet a condition, and that neither a batch nor a Listing names.
macro_rules! unused_uploads {
    ($condition:literal) => {
        concat!(
            "SELECT id FROM uploads AS it WHERE ",
            $condition,
            " AND NOT EXISTS (SELECT 1 FROM members WHERE upload = it.id)
              AND NOT EXISTS (SELECT 1 FROM uses WHERE namespace = it.namespace AND sha256 = it.sha256)
              LIMIT 500"
        )
    };
}

impl View<'_> {
    pub fn batches_with_files(&self) -> Result<Vec<ClusterId>, Error> {
        let sql = "SELECT DISTINCT cluster FROM saves UNION SELECT cluster FROM uses";
        self.all(sql, [], |row| row.get(0).map(ClusterId))
    }
}

impl Change<'_> {
    pub fn add_use(&self, cluster: ClusterId, listing: &Name) -> Result<(), Error> {
        self.run(
            "INSERT OR IGNORE INTO uses VALUES (?, ?, ?)",
            params![cluster.0, listing.namespace, listing.sha256],
        )
    }

    pub fn purge_batch(&mut self, cluster: ClusterId) -> Result<bool, Error> {
        self.run(
            "WITH used AS (SELECT id FROM uses JOIN uploads USING (namespace, sha256) WHERE cluster = ?1)
             UPDATE uploads SET is_spent = 1, kept_until = ?2
             WHERE id IN (SELECT id FROM used UNION SELECT upload FROM members WHERE listing IN used)",
            [cluster.0, end_of_life()],
        )?;
        self.run("DELETE FROM uses WHERE cluster = ?", [cluster.0])?;
        self.step("SELECT id FROM saves WHERE cluster = ? LIMIT 200", [cluster.0])
    }

    pub fn purge_checkpoints(&mut self, cluster: ClusterId) -> Result<bool, Error> {
        self.step(
            "SELECT id FROM saves WHERE cluster = ? AND kind = ? LIMIT 200",
            params![cluster.0, Saved::Checkpoint as i32],
        )
    }

    pub fn purge_old_uploads(&mut self, now: SystemTime) -> Result<bool, Error> {
        self.step(unused_uploads!("kept_until < ?"), [unix_seconds(now)])
    }

    pub fn purge_spent_uploads(&mut self, namespace: &str) -> Result<bool, Error> {
        self.step(unused_uploads!("is_spent AND namespace = ?"), [namespace])
    }

    fn step(&mut self, select: &str, params: impl Params) -> Result<bool, Error> {
        let doomed = self.view.all(select, params, content_id)?;
        if doomed.is_empty() {
            return Ok(false);
        }
        let enough = self.view.db.total_changes() + STEP_ROWS;
        for id in doomed {
            self.delete(id)?;
            if self.view.db.total_changes() >= enough {
                break;
            }
        }
        self.view.all("PRAGMA incremental_vacuum", [], |_| Ok(()))?;
        Ok(true)
    }
}
