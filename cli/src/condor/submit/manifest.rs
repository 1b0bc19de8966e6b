//! Completes a translation to a JobBatch, and checks it as the cluster will.

use std::fmt::Display;

use kondor_crds::{ItemsFormat, JobBatch, Variant, check::check_job};
use kondor_protocol::limits::MAX_ITEM_BYTES;
use kondor_submit::Refusal;
use kube::Resource;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    commands::submit::{Batch, Tree},
    condor::translate::{Items, Translation, too_many_differences},
    error::Error,
};

/// More items than this go to the spool, since every watcher of the JobBatch would get them.
const MAX_INLINE_ITEM_BYTES: usize = 32 << 10;
/// etcd stores 1.5 MB, of which the API server's notes on the fields take a part.
const MAX_MANIFEST_BYTES: usize = 1 << 20;

pub fn document(name: &str, mut spec: Value, items: &Items) -> Value {
    if items.count > 1 {
        spec["count"] = items.count.into();
    }
    let (api_version, kind) = (JobBatch::api_version(&()), JobBatch::kind(&()));
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec})
}

pub fn objects(items: &Items) -> impl Iterator<Item = Value> {
    items.rows.iter().map(|row| {
        let cells = row.iter().map(|cell| Value::from(cell.as_str()));
        Map::from_iter(items.names.iter().cloned().zip(cells)).into()
    })
}

/// Finds the files, and does not read them yet.
pub fn batch(name: &str, access_point: &str, translation: Translation) -> Result<Batch, Error> {
    let Translation { spec, items, remarks } = translation;
    let mut document = document(name, spec, &items);
    document["spec"]["accessPoint"] = access_point.into();
    let mut lines = Vec::new();
    for object in objects(&items) {
        serde_json::to_writer(&mut lines, &object)?;
        lines.push(b'\n');
        if lines.len() > MAX_ITEM_BYTES {
            return Err(too_many_differences().into());
        }
    }
    let file = (lines.len() > MAX_INLINE_ITEM_BYTES).then_some((lines, ItemsFormat::JsonLines));
    if file.is_none() && !items.rows.is_empty() {
        document["spec"]["items"] = objects(&items).collect();
    }

    // HTCondor follows links too.
    let mut tree = Tree::new(true);
    for file in &remarks.files {
        tree.add(&file.path, &file.listed_as)?;
    }
    for program in remarks.files.iter().filter(|file| file.is_program) {
        tree.make_executable(&program.listed_as);
    }
    let batch = Batch::with_files(document, access_point.into(), file, tree);
    check(&batch.manifest)?;
    Ok(batch)
}

/// A refusal should come before anything is uploaded.
pub fn check(document: &Value) -> Result<(), Refusal> {
    if document.to_string().len() > MAX_MANIFEST_BYTES {
        let most = MAX_MANIFEST_BYTES >> 20;
        return Err(Refusal::new(format!("the JobBatch would be larger than {most} MiB")).way_round(
            "Split the jobs into several files, or give fewer of them requests and expressions of their own.",
        ));
    }
    let unfit = |why: &dyn Display| Refusal::new(format!("no JobBatch can hold these jobs: {why}"));
    let batch = JobBatch::deserialize(document).map_err(|why| unfit(&why))?;
    for variant in batch.spec.variants.values().chain([&Variant::default()]) {
        let job = variant.apply(&batch.spec.job).map_err(|why| unfit(&why))?;
        check_job(&batch, &job).map_err(|why| unfit(&why))?;
    }
    Ok(())
}
