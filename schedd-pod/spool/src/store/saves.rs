//! The rows of outputs and checkpoints.

use kondor_protocol::v1::{AttemptId, FileEntry, Saved};
use rusqlite::{Row, params};

use super::{Change, View};
use crate::{
    Error,
    contents::{ContentId, Draft},
};

pub struct SavedFile {
    pub entry: FileEntry,
    /// Where it begins in the save's content.
    pub start: u64,
}

impl SavedFile {
    pub fn end(&self) -> u64 {
        self.start + self.entry.size
    }
}

#[derive(Clone, Copy)]
pub struct Save {
    pub id: ContentId,
    pub attempt: u32,
    is_restored: bool,
}

impl View<'_> {
    /// The attempt's own, or else the later one that has taken its place.
    pub fn save(&self, attempt: AttemptId, kind: Saved) -> Result<Option<Save>, Error> {
        Ok(self.saves(attempt, kind)?.into_iter().find(|save| save.attempt >= attempt.number))
    }

    /// All of the job's, by rising attempt.
    fn saves(&self, job: AttemptId, kind: Saved) -> Result<Vec<Save>, Error> {
        self.all(
            "SELECT id, attempt, is_restored FROM saves WHERE cluster = ? AND kind = ? AND job = ?
             ORDER BY attempt",
            params![job.batch as i64, kind as i32, job.index],
            |row| {
                let (id, attempt, is_restored) = row.try_into()?;
                Ok(Save { id: ContentId(id), attempt, is_restored })
            },
        )
    }

    pub fn saved_files(&self, save: Save) -> Result<Vec<SavedFile>, Error> {
        self.all("SELECT * FROM saved_files WHERE save = ? ORDER BY path", [save.id.0], saved_file)
    }

    pub fn saved_file(&self, save: Save, path: &str) -> Result<Option<SavedFile>, Error> {
        let sql = "SELECT * FROM saved_files WHERE save = ? AND path = ?";
        Ok(self.all(sql, params![save.id.0, path], saved_file)?.pop())
    }
}

impl Change<'_> {
    /// It takes the place of the job's earlier saves, but not of the checkpoint that was restored:
    /// if this attempt's end never reaches the queue, the next attempt is given that one again.
    pub fn add_save(
        &mut self,
        attempt: AttemptId,
        kind: Saved,
        draft: Draft,
        files: impl IntoIterator<Item = SavedFile>,
    ) -> Result<(), Error> {
        let earlier = self.view.saves(attempt, kind)?;
        if earlier.iter().any(|save| save.attempt > attempt.number) {
            return Err(Error::Superseded);
        }
        for save in earlier {
            if !save.is_restored || save.attempt == attempt.number {
                self.delete(save.id)?;
            }
        }
        let id = self.keep(draft)?;
        self.run(
            "INSERT INTO saves (id, cluster, kind, job, attempt) VALUES (?, ?, ?, ?, ?)",
            params![id.0, attempt.batch, kind as i32, attempt.index, attempt.number],
        )?;
        for SavedFile { entry, start } in files {
            let FileEntry { path, size, sha256, is_executable, is_folder, is_remapped } = entry;
            self.run(
                "INSERT INTO saved_files VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                params![id.0, path, start, size, sha256, is_executable, is_folder, is_remapped],
            )?;
        }
        Ok(())
    }

    /// The queue has accepted this checkpoint, and so will never ask for an earlier one.
    pub fn restore(&mut self, attempt: AttemptId) -> Result<Option<Save>, Error> {
        let Some(restored) = self.view.save(attempt, Saved::Checkpoint)? else { return Ok(None) };
        let saves = self.view.saves(attempt, Saved::Checkpoint)?;
        for earlier in saves.iter().filter(|save| save.attempt < attempt.number) {
            self.delete(earlier.id)?;
        }
        self.run("UPDATE saves SET is_restored = 1 WHERE id = ?", [restored.id.0])?;
        Ok(Some(restored))
    }
}

fn saved_file(row: &Row) -> rusqlite::Result<SavedFile> {
    let entry = FileEntry {
        path: row.get("path")?,
        size: row.get("size")?,
        sha256: row.get("sha256")?,
        is_executable: row.get("is_executable")?,
        is_folder: row.get("is_folder")?,
        is_remapped: row.get("is_remapped")?,
    };
    Ok(SavedFile { entry, start: row.get("start")? })
}
