use std::{io, iter};

use http::StatusCode;
use kondor_crds::queue::NOT_QUEUED;
use kube::core::Status;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Usage(&'static str),
    #[error("cannot use the kubeconfig: {0}")]
    Kubeconfig(String),
    #[error("cannot reach the cluster at {server}: {why}")]
    Unreachable { server: String, why: String },
    #[error("{message}")]
    Refused { code: StatusCode, reason: String, message: String },
    #[error("cannot make the request: {0}")]
    Request(#[from] kube::core::request::Error),
    #[error("cannot understand the cluster's answer: {0}")]
    Answer(#[from] serde_json::Error),
    #[error("cannot write the output: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// The queue API always explains itself in a Status. Other text is the API server's, or a proxy's.
    pub fn refusal(code: StatusCode, body: &[u8]) -> Self {
        let Status { reason, message, .. } = serde_json::from_slice(body).unwrap_or_default();
        let text: String = String::from_utf8_lossy(body).trim().chars().take(200).collect();
        let message = match code {
            StatusCode::UNAUTHORIZED if message == "Unauthorized" => {
                "the cluster does not accept your credentials".into()
            }
            _ if !message.is_empty() => message,
            StatusCode::NOT_FOUND => "the cluster lacks Kondor's API: is Kondor installed?".into(),
            StatusCode::SERVICE_UNAVAILABLE => {
                format!("the queue API is unavailable ({text}): is Kondor's operator running?")
            }
            _ => format!("the cluster answered {code}: {text}"),
        };
        Self::Refused { code, reason, message }
    }

    pub fn is_not_queued(&self) -> bool {
        matches!(self, Self::Refused { reason, .. } if reason == NOT_QUEUED)
    }

    /// Something between here and the schedd is down or busy.
    pub fn is_outage(&self) -> bool {
        match self {
            Self::Unreachable { .. } => true,
            Self::Refused { code, .. } => {
                code.is_server_error() || *code == StatusCode::TOO_MANY_REQUESTS
            }
            _ => false,
        }
    }
}

/// The outer errors of an HTTP client name only its layers.
pub fn innermost(error: &dyn std::error::Error) -> String {
    iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
