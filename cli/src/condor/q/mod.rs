//! `condor_q`.

mod analysis;
mod batches;
mod options;
mod tables;
mod tally;

use std::{
    io::{self, BufWriter, Write},
    mem,
    process::ExitCode,
};

use jiff::Zoned;
use kondor_crds::queue::{ClusterSummary, Scope};

use super::{
    Outcome, Queue, follower,
    print::{self, Facts, jobs},
    user_name, version,
};
use crate::{
    cluster::{Portion, QueuedAd, summary_text},
    error::Error,
};
use options::{Options, Task};
pub use tally::Tally;

pub async fn run(words: Vec<String>) -> Outcome {
    let options =
        Options::parse(words).map_err(|error| print::refusal(error, "unrecognized argument"))?;
    match options.task {
        Task::Help => return print::usage(options::USAGE),
        Task::Version => return version::run(Vec::new()),
        _ => {}
    }
    let queue = Queue::open(options.access_point.as_deref()).await?;
    // The totals are of every cluster.
    let is_bare = options.task == Task::List && options.style.is_custom();
    let numbers = if is_bare { options.selection.clusters() } else { Vec::new() };
    let clusters = queue.cluster.clusters(&queue.access_point, Scope::Queue, &numbers).await?;
    let mut query = Query { queue, options, clusters, user: user_name() };

    let mut out = BufWriter::new(io::stdout());
    match query.options.task {
        Task::Analyze { in_detail } => query.analyze(&mut out, in_detail).await?,
        Task::List if is_bare || !query.options.by_batch => query.list_jobs(&mut out).await?,
        _ => query.summarize(&mut out).await?,
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

struct Query {
    queue: Queue,
    options: Options,
    clusters: Vec<ClusterSummary>,
    user: String,
}

/// The jobs of one cluster that a query chose.
struct Chosen<'a> {
    summary: &'a ClusterSummary,
    tally: Tally,
    /// The lowest and the highest index.
    span: Option<(u32, u32)>,
}

impl Query {
    async fn list_jobs(&mut self, out: &mut impl Write) -> Result<(), Error> {
        let mut style = mem::take(&mut self.options.style);
        let (mut table, attributes) = tables::table(self.options.status);
        table.frame.opening = self.dated_banner();
        // HTCondor leaves a terminal's last column free.
        style.width = style.width.map(|width| width - 1);
        let (projection, is_json) = (style.projection(attributes, &["JobStatus"]), style.is_json());
        let has_totals =
            !style.is_custom() && matches!(self.options.status, None | Some(jobs::HELD));
        let (mut report, mut tally) = (style.report(table, true), Tally::default());
        self.for_each_job(self.portions(), &projection, |job| {
            let job = Facts::from(job);
            tally.count(job.integer("JobStatus"));
            report.push(out, report.row(&job))
        })
        .await?;
        self.await_files().await;
        if !(is_json && report.is_empty()) {
            report.finish(out)?;
        }
        if has_totals {
            writeln!(out)?;
            self.write_totals(out, tally)?;
            writeln!(out)?;
        }
        Ok(())
    }

    async fn summarize(&self, out: &mut impl Write) -> Result<(), Error> {
        let chosen = self.choose().await?;
        self.await_files().await;
        write!(out, "{}", self.dated_banner())?;
        if self.options.task == Task::List {
            batches::write(out, &chosen, self.options.style.width)?;
            writeln!(out)?;
        }
        self.write_totals(out, chosen.iter().map(|it| it.tally).sum())?;
        Ok(writeln!(out)?)
    }

    async fn analyze(&self, out: &mut impl Write, in_detail: bool) -> Result<(), Error> {
        writeln!(out, "{}", self.banner())?;
        let (cluster, limit) = (&self.queue.cluster, self.options.limit);
        analysis::write(out, cluster, self.portions(), limit, in_detail).await
    }

    /// Ads are read only for a cluster of which some jobs may be left out.
    async fn choose(&self) -> Result<Vec<Chosen<'_>>, Error> {
        let (mut chosen, mut partial) = (Vec::new(), Vec::new());
        for (summary, portion) in self.selected() {
            let is_whole = portion.ranges.is_empty() && portion.constraint.is_empty();
            if is_whole && self.options.limit.is_none() {
                chosen.push(Chosen { summary, tally: Tally::of(summary), span: summary.queued });
            } else {
                chosen.push(Chosen { summary, tally: Tally::default(), span: None });
                partial.push(portion);
            }
        }
        self.for_each_job(partial, &["JobStatus".into()], |job| {
            if let Ok(at) = chosen.binary_search_by_key(&job.cluster, |it| it.summary.cluster) {
                let Chosen { tally, span, .. } = &mut chosen[at];
                *span = Some((span.map_or(job.index, |(first, _)| first), job.index));
                tally.count(Facts::from(job.ad).integer("JobStatus"));
            }
            Ok(())
        })
        .await?;
        Ok(chosen)
    }

    async fn for_each_job(
        &self,
        portions: Vec<Portion>,
        projection: &[String],
        mut visit: impl FnMut(QueuedAd) -> io::Result<()>,
    ) -> Result<(), Error> {
        let limit = self.options.limit;
        let mut ads = self.queue.cluster.ads(Scope::Queue, portions, projection).wanting(limit);
        let mut wanted = limit.map_or(usize::MAX, |limit| limit as usize);
        while wanted > 0
            && let Some(mut page) = ads.next().await?
        {
            page.truncate(wanted);
            wanted -= page.len();
            page.into_iter().try_for_each(&mut visit)?;
        }
        Ok(())
    }

    fn selected(&self) -> impl Iterator<Item = (&ClusterSummary, Portion)> {
        let visible = self.clusters.iter().filter(|it| !self.options.is_own || self.is_own(it));
        visible.filter_map(|summary| Some((summary, self.options.selection.portion(summary)?)))
    }

    fn portions(&self) -> Vec<Portion> {
        self.selected().map(|(_, portion)| portion).collect()
    }

    /// The owner of a batch that came by another way is no login name, so it is everyone's.
    fn is_own(&self, summary: &ClusterSummary) -> bool {
        !is_from_submit_file(summary)
            || summary_text(summary, "Owner").is_some_and(|owner| owner == self.user)
    }

    /// Whoever finds a job gone from the queue looks for its files next.
    async fn await_files(&self) {
        let Queue { cluster, access_point } = &self.queue;
        follower::catch_up(cluster, access_point, &self.options.selection.clusters()).await;
    }

    fn banner(&self) -> String {
        let namespace = self.queue.cluster.namespace().unwrap_or_default();
        format!("\n\n-- Schedd: {} : <{namespace}>", self.queue.access_point)
    }

    fn dated_banner(&self) -> String {
        format!("{} @ {}\n", self.banner(), Zoned::now().strftime("%m/%d/%y %H:%M:%S"))
    }

    fn write_totals(&self, out: &mut impl Write, query: Tally) -> io::Result<()> {
        writeln!(out, "Total for query: {query} ")?;
        if self.options.is_own {
            let own = self.clusters.iter().filter(|it| self.is_own(it));
            writeln!(out, "Total for {}: {} ", self.user, own.map(Tally::of).sum::<Tally>())?;
        }
        writeln!(out, "Total for all users: {}", self.clusters.iter().map(Tally::of).sum::<Tally>())
    }
}

fn is_from_submit_file(summary: &ClusterSummary) -> bool {
    summary.attributes.contains_key("SubmitFile")
}
