//! From a name, through any index, to the manifest and the configuration for this architecture.

use std::{env, fmt};

use kondor_protocol::image_lookup::{
    ImageLookup,
    LookupFailure::{NoPlatform, Unreachable},
};
use serde::{Deserialize, de::DeserializeOwned};

use super::{
    Failure,
    reference::{Digest, Reference},
    registry::Registry,
};

/// An index may list further indexes.
const MAX_DEPTH: usize = 4;

/// An image's manifest has the first field, and an index the second.
#[derive(Deserialize)]
struct Manifest {
    config: Option<Descriptor>,
    manifests: Option<Vec<Descriptor>>,
}

#[derive(Deserialize)]
struct Descriptor {
    digest: String,
    platform: Option<Platform>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Platform {
    os: String,
    architecture: String,
    variant: Option<String>,
}

#[derive(Deserialize)]
struct Configuration {
    os: Option<String>,
    architecture: Option<String>,
    config: Option<Process>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Process {
    entrypoint: Option<Vec<String>>,
    cmd: Option<Vec<String>>,
}

pub async fn read(mut registry: Registry<'_>, image: &Reference) -> Result<ImageLookup, Failure> {
    let (mut wanted, mut is_for_here) = (image.digest.clone(), false);
    for _ in 0..MAX_DEPTH {
        let name = wanted.as_ref().map_or_else(|| image.tag.clone(), Digest::to_string);
        let text = registry.get(&format!("manifests/{name}")).await?;
        let digest = wanted.unwrap_or_else(|| Digest::of(&text));
        match parse(&text, &digest)? {
            Manifest { manifests: Some(entries), .. } => {
                let entry = choose(&entries)?;
                (wanted, is_for_here) = (Some(entry.digest()?), entry.platform.is_some());
            }
            Manifest { config: Some(config), .. } => {
                let Process { entrypoint, cmd } = process(registry, &config, is_for_here).await?;
                return Ok(ImageLookup::Found {
                    digest: digest.to_string(),
                    entrypoint: entrypoint.unwrap_or_default(),
                    cmd: cmd.unwrap_or_default(),
                });
            }
            _ => return Err(unusable("it is neither an OCI manifest nor Docker's of schema 2")),
        }
    }
    Err(unusable("its indexes are nested too deeply"))
}

/// An index's word counts for more than the configuration's, which cross-builds can get wrong.
async fn process(
    mut registry: Registry<'_>,
    config: &Descriptor,
    is_for_here: bool,
) -> Result<Process, Failure> {
    let digest = config.digest()?;
    let text = registry.get(&format!("blobs/{digest}")).await?;
    let Configuration { os, architecture, config } = parse(&text, &digest)?;
    let [os, architecture] = [os, architecture].map(Option::unwrap_or_default);
    let platform = Platform { os, architecture, variant: None };
    if !is_for_here && !platform.is_here() {
        return Err(no_platform([&platform]));
    }
    Ok(config.unwrap_or_default())
}

/// The plainest build for this architecture, since a digest is pinned for all of its nodes. An entry
/// that names no platform is the last resort.
fn choose(entries: &[Descriptor]) -> Result<&Descriptor, Failure> {
    let possible = entries.iter().filter(|it| it.platform.as_ref().is_none_or(Platform::is_here));
    possible
        .min_by_key(|it| (it.platform.is_none(), it.platform.as_ref().map(|it| &it.variant)))
        .ok_or_else(|| no_platform(entries.iter().filter_map(|it| it.platform.as_ref())))
}

fn parse<T: DeserializeOwned>(text: &[u8], digest: &Digest) -> Result<T, Failure> {
    if !digest.matches(text) {
        return Err(unusable(format!("it does not have the digest {digest}")));
    }
    serde_json::from_slice(text).map_err(unusable)
}

impl Descriptor {
    fn digest(&self) -> Result<Digest, Failure> {
        self.digest.parse().map_err(|_| unusable("it has an invalid digest"))
    }
}

impl Platform {
    fn is_here(&self) -> bool {
        self.os == "linux" && [architecture(), env::consts::ARCH].contains(&&*self.architecture)
    }
}

/// By Go's name for it.
fn architecture() -> &'static str {
    match env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64le",
        same => same,
    }
}

fn no_platform<'a>(offered: impl IntoIterator<Item = &'a Platform>) -> Failure {
    // Attestations are listed as images for an unknown platform.
    let offered = offered.into_iter().filter(|it| it.os != "unknown");
    let offered: Vec<_> = offered.map(|it| format!("{}/{}", it.os, it.architecture)).collect();
    let detail =
        format!("it has no build for linux/{}, only [{}]", architecture(), offered.join(", "));
    Failure::new(NoPlatform, detail)
}

fn unusable(why: impl fmt::Display) -> Failure {
    Failure::new(Unreachable, format!("its answer cannot be used: {why}"))
}
