//! A batch's jobs as ClassAds.

use kondor_crds::queue::{AdPage, AdsQuery, JobAd};
use kondor_protocol::{
    limits::MAX_PAGE_JOBS,
    v1::{IndexRange, ListAdsRequest},
};

use super::{Filter, Queue, describe, filter::comma_separated};
use crate::failure::Failure;

impl Queue {
    pub async fn ads(
        &self,
        namespace: &str,
        name: &str,
        query: AdsQuery,
    ) -> Result<AdPage, Failure> {
        let AdsQuery { scope, indexes, constraint, projection, from, limit } = query;
        let constraint = Some(constraint).filter(|it| !it.is_empty());
        let constraint = Filter::new(Vec::new(), constraint)?.constraint;
        let asked: Vec<_> = comma_separated(&indexes).map(range).collect::<Result<_, _>>()?;
        let batch = self.batch(namespace, name).await?;

        // To ask about a job that the batch lacks is no error, so that 404 always means the batch.
        let present = asked.iter().filter(|it| it.first < batch.total);
        let ranges: Vec<_> =
            present.map(|it| IndexRange { last: it.last.min(batch.total - 1), ..*it }).collect();
        if ranges.is_empty() && !asked.is_empty() {
            return Ok(AdPage { shared: Vec::new(), items: Vec::new(), next: None });
        }
        let request = ListAdsRequest {
            uid: batch.uid.to_string(),
            scope: describe::schedd_scope(scope).into(),
            ranges,
            constraint,
            projection: comma_separated(&projection).map(Into::into).collect(),
            first_index: from,
            limit: limit.min(MAX_PAGE_JOBS),
        };
        let page = match self.schedds.ads(&batch, request).await {
            Err(unknown @ Failure::CannotRun { .. }) => {
                // The JobBatch may have been deleted a moment ago, and then that is the answer.
                self.outline(namespace, name).await?;
                return Err(unknown);
            }
            other => other?,
        };
        let jobs = page.jobs.into_iter().map(|job| JobAd {
            index: job.index,
            shared: job.shared as usize,
            attributes: describe::ad(job.attributes),
        });
        Ok(AdPage {
            shared: page.shared.into_iter().map(|it| describe::ad(it.attributes)).collect(),
            items: jobs.collect(),
            next: page.next_index,
        })
    }
}

fn range(text: &str) -> Result<IndexRange, Failure> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (first.parse(), last.parse()) {
        (Ok(first), Ok(last)) if first <= last => Ok(IndexRange { first, last }),
        _ => Err(Failure::BadRequest(format!(
            "indexes: {text:?} is neither an index nor a rising range, such as 10-19"
        ))),
    }
}
