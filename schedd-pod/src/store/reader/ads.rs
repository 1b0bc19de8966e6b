//! Jobs as ads, with what several have in common sent once.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::{ControlFlow, Range},
};

use kondor_classad::{Ad, Expr, Name};
use kondor_protocol::v1::{
    AdPage, Amendment, Attribute, IndexRange, JobAd, JobState, ListAdsRequest, Scope, SharedAd,
};
use prost::Message;

use super::{
    Reader, Snapshot,
    constraint::Constraint,
    listing::{FULL_PAGE_BYTES, PAGE_STEPS, page_limit, tidy},
};
use crate::{
    queue::{
        amendments::Variant,
        job_ad::{AdSource, INDEX_ATTRIBUTE, JobAds, Reading, is_constant},
        queue_attributes::job_variables,
        records::UnixMillis,
        standing::Standing,
        state_ad::state,
    },
    store::{Error, rows::States},
};

impl Reader {
    pub fn list_ads(&self, request: &ListAdsRequest, now: UnixMillis) -> Result<AdPage, Error> {
        let snapshot = self.snapshot(&request.uid)?;
        let mut constraint = Constraint::new(&snapshot, &request.constraint, PAGE_STEPS, now)?;
        let mut ranges = snapshot.existing(&request.ranges)?;
        ranges.retain_mut(|range| {
            range.start = range.start.max(request.first_index);
            range.start < range.end
        });
        let Some(first) = ranges.first().map(|it| it.start) else { return Ok(AdPage::default()) };
        let (end, scope) = (snapshot.end_of_scan(first)?, request.scope());
        let (states, mut page) = (snapshot.states_in(scope)?, Page::new(&snapshot, request, now));
        for range in ranges {
            let part = range.start..range.end.min(end).max(range.start);
            let stop = snapshot.visit(part.clone(), states, |record| {
                let is_queued = record.standing.lingers || !record.standing.has_ended();
                if scope != Scope::All && is_queued != (scope == Scope::Queue) {
                    return Ok(ControlFlow::Continue(()));
                }
                constraint.sift(&record, |indexes| page.add(indexes, &record.standing))
            })?;
            page.ads.next_index = stop.or((part != range).then_some(part.end));
            if page.ads.next_index.is_some() {
                break;
            }
        }
        Ok(page.ads)
    }
}

impl Snapshot {
    /// A listing of several jobs is not refused for one that is not there.
    fn existing(&self, ranges: &[IndexRange]) -> Result<Vec<Range<u32>>, Error> {
        let total = self.batch.total;
        let clipped: Vec<_> = (ranges.iter().filter(|it| it.first < total))
            .map(|it| IndexRange { last: it.last.min(total - 1), ..*it })
            .collect();
        if clipped.is_empty() && !ranges.is_empty() { Ok(Vec::new()) } else { tidy(clipped, total) }
    }

    fn states_in(&self, scope: Scope) -> rusqlite::Result<States> {
        use JobState::{Failed, Held, Idle, Removed, Running, Succeeded};
        let has_lingering = self.connection.query_row(
            "SELECT EXISTS (SELECT 1 FROM jobs INDEXED BY lingering_jobs WHERE cluster = ? AND lingers)",
            [self.batch.cluster.0],
            |row| row.get::<_, bool>(0),
        )?;
        Ok(match scope {
            Scope::Queue if !has_lingering => States::of([Idle, Running, Held]),
            Scope::History => States::of([Succeeded, Failed, Removed]),
            Scope::Queue | Scope::All => States::ANY,
        })
    }
}

struct Page<'a> {
    snapshot: &'a Snapshot,
    source: AdSource<'a>,
    /// Empty: every attribute.
    projection: BTreeSet<Name>,
    limit: usize,
    now: UnixMillis,
    views: BTreeMap<Variant, View>,
    ads: AdPage,
    bytes: usize,
}

/// What is shown of the jobs of one variant.
struct View {
    ads: JobAds,
    amendment: Amendment,
    common: Ad,
    shown: Reading,
    /// The places of two shared ads: that for all which have run, and the latest with a state.
    stateless: Option<u32>,
    with_state: Option<(Standing, u32)>,
}

