//! Finds and changes the jobs that a command line chooses.

use std::collections::BTreeMap;

use kondor_classad::{Ad, Context, Name};
use kondor_crds::queue::{Edits, JobAction, JobState, Scope, Verb};

use crate::{
    cluster::Portion,
    condor::{
        Queue,
        arguments::{JobId, Selection, Selector},
        user_name,
    },
    error::Error,
    output::{amounts::counted, note},
};

/// `JobStatus`, as far as it decides what can be done to a job.
#[derive(Clone, Copy, PartialEq)]
pub enum Status {
    Active,
    Removed,
    Completed,
    Held,
}

pub struct Change {
    verb: Verb,
    states: Vec<JobState>,
    reason: Option<String>,
    edits: Option<Edits>,
}

impl Change {
    pub fn of_state(verb: Verb, reason: String) -> Self {
        Self { verb, states: Vec::new(), reason: Some(reason), edits: None }
    }

    /// The API would edit failed jobs too, which to these commands are history.
    pub fn edit(edits: Edits) -> Self {
        let states = vec![JobState::Idle, JobState::Running, JobState::Held];
        Self { verb: Verb::Edit, states, reason: None, edits: Some(edits) }
    }
}

/// `jobs` must not be empty: that would select all.
pub fn ids(jobs: &[JobId]) -> Selection {
    Selection(jobs.iter().copied().map(Selector::Job).collect())
}

/// Others may share the namespace, so a command that names nobody's jobs means these.
pub fn own_jobs() -> Selector {
    Selector::Owner(user_name())
}

pub fn narrowed(portion: &Portion, condition: &str) -> Portion {
    let constraint = match portion.constraint.as_str() {
        "" => condition.into(),
        earlier => format!("{earlier} && ({condition})"),
    };
    Portion { constraint, ..portion.clone() }
}

impl Queue {
    pub async fn portions(&self, scope: Scope, of: &Selection) -> Result<Vec<Portion>, Error> {
        let clusters = self.cluster.clusters(&self.access_point, scope, &of.clusters()).await?;
        Ok(clusters.iter().filter_map(|summary| of.portion(summary)).collect())
    }

    /// An attribute of each job. One that is no number counts as 0.
    pub async fn numbers(
        &self,
        scope: Scope,
        portions: Vec<Portion>,
        attribute: &str,
    ) -> Result<BTreeMap<JobId, i32>, Error> {
        let (name, nobody) = (Name::from(attribute), Ad::default());
        let mut ads = self.cluster.ads(scope, portions, &[attribute.into()]);
        let mut numbers = BTreeMap::new();
        while let Some(page) = ads.next().await? {
            for job in page {
                let context = Context { my: &job.ad, target: &nobody, now: 0, seed: 0 };
                let number = job.ad.get(&name).and_then(|expr| expr.eval(&context).as_number());
                let id = JobId { cluster: job.cluster, index: job.index };
                numbers.insert(id, number.unwrap_or_default() as i32);
            }
        }
        Ok(numbers)
    }

    pub(super) async fn statuses(
        &self,
        scope: Scope,
        of: &Selection,
    ) -> Result<BTreeMap<JobId, Status>, Error> {
        let numbers = self.numbers(scope, self.portions(scope, of).await?, "JobStatus").await?;
        let status = |number| match number {
            3 => Status::Removed,
            4 => Status::Completed,
            5 => Status::Held,
            _ => Status::Active,
        };
        Ok(numbers.into_iter().map(|(id, number)| (id, status(number))).collect())
    }

    pub(super) async fn has_any(
        &self,
        scope: Scope,
        portions: Vec<Portion>,
    ) -> Result<bool, Error> {
        let mut ads = self.cluster.ads(scope, portions, &["ProcId".into()]).wanting(Some(1));
        while let Some(page) = ads.next().await? {
            if !page.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// How many jobs it changed. Each portion is a call of its own, in order.
    pub async fn change(&self, portions: Vec<Portion>, change: &Change) -> Result<u64, Error> {
        let mut changed = 0;
        for Portion { cluster, batch, ranges, constraint } in portions {
            let action = JobAction {
                batch,
                verb: change.verb,
                ranges,
                states: change.states.clone(),
                constraint: Some(constraint).filter(|it| !it.is_empty()),
                reason: change.reason.clone(),
                edits: change.edits.clone(),
            };
            let result = self.cluster.act(&action).await.inspect_err(|_| {
                if changed > 0 {
                    let jobs = counted(changed, "job");
                    note(format_args!("Stopped at cluster {cluster}, after changing {jobs}."));
                }
            })?;
            changed += u64::from(result.changed);
        }
        Ok(changed)
    }
}
