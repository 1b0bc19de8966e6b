//! What only the role `kondor-pool-view` may read.

use http::StatusCode;
use kondor_crds::queue::PooledList;

use crate::{cluster::Cluster, error::Error};

pub fn explained(error: Error) -> Error {
    match error {
        Error::Refused { code: StatusCode::FORBIDDEN, message, .. } => Error::Unmet(format!(
            "this needs the ClusterRole kondor-pool-view, which an administrator can bind: {message}"
        )),
        other => other,
    }
}

/// A Pool that is down or misspelled must not pass for an empty one.
pub async fn complete<T>(
    cluster: &Cluster,
    pool: Option<&str>,
    list: Result<PooledList<T>, Error>,
) -> Result<Vec<T>, Error> {
    let PooledList { items, unavailable } = list.map_err(explained)?;
    if let Some(missing) = unavailable.first() {
        return Err(Error::Unmet(missing.to_string()));
    }
    if items.is_empty() && pool.is_some() {
        cluster.pools().await?.narrowed(pool)?;
    }
    Ok(items)
}
