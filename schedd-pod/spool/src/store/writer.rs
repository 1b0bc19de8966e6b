//! The one thread that writes the store. Whatever arrives during a commit shares the next.

use std::{sync::Arc, thread};

use prometheus::Histogram;
use rusqlite::{Connection, Params, params};
use tokio::sync::{mpsc, oneshot};

use super::View;
use crate::{
    Error,
    contents::{ContentId, Draft, Folder},
    quota::Quota,
};

/// The most changes that wait, and so the most in one commit.
const INBOX_CAPACITY: usize = 256;

/// Gives its answer, which must wait for the commit, or the fault that undoes the whole group.
type Job = Box<dyn FnOnce(Result<&mut Change, &Error>) -> Result<Answer, Error> + Send>;
type Answer = Box<dyn FnOnce(Result<(), Error>)>;

pub struct Writer(mpsc::Sender<Job>);

/// A transaction, and what is to follow its commit.
pub struct Change<'a> {
    pub view: View<'a>,
    kept: Vec<Draft>,
    freed: Vec<Freed>,
}

struct Freed {
    namespace: String,
    bytes: u64,
    file: Option<ContentId>,
}

impl Writer {
    pub fn start(
        mut db: Connection,
        folder: Arc<Folder>,
        quota: Arc<Quota>,
        commit_seconds: Histogram,
    ) -> Result<Self, Error> {
        let (inbox, mut jobs) = mpsc::channel::<Job>(INBOX_CAPACITY);
        thread::Builder::new().name("spool".into()).spawn(move || {
            let (mut group, mut answers) = (Vec::new(), Vec::new());
            while jobs.blocking_recv_many(&mut group, INBOX_CAPACITY) > 0 {
                let mut rest = group.drain(..);
                let outcome = commit_seconds.observe_closure_duration(|| {
                    commit(&mut db, &folder, &quota, &mut rest, &mut answers)
                });
                if let Err(fault) = &outcome {
                    rest.for_each(|job| drop(job(Err(fault))));
                }
                answers.drain(..).for_each(|answer| answer(outcome.clone()));
            }
        })?;
        Ok(Self(inbox))
    }

    pub async fn write<T: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Change) -> Result<T, Error> + Send + 'static,
    ) -> Result<T, Error> {
        let (reply, answer) = oneshot::channel();
        let job: Job = Box::new(|change| match change.map_err(Error::clone).and_then(work) {
            Err(fault @ (Error::Failed(_) | Error::VolumeFull)) => {
                drop(reply.send(Err(fault.clone())));
                Err(fault)
            }
            result => Ok(Box::new(|commit| drop(reply.send(commit.and(result))))),
        });
        self.0.send(job).await.map_err(|_| Error::Stopping)?;
        answer.await.map_err(|_| Error::Stopping)?
    }
}

fn commit(
    db: &mut Connection,
    folder: &Folder,
    quota: &Quota,
    jobs: impl Iterator<Item = Job>,
    answers: &mut Vec<Answer>,
) -> Result<(), Error> {
    let transaction = db.transaction()?;
    let view = View { db: &transaction, folder };
    let mut change = Change { view, kept: Vec::new(), freed: Vec::new() };
    for job in jobs {
        answers.push(job(Ok(&mut change))?);
    }
    let Change { kept, freed, .. } = change;
    transaction.commit()?;
    kept.into_iter().for_each(Draft::keep);
    for Freed { namespace, bytes, file } in freed {
        quota.release(&namespace, bytes);
        file.into_iter().for_each(|id| folder.remove(id));
    }
    Ok(())
}

impl Change<'_> {
    /// Stores a draft that has been synced: as a new content, or as more of one.
    pub(super) fn keep(&mut self, draft: Draft) -> Result<ContentId, Error> {
        let id = draft.id;
        self.run(
            "INSERT INTO contents VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET bytes = ?3",
            params![
                id.0,
                draft.charge.namespace(),
                draft.length(),
                draft.entry_bytes,
                draft.inline()
            ],
        )?;
        self.kept.push(draft);
        Ok(id)
    }

    /// One that is gone already is no error.
    pub fn delete(&mut self, id: ContentId) -> Result<(), Error> {
        let freed = self.view.all(
            "DELETE FROM contents WHERE id = ?
             RETURNING namespace, bytes + entry_bytes, data IS NULL",
            [id.0],
            |row| {
                let (namespace, bytes, is_file): (_, _, bool) = row.try_into()?;
                Ok(Freed { namespace, bytes, file: is_file.then_some(id) })
            },
        )?;
        self.freed.extend(freed);
        Ok(())
    }

    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<(), Error> {
        self.view.db.prepare_cached(sql)?.execute(params)?;
        Ok(())
    }
}
