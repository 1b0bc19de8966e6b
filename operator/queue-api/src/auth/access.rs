//! What a call needs in RBAC's terms.

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kondor_crds::queue::{GROUP, VERSION};

use super::User;

#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub verb: &'static str,
    pub resource: &'static str,
    /// `None` is the whole cluster.
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    pub subresource: Option<&'static str>,
}

impl<'a> Access<'a> {
    pub fn list(resource: &'static str, namespace: Option<&'a str>) -> Self {
        Self { verb: "list", resource, namespace, name: None, subresource: None }
    }

    pub fn get(resource: &'static str, namespace: Option<&'a str>, name: &'a str) -> Self {
        Self { verb: "get", name: Some(name), ..Self::list(resource, namespace) }
    }

    pub fn create(resource: &'static str, namespace: &'a str) -> Self {
        Self { verb: "create", ..Self::list(resource, Some(namespace)) }
    }

    pub fn update(resource: &'static str, namespace: &'a str, name: &'a str) -> Self {
        Self { verb: "update", ..Self::get(resource, Some(namespace), name) }
    }

    pub(super) fn review(self, user: &User) -> SubjectAccessReview {
        let attributes = ResourceAttributes {
            verb: Some(self.verb.into()),
            group: Some(GROUP.into()),
            version: Some(VERSION.into()),
            resource: Some(self.resource.into()),
            subresource: self.subresource.map(Into::into),
            namespace: self.namespace.map(Into::into),
            name: self.name.map(Into::into),
            ..ResourceAttributes::default()
        };
        let spec = SubjectAccessReviewSpec {
            user: Some(user.name.clone()),
            uid: user.uid.clone(),
            groups: Some(user.groups.clone()),
            extra: Some(user.extra.clone()),
            resource_attributes: Some(attributes),
            ..SubjectAccessReviewSpec::default()
        };
        SubjectAccessReview { spec, ..SubjectAccessReview::default() }
    }

    pub(super) fn denial(self, user: &User) -> String {
        let subresource = self.subresource.map(|name| format!("/{name}")).unwrap_or_default();
        let scope = match self.namespace {
            Some(namespace) => format!("in the namespace {namespace:?}"),
            None => "at the cluster scope".into(),
        };
        let (user, Self { verb, resource, .. }) = (&user.name, self);
        format!("the user {user:?} cannot {verb} {resource}{subresource} of {GROUP} {scope}")
    }
}
