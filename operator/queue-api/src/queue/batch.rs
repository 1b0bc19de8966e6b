//! A batch that a schedd has accepted, and its jobs in the API's words.

use jiff::Timestamp;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use kondor_crds::{
    INVALID_SPEC,
    queue::{API_VERSION, BATCH_LABEL, BatchJob, BatchOutline, JobName, JobState, KIND, dns_label},
};
use kondor_protocol::{AccessPointName, BatchUid, v1};
use kube::{ResourceExt, core::ObjectMeta};

use crate::failure::Failure;

#[derive(Clone, Debug)]
pub struct Batch {
    pub namespace: String,
    pub name: String,
    pub uid: BatchUid,
    pub access_point: AccessPointName,
    total: u32,
    created: Option<Time>,
}

impl TryFrom<BatchOutline> for Batch {
    type Error = Failure;

    /// `spec.accessPoint` is a user's text, and names the host that is shown the token. So it
    /// counts only once the operator has found that AccessPoint, and never with a domain in it.
    fn try_from(outline: BatchOutline) -> Result<Self, Failure> {
        let name = outline.name_any();
        let not_queued = |why| Failure::NotQueued { name: name.clone(), why };
        if outline.status.cluster.is_none() {
            let Some(refusal) = outline.condition("Accepted", false) else {
                return Err(not_queued("the operator has not submitted it yet".into()));
            };
            let why = format!("{}: {}", refusal.reason, refusal.message);
            // An edit that the operator has yet to see may have mended the spec.
            let is_final = refusal.reason == INVALID_SPEC
                && refusal.observed_generation == outline.metadata.generation;
            return Err(if is_final { Failure::CannotRun { name, why } } else { not_queued(why) });
        }
        let access_point = dns_label(&outline.spec.access_point)
            .map_err(|error| not_queued(format!("spec.accessPoint: {error}")))?;
        Ok(Self {
            namespace: outline.metadata.namespace.unwrap_or_default(),
            name,
            uid: outline.metadata.uid.unwrap_or_default().into(),
            access_point: access_point.into(),
            total: outline.status.total,
            created: outline.metadata.creation_timestamp,
        })
    }
}

impl Batch {
    /// The API server lists objects in the order of this text.
    pub fn key(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }

    pub fn lacks(&self, index: u32) -> Failure {
        let Self { name, total, .. } = self;
        Failure::NotInBatch(format!(
            "there is no job {index}: the batch {name:?} has {total}, numbered from 0"
        ))
    }

    pub fn describe(&self, job: v1::Job) -> BatchJob {
        let some = |text: String| (!text.is_empty()).then_some(text);
        let time = |millis: Option<i64>| Timestamp::from_millisecond(millis?).ok();
        BatchJob {
            api_version: API_VERSION.into(),
            kind: KIND.into(),
            metadata: ObjectMeta {
                name: Some(JobName { batch: self.name.clone(), index: job.index }.to_string()),
                namespace: Some(self.namespace.clone()),
                labels: Some([(BATCH_LABEL.into(), self.name.clone())].into()),
                creation_timestamp: self.created.clone(),
                ..ObjectMeta::default()
            },
            index: job.index,
            state: api_state(job.state()),
            node: some(job.node),
            starts: job.starts,
            exit_code: job.exit_code,
            hold_code: None,
            hold_subcode: None,
            hold_reason: None,
            usage: None,
            edits: None,
            reason: some(job.detail),
            started_at: time(job.started_unix_millis),
            ended_at: time(job.ended_unix_millis),
            variables: job.variables.into_iter().map(|it| (it.name, it.value)).collect(),
        }
    }
}

macro_rules! same_states {
    ($($state:ident),*) => {
        pub fn api_state(state: v1::JobState) -> JobState {
            match state { $(v1::JobState::$state => JobState::$state),* }
        }

        pub fn schedd_state(state: JobState) -> v1::JobState {
            match state { $(JobState::$state => v1::JobState::$state),* }
        }
    };
}

same_states!(Idle, Running, Held, Succeeded, Failed, Removed);
