//! Every way in which a call can fail, and the Status that says so.

use axum::{
    Json,
    extract::rejection::{PathRejection, QueryRejection},
    response::{IntoResponse, Response},
};
use http::StatusCode;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::Status;
use kondor_crds::{
    ads::BadExpression,
    queue::{NOT_QUEUED, NameError, UnavailablePool, UnknownState},
};
use kondor_daemon::link::cause;
use kondor_protocol::{AccessPointName, paths::BadPath};
use tonic::Code;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Failure {
    #[error("the queue API takes calls only through the Kubernetes API server: {0}")]
    Unauthenticated(String),
    #[error("the queue API cannot tell who calls: {0}")]
    NoFrontProxy(String),
    #[error("{0}")]
    Forbidden(String),
    #[error("{0}")]
    BadRequest(String),
    #[error("the queue API has no such route")]
    NoSuchRoute,
    #[error("the request's body is larger than {0} bytes")]
    TooLarge(usize),
    #[error("this route of the queue API does not support {0}")]
    UnsupportedVerb(String),
    #[error("{0} can only be listed")]
    ListOnly(&'static str),
    #[error("{0} cannot be listed: name a JobBatch")]
    GetOnly(&'static str),
    #[error("the queue API answers only with application/json, plain or as a meta.k8s.io/v1 Table")]
    NotAcceptable,
    #[error("there is no JobBatch {name:?} in the namespace {namespace:?}")]
    NoSuchBatch { namespace: String, name: String },
    #[error("there is no AccessPoint {0:?}")]
    NoSuchAccessPoint(String),
    #[error("no Pool selects a node named {0:?}, or was lent one")]
    NoSuchMachine(String),
    #[error("the JobBatch {name:?} is not in the queue: {why}")]
    NotQueued { name: String, why: String },
    /// Waiting will not bring it there.
    #[error("the JobBatch {name:?} cannot run: {why}")]
    CannotRun { name: String, why: String },
    /// A batch lacks the job, a job lacks the attempt, or a spool lacks the file.
    #[error("{0}")]
    Missing(String),
    #[error(
        "the logs and files of the JobBatch {0:?} have expired: it ended longer ago than its \
         AccessPoint's spool.expireAfter"
    )]
    BatchExpired(String),
    /// An upload does not fit what the spool has so far.
    #[error("{0}")]
    Conflict(String),
    /// Forbidden, as with a ResourceQuota: clients take a 429 or a 5xx for a reason to try again.
    #[error("{0}")]
    SpoolFull(String),
    #[error("the list must be started again: {0}")]
    Expired(&'static str),
    #[error("the schedd of the AccessPoint {access_point:?} is unavailable: {why}")]
    ScheddUnavailable { access_point: String, why: String },
    #[error(transparent)]
    NegotiatorUnavailable(#[from] UnavailablePool),
    #[error("the queue API's own call to the Kubernetes API server failed: {0}")]
    ApiServer(String),
    #[error(
        "the queue API has too many such calls under way for this namespace or user: try again"
    )]
    Busy,
    #[error("the queue API ran out of time")]
    Timeout,
}

impl Failure {
    /// What a failed call to a schedd means for the user.
    pub fn of_schedd(access_point: &AccessPointName, status: &tonic::Status) -> Self {
        let message = status.message().to_owned();
        match status.code() {
            Code::InvalidArgument => Self::BadRequest(message),
            Code::NotFound | Code::DataLoss => Self::Missing(message),
            Code::OutOfRange | Code::FailedPrecondition => Self::Conflict(message),
            Code::ResourceExhausted => Self::SpoolFull(message),
            _ => Self::ScheddUnavailable {
                access_point: access_point.to_string(),
                why: cause(status),
            },
        }
    }

    fn code_and_reason(&self) -> (StatusCode, &'static str) {
        match self {
            Self::Unauthenticated(_) => (StatusCode::UNAUTHORIZED, "Unauthorized"),
            Self::Forbidden(_) => (StatusCode::FORBIDDEN, "Forbidden"),
            Self::BadRequest(_) => (StatusCode::BAD_REQUEST, "BadRequest"),
            Self::NoSuchRoute
            | Self::NoSuchBatch { .. }
            | Self::NoSuchMachine(_)
            | Self::NoSuchAccessPoint(_)
            | Self::Missing(_) => (StatusCode::NOT_FOUND, "NotFound"),
            Self::UnsupportedVerb(_) | Self::ListOnly(_) | Self::GetOnly(_) => {
                (StatusCode::METHOD_NOT_ALLOWED, "MethodNotAllowed")
            }
            Self::NotAcceptable => (StatusCode::NOT_ACCEPTABLE, "NotAcceptable"),
            Self::NotQueued { .. } => (StatusCode::CONFLICT, NOT_QUEUED),
            Self::CannotRun { .. } => (StatusCode::CONFLICT, "CannotRun"),
            Self::Conflict(_) => (StatusCode::CONFLICT, "Conflict"),
            Self::TooLarge(_) => (StatusCode::PAYLOAD_TOO_LARGE, "RequestEntityTooLarge"),
            Self::SpoolFull(_) => (StatusCode::FORBIDDEN, "SpoolFull"),
            Self::BatchExpired(_) => (StatusCode::GONE, "Gone"),
            Self::Expired(_) => (StatusCode::GONE, "Expired"),
            Self::NoFrontProxy(_)
            | Self::ScheddUnavailable { .. }
            | Self::NegotiatorUnavailable(_)
            | Self::ApiServer(_) => (StatusCode::SERVICE_UNAVAILABLE, "ServiceUnavailable"),
            Self::Busy => (StatusCode::TOO_MANY_REQUESTS, "TooManyRequests"),
            Self::Timeout => (StatusCode::GATEWAY_TIMEOUT, "Timeout"),
        }
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let (code, reason) = self.code_and_reason();
        tracing::debug!(code = code.as_u16(), failure = ?self, "refused a call to the queue API");
        let status = Status {
            status: Some("Failure".into()),
            code: Some(code.as_u16().into()),
            reason: Some(reason.into()),
            message: Some(self.to_string()),
            ..Status::default()
        };
        // kubectl tries again only if it is told when.
        let retry = matches!(self, Self::Busy).then_some([(http::header::RETRY_AFTER, "1")]);
        (code, retry, Json(status)).into_response()
    }
}

impl From<kube::Error> for Failure {
    fn from(error: kube::Error) -> Self {
        Self::ApiServer(match error {
            kube::Error::Api(status) => status.message,
            error => error.to_string(),
        })
    }
}

macro_rules! bad_request {
    ($($error:ty),*) => {$(
        impl From<$error> for Failure {
            fn from(error: $error) -> Self {
                Self::BadRequest(error.to_string())
            }
        }
    )*};
}

bad_request!(BadExpression, BadPath, NameError, PathRejection, QueryRejection, UnknownState);
