//! Which AccessPoint a call may name.

use k8s_openapi::api::core::v1::Namespace;
use kondor_crds::{AccessPoint, AccessPointSpec, queue::dns_label};
use kondor_protocol::AccessPointName;
use kube::{
    Api, Client, ResourceExt,
    api::ListParams,
    core::{Selector, SelectorExt},
};

use crate::failure::Failure;

/// The name says which host is dialled, so it counts only if it is an AccessPoint's.
pub async fn find(
    client: &Client,
    name: &str,
) -> Result<(AccessPointName, AccessPointSpec), Failure> {
    let name = dns_label(name)?;
    match Api::<AccessPoint>::all(client.clone()).get_opt(&name).await? {
        Some(AccessPoint { spec, .. }) => Ok((name.into(), spec)),
        None => Err(Failure::NoSuchAccessPoint(name)),
    }
}

/// For a call that adds something. What a namespace already has stays readable without this.
pub async fn admit(
    client: &Client,
    name: &str,
    namespace: &str,
) -> Result<(AccessPointName, AccessPointSpec), Failure> {
    // The operator may list namespaces, and not get them.
    let namespaces = Api::<Namespace>::all(client.clone());
    let only_this = ListParams::default().fields(&format!("metadata.name={namespace}"));
    let (access_point, found) =
        tokio::join!(find(client, name), namespaces.list_metadata(&only_this));
    let ((access_point, spec), found) = (access_point?, found?);

    let Some(labels) = found.items.first().map(ResourceExt::labels) else {
        return Err(Failure::Missing(format!("there is no namespace {namespace:?}")));
    };
    if !Selector::try_from(spec.namespace_selector.clone()).is_ok_and(|it| it.matches(labels)) {
        return Err(Failure::Forbidden(format!(
            "the namespaceSelector of the AccessPoint {name:?} does not select the namespace \
             {namespace:?}"
        )));
    }
    Ok((access_point, spec))
}
