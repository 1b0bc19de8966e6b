//! `-analyze` and `-better-analyze`: the answer of `kubectl kondor why`, in HTCondor's layout.

use std::{
    collections::HashSet,
    io::{self, Write},
};

use kondor_crds::queue::{Explanation, Scope, printable};

use crate::{
    cluster::{Cluster, Portion},
    condor::{
        arguments::JobId,
        print::{Facts, jobs},
    },
    error::Error,
};

/// Of a whole cluster only the first job in each state is analysed, as each costs a call.
pub async fn write(
    out: &mut impl Write,
    cluster: &Cluster,
    portions: Vec<Portion>,
    limit: Option<u32>,
    in_detail: bool,
) -> Result<(), Error> {
    let projection = ["JobStatus", "HoldReason", "Requirements"].map(String::from);
    let mut wanted = limit.unwrap_or(u32::MAX);
    for portion in portions {
        let mut ads = cluster.ads(Scope::Queue, vec![portion.clone()], &projection);
        let mut states = HashSet::new();
        while let Some(page) = ads.next().await? {
            for job in page {
                let (id, job) =
                    (JobId { cluster: job.cluster, index: job.index }, Facts::from(job));
                let status = job.integer("JobStatus");
                if !states.insert(status) && portion.ranges.is_empty() {
                    continue;
                }
                if status == jobs::IDLE {
                    let explanation = cluster.explanation(&portion.batch, Some(id.index)).await?;
                    write_idle(out, id, &job, &explanation, in_detail)?;
                } else {
                    write_state(out, id, &job)?;
                }
                wanted -= 1;
                if wanted == 0 {
                    return Ok(());
                }
            }
        }
    }
    Ok(())
}

fn label(id: JobId) -> String {
    format!("{:03}.{:03}:  ", id.cluster, id.index)
}

fn write_state(out: &mut impl Write, id: JobId, job: &Facts) -> io::Result<()> {
    let state = match job.integer("JobStatus") {
        jobs::RUNNING => "running.".into(),
        jobs::HELD => format!("held.\n\nHold reason: {}", job.text("HoldReason")),
        _ => "completed.".into(),
    };
    writeln!(out, "\n{}Job is {state}\n", label(id))
}

fn write_idle(
    out: &mut impl Write,
    id: JobId,
    job: &Facts,
    explanation: &Explanation,
    in_detail: bool,
) -> io::Result<()> {
    let Explanation { reason, message, nodes, matching_nodes, clauses, notes, .. } = explanation;
    let subject = format!("The Requirements expression for job {}.{:03}", id.cluster, id.index);
    if let Some(requirements) = job.ad.get(&"Requirements".into()) {
        writeln!(out, "{subject} is\n\n    {}\n", job.unparsed(requirements))?;
    }
    if let Some(nodes) = nodes.filter(|_| in_detail && !clauses.is_empty()) {
        writeln!(out, "{subject} reduces to these conditions:\n")?;
        writeln!(out, "         Slots\nStep    Matched  Condition\n-----  --------  ---------")?;
        for (step, clause) in clauses.iter().enumerate() {
            let (step, matched) =
                (format!("[{step}]"), nodes.saturating_sub(clause.nodes_ruled_out));
            writeln!(out, "{step:5}  {matched:8}  {}", printable(&clause.text))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "{}Job is idle. {}: {}\n", label(id), printable(reason), printable(message))?;
    for note in notes {
        writeln!(out, "{}: {}\n", printable(&note.topic), printable(&note.text))?;
    }
    if let Some((nodes, matching)) = nodes.zip(*matching_nodes) {
        let summary = "Run analysis summary ignoring user priority.";
        writeln!(out, "{}{summary}  Of {nodes} machines,", label(id))?;
        let rejected = nodes.saturating_sub(matching);
        writeln!(out, "{rejected:7} are rejected by your job's requirements, or by their own")?;
        writeln!(out, "{matching:7} are able to run your job\n")?;
    }
    Ok(())
}
