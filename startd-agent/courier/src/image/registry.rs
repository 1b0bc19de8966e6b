//! Reads from one repository by the OCI distribution protocol, and logs in when it is asked to.
//!
//! The `oci-client` crate can't do this here: it panics where the system has no CA bundle.

use std::fmt;

use http_auth::ChallengeRef;
use kondor_protocol::image_lookup::LookupFailure::{Denied, NotFound, Throttled, Unreachable};
use reqwest::{
    Client, RequestBuilder, Response, StatusCode, Url,
    header::{ACCEPT, RETRY_AFTER, WWW_AUTHENTICATE},
};
use serde::Deserialize;

use super::{
    Failure,
    reference::{DOCKER_HUB, Reference},
    secrets::Login,
};
use crate::net::cause;

const DOCKER_HUB_HOST: &str = "registry-1.docker.io";
const MEDIA_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json, */*";
/// The size of manifest that the protocol asks registries to take.
const MAX_DOCUMENT_BYTES: usize = 4 << 20;

pub enum Source {
    /// By its host, over HTTPS.
    Registry(String),
    /// By its URL.
    Mirror(String),
}

impl Source {
    pub fn of(image: &Reference) -> Self {
        let is_hub = image.registry == DOCKER_HUB;
        Self::Registry(if is_hub { DOCKER_HUB_HOST } else { &image.registry }.into())
    }

    fn url(&self, image: &Reference, path: &str) -> String {
        let Reference { registry, repository, .. } = image;
        match self {
            Self::Registry(host) => format!("https://{host}/v2/{repository}/{path}"),
            // `ns` tells a mirror of several registries which is meant, as containerd does.
            Self::Mirror(url) => {
                // A path with `v2` is the API's root, as with containerd's `override_path`.
                let root = url.trim_end_matches('/');
                let has_version = root.split('/').skip(3).any(|part| part == "v2");
                let version = if has_version { "" } else { "/v2" };
                format!("{root}{version}/{repository}/{path}?ns={registry}")
            }
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(host) => formatter.write_str(host),
            Self::Mirror(url) => write!(formatter, "the mirror {url}"),
        }
    }
}

pub struct Registry<'a> {
    client: &'a Client,
    source: &'a Source,
    image: &'a Reference,
    login: Option<&'a Login>,
    proof: Proof,
}

/// What the registry has asked to be shown.
enum Proof {
    Nothing,
    Login,
    Token(String),
}

impl<'a> Registry<'a> {
    pub fn new(
        client: &'a Client,
        source: &'a Source,
        image: &'a Reference,
        login: Option<&'a Login>,
    ) -> Self {
        Self { client, source, image, login, proof: Proof::Nothing }
    }

    /// `path` is below the repository, such as `manifests/latest`.
    pub async fn get(&mut self, path: &str) -> Result<Vec<u8>, Failure> {
        let url = Url::parse(&self.source.url(self.image, path));
        let url = url.map_err(|error| Failure::new(Unreachable, error))?;
        let mut response = self.request(&url).send().await?;
        // A host that a redirect has led to gets no login.
        if response.status() == StatusCode::UNAUTHORIZED && response.url().origin() == url.origin()
        {
            self.proof = self.meet_challenge(&response).await?;
            response = self.request(&url).send().await?;
        }
        self.body(response).await
    }

    fn request(&self, url: &Url) -> RequestBuilder {
        let request = self.client.get(url.clone()).header(ACCEPT, MEDIA_TYPES);
        match &self.proof {
            Proof::Nothing => request,
            Proof::Login => self.with_login(request),
            Proof::Token(token) => request.bearer_auth(token),
        }
    }

    fn with_login(&self, request: RequestBuilder) -> RequestBuilder {
        match self.login {
            Some(Login { user, password }) => request.basic_auth(user, Some(password)),
            None => request,
        }
    }

    async fn meet_challenge(&self, refusal: &Response) -> Result<Proof, Failure> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
        }

        let Some(mut realm) = token_service(refusal) else { return Ok(Proof::Login) };
        if realm.scheme() != "https" && refusal.url().scheme() == "https" && self.login.is_some() {
            return Err(Failure::new(Denied, "it asks for the password to be sent without TLS"));
        }
        if !realm.query_pairs().any(|(name, _)| name == "scope") {
            let scope = format!("repository:{}:pull", self.image.repository);
            realm.query_pairs_mut().append_pair("scope", &scope);
        }
        let grant = self.body(self.with_login(self.client.get(realm)).send().await?).await?;
        // The parser's error could quote a token.
        let grant = serde_json::from_slice::<Grant>(&grant).ok();
        let token = grant.and_then(|it| it.token.filter(|it| !it.is_empty()).or(it.access_token));
        token.map(Proof::Token).ok_or_else(|| Failure::new(Unreachable, "its login gave no token"))
    }

    async fn body(&self, mut response: Response) -> Result<Vec<u8>, Failure> {
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            if body.len() + chunk.len() > MAX_DOCUMENT_BYTES {
                let detail = format!("its answer is larger than {MAX_DOCUMENT_BYTES} bytes");
                return Err(Failure::new(Unreachable, detail));
            }
            body.extend_from_slice(&chunk);
        }
        if response.status().is_success() { Ok(body) } else { Err(self.refusal(&response, &body)) }
    }

    fn refusal(&self, response: &Response, body: &[u8]) -> Failure {
        let document: serde_json::Value = serde_json::from_slice(body).unwrap_or_default();
        let error = &document["errors"][0];
        let cause = match response.status().as_u16() {
            _ if error["code"] == "TOOMANYREQUESTS" => Throttled,
            429 => Throttled,
            // Without the header it may be a proxy in front of nothing, for good.
            503 if response.headers().contains_key(RETRY_AFTER) => Throttled,
            401 | 403 => Denied,
            404 => NotFound,
            _ => Unreachable,
        };
        let mut detail = response.status().to_string();
        detail.extend(error["message"].as_str().map(|message| format!(": {message:.200}")));
        if cause == Denied && self.login.is_none() {
            detail += " (no pull secret matches)";
        }
        Failure { cause, detail }
    }
}

/// Where a `Bearer` challenge says that tokens are given out.
fn token_service(refusal: &Response) -> Option<Url> {
    let headers = refusal.headers().get_all(WWW_AUTHENTICATE).into_iter();
    let ChallengeRef { params, .. } = headers
        .filter_map(|header| http_auth::parse_challenges(header.to_str().ok()?).ok())
        .flatten()
        .find(|challenge| challenge.scheme.eq_ignore_ascii_case("bearer"))?;
    let parameter = |name: &str| {
        let found = params.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.to_unescaped())
    };
    let mut realm = refusal.url().join(&parameter("realm")?).ok()?;
    let terms = ["service", "scope"].map(|name| Some((name, parameter(name)?)));
    realm.query_pairs_mut().extend_pairs(terms.into_iter().flatten());
    Some(realm)
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::new(Unreachable, cause(&error.without_url()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_may_have_a_project_below_the_apis_root() {
        let image = "a.example/tool:1".parse().unwrap();
        for (mirror, root) in
            [("", "/v2"), ("/v2/", "/v2"), ("/cache", "/cache/v2"), ("/v2/hub", "/v2/hub")]
        {
            let url = Source::Mirror(format!("https://mirror{mirror}")).url(&image, "x");
            assert_eq!(url, format!("https://mirror{root}/tool/x?ns=a.example"));
        }
    }
}