impl<'a> Page<'a> {
    fn new(snapshot: &'a Snapshot, request: &ListAdsRequest, now: UnixMillis) -> Self {
        let mut projection: BTreeSet<_> =
            request.projection.iter().map(|it| Name::from(&**it)).collect();
        if !projection.is_empty() {
            projection.insert("ClusterId".into());
        }
        Self {
            snapshot,
            source: AdSource::new(&snapshot.batch),
            projection,
            limit: page_limit(request.limit),
            now,
            views: BTreeMap::new(),
            ads: AdPage::default(),
            bytes: 0,
        }
    }

    /// Breaks with the first index for which there was no room.
    fn add(&mut self, indexes: Range<u32>, job: &Standing) -> Result<ControlFlow<u32>, Error> {
        let batch = &self.snapshot.batch;
        let view = self.views.entry(job.variant).or_insert_with(|| {
            let (ads, amendment) =
                (self.source.ads(job.variant.template), batch.amendment(job.variant));
            let common = ads.common(&amendment);
            let shown = ads.projection(&self.projection, &common);
            View { ads, amendment, common, shown, stateless: None, with_state: None }
        });
        for index in indexes {
            if self.ads.jobs.len() >= self.limit || self.bytes >= FULL_PAGE_BYTES {
                return Ok(ControlFlow::Break(index));
            }
            let shared = view.shared(job, self.now, |ad| {
                self.bytes += ad.encoded_len();
                self.ads.shared.push(ad);
                self.ads.shared.len() as u32 - 1
            });
            let mut attributes = vec![Attribute::new(INDEX_ATTRIBUTE, index)];
            if job.starts > 0 {
                attributes.extend(view.state(job, self.now));
            }
            if view.shown.is_personal {
                let variables =
                    job_variables(self.snapshot.variables(index)?, batch.cluster, index);
                let personal = view.ads.personal(&view.shown, &view.amendment, &variables);
                if personal.iter().all(|(_, expr)| is_constant(expr)) {
                    attributes
                        .extend(personal.iter().map(|(name, expr)| Attribute::new(name, expr)));
                } else {
                    attributes.extend(view.reached(personal, job, &self.projection, self.now));
                }
            }
            let ad = JobAd { index, shared, attributes };
            self.bytes += ad.encoded_len();
            self.ads.jobs.push(ad);
        }
        Ok(ControlFlow::Continue(()))
    }
}

impl View {
    /// Jobs that have never run mostly stand alike, and so share their state too.
    fn shared(
        &mut self,
        job: &Standing,
        now: UnixMillis,
        add: impl FnOnce(SharedAd) -> u32,
    ) -> u32 {
        let common = (self.common.iter().filter(|(name, _)| self.shown.has(name)))
            .map(|(name, expr)| Attribute::new(name, expr));
        match &self.with_state {
            _ if job.starts > 0 => *self
                .stateless
                .get_or_insert_with(|| add(SharedAd { attributes: common.collect() })),
            Some((same, place)) if same == job => *place,
            _ => {
                let place =
                    add(SharedAd { attributes: common.chain(self.state(job, now)).collect() });
                self.with_state = Some((job.clone(), place));
                place
            }
        }
    }

    fn state(&self, job: &Standing, now: UnixMillis) -> impl Iterator<Item = Attribute> {
        let shown = state(job, now).filter(|(name, _)| self.shown.has(&Name::from(*name)));
        shown.map(|(name, value)| Attribute::new(name, Expr::from(value)))
    }

    /// The personal attributes that are shown, and what only they refer to.
    fn reached(
        &self,
        personal: Vec<(Name, Expr)>,
        job: &Standing,
        projection: &BTreeSet<Name>,
        now: UnixMillis,
    ) -> Vec<Attribute> {
        let names: BTreeSet<_> = personal.iter().map(|(name, _)| name.clone()).collect();
        let mut ad = self.common.clone();
        ad.extend(state(job, now));
        ad.extend(personal);
        let reached = self.ads.projection(projection, &ad);
        let is_missing = |name: &Name| names.contains(name) || !self.shown.has(name);
        (ad.iter().filter(|(name, _)| reached.has(name) && is_missing(name)))
            .map(|(name, expr)| Attribute::new(name, expr))
            .collect()
    }
}
