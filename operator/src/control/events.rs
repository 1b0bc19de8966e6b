//! Records Events. One that can't be recorded is only logged.

use k8s_openapi::api::core::v1::ObjectReference;
use kube::runtime::events::{Event, EventType, Recorder};

use super::Context;

/// The API server refuses an Event with a longer note.
const MAX_NOTE_BYTES: usize = 1024;

#[derive(Debug)]
pub struct Notice {
    pub type_: EventType,
    pub reason: String,
    pub note: String,
}

impl Notice {
    pub fn normal(reason: impl Into<String>, note: String) -> Self {
        Self { type_: EventType::Normal, reason: reason.into(), note }
    }

    pub fn warning(reason: impl Into<String>, note: String) -> Self {
        Self { type_: EventType::Warning, ..Self::normal(reason, note) }
    }

    /// A recorder folds this into its last Event of the same reason, whatever the note.
    pub async fn record(self, recorder: &Recorder, regarding: &ObjectReference) {
        let Self { type_, reason, mut note } = self;
        tracing::info!(reason, regarding = regarding.name, "{note}");
        note.truncate(note.floor_char_boundary(MAX_NOTE_BYTES));
        let event =
            Event { type_, reason, note: Some(note), action: "Reconcile".into(), secondary: None };
        if let Err(error) = recorder.publish(&event, regarding).await {
            tracing::warn!(%error, "can't record an Event");
        }
    }

    /// As Events of their own, for notes that name different nodes or groups.
    pub async fn record_all(notices: Vec<Self>, context: &Context, regarding: &ObjectReference) {
        for notice in notices {
            let recorder = Recorder::new(context.client.clone(), context.reporter.clone());
            notice.record(&recorder, regarding).await;
        }
    }
}
