//! Which batches wait for which, kept current from the watch on JobBatches.

mod graph;
#[cfg(test)]
mod tests;
mod trouble;

use std::{collections::HashMap, mem};

use kondor_crds::JobBatch;
use kondor_protocol::v1::Obstacle;
use kube::{ResourceExt, core::DeserializeGuard, runtime::watcher::Event};

use crate::control::conditions::{self, COMPLETE, FAILED};
use graph::{Graph, Stage};

/// It must hear of each event before the cache does. Then whoever reads a batch from the cache finds
/// the others at least as new, and never the Complete of one that was deleted before it was made.
#[derive(Default)]
pub struct Pipelines {
    by_namespace: HashMap<String, Graph>,
    /// Takes the other's place when a list ends.
    listed: HashMap<String, Graph>,
}

impl Pipelines {
    /// Returns the namespace and name of each batch whose gate or time to live this may concern.
    pub fn absorb(&mut self, event: &Event<DeserializeGuard<JobBatch>>) -> Vec<(String, String)> {
        match event {
            Event::Apply(batch) => return set(&mut self.by_namespace, batch, stage(batch)),
            Event::Delete(batch) => return set(&mut self.by_namespace, batch, None),
            Event::Init => self.listed.clear(),
            Event::InitApply(batch) => drop(set(&mut self.listed, batch, stage(batch))),
            Event::InitDone => self.by_namespace = mem::take(&mut self.listed),
        }
        Vec::new()
    }

    /// What a batch that is still gated waits for. None if its gate may open.
    pub fn obstacle(&self, batch: &JobBatch) -> Option<Obstacle> {
        let nothing = Graph::default();
        let graph = self.graph(batch).unwrap_or(&nothing);
        graph.obstacle(&batch.name_any(), &after(batch))
    }

    /// Whether a gated batch names this one.
    pub fn is_awaited(&self, batch: &JobBatch) -> bool {
        self.graph(batch).is_some_and(|graph| graph.is_awaited(&batch.name_any()))
    }

    fn graph(&self, batch: &JobBatch) -> Option<&Graph> {
        self.by_namespace.get(batch.metadata.namespace.as_ref()?)
    }
}

fn set(
    graphs: &mut HashMap<String, Graph>,
    batch: &DeserializeGuard<JobBatch>,
    stage: Option<Stage>,
) -> Vec<(String, String)> {
    let namespace = batch.namespace().unwrap_or_default();
    let graph = graphs.entry(namespace.clone()).or_default();
    let concerned = graph.set(&batch.name_any(), stage);
    if graph.is_empty() {
        graphs.remove(&namespace);
    }
    concerned.into_iter().map(|name| (namespace.clone(), name)).collect()
}

/// None for a batch that is being deleted.
fn stage(guard: &DeserializeGuard<JobBatch>) -> Option<Stage> {
    if kube::Resource::meta(guard).deletion_timestamp.is_some() {
        return None;
    }
    let Ok(batch) = &guard.0 else { return Some(Stage::Underway) };
    Some(match &batch.status {
        Some(status) if conditions::holds(&status.conditions, COMPLETE) => Stage::Complete,
        Some(status) if conditions::holds(&status.conditions, FAILED) => Stage::Failed,
        Some(status) if status.cluster.is_some() && !status.gated => Stage::Underway,
        _ => Stage::Gated(after(batch)),
    })
}

fn after(batch: &JobBatch) -> Vec<String> {
    batch.spec.after.iter().map(|it| it.name.clone()).collect()
}
