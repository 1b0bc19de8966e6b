//! Calls about the jobs of a batch.

use http::Request;
use kondor_crds::queue::{
    ACTIONS, ActionResult, BATCH_LABEL, BatchJob, CONSTRAINT_PARAMETER, JobAction, JobHistory,
    JobName, JobState, LOG_PROGRESS_HEADER, LogProgress, LogQuery, PLURAL, STATE_FIELD,
};
use kondor_protocol::limits::MAX_PAGE_JOBS;
use kube::api::ListParams;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Cluster, Pages};
use crate::{error::Error, selection::Filter};

impl Cluster {
    /// Of one batch, or of all.
    pub fn jobs(
        &self,
        batch: Option<&str>,
        filter: &Filter,
        limit: Option<u32>,
    ) -> Pages<'_, BatchJob> {
        let params = ListParams {
            label_selector: batch.map(|batch| format!("{BATCH_LABEL}={batch}")),
            field_selector: state_selector(&filter.states),
            ..ListParams::default()
        };
        let mut pages = Pages::new(self, self.queue_path(PLURAL), params, MAX_PAGE_JOBS, limit);
        if let Some(constraint) = &filter.constraint {
            let constraint = utf8_percent_encode(constraint, NON_ALPHANUMERIC);
            pages.more_params = format!("&{CONSTRAINT_PARAMETER}={constraint}");
        }
        pages
    }

    pub async fn history(&self, job: &JobName) -> Result<JobHistory, Error> {
        self.get(format!("{}/{job}/history", self.queue_path(PLURAL))).await
    }

    pub async fn act(&self, action: &JobAction) -> Result<ActionResult, Error> {
        self.post(self.queue_path(ACTIONS), action).await
    }

    pub async fn log(
        &self,
        job: &JobName,
        query: LogQuery,
    ) -> Result<(LogProgress, Vec<u8>), Error> {
        let request = Request::get(format!("{}/{job}/log?{query}", self.queue_path(PLURAL)));
        let (head, data) = self.send(request, Vec::new()).await?.into_parts();
        let progress = head.headers.get(LOG_PROGRESS_HEADER).map(|value| value.as_bytes());
        Ok((serde_json::from_slice(progress.unwrap_or_default())?, data))
    }
}

/// A selector has no "or", so several states are chosen by ruling out the others.
fn state_selector(states: &[JobState]) -> Option<String> {
    match states {
        [] => None,
        [state] => Some(format!("{STATE_FIELD}={state}")),
        _ => {
            let others = JobState::ALL.into_iter().filter(|state| !states.contains(state));
            let terms: Vec<_> = others.map(|state| format!("{STATE_FIELD}!={state}")).collect();
            Some(terms.join(",")).filter(|selector| !selector.is_empty())
        }
    }
}
