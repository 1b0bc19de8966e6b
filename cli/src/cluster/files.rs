//! Calls that create a batch, send its files and fetch its outputs.

use kondor_crds::queue::{
    BatchOutline, Blob, MissingUpload, MissingUploads, OUTPUTS, OutputList, StoredOutput, UPLOADS,
    UploadCheck,
};
use kube::Resource;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Cluster;
use crate::error::Error;

impl Cluster {
    pub fn in_namespace(self, namespace: String) -> Self {
        Self { namespace: Some(namespace), ..self }
    }

    /// Gives the JobBatch as the API server stored it, or would have.
    pub async fn create_batch(&self, manifest: &Value, is_dry_run: bool) -> Result<Value, Error> {
        let path = BatchOutline::url_path(&(), self.namespace());
        let dry_run = if is_dry_run { "&dryRun=All" } else { "" };
        let query = format!("fieldManager=kubectl-kondor&fieldValidation=Strict{dry_run}");
        self.post(format!("{path}?{query}"), manifest).await
    }

    pub fn spool<'a>(&'a self, access_point: &'a str) -> Spool<'a> {
        Spool { cluster: self, access_point }
    }

    /// One page of a batch's outputs, from the job `from` on, and no further than `to`.
    pub async fn outputs(
        &self,
        batch: &str,
        from: u32,
        to: Option<u32>,
    ) -> Result<OutputList, Error> {
        let to = to.map(|to| format!("&to={to}")).unwrap_or_default();
        self.get(format!("{}/{batch}?from={from}{to}", self.queue_path(OUTPUTS))).await
    }

    /// The next bytes of an output.
    pub async fn output_content(
        &self,
        batch: &str,
        output: &StoredOutput,
        offset: u64,
    ) -> Result<Vec<u8>, Error> {
        let StoredOutput { index, attempt, path, .. } = output;
        let path = utf8_percent_encode(path, NON_ALPHANUMERIC);
        let query = format!("index={index}&attempt={attempt}&path={path}&offset={offset}");
        self.get_bytes(format!("{}/{batch}/content?{query}", self.queue_path(OUTPUTS))).await
    }
}

/// Where one AccessPoint keeps the namespace's uploads.
pub struct Spool<'a> {
    cluster: &'a Cluster,
    access_point: &'a str,
}

impl Spool<'_> {
    pub async fn missing(&self, blobs: Vec<Blob>) -> Result<Vec<MissingUpload>, Error> {
        Ok(self.check(blobs, None).await?.missing)
    }

    pub async fn write(&self, blob: &Blob, offset: u64, data: Vec<u8>) -> Result<(), Error> {
        let Blob { sha256, size } = blob;
        let access_point = utf8_percent_encode(self.access_point, NON_ALPHANUMERIC);
        let query = format!("accessPoint={access_point}&size={size}&offset={offset}");
        let path = format!("{}/{sha256}?{query}", self.cluster.queue_path(UPLOADS));
        self.cluster.put_bytes(path, data).await.map(drop)
    }

    /// Makes a listing, all of whose files have arrived, fit to be a `job.upload`.
    pub async fn seal(&self, listing: &str) -> Result<(), Error> {
        self.check(Vec::new(), Some(listing.into())).await.map(drop)
    }

    async fn check(&self, blobs: Vec<Blob>, seal: Option<String>) -> Result<MissingUploads, Error> {
        let check = UploadCheck { access_point: self.access_point.into(), blobs, seal };
        self.cluster.post(self.cluster.queue_path(UPLOADS), &check).await
    }
}
