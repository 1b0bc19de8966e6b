//! Calls about matching: ads, shares and explanations.

use kondor_classad::{Ad, Expr};
use kondor_crds::{
    JobBatch,
    ads::job_ad,
    queue::{
        API_VERSION, EXPLANATIONS, Explanation, MACHINES, MachineAd, PooledList, SHARES, Share,
    },
};
use kube::Resource;

use super::Cluster;
use crate::error::Error;

impl Cluster {
    pub async fn explanation(&self, batch: &str, index: Option<u32>) -> Result<Explanation, Error> {
        let query = index.map(|index| format!("?index={index}")).unwrap_or_default();
        self.get(format!("{}/{batch}{query}", self.queue_path(EXPLANATIONS))).await
    }

    pub async fn shares(&self, pool: Option<&str>) -> Result<PooledList<Share>, Error> {
        self.pooled(SHARES, pool).await
    }

    pub async fn machine_ad(&self, node: &str) -> Result<Ad, Error> {
        let ad: MachineAd = self.get(format!("/apis/{API_VERSION}/{MACHINES}/{node}/ad")).await?;
        let parsed = ad.attributes.into_iter().map(|(name, text)| match text.parse::<Expr>() {
            Ok(expr) => Ok((name, expr)),
            Err(error) => {
                Err(Error::Ad { of: format!("node {node}"), why: format!("{name}: {error}") })
            }
        });
        parsed.collect()
    }

    pub async fn job_ad(&self, batch: &str) -> Result<Ad, Error> {
        let path = format!("{}/{batch}", JobBatch::url_path(&(), self.namespace()));
        job_ad(&self.get(path).await?)
            .map_err(|error| Error::Ad { of: format!("batch {batch}"), why: error.to_string() })
    }
}
