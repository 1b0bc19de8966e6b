//! Carries a backup out or in. A thread packs or unpacks it through a pipe, and each call moves a part.

use std::{path::PathBuf, sync::Arc, time::Duration};

use kondor_daemon::inbox::stopping;
use kondor_protocol::{
    limits::MAX_UPLOAD_BYTES,
    v1::{
        BackupPart, ReadBackupRequest, WriteBackupReply, WriteBackupRequest,
        backups_server::Backups,
    },
};
use kondor_spool::Spool;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex},
    sync::Mutex,
    task::{JoinHandle, spawn_blocking},
    time::{Instant, sleep, timeout},
};
use tokio_util::{io::SyncIoBridge, sync::CancellationToken};
use tonic::{Request, Response, Status};

use crate::{
    backup::{self, Snapshot},
    store::Reader,
};

/// Well within the API server's limit for a call.
const CALL_TIME: Duration = Duration::from_secs(20);
const ABANDONED_AFTER: Duration = Duration::from_mins(5);
/// For the answer to leave before the schedd does.
const RESTART_DELAY: Duration = Duration::from_millis(500);
const PIPE_BYTES: usize = 256 << 10;

pub struct BackupService {
    data: PathBuf,
    /// Absent if the store can't be opened. It can then only be restored.
    open: Option<(Reader, Arc<Spool>)>,
    transfer: Arc<Mutex<Option<Transfer>>>,
    shutdown: CancellationToken,
}

struct Transfer {
    id: u64,
    /// Dropping it ends the thread.
    pipe: DuplexStream,
    thread: JoinHandle<Result<(), backup::Error>>,
    outcome: Option<Result<(), Status>>,
    offset: u64,
    /// What has been read from `offset` on, and may be asked for again.
    unconfirmed: Vec<u8>,
    last_call: Instant,
}

impl Transfer {
    fn start(
        id: u64,
        work: impl FnOnce(SyncIoBridge<DuplexStream>) -> Result<(), backup::Error> + Send + 'static,
    ) -> Self {
        let (pipe, far) = duplex(PIPE_BYTES);
        let thread = spawn_blocking(|| work(SyncIoBridge::new(far)));
        let last_call = Instant::now();
        Self { id, pipe, thread, outcome: None, offset: 0, unconfirmed: Vec::new(), last_call }
    }

    async fn outcome(&mut self) -> Result<(), Status> {
        if self.outcome.is_none() {
            let ended = (&mut self.thread).await.map_err(|_| stopping());
            self.outcome = Some(ended.and_then(|it| it.map_err(failed)));
        }
        self.outcome.clone().unwrap_or(Ok(()))
    }

    /// Says whether the backup has ended. Like `write`, it loses nothing if it is cancelled.
    async fn fill(&mut self) -> Result<bool, Status> {
        while let room @ 1.. = MAX_UPLOAD_BYTES - self.unconfirmed.len() {
            if (&mut self.pipe).take(room as u64).read_buf(&mut self.unconfirmed).await? == 0 {
                return self.outcome().await.map(|()| true);
            }
        }
        Ok(false)
    }

    async fn write(&mut self, mut data: &[u8], is_last: bool) -> Result<(), Status> {
        while !data.is_empty() {
            let Ok(length) = self.pipe.write(data).await else {
                self.outcome().await?;
                return Err(failed("more follows the end of the backup"));
            };
            (self.offset, data) = (self.offset + length as u64, &data[length..]);
        }
        if is_last {
            self.pipe.shutdown().await?;
            self.outcome().await?;
        }
        Ok(())
    }
}

fn failed(why: impl ToString) -> Status {
    Status::failed_precondition(why.to_string())
}

fn broken_off() -> Status {
    Status::out_of_range(
        "the schedd has restarted, or another backup or restore has begun; start again",
    )
}

