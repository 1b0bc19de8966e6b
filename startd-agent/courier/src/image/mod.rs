//! What an image runs, as its registry or a mirror has it.

mod manifest;
mod reference;
mod registry;
mod secrets;

use std::{io, path::PathBuf, time::Duration};

use kondor_protocol::image_lookup::{
    ImageLookup,
    LookupFailure::{self, Denied, NoPlatform, NotFound, Throttled, Unreachable},
    MAX_LOOKUP_BYTES,
};
use reqwest::Client;
use tokio::time::{Instant, timeout};

use crate::net;
use reference::{Reference, canonical_registry};
use registry::{Registry, Source};
use secrets::Login;

const DEADLINE: Duration = Duration::from_secs(15);

#[derive(clap::Args)]
pub struct Question {
    reference: String,
    /// What is asked before a registry. The registry `*` stands for all that have no other mirror.
    #[arg(long = "mirror", value_name = "REGISTRY=URL", value_parser = mirror)]
    mirrors: Vec<(String, String)>,
    /// A folder with a subfolder for each pull secret.
    #[arg(long, value_name = "DIR")]
    pull_secrets: Option<PathBuf>,
}

fn mirror(text: &str) -> Result<(String, String), &'static str> {
    let (registry, url) = text.split_once('=').ok_or("it must be REGISTRY=URL")?;
    Ok((canonical_registry(registry).into(), url.into()))
}

#[derive(Debug, PartialEq)]
struct Failure {
    cause: LookupFailure,
    detail: String,
}

impl Failure {
    fn new(cause: LookupFailure, detail: impl ToString) -> Self {
        Self { cause, detail: detail.to_string() }
    }

    /// Of several sources' failures, the weightiest decides. One that throttles may have the image
    /// that another lacks, and one that is away says nothing against another's answer.
    fn weight(&self) -> u8 {
        match self.cause {
            Unreachable => 0,
            NotFound | Denied => 1,
            Throttled => 2,
            NoPlatform => 3,
        }
    }

    fn into_json(self) -> serde_json::Result<Vec<u8>> {
        let detail = net::one_line(&self.detail);
        serde_json::to_vec(&ImageLookup::Failed { cause: self.cause, detail })
    }
}

/// An [`ImageLookup`] in at most [`MAX_LOOKUP_BYTES`] of JSON.
pub async fn answer(question: &Question) -> io::Result<Vec<u8>> {
    let found = match look_up(question).await {
        Ok(found) => serde_json::to_vec(&found)?,
        Err(failure) => return Ok(failure.into_json()?),
    };
    if found.len() > MAX_LOOKUP_BYTES {
        let detail = format!("its ENTRYPOINT and CMD do not fit into {MAX_LOOKUP_BYTES} bytes");
        return Ok(Failure::new(Unreachable, detail).into_json()?);
    }
    Ok(found)
}

async fn look_up(question: &Question) -> Result<ImageLookup, Failure> {
    let deadline = Instant::now() + DEADLINE;
    let image: Reference = question.reference.parse().map_err(|it| Failure::new(NotFound, it))?;
    let client = net::client(DEADLINE).map_err(|error| Failure::new(Unreachable, error))?;
    let secrets = question.pull_secrets.as_deref().map(|folder| secrets::read(folder, &image));
    let secrets = secrets.unwrap_or_default();

    let sources = sources(&question.mirrors, &image);
    let (mut failures, mut details) = (Vec::new(), Vec::new());
    for (source, left) in sources.iter().zip((1..=sources.len() as u32).rev()) {
        // One that hangs leaves time for the others.
        let share = deadline.saturating_duration_since(Instant::now()) / left;
        let failure = match timeout(share, ask(&client, source, &image, &secrets.logins)).await {
            Ok(Ok(found)) => return Ok(found),
            Ok(Err(failure)) => failure,
            Err(_) => Failure::new(Unreachable, format!("no answer in {share:.0?}")),
        };
        details.push(format!("{source}: {}", failure.detail));
        failures.push(failure);
    }
    let cause = failures.into_iter().max_by_key(Failure::weight).map_or(Unreachable, |it| it.cause);
    if matches!(cause, Denied | NotFound) {
        details.extend(secrets.faults);
    }
    Err(Failure::new(cause, details.join("; ")))
}

fn sources(mirrors: &[(String, String)], image: &Reference) -> Vec<Source> {
    let has_own = mirrors.iter().any(|(registry, _)| *registry == image.registry);
    let key = if has_own { &image.registry } else { "*" };
    let mirrors = mirrors.iter().filter(|(registry, _)| registry == key);
    mirrors.map(|(_, url)| Source::Mirror(url.clone())).chain([Source::of(image)]).collect()
}

/// As the kubelet does: with each login that matches in turn, or with none if none does.
async fn ask(
    client: &Client,
    source: &Source,
    image: &Reference,
    logins: &[Login],
) -> Result<ImageLookup, Failure> {
    let ask_as =
        async |login| manifest::read(Registry::new(client, source, image, login), image).await;
    let mut answer = ask_as(logins.first()).await;
    for login in logins.iter().skip(1) {
        answer = match answer {
            Err(earlier) if matches!(earlier.cause, Denied | NotFound | Throttled) => {
                let later = ask_as(Some(login)).await;
                later.map_err(|it| std::cmp::max_by_key(earlier, it, Failure::weight))
            }
            settled => return settled,
        };
    }
    answer
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_registrys_own_mirror_or_else_that_for_all_comes_before_it() {
        let mirrors = ["*=http://all", "index.docker.io=http://hub"].map(|it| mirror(it).unwrap());
        let asked = |image: &str| {
            let sources = sources(&mirrors, &image.parse().unwrap());
            sources.iter().map(ToString::to_string).collect::<Vec<_>>()
        };
        assert_eq!(asked("busybox"), ["the mirror http://hub", "registry-1.docker.io"]);
        assert_eq!(asked("a.example/b"), ["the mirror http://all", "a.example"]);
    }

    #[test]
    fn a_failure_always_fits() {
        for character in ["\u{1}", "\"", "𝄞"] {
            let json = Failure::new(Unreachable, character.repeat(9_000)).into_json().unwrap();
            assert!(json.len() <= MAX_LOOKUP_BYTES);
        }
    }
}
