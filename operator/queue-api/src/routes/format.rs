//! Plain JSON, or the Table that `kubectl get` asks for.

use axum::{
    Json,
    extract::{FromRequestParts, Query},
    response::{IntoResponse, Response},
};
use http::{
    HeaderName,
    header::{ACCEPT, CONTENT_TYPE, X_CONTENT_TYPE_OPTIONS},
    request::Parts,
};
use jiff::Timestamp;
use kondor_crds::queue::{
    API_VERSION, BatchJob, Column, EXPLANATION_COLUMNS, Explanation, JOB_COLUMNS, MACHINE_COLUMNS,
    Machine, SHARE_COLUMNS, Share,
};
use kube::core::{ListMeta, ObjectMeta};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::failure::Failure;

const META_VERSION: &str = "meta.k8s.io/v1";

/// A job's bytes must never be taken for a page, by a browser or by the API server's proxy, which
/// rewrites HTML.
pub const OPAQUE: [(HeaderName, &str); 2] =
    [(CONTENT_TYPE, "application/octet-stream"), (X_CONTENT_TYPE_OPTIONS, "nosniff")];

#[derive(Debug, PartialEq)]
pub enum Format {
    Json,
    Table(IncludeObject),
}

/// How much of its object a row carries. kubectl needs the metadata for `-A`, and all for `--sort-by`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
pub enum IncludeObject {
    None,
    #[default]
    Metadata,
    Object,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TableQuery {
    #[serde(default)]
    include_object: IncludeObject,
}

impl<S: Sync> FromRequestParts<S> for Format {
    type Rejection = Failure;

    async fn from_request_parts(request: &mut Parts, _: &S) -> Result<Self, Failure> {
        let Query(TableQuery { include_object }) = Query::try_from_uri(&request.uri)?;
        let accept = request.headers.get(ACCEPT).and_then(|value| value.to_str().ok());
        negotiate(accept.unwrap_or("*/*"), include_object).ok_or(Failure::NotAcceptable)
    }
}

impl Format {
    pub fn one(self, item: impl Tabular) -> Response {
        match self {
            Self::Table(objects) => {
                table(vec![item], ListMeta::default(), objects, Timestamp::now())
            }
            Self::Json => Json(item).into_response(),
        }
    }
}

/// The first of the caller's choices that can be served.
fn negotiate(accept: &str, objects: IncludeObject) -> Option<Format> {
    accept.split(',').find_map(|choice| {
        let parts: Vec<_> = choice.split(';').map(str::trim).collect();
        let parameter = |prefix| parts.iter().find_map(|part| part.strip_prefix(prefix));
        if !matches!(*parts.first()?, "application/json" | "application/*" | "*/*") {
            return None;
        }
        match ["as=", "g=", "v="].map(parameter) {
            [None, ..] => Some(Format::Json),
            [Some("Table"), Some("meta.k8s.io"), Some("v1")] => Some(Format::Table(objects)),
            _ => None,
        }
    })
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct List<T> {
    api_version: &'static str,
    kind: String,
    metadata: ListMeta,
    #[serde(flatten)]
    contents: T,
}

impl<T> List<T> {
    pub fn of(item_kind: &str, metadata: ListMeta, contents: T) -> Self {
        Self { api_version: API_VERSION, kind: format!("{item_kind}List"), metadata, contents }
    }
}

pub trait Tabular: Serialize + Sized + 'static {
    const COLUMNS: &[Column<Self>];

    fn into_metadata(self) -> ObjectMeta;
}

macro_rules! tabular {
    ($($item:ty => $columns:ident),*) => {$(
        impl Tabular for $item {
            const COLUMNS: &[Column<Self>] = $columns;

            fn into_metadata(self) -> ObjectMeta {
                self.metadata
            }
        }
    )*};
}

tabular!(
    BatchJob => JOB_COLUMNS, Explanation => EXPLANATION_COLUMNS, Machine => MACHINE_COLUMNS,
    Share => SHARE_COLUMNS
);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Table<T> {
    api_version: &'static str,
    kind: &'static str,
    metadata: ListMeta,
    column_definitions: Vec<Value>,
    rows: Vec<Row<T>>,
}

#[derive(Serialize)]
struct Row<T> {
    cells: Vec<String>,
    object: Option<RowObject<T>>,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum RowObject<T> {
    Metadata { api_version: &'static str, kind: &'static str, metadata: Box<ObjectMeta> },
    Whole(T),
}

pub fn table<T: Tabular>(
    items: Vec<T>,
    metadata: ListMeta,
    objects: IncludeObject,
    now: Timestamp,
) -> Response {
    let columns = T::COLUMNS.iter().map(|column| {
        json!({
            "name": column.name,
            "type": "string",
            "format": if column.name == "Name" { "name" } else { "" },
            "description": "",
            "priority": i32::from(column.wide),
        })
    });
    let rows = items.into_iter().map(|item| Row {
        cells: T::COLUMNS.iter().map(|column| column.cell(&item, now)).collect(),
        object: match objects {
            IncludeObject::None => None,
            IncludeObject::Metadata => Some(RowObject::Metadata {
                api_version: META_VERSION,
                kind: "PartialObjectMetadata",
                metadata: item.into_metadata().into(),
            }),
            IncludeObject::Object => Some(RowObject::Whole(item)),
        },
    });
    Json(Table {
        api_version: META_VERSION,
        kind: "Table",
        metadata,
        column_definitions: columns.collect(),
        rows: rows.collect(),
    })
    .into_response()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_choice_that_can_be_served_wins() {
        let format = |accept| negotiate(accept, IncludeObject::None);
        assert_eq!(
            format("application/json;as=Table;v=v1;g=meta.k8s.io,application/json"),
            Some(Format::Table(IncludeObject::None))
        );
        assert_eq!(
            format("application/json;as=Table;v=v1beta1;g=meta.k8s.io, application/json"),
            Some(Format::Json)
        );
        assert_eq!(format("application/vnd.kubernetes.protobuf, */*;q=0.8"), Some(Format::Json));
        assert_eq!(format("application/json;as=PartialObjectMetadata;v=v1;g=meta.k8s.io"), None);
        assert_eq!(format("application/yaml"), None);
    }
}