impl BackupService {
    pub fn new(
        data: PathBuf,
        open: Option<(Reader, Arc<Spool>)>,
        shutdown: CancellationToken,
    ) -> Self {
        let transfer = Arc::<Mutex<Option<Transfer>>>::default();
        let watched = transfer.clone();
        tokio::spawn(async move {
            loop {
                sleep(ABANDONED_AFTER).await;
                watched.lock().await.take_if(|it| it.last_call.elapsed() > ABANDONED_AFTER);
            }
        });
        Self { data, open, transfer, shutdown }
    }

    async fn check_empty(&self) -> Result<(), Status> {
        let reader = self.open.as_ref().map(|(reader, _)| reader.clone());
        let is_empty = spawn_blocking(|| reader.is_some_and(|it| it.is_empty().unwrap_or(false)));
        match is_empty.await.map_err(|_| stopping())? {
            true => Ok(()),
            false => Err(failed("its queue is not empty; --replace restores over all that it has")),
        }
    }
}

#[tonic::async_trait]
impl Backups for BackupService {
    async fn read_backup(
        &self,
        call: Request<ReadBackupRequest>,
    ) -> Result<Response<BackupPart>, Status> {
        let ReadBackupRequest { id, offset } = call.into_inner();
        let mut transfer = self.transfer.lock().await;
        if offset == 0 && transfer.as_ref().is_none_or(|it| it.id != id) {
            let (_, spool) =
                self.open.as_ref().ok_or_else(|| failed("its store can't be opened"))?;
            let snapshot = Snapshot::take(&self.data, spool, id).await.map_err(failed)?;
            *transfer = Some(Transfer::start(id, |pipe| snapshot.pack(pipe)));
        }
        let transfer = transfer.as_mut().filter(|it| it.id == id).ok_or_else(broken_off)?;
        let confirmed = offset.checked_sub(transfer.offset);
        let confirmed = confirmed.filter(|it| *it <= transfer.unconfirmed.len() as u64);
        transfer.unconfirmed.drain(..confirmed.ok_or_else(broken_off)? as usize);
        (transfer.offset, transfer.last_call) = (offset, Instant::now());
        let is_last = timeout(CALL_TIME, transfer.fill()).await.unwrap_or(Ok(false))?;
        Ok(Response::new(BackupPart { data: transfer.unconfirmed.clone(), is_last }))
    }

    async fn write_backup(
        &self,
        call: Request<WriteBackupRequest>,
    ) -> Result<Response<WriteBackupReply>, Status> {
        let WriteBackupRequest { id, offset, part, replaces } = call.into_inner();
        let BackupPart { data, is_last } = part.unwrap_or_default();
        let mut transfer = self.transfer.lock().await;
        // A batch may come while the backup does.
        if !replaces && (offset == 0 || is_last) {
            self.check_empty().await.inspect_err(|_| drop(transfer.take_if(|it| it.id == id)))?;
        }
        if offset == 0 && transfer.as_ref().is_none_or(|it| it.id != id) {
            let folder = self.data.clone();
            *transfer = Some(Transfer::start(id, move |pipe| backup::unpack(&folder, id, pipe)));
        }
        let transfer = transfer.as_mut().filter(|it| it.id == id).ok_or_else(broken_off)?;
        let repeated = transfer.offset.checked_sub(offset).ok_or_else(broken_off)?;
        let rest = data.get(repeated as usize..).unwrap_or_default();
        transfer.last_call = Instant::now();
        let written = timeout(CALL_TIME, transfer.write(rest, is_last)).await;
        let is_taken = written.ok().transpose()?.is_some();
        if is_taken && is_last {
            tracing::warn!("a backup has been unpacked; restarting with it");
            let shutdown = self.shutdown.clone();
            tokio::spawn(async move {
                sleep(RESTART_DELAY).await;
                shutdown.cancel();
            });
        }
        Ok(Response::new(WriteBackupReply { is_taken }))
    }
}
