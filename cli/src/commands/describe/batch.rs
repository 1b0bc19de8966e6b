//! A batch: how it stands, what went wrong, and what its jobs used.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use http::StatusCode;
use kondor_crds::queue::{BatchOutline, BatchReport, Column, Spread, Trouble, printable};
use serde::Serialize;

use super::{advice, write_fields};
use crate::{
    cluster::Cluster,
    error::Error,
    listing::BatchSummary,
    output::{
        amounts::{bytes, cores, counted, millis, variables},
        section,
    },
    standing::{Standing, tally},
    time::local,
};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    #[serde(flatten)]
    summary: BatchSummary,
    #[serde(flatten)]
    findings: Findings,
}

/// What only the batch's schedd knows.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Findings {
    expired: bool,
    requests: BTreeMap<String, String>,
    troubles: Vec<Mendable>,
    wall_millis: Option<Spread>,
    millicpus: Option<Spread>,
    peak_memory_bytes: Option<Spread>,
    hints: Vec<String>,
}

#[derive(Serialize)]
struct Mendable {
    #[serde(flatten)]
    trouble: Trouble,
    commands: Vec<String>,
}

/// A name, what is requested, and the mean and the most that were used.
type Use = (&'static str, Option<String>, [String; 2]);

const USE: &[Column<Use>] = &[
    Column::new("Use", |it, _| Some(it.0.into())),
    Column::new("Requested", |it, _| it.1.clone()),
    Column::new("Mean", |(.., [mean, _]), _| Some(mean.clone())),
    Column::new("Max", |(.., [_, max]), _| Some(max.clone())),
];

impl Description {
    pub async fn fetch(cluster: &Cluster, name: &str) -> Result<Self, Error> {
        let batch = cluster.batch(name).await?;
        match cluster.report(&batch).await {
            Ok(report) => Ok(Self::new(batch, report, &cluster.flags())),
            Err(Error::Refused { code, .. })
                // No schedd has it, and its conditions say why.
                if code == StatusCode::CONFLICT || batch.status.cluster.is_none() =>
            {
                Ok(Self { summary: batch.into(), findings: Findings::default() })
            }
            Err(error) => Err(error),
        }
    }

    fn new(batch: BatchOutline, report: BatchReport, flags: &str) -> Self {
        let standing = Standing::by_report(&batch, &report);
        let mendable = |trouble: &Trouble| Mendable {
            commands: advice::commands(flags, &report, trouble),
            trouble: trouble.clone(),
        };
        let findings = Findings {
            troubles: report.troubles.iter().map(mendable).collect(),
            hints: advice::hints(&report),
            expired: report.expired,
            requests: report.requests,
            wall_millis: report.wall_millis,
            millicpus: report.millicpus,
            peak_memory_bytes: report.peak_memory_bytes,
        };
        let summary = BatchSummary { standing, ended_at: report.ended_at, ..batch.into() };
        Self { summary, findings }
    }

    pub fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Self { summary, findings } = self;
        let Standing { state, reason, counts } = &summary.standing;
        let fields = [
            ("Name", summary.name.clone()),
            ("Namespace", summary.namespace.clone()),
            ("State", Some(state.to_string())),
            ("Reason", reason.clone()),
            ("Jobs", tally(*counts).map(|tally| format!("{} ({tally})", counts.total))),
            ("Requests", Some(variables(&findings.requests))),
            ("Created", summary.created_at.map(local)),
            ("Ended", summary.ended_at.map(local)),
            ("Files", findings.expired.then(|| "its logs and outputs have expired".into())),
        ];
        write_fields(out, &fields)?;

        findings.troubles.iter().try_for_each(|it| it.write(out))?;
        let listed: u64 = findings.troubles.iter().map(|it| u64::from(it.trouble.jobs)).sum();
        let others = (u64::from(counts.failed) + u64::from(counts.held)).saturating_sub(listed);
        if listed > 0 && others > 0 {
            writeln!(out, "\n{} failed or held for rarer causes", counted(others, "job"))?;
        }
        section(out, USE, &findings.uses())?;
        findings.hints.iter().try_for_each(|hint| writeln!(out, "\nHint: {}", printable(hint)))
    }
}

impl Findings {
    fn uses(&self) -> Vec<Use> {
        let row = |name, resource, spread: &Option<Spread>, show: fn(u64) -> String| {
            let Spread { mean, max } = *spread.as_ref()?;
            Some((name, self.requests.get(resource).cloned(), [mean, max].map(show)))
        };
        let rows = [
            row("Wall time", "", &self.wall_millis, millis),
            row("Cores", "cpu", &self.millicpus, cores),
            row("Peak memory", "memory", &self.peak_memory_bytes, bytes),
        ];
        rows.into_iter().flatten().collect()
    }
}

impl Mendable {
    fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Trouble { state, hold_code, cause, jobs, indexes } = &self.trouble;
        let code = hold_code.map(|code| format!(" (code {code})")).unwrap_or_default();
        writeln!(out, "\n{} {state}{code}: {}", counted(*jobs, "job"), printable(cause))?;
        let more = if *jobs as usize > indexes.len() { ", ..." } else { "" };
        let indexes = Vec::from_iter(indexes.iter().map(u32::to_string)).join(", ");
        writeln!(out, "  Indexes: {indexes}{more}")?;
        self.commands.iter().try_for_each(|command| writeln!(out, "  {}", printable(command)))
    }
}
