//! Every object of one kind, and which of them are due to be reconciled.

use std::{
    collections::HashSet,
    fmt::Debug,
    mem,
    sync::{Arc, Mutex},
};

use futures::{Stream, StreamExt, stream};
use kube::{
    Api, Client, Resource,
    api::ObjectMeta,
    runtime::{
        reflector::{self, ObjectRef, Store, store::Writer},
        watcher::{Config, Event},
    },
};
use serde::de::DeserializeOwned;
use tokio::sync::Notify;

use super::{lock, objects};

pub trait Cached:
    Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

impl<K> Cached for K where
    K: Resource<DynamicType = ()> + Clone + Debug + DeserializeOwned + Send + Sync + 'static
{
}

/// What may concern other objects. A change of status does not.
pub enum Change<'a, K> {
    /// It is new, or its spec, its labels or its annotations are.
    Edited { before: Option<&'a K>, after: &'a K },
    /// It is gone, or waits only for finalizers.
    Deleted,
    /// Anything may have changed.
    Relisted,
}

pub struct Cache<K: Cached> {
    pub store: Store<K>,
    writer: Mutex<Writer<K>>,
    due: Arc<Due<K>>,
}

/// A set, so that it holds an object once however often that is woken.
struct Due<K: Cached> {
    objects: Mutex<HashSet<ObjectRef<K>>>,
    added: Notify,
}

impl<K: Cached> Cache<K> {
    pub fn new() -> Self {
        let (store, writer) = reflector::store();
        let due = Due { objects: Mutex::default(), added: Notify::new() };
        Self { store, writer: Mutex::new(writer), due: Arc::new(due) }
    }

    pub fn get(&self, namespace: Option<&str>, name: &str) -> Option<Arc<K>> {
        self.store.get(&key(namespace, name))
    }

    pub fn all(&self) -> Vec<Arc<K>> {
        self.store.state()
    }

    pub async fn filled(&self) {
        // It fails only once the writer is dropped, and that is a field of `self`.
        let _ = self.store.wait_until_ready().await;
    }

    pub fn wake(&self, namespace: Option<&str>, name: &str) {
        self.mark([key(namespace, name)]);
    }

    pub fn wake_where(&self, concerned: impl Fn(&K) -> bool) {
        self.mark(self.store.state_filter(concerned).iter().map(|it| ObjectRef::from_obj(&**it)));
    }

    pub fn wake_all(&self) {
        self.wake_where(|_| true);
    }

    fn mark(&self, objects: impl IntoIterator<Item = ObjectRef<K>>) {
        lock(&self.due.objects).extend(objects);
        self.due.added.notify_one();
    }

    pub(super) fn wakeups(&self) -> impl Stream<Item = ObjectRef<K>> + use<K> {
        stream::unfold(self.due.clone(), |due| async move {
            due.added.notified().await;
            let objects = mem::take(&mut *lock(&due.objects));
            Some((stream::iter(objects), due))
        })
        .flatten()
    }

    /// Keeps the cache current, and wakes each object that changes.
    pub async fn follow(&self, client: &Client, on_change: impl Fn(Change<K>)) {
        self.follow_some(Api::all(client.clone()), Config::default(), on_change).await;
    }

    pub async fn follow_some(&self, api: Api<K>, config: Config, on_change: impl Fn(Change<K>)) {
        self.absorb(objects::events(api, config), on_change).await;
    }

    /// As `follow`, but `index` hears of each event first, changes of status included.
    pub async fn follow_indexed(
        &self,
        client: &Client,
        index: impl Fn(&Event<K>),
        on_change: impl Fn(Change<K>),
    ) {
        let events = objects::events(Api::all(client.clone()), Config::default());
        self.absorb(events.inspect(index), on_change).await;
    }

    async fn absorb(
        &self,
        mut events: impl Stream<Item = Event<K>> + Unpin,
        on_change: impl Fn(Change<K>),
    ) {
        while let Some(mut event) = events.next().await {
            let before = match &mut event {
                Event::Apply(object) | Event::InitApply(object) => {
                    object.meta_mut().managed_fields = None;
                    self.store.get(&ObjectRef::from_obj(object))
                }
                _ => None,
            };
            lock(&self.writer).apply_watcher_event(&event);
            match &event {
                Event::Apply(object) => {
                    self.mark([ObjectRef::from_obj(object)]);
                    if object.meta().deletion_timestamp.is_some() {
                        on_change(Change::Deleted);
                    } else if before
                        .as_ref()
                        .is_none_or(|before| is_edit(before.meta(), object.meta()))
                    {
                        on_change(Change::Edited { before: before.as_deref(), after: object });
                    }
                }
                Event::Delete(object) => {
                    lock(&self.due.objects).remove(&ObjectRef::from_obj(object));
                    on_change(Change::Deleted);
                }
                Event::InitDone => {
                    self.wake_all();
                    on_change(Change::Relisted);
                }
                Event::Init | Event::InitApply(_) => {}
            }
        }
    }
}

fn key<K: Cached>(namespace: Option<&str>, name: &str) -> ObjectRef<K> {
    let mut key = ObjectRef::new(name);
    key.namespace = namespace.map(str::to_owned);
    key
}

fn is_edit(before: &ObjectMeta, after: &ObjectMeta) -> bool {
    (&before.uid, before.generation, &before.labels, &before.annotations)
        != (&after.uid, after.generation, &after.labels, &after.annotations)
}
