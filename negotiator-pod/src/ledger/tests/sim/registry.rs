//! Images, in a registry and on the nodes.

use std::collections::{BTreeMap, BTreeSet};

use kondor_protocol::image_lookup::{ImageLookup, LookupFailure};

use super::Node;
use crate::{
    ledger::facts::{Phase, Trouble, TroubleKind},
    reference,
};

/// That of a job which names none. Every negotiator has seen it run.
pub const FAMILIAR_IMAGE: &str = "image:1";

pub struct Registry {
    /// The version that each name stands for.
    pub tags: BTreeMap<String, u32>,
    /// The digests that it no longer has.
    pub purged: BTreeSet<String>,
    pub lacks_architecture: Option<&'static str>,
    /// What it answers to everything.
    pub refusal: Option<LookupFailure>,
    /// The runtime can't start any container.
    pub is_unstartable: bool,
    /// How long a pull that succeeds takes.
    pub pull_seconds: u64,
    pub pulls: usize,
    pub lookups: usize,
}

impl Default for Registry {
    fn default() -> Self {
        Self {
            tags: [(FAMILIAR_IMAGE.into(), 1)].into(),
            purged: BTreeSet::new(),
            lacks_architecture: None,
            refusal: None,
            is_unstartable: false,
            pull_seconds: 0,
            pulls: 0,
            lookups: 0,
        }
    }
}

impl Registry {
    pub fn push(&mut self, image: &str, version: u32) {
        self.tags.insert(image.into(), version);
    }

    fn resolve(&self, image: &str, node: &Node) -> Result<String, LookupFailure> {
        let architecture = node.facts.architecture();
        self.refusal.map_or(Ok(()), Err)?;
        let by_tag = || Some(format!("v{}-{architecture}", self.tags.get(image)?));
        let digest = reference::digest(image).map(String::from).or_else(by_tag);
        match digest.filter(|it| !self.purged.contains(it)) {
            None => Err(LookupFailure::NotFound),
            _ if self.lacks_architecture == Some(architecture) => Err(LookupFailure::NoPlatform),
            Some(digest) => Ok(digest),
        }
    }

    pub fn look_up(&mut self, image: &str, node: &Node) -> ImageLookup {
        self.lookups += 1;
        match self.resolve(image, node) {
            Ok(digest) => {
                let entrypoint = vec![format!("run-{digest}")];
                ImageLookup::Found { digest, entrypoint, cmd: vec!["all".into()] }
            }
            Err(cause) => ImageLookup::Failed { cause, detail: format!("{cause:?}") },
        }
    }

    /// The ID that the node's runtime gives the image, or else the pod's phase.
    pub fn pull(&mut self, image: &str, node: &Node) -> Result<String, Phase> {
        let stuck = |kind, message: String| Phase::Stuck(Trouble { kind, message });
        if self.is_unstartable {
            return Err(stuck(TroubleKind::CannotStart, "could not start".into()));
        } else if let Some(id) = node.images.get(image) {
            return Ok(id.clone());
        }
        self.pulls += 1;
        let digest = self.resolve(image, node);
        let digest = if node.is_offline { Err(LookupFailure::Unreachable) } else { digest };
        digest.map(|it| reference::with_digest(image, &it)).map_err(|cause| {
            let kind = match cause {
                LookupFailure::Throttled => TroubleKind::Throttled,
                LookupFailure::NoPlatform => TroubleKind::NoPlatform,
                _ => TroubleKind::NotPulled,
            };
            stuck(kind, format!("could not pull {image}: {cause:?}"))
        })
    }
}
