//! A JobBatch in the schedd's terms.

use std::{collections::BTreeMap, time::Duration};

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kondor_classad::Ad;
use kondor_crds::{JobBatch, JobBatchSpec, JobPolicy, JobTemplate, Network, SlotSpec, quantity};
use kondor_protocol::v1::{
    Attribute, Axis, Files, InputFile, Items, OutputFile, OutputFiles, Policy, Process,
    PutBatchRequest, Row, Shape, Table, Template, Variable, Variant, input_file::Source,
};
use kube::ResourceExt;

use crate::digest;

const DEFAULT_RETRY_BACKOFF_MILLIS: u64 = 1000;

/// What a good spec comes to.
#[derive(Debug, PartialEq)]
pub struct Terms {
    pub ad: Ad,
    pub variants: Vec<Variant>,
    pub is_gated: bool,
}

/// `table` is what `itemsFrom` names.
pub fn submission(
    batch: &JobBatch,
    terms: &Terms,
    table: Option<Table>,
) -> serde_json::Result<PutBatchRequest> {
    let row = |item: &BTreeMap<String, String>| Row {
        variables: item.iter().map(|(name, value)| Variable::new(name, value)).collect(),
    };
    let axis =
        |(name, values): (&String, &Vec<_>)| Axis { name: name.clone(), values: values.clone() };
    let items = Items {
        count: batch.spec.count,
        rows: batch.spec.items.iter().flatten().map(row).collect(),
        axes: batch.spec.matrix.iter().flatten().map(axis).collect(),
        table,
    };
    Ok(PutBatchRequest { items: Some(items), ..edit(batch, terms)? })
}

/// For a spec with an error. No job starts from this template, and only a good spec replaces it, so
/// it needs none of the expressions.
pub fn suspension(batch: &JobBatch, is_gated: bool) -> serde_json::Result<PutBatchRequest> {
    let mut batch = batch.clone();
    batch.spec.job.policy = None;
    batch.spec.job.queue_attributes.clear();
    // The schedd needs the name of each variant, and no more.
    let bare = JobTemplate { image: batch.spec.job.image.clone(), ..JobTemplate::default() };
    let bare = Some(template(&batch, &bare, &Ad::default())?);
    let variant = |name: &String| Variant { name: name.clone(), template: bare.clone() };
    let variants = batch.spec.variants.keys().map(variant).collect();
    edit(&batch, &Terms { ad: Ad::default(), variants, is_gated })
}

/// It has no items, so a schedd that has lost the batch can't take it for a new one.
pub fn edit(batch: &JobBatch, terms: &Terms) -> serde_json::Result<PutBatchRequest> {
    let template = template(batch, &batch.spec.job, &terms.ad)?;
    Ok(PutBatchRequest {
        uid: batch.uid().unwrap_or_default(),
        namespace: batch.namespace().unwrap_or_default(),
        name: batch.name_any(),
        generation: batch.metadata.generation.unwrap_or_default(),
        items: None,
        template: Some(Template { variants: terms.variants.clone(), ..template }),
        is_gated: terms.is_gated,
        reserved_cluster: batch.spec.reserved_cluster.unwrap_or_default(),
        records_events: batch.spec.record_events,
        max_namespace_jobs: None,
    })
}

