//! What this API offers. These answers call nobody, since an APIService whose discovery fails
//! blocks the deletion of every namespace. Nor do they ask RBAC: the aggregator fetches them as a
//! user without groups.

use axum::Json;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::{
    APIGroup, APIGroupList, APIResource, APIResourceList, GroupVersionForDiscovery,
};
use kondor_crds::queue::{API_VERSION, GROUP, KIND, MACHINE_KIND, MACHINES, PLURAL, VERSION};

pub async fn groups() -> Json<APIGroupList> {
    Json(APIGroupList { groups: vec![group().await.0] })
}

pub async fn group() -> Json<APIGroup> {
    let version =
        GroupVersionForDiscovery { group_version: API_VERSION.into(), version: VERSION.into() };
    Json(APIGroup {
        name: GROUP.into(),
        versions: vec![version.clone()],
        preferred_version: Some(version),
        ..APIGroup::default()
    })
}

pub async fn resources() -> Json<APIResourceList> {
    let resource = |name: String, singular_name: String, verbs: &[&str]| APIResource {
        name,
        singular_name,
        kind: KIND.into(),
        namespaced: true,
        verbs: verbs.iter().map(ToString::to_string).collect(),
        ..APIResource::default()
    };
    Json(APIResourceList {
        group_version: API_VERSION.into(),
        resources: vec![
            resource(PLURAL.into(), KIND.to_lowercase(), &["get", "list"]),
            resource(format!("{PLURAL}/log"), String::new(), &["get"]),
            APIResource {
                kind: MACHINE_KIND.into(),
                namespaced: false,
                ..resource(MACHINES.into(), MACHINE_KIND.to_lowercase(), &["list"])
            },
        ],
    })
}
