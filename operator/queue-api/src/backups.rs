//! Backups on their way from a schedd, and to it.

use std::time::Duration;

use kondor_crds::queue::{BackupQuery, RestoreProgress, RestoreQuery};
use kondor_daemon::link::Link;
use kondor_protocol::v1::{
    BackupPart, ReadBackupRequest, WriteBackupRequest, backups_client::BackupsClient,
};
use tonic::{Response, Status};

use crate::{
    admission,
    failure::Failure,
    peers::{Clients, Dial},
};

const CALL_TIMEOUT: Duration = Duration::from_secs(40);

type Schedd = BackupsClient<Link>;

pub struct Backups {
    client: kube::Client,
    schedds: Clients<Schedd>,
}

impl Backups {
    pub fn new(client: kube::Client, dial: impl Dial<Schedd>) -> Self {
        Self { client, schedds: Clients::new(dial) }
    }

    pub async fn read(
        &self,
        access_point: &str,
        query: BackupQuery,
    ) -> Result<BackupPart, Failure> {
        let request = ReadBackupRequest { id: query.id, offset: query.offset };
        self.ask(access_point, |mut it| async move { it.read_backup(request).await }).await
    }

    pub async fn write(
        &self,
        access_point: &str,
        RestoreQuery { id, offset, last, replace }: RestoreQuery,
        data: Vec<u8>,
    ) -> Result<RestoreProgress, Failure> {
        let part = Some(BackupPart { data, is_last: last });
        let request = WriteBackupRequest { id, offset, part, replaces: replace };
        let reply = self.ask(access_point, |mut it| async move { it.write_backup(request).await });
        Ok(RestoreProgress { taken: reply.await?.is_taken })
    }

    async fn ask<Reply, Call: Future<Output = Result<Response<Reply>, Status>>>(
        &self,
        access_point: &str,
        call: impl FnOnce(Schedd) -> Call,
    ) -> Result<Reply, Failure> {
        let (access_point, _) = admission::find(&self.client, access_point).await?;
        let reply = self.schedds.ask(access_point.as_str(), CALL_TIMEOUT, call).await;
        reply.map_err(|status| Failure::of_schedd(&access_point, &status))
    }
}
