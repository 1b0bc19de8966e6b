//! What the leader runs, and which change wakes which reconciler.

use std::{
    convert::Infallible,
    pin::pin,
    sync::{Arc, atomic::Ordering},
};

use futures::{
    FutureExt, StreamExt,
    future::{BoxFuture, join_all},
    stream::select_all,
};
use k8s_openapi::api::{
    apps::v1::{DaemonSet, Deployment},
    core::v1::{PersistentVolumeClaim, Service},
};
use kondor_crds::{JobBatch, labels};
use kube::{
    Api, Resource, ResourceExt,
    core::DeserializeGuard,
    runtime::watcher::{Config, Event},
};

use crate::{
    access_point, batch,
    control::{self, Change, Context, Objects},
    membership::{self, Host},
    pool, workload,
};

pub async fn run(context: &Arc<Context>) -> Infallible {
    let Context { client, pools, access_points, batches, nodes, namespaces, sweep, .. } =
        &**context;
    let tasks: [BoxFuture<()>; _] = [
        pools.follow(client, |_| nodes.wake_all()).boxed(),
        nodes.follow(client, |change| on_node_change(context, change)).boxed(),
        context
            .daemon_pods
            .follow_some(Api::default_namespaced(client.clone()), membership::daemon_pods(), |_| {})
            .boxed(),
        access_points.follow(client, |_| batches.wake_all()).boxed(),
        namespaces
            .follow(client, |change| match change {
                Change::Edited { after: namespace, .. } => {
                    batches.wake_where(|batch| batch.meta().namespace == namespace.metadata.name);
                }
                Change::Deleted => {}
                Change::Relisted => batches.wake_all(),
            })
            .boxed(),
        batches
            .follow_indexed(
                client,
                |event| on_batch_event(context, event),
                |change| {
                    if !matches!(change, Change::Edited { .. }) {
                        sweep.notify_one();
                    }
                },
            )
            .boxed(),
        follow_workloads(context).boxed(),
        reconcile(context).boxed(),
    ];
    join_all(tasks).await;
    std::future::pending().await
}

fn on_batch_event(context: &Context, event: &Event<DeserializeGuard<JobBatch>>) {
    let concerned = control::lock(&context.pipelines).absorb(event);
    for (namespace, name) in concerned {
        context.batches.wake(Some(&namespace), &name);
    }
}

fn on_node_change(context: &Arc<Context>, change: Change<Host>) {
    match change {
        Change::Edited { before, after } => {
            context.daemon_pods.wake_where(|pod| pod.node() == after.metadata.name.as_deref());
            if let Some(before) = before {
                membership::announce(context, before, after);
            }
        }
        // It may have been the last one that stays.
        Change::Deleted => {
            membership::has_refuge(context, None);
        }
        Change::Relisted => context.daemon_pods.wake_all(),
    }
}

/// An empty cache would pass for an empty cluster, so nothing starts until all are filled.
async fn reconcile(context: &Arc<Context>) {
    let Context { pools, access_points, batches, nodes, namespaces, .. } = &**context;
    tokio::join!(
        pools.filled(),
        access_points.filled(),
        batches.filled(),
        nodes.filled(),
        namespaces.filled()
    );
    tokio::join!(
        control::drive(context, pools, |it, context| pool::reconcile(it, context).boxed()),
        control::drive(context, nodes, |it, context| membership::reconcile(it, context).boxed()),
        control::drive(context, &context.daemon_pods, |it, context| membership::evict(it, context)
            .boxed()),
        control::drive(context, access_points, |it, context| {
            access_point::reconcile(it, context).boxed()
        }),
        control::drive(context, batches, |it, context| batch::reconcile(it, context).boxed()),
        batch::sweep(context),
    );
}

/// Goes by labels rather than by owners, because a queue's volume has no owner.
async fn follow_workloads(context: &Context) {
    let client = &context.client;
    let kinds = [
        Objects::own::<Deployment>(client),
        Objects::own::<DaemonSet>(client),
        Objects::own::<Service>(client),
        Objects::own::<PersistentVolumeClaim>(client),
    ];
    let ours = Config::default().labels(&format!("{}={}", workload::MANAGED_BY, control::MANAGER));
    let mut events = pin!(select_all(kinds.iter().map(|kind| kind.watch(ours.clone()))));
    while let Some(event) = events.next().await {
        context.workload_changes.fetch_add(1, Ordering::SeqCst);
        match event {
            Event::Apply(object) | Event::Delete(object) => {
                if let Some(pool) = object.labels().get(labels::POOL) {
                    context.pools.wake(None, pool);
                }
                if let Some(access_point) = object.labels().get(labels::ACCESS_POINT) {
                    context.access_points.wake(None, access_point);
                }
            }
            Event::InitDone => {
                context.pools.wake_all();
                context.access_points.wake_all();
            }
            Event::Init | Event::InitApply(_) => {}
        }
    }
}
