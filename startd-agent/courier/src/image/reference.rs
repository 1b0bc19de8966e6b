//! The name of an image, `[REGISTRY/]REPOSITORY[:TAG][@DIGEST]`, with Docker's defaults.

use std::{fmt, str::FromStr};

use ring::digest::{Algorithm, SHA256, SHA384, SHA512, digest};

pub const DOCKER_HUB: &str = "docker.io";
pub const DOCKER_HUB_INDEX: &str = "index.docker.io";
const MAX_REPOSITORY_LENGTH: usize = 255;
const MAX_TAG_LENGTH: usize = 128;

#[derive(Debug, PartialEq, thiserror::Error)]
#[error("the image's name has an invalid {0}")]
pub struct BadReference(&'static str);

/// Each part can be put into a URL as it is.
#[derive(Debug, PartialEq)]
pub struct Reference {
    pub registry: String,
    pub repository: String,
    pub tag: String,
    /// It overrules the tag.
    pub digest: Option<Digest>,
}

impl FromStr for Reference {
    type Err = BadReference;

    fn from_str(text: &str) -> Result<Self, BadReference> {
        let (text, digest) = match text.split_once('@') {
            Some((text, digest)) => (text, Some(digest.parse()?)),
            None => (text, None),
        };
        let (registry, text) = match text.split_once('/') {
            Some((first, rest)) if is_host(first) => (canonical_registry(first), rest),
            _ => (DOCKER_HUB, text),
        };
        let (repository, tag) = text.split_once(':').unwrap_or((text, "latest"));
        if !is_registry(registry) {
            return Err(BadReference("registry"));
        }
        if repository.len() > MAX_REPOSITORY_LENGTH || !repository.split('/').all(is_component) {
            return Err(BadReference(
                "repository: use lower-case letters, digits, '.', '_' and '-'",
            ));
        }
        if !is_tag(tag) {
            return Err(BadReference("tag"));
        }
        let is_official = registry == DOCKER_HUB && !repository.contains('/');
        let repository = format!("{}{repository}", if is_official { "library/" } else { "" });
        Ok(Self { registry: registry.into(), repository, tag: tag.into(), digest })
    }
}

pub fn canonical_registry(name: &str) -> &str {
    if name == DOCKER_HUB_INDEX { DOCKER_HUB } else { name }
}

/// Whether the first part of a name is meant as a registry, and not as a user of Docker Hub.
fn is_host(part: &str) -> bool {
    part == "localhost" || part.contains(|it: char| matches!(it, '.' | ':' | 'A'..='Z'))
}

fn is_registry(text: &str) -> bool {
    text.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '[')
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-:[]".contains(&byte))
}

fn is_component(text: &str) -> bool {
    let is_plain = |it: char| matches!(it, 'a'..='z' | '0'..='9');
    let is_separator = |it: &str| matches!(it, "." | "_" | "__") || it.chars().all(|it| it == '-');
    text.starts_with(is_plain) && text.ends_with(is_plain) && text.split(is_plain).all(is_separator)
}

fn is_tag(text: &str) -> bool {
    (1..=MAX_TAG_LENGTH).contains(&text.len())
        && !text.starts_with(['.', '-'])
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte))
}

/// Such as `sha256:…`.
#[derive(Clone, Debug, PartialEq)]
pub struct Digest {
    name: &'static str,
    algorithm: &'static Algorithm,
    hash: Vec<u8>,
}

impl Digest {
    pub fn of(content: &[u8]) -> Self {
        Self { name: "sha256", algorithm: &SHA256, hash: digest(&SHA256, content).as_ref().into() }
    }

    pub fn matches(&self, content: &[u8]) -> bool {
        digest(self.algorithm, content).as_ref() == self.hash
    }
}

impl FromStr for Digest {
    type Err = BadReference;

    fn from_str(text: &str) -> Result<Self, BadReference> {
        let algorithms = [("sha256", &SHA256), ("sha384", &SHA384), ("sha512", &SHA512)];
        let parse = |(name, algorithm): (&'static str, &'static Algorithm)| {
            let hash = hex::decode(text.strip_prefix(name)?.strip_prefix(':')?).ok()?;
            (hash.len() == algorithm.output_len()).then_some(Self { name, algorithm, hash })
        };
        algorithms.into_iter().find_map(parse).ok_or(BadReference("digest"))
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.name, hex::encode(&self.hash))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_left_out_has_dockers_defaults() {
        for (text, parts) in [
            ("busybox", ["docker.io", "library/busybox", "latest"]),
            ("index.docker.io/busybox:1.36", ["docker.io", "library/busybox", "1.36"]),
            ("ada/my__tool--2", ["docker.io", "ada/my__tool--2", "latest"]),
            ("localhost/a", ["localhost", "a", "latest"]),
            ("registry:5000/a/b.c:V_1", ["registry:5000", "a/b.c", "V_1"]),
            ("[::1]:5000/a", ["[::1]:5000", "a", "latest"]),
        ] {
            let Reference { registry, repository, tag, digest } = text.parse().unwrap();
            assert_eq!(([registry, repository, tag], digest), (parts.map(String::from), None));
        }
        let digest = Digest::of(b"");
        let pinned: Reference = format!("a.example/b:1@{digest}").parse().unwrap();
        assert_eq!(pinned.digest, Some(digest));
    }

    #[test]
    fn a_name_holds_nothing_that_a_url_would_read() {
        for text in [
            "",
            "Busybox",
            "a/../b",
            "a//b",
            "a..b",
            "a:",
            "a:..",
            "a:b/c:d:e",
            "a:1?b",
            "a.b#/c",
            "../a",
            "a@sha256:12",
            "a@md5:00",
            "u@a.example/b",
            "a b",
        ] {
            assert!(text.parse::<Reference>().is_err(), "{text}");
        }
    }
}
