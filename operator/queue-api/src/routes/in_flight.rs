//! Bounds the calls of one kind that are under way, so that no tenant can take them all.

use std::{collections::HashMap, sync::Mutex};

use kondor_daemon::lock;

use crate::auth::User;

/// A tenant is a namespace, since whoever has one can make any number of service accounts.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Tenant {
    Namespace(String),
    /// For a call that is about no one namespace.
    User(String),
}

impl Tenant {
    /// The API server passes on only the calls that RBAC allows, so nobody can use up another's part.
    pub fn of(path: &str, user: &User) -> Self {
        match path.split('/').collect::<Vec<_>>()[..] {
            ["", "apis", _, _, "namespaces", namespace, ..] => Self::Namespace(namespace.into()),
            _ => Self::User(user.name.clone()),
        }
    }
}

pub struct InFlight {
    most: usize,
    calls: Mutex<HashMap<Tenant, usize>>,
}

/// It ends when it is dropped.
pub struct Call<'a>(&'a InFlight, Tenant);

impl InFlight {
    /// One tenant may have `each`, and all together twice as many.
    pub fn new(each: usize) -> Self {
        Self { most: 2 * each, calls: Mutex::default() }
    }

    /// A tenant gets no more than it leaves free.
    pub fn admit(&self, tenant: Tenant) -> Option<Call<'_>> {
        let mut calls = lock(&self.calls);
        let (own, all) = (calls.get(&tenant).copied().unwrap_or(0), calls.values().sum::<usize>());
        (own < self.most - all).then(|| {
            calls.insert(tenant.clone(), own + 1);
            Call(self, tenant)
        })
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        let mut calls = lock(&self.0.calls);
        if let Some((tenant, own @ 2..)) = calls.remove_entry(&self.1) {
            calls.insert(tenant, own - 1);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_tenant_that_floods_leaves_half_of_what_it_found() {
        let in_flight = InFlight::new(8);
        let flood = |name: &str| {
            Vec::from_iter(std::iter::from_fn(|| in_flight.admit(Tenant::Namespace(name.into()))))
        };
        let floods = ["a", "b", "c"].map(flood);
        assert_eq!(floods.each_ref().map(Vec::len), [8, 4, 2]);
        drop(floods);
        assert_eq!(flood("c").len(), 8);
    }
}
