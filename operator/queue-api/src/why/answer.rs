//! Which of the things that are known makes the headline, and which become notes.

use jiff::Timestamp;
use kondor_crds::{
    INVALID_SPEC, JobBatchStatus,
    queue::{
        API_VERSION, BatchJob, BatchOutline, Clause, Counts, EXPLANATION_KIND, Explanation, Note,
    },
};
use kondor_protocol::v1::{BatchSummary, Obstacle};
use kube::core::ObjectMeta;

use super::words::{self, blocked, in_order};
use crate::{failure::Failure, pools::Judgement, queue};

const NEGOTIATOR_UNREACHABLE: &str = "NegotiatorUnreachable";
/// The obstacles that a schedd finds for itself, and a negotiator can't see.
const SCHEDD_REASONS: [&str; 4] =
    ["RetryBackoff", "BatchCap", "BehindBatch", NEGOTIATOR_UNREACHABLE];

/// What the JobBatch's status says, when no schedd has the batch or its schedd is away.
pub fn without_schedd(outline: &BatchOutline, failure: Failure) -> Result<Explanation, Failure> {
    let (reason, why) = match failure {
        Failure::NotQueued { why, .. } => ("NotQueued", why),
        Failure::CannotRun { why, .. } => ("QueueLost", why),
        Failure::ScheddUnavailable { .. } => ("AccessPointUnavailable", failure.to_string()),
        failure => return Err(failure),
    };
    let ended = outline.condition("Complete", true).or(outline.condition("Failed", true));
    let headline = match (ended, outline.condition("Accepted", false)) {
        (Some(end), _) => in_order(&end.reason, &end.message),
        (None, Some(refusal)) => blocked(&refusal.reason, &refusal.message),
        (None, None) => blocked(reason, why),
    };
    let JobBatchStatus { total, idle, running, held, succeeded, failed, removed, .. } =
        outline.status;
    let counts = Counts { total, idle, running, held, succeeded, failed, removed };
    Ok(headed(outline, headline, counts))
}

/// What is known of a batch that its schedd has.
pub struct Answer<'a> {
    pub outline: &'a BatchOutline,
    pub summary: BatchSummary,
    pub job: Option<BatchJob>,
    pub now: Timestamp,
}

impl Answer<'_> {
    /// `None` if jobs wait for a slot, which takes a negotiator to explain.
    pub fn without_negotiator(&self) -> Option<Explanation> {
        let Self { outline, summary, job, now } = self;
        let headline = (job.as_ref().and_then(|job| words::not_idle(job, *now)))
            .or_else(|| words::ended(summary))
            .or_else(|| self.refused_edit())
            .or_else(|| outline.spec.suspend.then(words::suspended))
            .or_else(|| words::none_idle(summary))
            .or_else(|| summary.is_gated.then(|| words::gated(outline)))?;
        Some(self.headed(headline))
    }

    pub fn with(&self, judgement: Judgement) -> Explanation {
        // The negotiator's own obstacle comes by way of the schedd too, but may be older.
        let relayed = self.summary.obstacle.clone();
        let judged = match judgement {
            Judgement::Given(judged) => judged,
            Judgement::UnknownShape => return self.headed(relayed.unwrap_or_else(words::unheard)),
            Judgement::Unavailable(why) => {
                return match relayed {
                    Some(obstacle) => noted(self.headed(obstacle), why),
                    None => self.headed(blocked(NEGOTIATOR_UNREACHABLE, why)),
                };
            }
        };
        let headline = judged.headline.unwrap_or_else(words::nothing_in_the_way);
        let mut explanation = match relayed.filter(|it| SCHEDD_REASONS.contains(&&*it.reason)) {
            Some(own) => {
                noted(self.headed(own), format!("{}: {}", headline.reason, headline.message))
            }
            None => self.headed(headline),
        };
        let notes = judged.notes.into_iter().map(|it| Note { topic: it.topic, text: it.text });
        explanation.notes.extend(notes);
        let clauses = judged.clauses.into_iter();
        Explanation {
            nodes: Some(judged.nodes),
            matching_nodes: Some(judged.matching_nodes),
            clauses: clauses
                .map(|it| Clause { text: it.text, nodes_ruled_out: it.nodes_ruled_out })
                .collect(),
            ..explanation
        }
    }

    fn refused_edit(&self) -> Option<Obstacle> {
        let refusal = self.outline.condition("Accepted", false)?;
        (refusal.reason == INVALID_SPEC).then(|| blocked(INVALID_SPEC, &refusal.message))
    }

    fn headed(&self, headline: Obstacle) -> Explanation {
        let counts = queue::counts(self.summary.counts.unwrap_or_default());
        let attempt = self.job.as_ref().and_then(|job| words::earlier_attempt(job, self.now));
        let is_behind = Some(self.summary.generation) < self.outline.metadata.generation;
        let edit = (is_behind || self.refused_edit().is_some()).then(words::earlier_spec);
        let is_told = self.job.is_some() || headline.reason == words::JOBS_HELD;
        let holds = words::some_held(&self.summary).filter(|_| !is_told);
        Explanation {
            notes: attempt.into_iter().chain(edit).chain(holds).collect(),
            job: self.job.clone(),
            ..headed(self.outline, headline, counts)
        }
    }
}

fn headed(outline: &BatchOutline, headline: Obstacle, counts: Counts) -> Explanation {
    let ObjectMeta { name, namespace, .. } = &outline.metadata;
    Explanation {
        api_version: API_VERSION.into(),
        kind: EXPLANATION_KIND.into(),
        metadata: ObjectMeta {
            name: name.clone(),
            namespace: namespace.clone(),
            ..Default::default()
        },
        reason: headline.reason,
        message: headline.message,
        blocked: !headline.is_turn,
        counts,
        ..Explanation::default()
    }
}

/// Keeps what the Pool has to say, where the schedd has the headline.
fn noted(mut explanation: Explanation, text: String) -> Explanation {
    explanation.notes.push(Note { topic: "Pool".into(), text });
    explanation
}
