//! One JobBatch, and the local files that go with it.

use std::{mem::take, path::Path};

use kondor_crds::{InputFile, ItemsFormat, JobBatchSpec};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Additions, Fault,
    inputs::Inputs,
    manifest::Manifest,
    tree::{Entries, Tree},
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
    pub(super) fn new(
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
        let mut inputs = Inputs::new(&folder, additions.follow_links);
        let is_uploaded = spec.job.upload.is_some();
        for (variant, listed) in input_lists(&spec)? {
            let variables = variables.of_inputs_of(variant);
            for input in listed {
                match is_uploaded {
                    true => inputs.keep(input)?,
                    false => inputs.add(input, &folder, &variables)?,
                }
            }
            for text in additions.inputs.iter().chain(stdin) {
                let input = match variables.gives_url(text) {
                    true => InputFile { url: Some(text.clone()), ..InputFile::default() },
                    false if is_uploaded => return Err(Fault::AlreadyUploaded),
                    false => InputFile { path: Some(text.clone()), ..InputFile::default() },
                };
                inputs.add(input, Path::new("."), &variables)?;
            }
            let list = inputs.end_list();
            match variant {
                Some(name) => document["spec"]["variants"][name]["inputs"] = json!(list),
                None if list.is_empty() => {}
                None => document["spec"]["job"]["inputs"] = json!(list),
            }
        }
        let items = items.map(|items| (items.bytes, items.format));
        Ok(Self::with_files(document, spec.access_point.clone(), items, inputs.into_tree()))
    }

    /// For a manifest whose inputs have their paths in the tree already.
    pub fn with_files(
        mut manifest: Value,
        access_point: String,
        items: Option<(Vec<u8>, ItemsFormat)>,
        tree: Tree,
    ) -> Self {
        let entries = tree.into_entries();
        if !entries.is_empty() {
            // A stand-in, so that the API server can check the batch before the files are hashed.
            manifest["spec"]["job"]["upload"] = Sha256::of(&[]).hex().into();
        }
        let items = items.map(|(bytes, format)| {
            let parcel = Parcel::in_memory("the items", bytes);
            manifest["spec"]["itemsFrom"] = json!({"upload": parcel.sha256(), "format": format});
            parcel
        });
        Self { manifest, access_point, items, entries }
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

type InputList<'a> = (Option<&'a str>, Vec<InputFile>);

/// The job's own inputs, and those of each variant that replaces them.
fn input_lists(spec: &JobBatchSpec) -> Result<Vec<InputList<'_>>, Fault> {
    let mut lists = vec![(None, spec.job.inputs.clone())];
    for (name, variant) in &spec.variants {
        let Some(inputs) = variant.0.get("inputs") else { continue };
        let inputs = Option::<Vec<InputFile>>::deserialize(inputs).map_err(|why| {
            Fault::Manifest { origin: format!("spec.variants.{name}.inputs"), why: why.to_string() }
        })?;
        lists.push((Some(name.as_str()), inputs.unwrap_or_default()));
    }
    Ok(lists)
}
