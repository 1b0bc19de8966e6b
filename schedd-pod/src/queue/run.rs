//! What a job is told of itself.

use kondor_protocol::v1::{
    Amendment, AttemptId, Attribute, Closing, Files, Run, Variable, to_slot::Message,
};

use super::{
    Queue, Route, amendments, items,
    job_ad::INDEX_ATTRIBUTE,
    records::{BatchRecord, ClusterId},
};

/// A `Run` whose first variables are a table's row, and have yet to get their values.
#[derive(Debug)]
pub struct RowWanted {
    /// Its place among the messages.
    pub message: usize,
    pub cluster: ClusterId,
    pub row: u32,
    pub columns: usize,
}

impl BatchRecord {
    /// The attributes that all of its jobs with this amendment have in common.
    pub fn ad<'a>(&'a self, amendment: &'a Amendment) -> impl Iterator<Item = Attribute> + 'a {
        let kept = self.template.attributes.iter().filter(|it| !amendments::sets(amendment, it));
        let cluster = Attribute::new("ClusterId", self.cluster.0);
        kept.chain(&amendment.attributes).cloned().chain([cluster])
    }

    pub fn shape_key(&self) -> &str {
        self.template.shape.as_ref().map_or("", |shape| &shape.key)
    }

    pub fn image(&self) -> &str {
        self.template.shape.as_ref().map_or("", |shape| &shape.image)
    }

    pub fn files(&self) -> Option<&Files> {
        self.template.process.as_ref()?.files.as_ref()
    }

    fn run(&self, id: AttemptId, amendment: &Amendment) -> Run {
        let mut variables = items::variables(&self.items, id.index);
        variables.push(Variable::new("Process", id.index.to_string()));
        variables.push(Variable::new("Cluster", id.batch.to_string()));
        let mut process = self.template.process.clone().unwrap_or_default();
        let index = ["KONDOR_INDEX", "JOB_COMPLETION_INDEX"]
            .map(|name| Variable::new(name, id.index.to_string()));
        process.env.splice(..0, index);
        let own =
            [Attribute::new(INDEX_ATTRIBUTE, id.index), Attribute::new("NumJobStarts", id.number)];
        let attributes = self.ad(amendment).chain(own).collect();
        Run { attempt: Some(id), process: Some(process), variables, attributes, ..Run::default() }
    }
}

impl Queue {
    pub(super) fn send_run(
        &mut self,
        route: Route,
        id: AttemptId,
        closing: Option<Closing>,
    ) -> Option<()> {
        let cluster = ClusterId(id.batch);
        let batch = self.batches.get(&cluster)?;
        let (job, items) = (batch.jobs.get(id.index)?, &batch.record.items);
        let run = batch.record.run(id, &batch.terms(job.variant)?.amendment);
        self.effects.rows_wanted.extend(items.table.as_ref().map(|table| RowWanted {
            message: self.effects.messages.len(),
            cluster,
            row: items::item_of(items, id.index),
            columns: table.names.len(),
        }));
        let checkpoint_attempt = job.checkpoint_attempt;
        self.send(route, Message::Run(Run { closing, checkpoint_attempt, ..run }));
        Some(())
    }
}
