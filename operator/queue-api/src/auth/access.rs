//! What a call needs in RBAC's terms.

use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SubjectAccessReview, SubjectAccessReviewSpec,
};
use kondor_crds::queue::{GROUP, PLURAL, VERSION};

use super::User;

#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub verb: &'static str,
    /// `None` is every namespace.
    pub namespace: Option<&'a str>,
    pub name: Option<&'a str>,
    pub subresource: Option<&'static str>,
}

impl Access<'_> {
    pub(super) fn review(self, user: &User) -> SubjectAccessReview {
        let attributes = ResourceAttributes {
            verb: Some(self.verb.into()),
            group: Some(GROUP.into()),
            version: Some(VERSION.into()),
            resource: Some(PLURAL.into()),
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
            Some(namespace) => format!("the namespace {namespace:?}"),
            None => "all namespaces".into(),
        };
        let (user, verb) = (&user.name, self.verb);
        format!("the user {user:?} cannot {verb} {PLURAL}{subresource} of {GROUP} in {scope}")
    }
}
