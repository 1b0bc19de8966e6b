//! What must hold once the faults have healed.

use anyhow::{Context, Result, ensure};
use kondor_protocol::v1::{AttemptId, GetHistoryRequest, JobState, Outcome, ReadOutputRequest};

use super::{Audit, Try};
use crate::{
    api_server::ApiServer,
    negotiator::Negotiator,
    node::Node,
    scenario::BatchPlan,
    schedd::{AccessPoint, Schedd},
};

fn schedd_of<'a>(plan: &BatchPlan, access_points: &'a [AccessPoint]) -> Result<&'a Schedd> {
    access_points[plan.access_point].schedd.as_ref().context("a schedd is down")
}

impl Audit<'_> {
    pub fn check_that_all_jobs_ended(&self, access_points: &[AccessPoint]) -> Result<()> {
        for plan in self.kept_batches() {
            let batches = schedd_of(plan, access_points)?.queue.all_batches().changed;
            let batch = batches.into_iter().find(|it| it.uid == plan.uid());
            let batch = batch.with_context(|| format!("lost: batch {}", plan.place))?;
            let ended = batch.counts.map(|it| it.succeeded + it.failed);
            ensure!(ended == Some(plan.jobs), "stuck: {batch:?}");
        }
        Ok(())
    }

    /// Reads every job as its user would.
    pub fn check_results(&self, access_points: &[AccessPoint]) -> Result<()> {
        for plan in self.kept_batches() {
            for index in 0..plan.jobs {
                let checked = self.check_result(schedd_of(plan, access_points)?, plan, index);
                checked.with_context(|| format!("job {index} of batch {}", plan.place))?;
            }
        }
        Ok(())
    }

    fn check_result(&self, schedd: &Schedd, plan: &BatchPlan, index: u32) -> Result<()> {
        let (reader, uid) = (schedd.store.reader(), plan.uid());
        let history = reader.history(&GetHistoryRequest { uid: uid.clone(), index })?;
        let job = history.job.context("lost: it has no record")?;
        let last = Try { batch: plan.place, index, number: job.starts };
        let results = self.attempts.range(last.of_same_job()).filter_map(|(_, it)| it.result);
        let results = Vec::from_iter(results);
        let exits = history.attempts.iter().filter(|it| it.outcome() == Outcome::Exited);
        let exits = Vec::from_iter(exits.filter_map(|it| it.exit_code));
        ensure!(exits == results, "lost: its history has {exits:?} in place of {results:?}");
        let has_failed = job.state() == JobState::Failed;
        let is_right =
            self.attempts.get(&last).is_some_and(|it| it.result == Some(has_failed.into()));
        ensure!(is_right, "blamed: it is {:?} after {results:?}", job.state());
        ensure!(
            !has_failed || results.len() > plan.max_retries as usize,
            "blamed: it failed with {} retries after {results:?}",
            plan.max_retries
        );
        let log = reader.read_output(&ReadOutputRequest { uid, index, ..Default::default() })?;
        ensure!(log.data == last.text().as_bytes(), "lost: its log is {log:?}");
        let cluster = self.batches.iter().rev().find(|(_, place)| **place == plan.place);
        let batch = cluster.context("lost: it has no number")?.0.1;
        let saved = AttemptId { batch, index, number: job.outputs_attempt };
        let file = schedd.spool.output(saved).context("lost: its output")?;
        ensure!(
            last.file().starts_with(&file) && !file.is_empty(),
            "lost: its output is another's"
        );
        Ok(())
    }

    pub fn check_that_no_slot_is_left(
        api: &ApiServer,
        nodes: &[Node],
        negotiator: &Negotiator,
    ) -> Result<()> {
        ensure!(api.pods.is_empty(), "left over: pods {:?}", api.pods.keys());
        ensure!(!nodes.iter().any(Node::has_slots), "left over: a starter");
        let pool = negotiator.ledger.summary();
        let is_free = pool.slots == 0 && pool.limits.iter().all(|it| it.used == 0);
        ensure!(is_free, "left over: {pool:?}");
        Ok(())
    }

    /// Every batch has been deleted.
    pub fn check_that_nothing_is_stored(access_point: &mut AccessPoint) -> Result<()> {
        let schedd = access_point.schedd.as_mut().context("a schedd is down")?;
        schedd.spool.tidy()?;
        let (files, bytes) = schedd.spool.contents()?;
        ensure!(
            files == 0 && bytes == 0.0,
            "left over: {files} files and {bytes} bytes in the spool"
        );
        ensure!(schedd.store.restore()?.batches.is_empty(), "left over: a batch");
        Ok(())
    }
}
