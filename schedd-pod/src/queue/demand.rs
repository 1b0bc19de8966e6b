//! The jobs that could start, as the negotiator is told of them.

use std::mem::replace;

use kondor_protocol::{
    ShapeKey,
    v1::{Demand, PriorityLevel, Shape},
};

use super::{Queue, batch::Batch};

impl Queue {
    pub(super) fn changed_demands(&mut self) -> Vec<Demand> {
        let current = self.waiting.shapes().map(|key| (key.clone(), self.backlog(key))).collect();
        let known = replace(&mut self.unreported.known_demand, current);
        let current = &self.unreported.known_demand;
        let demand = |key: &ShapeKey, backlog| {
            let whole = if known.contains_key(key) { None } else { self.whole_shape(key) };
            let shape = Shape { key: key.to_string(), ..whole.unwrap_or_default() };
            Demand { shape: Some(shape), ..backlog }
        };
        let changed = current.iter().filter(|(key, backlog)| known.get(key) != Some(backlog));
        let ended = known.keys().filter(|key| !current.contains_key(key));
        changed
            .map(|(key, backlog)| demand(key, backlog.clone()))
            .chain(ended.map(|key| demand(key, Demand::default())))
            .collect()
    }

    fn waiting_batches(&self, shape: &ShapeKey) -> impl Iterator<Item = &Batch> {
        self.waiting.members(shape).filter_map(|turn| self.batches.get(&turn.cluster))
    }

    /// A demand, less its shape.
    fn backlog(&self, shape: &ShapeKey) -> Demand {
        let mut demand = Demand { shortest_runtime_millis: u64::MAX, ..Demand::default() };
        for batch in self.waiting_batches(shape) {
            let (idle_jobs, priority) = (batch.startable().into(), batch.record.template.priority);
            demand.idle_jobs += idle_jobs;
            demand.shortest_runtime_millis =
                demand.shortest_runtime_millis.min(batch.expected_runtime_millis());
            let known = [demand.shortest_known_runtime_millis, batch.known_runtime_millis()];
            demand.shortest_known_runtime_millis = known.into_iter().flatten().min();
            match demand.priorities.last_mut() {
                Some(level) if level.priority == priority => level.idle_jobs += idle_jobs,
                _ => demand.priorities.push(PriorityLevel { priority, idle_jobs }),
            }
        }
        if let [PriorityLevel { priority: 0, .. }] = demand.priorities[..] {
            demand.priorities.clear();
        }
        demand
    }

    fn whole_shape(&self, shape: &ShapeKey) -> Option<Shape> {
        let batch = self.waiting_batches(shape).next()?;
        let attributes = batch.group.attributes.clone();
        Some(Shape { attributes, ..batch.record.template.shape.clone()? })
    }
}