/// For the batch's own job, or for a variant of it.
pub fn template(batch: &JobBatch, job: &JobTemplate, ad: &Ad) -> serde_json::Result<Template> {
    let (uid, namespace) = (batch.uid().unwrap_or_default(), batch.namespace().unwrap_or_default());
    let owner = batch.spec.owner.as_deref();
    let spec = serde_json::to_string(&SlotSpec::new(&namespace, &uid, owner, job))?;
    let shape =
        Shape { key: digest::of(&spec), spec, image: job.image.clone(), ..Shape::default() };
    Ok(Template {
        shape: Some(shape),
        process: Some(process(job)),
        max_retries: job.max_retries,
        suspended: batch.spec.suspend,
        expected_runtime_millis: job.expected_runtime.map(millis),
        attributes: ad.iter().map(|(name, expr)| Attribute::new(name, expr)).collect(),
        priority: job.priority,
        max_jobs_running: batch.spec.max_jobs_running,
        policy: Some(policy(&batch.spec, job)),
        memory_bytes: memory_limit(job).unwrap_or_default(),
        variants: Vec::new(),
        queue_attributes: job
            .queue_attributes
            .iter()
            .map(|(name, it)| Attribute::new(name, it))
            .collect(),
        starts_held: job.start_held,
        leaves_in_queue: job.leave_in_queue,
    })
}

fn memory_limit(job: &JobTemplate) -> Option<u64> {
    let given = job.resources.as_ref().and_then(|it| it.limits.as_ref()?.get("memory"));
    bytes(given.or(job.requests().get("memory"))?)
}

fn process(job: &JobTemplate) -> Process {
    let literals = job.env.iter().filter(|it| it.value_from.is_none());
    Process {
        command: job.command.clone(),
        args: job.args.clone(),
        env: literals.map(|it| Variable::new(&it.name, text(&it.value))).collect(),
        working_dir: text(&job.working_dir),
        files: Some(files(job)),
        time_limit_millis: job.time_limit.map(millis),
        merges_stderr: job.merge_stderr,
        keeps_whole_logs: job.keep_whole_logs,
        is_offline: job.network == Some(Network::None),
    }
}

fn files(job: &JobTemplate) -> Files {
    let input = |it: &kondor_crds::InputFile| InputFile {
        source: it.path.clone().map(Source::Path).or(it.url.clone().map(Source::Url)),
        name: text(&it.name),
        sha256: text(&it.sha256).to_ascii_lowercase(),
    };
    let output = |it: &kondor_crds::OutputFile| OutputFile {
        path: it.path.clone(),
        to: text(&it.to),
        is_optional: it.optional,
    };
    Files {
        upload: text(&job.upload),
        inputs: job.inputs.iter().map(input).collect(),
        stdin: text(&job.stdin),
        outputs: job
            .outputs
            .as_ref()
            .map(|it| OutputFiles { files: it.iter().map(output).collect() }),
        output_destination: text(&job.output_destination),
        checkpoint_paths: job.checkpoint.iter().flat_map(|it| it.paths.clone()).collect(),
    }
}

fn policy(spec: &JobBatchSpec, job: &JobTemplate) -> Policy {
    let JobPolicy {
        periodic_hold,
        periodic_release,
        periodic_remove,
        on_exit_hold,
        on_exit_remove,
    } = job.policy.clone().unwrap_or_default();
    Policy {
        retry_backoff_millis: job.retry_backoff.map_or(DEFAULT_RETRY_BACKOFF_MILLIS, millis),
        success_exit_codes: job.success_exit_codes.clone(),
        no_retry_exit_codes: job.no_retry_exit_codes.clone(),
        memory_steps_bytes: job.retry_memory.iter().filter_map(bytes).collect(),
        pause_after_failures: spec.pause_after_failures.unwrap_or_default(),
        periodic_hold: periodic_hold.unwrap_or_default(),
        periodic_release: periodic_release.unwrap_or_default(),
        periodic_remove: periodic_remove.unwrap_or_default(),
        on_exit_hold: on_exit_hold.unwrap_or_default(),
        on_exit_remove: on_exit_remove.unwrap_or_default(),
    }
}

fn text(optional: &Option<String>) -> String {
    optional.clone().unwrap_or_default()
}

fn millis(duration: kube::core::Duration) -> u64 {
    u64::try_from(Duration::from(duration).as_millis()).unwrap_or(u64::MAX)
}

/// None only in a spec that has failed its check.
fn bytes(amount: &Quantity) -> Option<u64> {
    quantity::bytes(amount).ok()
}
