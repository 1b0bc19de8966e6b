//! Batches by their numbers. The schedd alone is asked about them, however many there are.

use kondor_crds::queue::{ClusterList, ClusterSummary, ClustersQuery, Reservation};
use kondor_protocol::v1::{Cluster, ListClustersRequest, ReserveClusterRequest};

use super::{Queue, describe, filter::comma_separated, schedds::Client};
use crate::{admission, failure::Failure};

impl Queue {
    pub async fn reserve(
        &self,
        namespace: &str,
        access_point: &str,
    ) -> Result<Reservation, Failure> {
        let (access_point, spec) = admission::admit(&self.client, access_point, namespace).await?;
        let request = ReserveClusterRequest { namespace: namespace.into() };
        let call = |mut it: Client| async move { it.reserve_cluster(request).await };
        let reply =
            self.schedds.ask_of(&access_point, call).await.map_err(|failure| match failure {
                // What has run out is the namespace's share of numbers.
                Failure::SpoolFull(why) => Failure::Forbidden(why),
                other => other,
            })?;
        Ok(Reservation {
            cluster: reply.cluster,
            default_image: spec.default_image,
            gpu_resource: spec.gpu_resource,
            shared_file_systems: spec.shared_file_systems,
        })
    }

    pub async fn clusters(
        &self,
        namespace: &str,
        query: ClustersQuery,
    ) -> Result<ClusterList, Failure> {
        let number = |text: &str| {
            text.parse().or(Err(Failure::BadRequest(format!("clusters: {text:?} is not a number"))))
        };
        let request = ListClustersRequest {
            namespace: namespace.into(),
            scope: describe::schedd_scope(query.scope).into(),
            clusters: comma_separated(&query.clusters).map(number).collect::<Result<_, _>>()?,
        };
        let (access_point, _) = admission::find(&self.client, &query.access_point).await?;
        let call = |mut it: Client| async move { it.list_clusters(request).await };
        let clusters = self.schedds.ask_of(&access_point, call).await?.clusters;
        Ok(ClusterList { items: clusters.into_iter().map(summary).collect() })
    }
}

fn summary(
    Cluster { summary, lingering, queued, attributes, last_event }: Cluster,
) -> ClusterSummary {
    let summary = summary.unwrap_or_default();
    ClusterSummary {
        cluster: summary.cluster,
        batch: summary.name,
        uid: summary.uid,
        counts: describe::counts(summary.counts.unwrap_or_default()),
        lingering,
        queued: queued.map(|it| (it.first, it.last)),
        attributes: describe::ad(attributes),
        last_event,
    }
}
