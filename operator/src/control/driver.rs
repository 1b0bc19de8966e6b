//! Calls a reconciler for the objects that are due: a few at a time, and again after a failure.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
    time::Duration,
};

use futures::{StreamExt, future::BoxFuture, stream};
use jiff::Timestamp;
use kube::runtime::{Config, Controller, controller::Action, reflector::ObjectRef};
use tokio::time::{Instant, timeout};

use super::{Cache, Context, Error, cache::Cached, lock};

const CONCURRENCY: u16 = 16;
const TIMEOUT: Duration = Duration::from_secs(30);
const SHORTEST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_PAUSE: Duration = Duration::from_secs(15);
/// A timer does not notice the wall clock being set.
const LONGEST_TIMER: Duration = Duration::from_mins(1);

type Reconciler<K> = fn(Arc<K>, Arc<Context>) -> BoxFuture<'static, Result<Action, Error>>;

pub async fn drive<K: Cached>(context: &Arc<Context>, cache: &Cache<K>, reconcile: Reconciler<K>) {
    let pauses = Mutex::new(Pauses::default());
    let attempt = |object: Arc<K>, context: Arc<Context>| async move {
        if object.meta().deletion_timestamp.is_some() {
            return Ok(Action::await_change());
        }
        let _timer =
            context.metrics.reconcile_seconds.with_label_values(&[K::kind(&())]).start_timer();
        timeout(TIMEOUT, reconcile(object, context)).await?
    };
    let put_off = |object: Arc<K>, error: &Error, context: Arc<Context>| {
        let object = ObjectRef::from_obj(&*object).to_string();
        tracing::warn!(object, %error, "can't reconcile");
        context.metrics.reconcile_errors.with_label_values(&[K::kind(&())]).inc();
        Action::requeue(lock(&pauses).after_failure(object, Instant::now()))
    };
    Controller::for_stream(stream::pending(), cache.store.clone())
        .reconcile_on(cache.wakeups())
        .with_config(Config::default().concurrency(CONCURRENCY))
        .run(attempt, put_off, context.clone())
        .for_each(|_| async {})
        .await;
}

/// Reconciles again when the wall clock shows `time`, or on a change before that.
pub fn again_at(time: Option<Timestamp>) -> Action {
    time.map_or_else(Action::await_change, |time| {
        let wait = Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
        Action::requeue(wait.min(LONGEST_TIMER))
    })
}

/// The last pause of each object that has failed lately, and when that was.
#[derive(Default)]
struct Pauses(HashMap<String, (Duration, Instant)>);

impl Pauses {
    fn after_failure(&mut self, object: String, now: Instant) -> Duration {
        self.0.retain(|_, (_, failed)| now - *failed < LONGEST_PAUSE + TIMEOUT);
        let pause =
            self.0.get(&object).map_or(SHORTEST_PAUSE, |(last, _)| LONGEST_PAUSE.min(*last * 2));
        self.0.insert(object, (pause, now));
        pause
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_grow_for_each_object_alone_and_are_forgotten() {
        let (mut pauses, now) = (Pauses::default(), Instant::now());
        let millis: Vec<_> =
            (0..8).map(|_| pauses.after_failure("a".into(), now).as_millis()).collect();
        assert_eq!(millis, [250, 500, 1000, 2000, 4000, 8000, 15000, 15000]);
        assert_eq!(pauses.after_failure("b".into(), now), SHORTEST_PAUSE);
        assert_eq!(pauses.after_failure("a".into(), now + Duration::from_mins(1)), SHORTEST_PAUSE);
    }
}
