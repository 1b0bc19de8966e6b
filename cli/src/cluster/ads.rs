//! Calls about clusters, and their jobs' ads.

use std::{
    collections::{BTreeMap, VecDeque},
    vec,
};

use futures::future::try_join_all;
use http::StatusCode;
use kondor_classad::{Ad, Context, Expr, Value};
use kondor_crds::queue::{ADS, AdPage, CLUSTERS, ClusterList, ClusterSummary, Scope};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::Cluster;
use crate::error::Error;

/// How many batches are asked for their first page at once.
const BATCHES_AT_ONCE: usize = 8;

/// Some or all of the jobs of one batch.
#[derive(Clone, Debug, PartialEq)]
pub struct Portion {
    pub cluster: u64,
    pub batch: String,
    /// Pairs of a first and a last index, rising and apart. Empty: every job.
    pub ranges: Vec<(u32, u32)>,
    /// Empty: none.
    pub constraint: String,
}

pub struct QueuedAd {
    pub cluster: u64,
    pub index: u32,
    pub ad: Ad,
}

impl Cluster {
    /// Those that have a job in `scope`, by rising number. No `numbers` means any.
    pub async fn clusters(
        &self,
        access_point: &str,
        scope: Scope,
        numbers: &[u64],
    ) -> Result<Vec<ClusterSummary>, Error> {
        let numbers: Vec<_> = numbers.iter().map(u64::to_string).collect();
        let path = format!(
            "{}?accessPoint={}&scope={scope:?}&clusters={}",
            self.queue_path(CLUSTERS),
            utf8_percent_encode(access_point, NON_ALPHANUMERIC),
            numbers.join(","),
        );
        Ok(self.get::<ClusterList>(path).await?.items)
    }

    /// The ads have the attributes in `projection` and all that those refer to, or all if it is empty.
    pub fn ads(&self, scope: Scope, portions: Vec<Portion>, projection: &[String]) -> Ads<'_> {
        Ads {
            cluster: self,
            scope,
            projection: projection.join(","),
            page_jobs: 0,
            unasked: portions.into_iter(),
            unread: VecDeque::new(),
            unfinished: None,
        }
    }
}

/// In the order of the portions, and within each by rising index.
pub struct Ads<'a> {
    cluster: &'a Cluster,
    scope: Scope,
    projection: String,
    page_jobs: u32,
    unasked: vec::IntoIter<Portion>,
    /// First pages.
    unread: VecDeque<(Portion, AdPage)>,
    /// The portion of the latest page, and where it goes on.
    unfinished: Option<(Portion, u32)>,
}

impl Ads<'_> {
    /// For a reader who will stop after so many.
    pub fn wanting(self, jobs: Option<u32>) -> Self {
        Self { page_jobs: jobs.unwrap_or(0), ..self }
    }

    /// A page may be empty although more follow.
    pub async fn next(&mut self) -> Result<Option<Vec<QueuedAd>>, Error> {
        if let Some((portion, from)) = self.unfinished.take() {
            let page = self.page(portion, from).await?;
            self.unread.push_front(page);
        } else if self.unread.is_empty() {
            let portions: Vec<_> = self.unasked.by_ref().take(BATCHES_AT_ONCE).collect();
            self.unread =
                try_join_all(portions.into_iter().map(|it| self.page(it, 0))).await?.into();
        }
        let Some((portion, page)) = self.unread.pop_front() else { return Ok(None) };
        let cluster = portion.cluster;
        self.unfinished = page.next.map(|from| (portion, from));
        let shared: Vec<Ad> = page.shared.into_iter().map(|it| parsed(it).collect()).collect();
        let jobs = page.items.into_iter().map(|job| {
            let mut ad = shared.get(job.shared).cloned().unwrap_or_default();
            ad.extend(parsed(job.attributes));
            QueuedAd { cluster, index: job.index, ad }
        });
        Ok(Some(jobs.collect()))
    }

    async fn page(&self, portion: Portion, from: u32) -> Result<(Portion, AdPage), Error> {
        let ranges: Vec<_> = portion.ranges.iter().map(|it| format!("{}-{}", it.0, it.1)).collect();
        let path = format!(
            "{}/{}?scope={:?}&indexes={}&constraint={}&projection={}&from={from}&limit={}",
            self.cluster.queue_path(ADS),
            portion.batch,
            self.scope,
            ranges.join(","),
            utf8_percent_encode(&portion.constraint, NON_ALPHANUMERIC),
            utf8_percent_encode(&self.projection, NON_ALPHANUMERIC),
            self.page_jobs,
        );
        match self.cluster.get(path).await {
            // The batch was deleted since it was listed. A 404 with no reason is of the whole API.
            Err(Error::Refused { code: StatusCode::NOT_FOUND, reason, .. })
                if !reason.is_empty() =>
            {
                Ok((portion, AdPage { shared: Vec::new(), items: Vec::new(), next: None }))
            }
            page => Ok((portion, page?)),
        }
    }
}

/// One of the attributes of a cluster's first job, if it is a string.
pub fn summary_text(summary: &ClusterSummary, name: &str) -> Option<String> {
    let context = Context { my: &Ad::default(), target: &Ad::default(), now: 0, seed: 0 };
    Some(summary.attributes.get(name)?.parse::<Expr>().ok()?.eval(&context).as_str()?.into())
}

/// An expression that does not parse is `error`, as it is to the schedd.
fn parsed(attributes: BTreeMap<String, String>) -> impl Iterator<Item = (String, Expr)> {
    let parse = |text: String| text.parse().unwrap_or_else(|_| Value::Error.into());
    attributes.into_iter().map(move |(name, text)| (name, parse(text)))
}
