//! Downloads over HTTP. One that breaks off goes on where it was, if the file is still the same.

use std::{
    io::{self, Write},
    time::Duration,
};

use reqwest::{
    Client, Response, StatusCode, Url,
    header::{CONTENT_RANGE, ETAG, HeaderValue, IF_RANGE, LAST_MODIFIED, RANGE, RETRY_AFTER},
};
use tokio::time::sleep;

use crate::net::{self, cause};

const PATIENCE: Duration = Duration::from_secs(60);
/// Of tries in a row that bring no data. The pause doubles with each.
const MAX_RETRIES: u32 = 6;
const FIRST_PAUSE: Duration = Duration::from_millis(250);
const LONGEST_ASKED_PAUSE: Duration = Duration::from_secs(60);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the URL is not valid: {0}")]
    BadUrl(String),
    #[error(transparent)]
    Setup(#[from] net::SetupError),
    #[error("{}", cause(.0))]
    Transport(#[from] reqwest::Error),
    #[error("the server answered {status}")]
    Refused { status: StatusCode, retry_after: Option<Duration> },
    #[error("the download broke off after {written} bytes and cannot be resumed: {why}")]
    Truncated { written: u64, why: String },
    #[error("the data cannot be passed on: {0}")]
    Output(#[from] io::Error),
}

impl Error {
    /// The least time to wait before another try; `None` if that would end the same way.
    fn least_pause(&self) -> Option<Duration> {
        match self {
            Self::Transport(it) if it.is_builder() || it.is_redirect() => None,
            Self::Transport(it) => (!net::is_tls_refusal(it)).then_some(Duration::ZERO),
            Self::Refused { status, retry_after } => {
                let is_transient = matches!(status.as_u16(), 408 | 429 | 500 | 502..=504);
                is_transient.then(|| retry_after.unwrap_or_default().min(LONGEST_ASKED_PAUSE))
            }
            _ => None,
        }
    }
}

pub async fn get(url: &str, out: &mut impl Write) -> Result<(), Error> {
    let url = Url::parse(url).map_err(|error| Error::BadUrl(error.to_string()))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err(Error::BadUrl("it must begin with http://, https:// or s3://".into()));
    }
    let client = net::client(PATIENCE)?;
    let mut download = Download { client, url, written: 0, version: None, size: None };
    let mut retries = 0;
    loop {
        let before = download.written;
        let Err(error) = download.go_on(out).await else { return Ok(()) };
        if download.written > before {
            retries = 0;
        }
        let Some(least) = error.least_pause().filter(|_| retries < MAX_RETRIES) else {
            return Err(error);
        };
        if download.written > 0 && download.version.is_none() {
            return Err(download.truncated(error));
        }
        // The jitter keeps a batch's jobs from all coming back at once.
        sleep(least + (FIRST_PAUSE * (1 << retries)).mul_f64(0.5 + fastrand::f64())).await;
        retries += 1;
    }
}

struct Download {
    client: Client,
    url: Url,
    written: u64,
    /// These two are of the file that the written bytes are from.
    version: Option<HeaderValue>,
    size: Option<u64>,
}

impl Download {
    async fn go_on(&mut self, out: &mut impl Write) -> Result<(), Error> {
        let mut response =
            if self.written == 0 { self.begin().await? } else { self.resume().await? };
        while let Some(chunk) = response.chunk().await? {
            out.write_all(&chunk)?;
            self.written += chunk.len() as u64;
        }
        match self.size {
            Some(size) if size != self.written => Err(self.truncated(format!("it has {size}"))),
            _ => Ok(()),
        }
    }

    async fn begin(&mut self) -> Result<Response, Error> {
        let response = self.client.get(self.url.clone()).send().await?;
        if !matches!(response.status(), StatusCode::OK | StatusCode::NO_CONTENT) {
            return Err(refusal(&response));
        }
        (self.version, self.size) = (version(&response), response.content_length());
        Ok(response)
    }

    async fn resume(&self) -> Result<Response, Error> {
        let mut request = self.client.get(self.url.clone());
        if let Some(version) = &self.version {
            request = request.header(IF_RANGE, version);
        }
        let response = request.header(RANGE, format!("bytes={}-", self.written)).send().await?;
        if !response.status().is_success() {
            return Err(refusal(&response));
        }
        let range = response.headers().get(CONTENT_RANGE).map(HeaderValue::as_bytes);
        let is_the_rest = response.status() == StatusCode::PARTIAL_CONTENT
            && range
                .is_some_and(|it| it.starts_with(format!("bytes {}-", self.written).as_bytes()))
            && version(&response).is_none_or(|it| Some(it) == self.version);
        if !is_the_rest {
            return Err(self.truncated("the file has changed, or the server sends no ranges"));
        }
        Ok(response)
    }

    fn truncated(&self, why: impl ToString) -> Error {
        Error::Truncated { written: self.written, why: why.to_string() }
    }
}

/// A weak ETag does not promise the same bytes.
fn version(response: &Response) -> Option<HeaderValue> {
    match response.headers().get(ETAG) {
        Some(tag) if tag.as_bytes().starts_with(b"W/") => None,
        tag => tag.or(response.headers().get(LAST_MODIFIED)).cloned(),
    }
}

fn refusal(response: &Response) -> Error {
    let seconds = response.headers().get(RETRY_AFTER).and_then(|it| it.to_str().ok()?.parse().ok());
    Error::Refused { status: response.status(), retry_after: seconds.map(Duration::from_secs) }
}
