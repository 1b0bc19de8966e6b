//! What has happened to the jobs of the batches that record it.

use std::time::Duration;

use kondor_crds::queue::{EventKind, EventPage, EventsQuery, LoggedEvent};
use kondor_protocol::v1::{self, ListEventsRequest};
use tokio::time::sleep;

use super::{Queue, describe, schedds::Client};
use crate::{admission, failure::Failure};

const POLL: Duration = Duration::from_millis(150);

impl Queue {
    /// An empty answer is put off for as long as `may_wait` holds.
    pub async fn events(
        &self,
        namespace: &str,
        EventsQuery { access_point, cluster, mut after, wait }: EventsQuery,
        may_wait: impl Fn() -> bool,
    ) -> Result<EventPage, Failure> {
        let (access_point, _) = admission::find(&self.client, &access_point).await?;
        loop {
            let request = ListEventsRequest { namespace: namespace.into(), cluster, after };
            let call = |mut it: Client| async move { it.list_events(request).await };
            let v1::EventPage { events, cursor } = self.schedds.ask_of(&access_point, call).await?;
            if !events.is_empty() || !wait || !may_wait() {
                return Ok(EventPage { items: events.into_iter().map(event).collect(), cursor });
            }
            after = cursor;
            sleep(POLL).await;
        }
    }
}

fn event(event: v1::LoggedEvent) -> LoggedEvent {
    let kind = match event.kind() {
        v1::EventKind::Started => EventKind::Started,
        v1::EventKind::Evicted => EventKind::Evicted,
        v1::EventKind::Terminated => EventKind::Terminated,
        v1::EventKind::Held => EventKind::Held,
        v1::EventKind::Removed => EventKind::Removed,
        v1::EventKind::Released => EventKind::Released,
    };
    let jobs = event.jobs.unwrap_or_default();
    LoggedEvent {
        sequence: event.sequence,
        at: describe::time(event.unix_millis),
        cluster: event.cluster,
        jobs: (jobs.first, jobs.last),
        kind,
        attempt: event.attempt.map(describe::attempt),
        saved_outputs: event.saved_outputs,
        hold_code: event.hold.as_ref().and_then(|hold| describe::hold_code(hold.code)),
        hold_subcode: event.hold.as_ref().map(|hold| hold.subcode),
        reason: describe::some(event.hold.map_or(event.reason, |hold| hold.reason)),
        user: describe::some(event.user),
    }
}
