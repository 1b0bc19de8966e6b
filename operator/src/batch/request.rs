//! A JobBatch in the schedd's terms.

use std::{collections::BTreeMap, time::Duration};

use kondor_classad::Ad;
use kondor_crds::{JobBatch, SlotSpec};
use kondor_protocol::v1::{
    Attribute, Axis, Items, Process, PutBatchRequest, Row, Shape, Template, Variable,
};
use kube::ResourceExt;

use crate::digest;

pub fn submission(batch: &JobBatch, ad: &Ad) -> serde_json::Result<PutBatchRequest> {
    let row = |item: &BTreeMap<String, String>| Row {
        variables: item.iter().map(|(name, value)| Variable::new(name, value)).collect(),
    };
    let axis =
        |(name, values): (&String, &Vec<_>)| Axis { name: name.clone(), values: values.clone() };
    let items = Items {
        count: batch.spec.count,
        rows: batch.spec.items.iter().flatten().map(row).collect(),
        axes: batch.spec.matrix.iter().flatten().map(axis).collect(),
    };
    Ok(PutBatchRequest { items: Some(items), ..edit(batch, ad)? })
}

/// It has no items, so a schedd that has lost the batch can't take it for a new one.
pub fn edit(batch: &JobBatch, ad: &Ad) -> serde_json::Result<PutBatchRequest> {
    let (uid, namespace) = (batch.uid().unwrap_or_default(), batch.namespace().unwrap_or_default());
    let job = &batch.spec.job;
    let owner = batch.spec.owner.as_deref();
    let spec = serde_json::to_string(&SlotSpec::new(&namespace, &uid, owner, job))?;
    let literals = job.env.iter().filter(|it| it.value_from.is_none());
    let process = Process {
        argv: [&job.command[..], &job.args].concat(),
        env: literals
            .map(|it| Variable::new(&it.name, it.value.as_deref().unwrap_or_default()))
            .collect(),
        working_dir: job.working_dir.clone().unwrap_or_default(),
    };
    let template = Template {
        shape: Some(Shape { key: digest::of(&spec), spec, attributes: Vec::new() }),
        process: Some(process),
        max_retries: job.max_retries,
        suspended: batch.spec.suspend,
        expected_runtime_millis: job
            .expected_runtime
            .map(|it| u64::try_from(Duration::from(it).as_millis()).unwrap_or(u64::MAX)),
        attributes: ad.iter().map(|(name, expr)| Attribute::new(name, expr)).collect(),
        priority: job.priority,
        max_jobs_running: batch.spec.max_jobs_running,
    };
    Ok(PutBatchRequest {
        uid,
        namespace,
        name: batch.name_any(),
        generation: batch.metadata.generation.unwrap_or_default(),
        items: None,
        template: Some(template),
    })
}
