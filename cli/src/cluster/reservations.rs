//! Calls that set a cluster number aside, and take a submission back.

use http::Request;
use kondor_crds::queue::{BatchOutline, CLUSTERS, Reservation, ReservationRequest};
use kube::Resource;

use super::Cluster;
use crate::error::Error;

impl Cluster {
    pub async fn reserve_cluster(&self, access_point: &str) -> Result<Reservation, Error> {
        let request = ReservationRequest { access_point: access_point.into() };
        self.post(self.queue_path(CLUSTERS), &request).await
    }

    pub async fn delete_batch(&self, name: &str) -> Result<(), Error> {
        let path = format!("{}/{name}", BatchOutline::url_path(&(), self.namespace()));
        self.send(Request::delete(path), Vec::new()).await.map(drop)
    }
}
