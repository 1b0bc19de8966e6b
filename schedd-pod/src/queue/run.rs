//! What a job is told of itself.

use kondor_protocol::v1::{AttemptId, Attribute, Closing, Run, Variable};

use super::{items, records::BatchRecord};

impl BatchRecord {
    /// The attributes that all of its jobs have in common.
    pub fn ad(&self) -> impl Iterator<Item = Attribute> {
        let cluster = Attribute::new("ClusterId", self.cluster.0);
        self.template.attributes.iter().cloned().chain([cluster])
    }

    pub fn run(&self, id: AttemptId, closing: Option<Closing>) -> Run {
        let mut variables = items::variables(&self.items, id.index);
        variables.push(Variable::new("Process", id.index.to_string()));
        variables.push(Variable::new("Cluster", id.batch.to_string()));
        let mut process = self.template.process.clone().unwrap_or_default();
        let index = ["KONDOR_INDEX", "JOB_COMPLETION_INDEX"]
            .map(|name| Variable::new(name, id.index.to_string()));
        process.env.splice(..0, index);
        let own = [Attribute::new("ProcId", id.index), Attribute::new("NumJobStarts", id.number)];
        let attributes = self.ad().chain(own).collect();
        Run { attempt: Some(id), process: Some(process), variables, closing, attributes }
    }
}
