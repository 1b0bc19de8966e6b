//! Reads what `itemsFrom` names.

use std::{sync::Arc, time::Duration};

use k8s_openapi::api::core::v1::ConfigMap;
use kondor_crds::{ConfigMapKey, ItemsFormat, ItemsFrom, JobBatch};
use kondor_items::Format;
use kondor_protocol::{
    limits::MAX_ITEM_BYTES,
    v1::{Table, UploadName},
};
use kube::ResourceExt;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::spawn_blocking,
    time::timeout,
};
use tonic::Code;

use super::status::Rejection;
use crate::control::{Context, Error, Objects};

/// An upload may take a hundred megabytes on its way through. A ConfigMap has only one.
const CONCURRENT_UPLOADS: usize = 2;
/// A longer wait would keep the other batches from being reconciled.
const LONGEST_WAIT: Duration = Duration::from_millis(500);

pub struct Readers(Arc<Semaphore>);

impl Default for Readers {
    fn default() -> Self {
        Self(Arc::new(Semaphore::new(CONCURRENT_UPLOADS)))
    }
}

pub enum Reading {
    /// The permit is to be kept for as long as the table.
    Read(Table, Option<OwnedSemaphorePermit>),
    Refused(Rejection),
    /// Other uploads are being read.
    Busy,
}

pub async fn read(context: &Context, batch: &JobBatch, from: &ItemsFrom) -> Result<Reading, Error> {
    let namespace = batch.namespace().unwrap_or_default();
    let (bytes, permit) = match &from.config_map_key_ref {
        Some(key) => (from_config_map(context, &namespace, key).await?, None),
        None => {
            let turn = context.item_readers.0.clone().acquire_owned();
            let Ok(permit) = timeout(LONGEST_WAIT, turn).await else { return Ok(Reading::Busy) };
            let upload = UploadName { namespace, sha256: from.upload.clone().unwrap_or_default() };
            (from_spool(context, &batch.spec.access_point, upload).await?, permit.ok())
        }
    };
    let from = from.clone();
    let parse = move || match bytes.and_then(|bytes| parse(&bytes, &from)) {
        Ok(table) => Reading::Read(table, permit),
        Err(why) => Reading::Refused(why),
    };
    Ok(spawn_blocking(parse).await?)
}

async fn from_config_map(
    context: &Context,
    namespace: &str,
    key: &ConfigMapKey,
) -> Result<Result<Vec<u8>, Rejection>, Error> {
    let found = Objects::within::<ConfigMap>(&context.client, Some(namespace)).get(&key.name).await;
    match found.map_err(Error::from) {
        Ok(found) => Ok(value(found.map(|it| serde_json::from_value(it.data)).transpose()?, key)),
        Err(error) => match error.refusal() {
            Some(why) => Ok(Err(Rejection::ItemsNotFound(why.to_owned()))),
            None => Err(error),
        },
    }
}

fn value(map: Option<ConfigMap>, source: &ConfigMapKey) -> Result<Vec<u8>, Rejection> {
    let ConfigMapKey { name, key } = source;
    let missing = |what| Rejection::ItemsNotFound(format!("{what}; the batch waits for it"));
    let map = map.ok_or_else(|| missing(format!("there is no ConfigMap named {name}")))?;
    let text = map.data.and_then(|mut it| it.remove(key)).map(String::into_bytes);
    text.or_else(|| Some(map.binary_data?.remove(key)?.0))
        .ok_or_else(|| missing(format!("the ConfigMap {name} has no key {key}")))
}

async fn from_spool(
    context: &Context,
    access_point: &str,
    upload: UploadName,
) -> Result<Result<Vec<u8>, Rejection>, Error> {
    let mut chunks = match context.links.spool(access_point)?.read_upload(upload).await {
        Ok(chunks) => chunks.into_inner(),
        Err(status) if matches!(status.code(), Code::NotFound | Code::InvalidArgument) => {
            let why = format!("{}; send it with `kubectl kondor submit --items`", status.message());
            return Ok(Err(Rejection::ItemsNotFound(why)));
        }
        Err(status) => return Err(status.into()),
    };
    let mut bytes = Vec::new();
    // One byte too many is enough for the parser to refuse it.
    while bytes.len() <= MAX_ITEM_BYTES
        && let Some(chunk) = chunks.message().await?
    {
        bytes.extend_from_slice(&chunk.data);
    }
    Ok(Ok(bytes))
}

fn parse(bytes: &[u8], from: &ItemsFrom) -> Result<Table, Rejection> {
    let key = from.config_map_key_ref.as_ref();
    let format = match from.format {
        Some(ItemsFormat::Csv) => Format::Csv,
        Some(ItemsFormat::Tsv) => Format::Tsv,
        Some(ItemsFormat::JsonLines) => Format::JsonLines,
        Some(ItemsFormat::Lines) => Format::Lines,
        None => key.map_or(Format::Lines, |it| Format::of_file(&it.key)),
    };
    kondor_items::parse(bytes, format).map_err(|error| {
        let source = key
            .map_or("the upload".into(), |it| format!("{} of the ConfigMap {}", it.key, it.name));
        Rejection::InvalidSpec(format!("itemsFrom: {source}: {error}"))
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn read(map: Value, key: &str, format: Value) -> Result<Vec<String>, Rejection> {
        let source = ConfigMapKey { name: "runs".into(), key: key.into() };
        let from = from_value(json!({"configMapKeyRef": source, "format": format})).unwrap();
        Ok(parse(&value(from_value(map).unwrap(), &source)?, &from)?.names)
    }

    #[test]
    fn either_half_of_a_config_map_is_read_by_its_format_or_else_its_key() {
        let map = json!({"data": {"a.csv": "x,y\n1,2\n"}, "binaryData": {"b.tsv": "eAl6CjEJMgo="}});
        assert_eq!(read(map.clone(), "a.csv", Value::Null).unwrap(), ["x", "y"]);
        assert_eq!(read(map.clone(), "b.tsv", Value::Null).unwrap(), ["x", "z"]);
        assert_eq!(read(map, "a.csv", json!("Lines")).unwrap(), ["item"]);
    }

    #[test]
    fn what_is_missing_is_named_and_a_ragged_row_has_its_line() {
        let fault = |map| format!("{:?}", read(map, "a.csv", Value::Null).unwrap_err());
        assert!(
            fault(Value::Null).starts_with(r#"ItemsNotFound("there is no ConfigMap named runs"#)
        );
        assert!(
            fault(json!({})).starts_with(r#"ItemsNotFound("the ConfigMap runs has no key a.csv"#)
        );
        let ragged = fault(json!({"data": {"a.csv": "x,y\n1,2\n\n3\n"}}));
        assert!(
            ragged.starts_with(r#"InvalidSpec("itemsFrom: a.csv of the ConfigMap runs: line 4"#),
            "{ragged}"
        );
    }

    #[test]
    fn an_upload_that_was_cut_off_at_the_limit_is_refused() {
        let fault = parse(&vec![b'\n'; MAX_ITEM_BYTES + 1], &ItemsFrom::default()).unwrap_err();
        assert!(format!("{fault:?}").contains("48 MiB"), "{fault:?}");
    }
}
