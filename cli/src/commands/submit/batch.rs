//! One JobBatch, and the local files that go with it.

use std::{mem::take, path::Path};

use kondor_crds::InputFile;
use serde_json::{Value, json};

use super::{
    Additions, Fault,
    inputs::Inputs,
    manifest::Manifest,
    tree::Entries,
    upload::{Cargo, Parcel},
    variables::Variables,
};
use crate::transfer::Sha256;

pub struct Batch {
    pub manifest: Value,
    pub access_point: String,
    items: Option<Parcel>,
    entries: Entries,
}

impl Batch {
    /// Finds the files, and does not read them yet.
    pub fn new(
        manifest: Manifest,
        additions: &Additions,
        stdin: Option<&String>,
    ) -> Result<Self, Fault> {
        let Manifest { mut document, spec, folder } = manifest;
        if let Some(name) = &additions.name {
            document["metadata"]["name"] = name.as_str().into();
            document["metadata"].as_object_mut().and_then(|it| it.remove("generateName"));
        }
        if super::name_of(&document).is_empty() {
            return Err(Fault::Unnamed);
        }
        let has_items = spec.items.is_some() || spec.matrix.is_some() || spec.items_from.is_some();
        if has_items && additions.items.is_given() {
            return Err(Fault::ItemsTwice);
        }
        let items = additions.items.read()?;

        let variables = Variables::new(&spec, items.as_ref().map(|items| &items.table))?;
        let mut inputs = Inputs::new(&folder, &variables, additions.follow_links);
        let is_uploaded = spec.job.upload.is_some();
        for input in &spec.job.inputs {
            match is_uploaded {
                true => inputs.keep(input.clone())?,
                false => inputs.add(input.clone(), &folder)?,
            }
        }
        for text in additions.inputs.iter().chain(stdin) {
            let input = match variables.gives_url(text) {
                true => InputFile { url: Some(text.clone()), ..InputFile::default() },
                false if is_uploaded => return Err(Fault::AlreadyUploaded),
                false => InputFile { path: Some(text.clone()), ..InputFile::default() },
            };
            inputs.add(input, Path::new("."))?;
        }
        let (inputs, entries) = inputs.finish();

        if !inputs.is_empty() {
            document["spec"]["job"]["inputs"] = json!(inputs);
        }
        if !entries.is_empty() {
            // A stand-in, so that the API server can check the batch before the files are hashed.
            document["spec"]["job"]["upload"] = Sha256::of(&[]).hex().into();
        }
        let items = items.map(|items| {
            let parcel = Parcel::in_memory("the items", items.bytes);
            document["spec"]["itemsFrom"] =
                json!({"upload": parcel.sha256(), "format": items.format});
            parcel
        });
        Ok(Self { manifest: document, access_point: spec.access_point, items, entries })
    }

    pub fn namespace(&self) -> Option<&str> {
        self.manifest["metadata"]["namespace"].as_str()
    }

    pub fn has_files(&self) -> bool {
        self.items.is_some() || !self.entries.is_empty()
    }

    /// Hashes the files and hands them over, which completes the manifest.
    pub async fn pack(&mut self) -> Result<Cargo, Fault> {
        let cargo = Cargo::pack(self.items.take(), take(&mut self.entries)).await?;
        if let Some(listing) = cargo.listing() {
            self.manifest["spec"]["job"]["upload"] = listing.into();
        }
        Ok(cargo)
    }
}
