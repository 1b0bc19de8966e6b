//! Calls that move the parts of an AccessPoint's backup.

use http::Request;
use kondor_crds::queue::{
    API_VERSION, BACKUPS, BackupQuery, LAST_PART_HEADER, RestoreProgress, RestoreQuery,
};

use super::Cluster;
use crate::error::Error;

impl Cluster {
    /// The next bytes, and whether they are the last.
    pub async fn backup_part(
        &self,
        access_point: &str,
        query: BackupQuery,
    ) -> Result<(Vec<u8>, bool), Error> {
        let answer =
            self.send(Request::get(path(access_point, query.id, query.offset)), Vec::new()).await?;
        let is_last = answer.headers().get(LAST_PART_HEADER).is_some_and(|it| it == "true");
        Ok((answer.into_body(), is_last))
    }

    pub async fn restore_part(
        &self,
        access_point: &str,
        RestoreQuery { id, offset, last, replace }: RestoreQuery,
        data: Vec<u8>,
    ) -> Result<RestoreProgress, Error> {
        let path = format!("{}&last={last}&replace={replace}", path(access_point, id, offset));
        Ok(serde_json::from_slice(&self.put_bytes(path, data).await?)?)
    }
}

fn path(access_point: &str, id: u64, offset: u64) -> String {
    format!("/apis/{API_VERSION}/{BACKUPS}/{access_point}?id={id}&offset={offset}")
}
