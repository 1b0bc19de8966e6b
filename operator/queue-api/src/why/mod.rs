//! Why jobs wait. The JobBatch, its schedd and its negotiator are asked in turn, until one knows.

mod answer;
mod words;

use jiff::Timestamp;
use kondor_crds::queue::{BatchJob, BatchOutline, Explanation};
use kondor_protocol::v1::BatchSummary;

use crate::{
    failure::Failure,
    pools::Pools,
    queue::{Batch, Queue},
};
use answer::Answer;

pub async fn explain(
    queue: &Queue,
    pools: &Pools,
    outline: &BatchOutline,
    index: Option<u32>,
) -> Result<Explanation, Failure> {
    let (summary, job) = match ask_schedd(queue, outline, index).await {
        Ok(found) => found,
        Err(failure) => return answer::without_schedd(outline, failure),
    };
    let answer = Answer { outline, summary, job, now: Timestamp::now() };
    Ok(match answer.without_negotiator() {
        Some(explanation) => explanation,
        None => answer.with(pools.judge(&outline.spec.access_point, &answer.summary.shape).await?),
    })
}

async fn ask_schedd(
    queue: &Queue,
    outline: &BatchOutline,
    index: Option<u32>,
) -> Result<(BatchSummary, Option<BatchJob>), Failure> {
    let batch = Batch::try_from(outline.clone())?;
    let job = match index {
        Some(index) if index >= outline.status.total => return Err(batch.lacks(index)),
        Some(index) => Some(queue.job_in(&batch, index).await?),
        None => None,
    };
    Ok((queue.schedds.summary(&batch).await?, job))
}
