//! Which files a job takes and leaves, with every name checked.

use std::path::PathBuf;

use kondor_protocol::{
    paths::{self, BadPath},
    v1::{FetchInputs, Files, InputFile, OutputFile, input_file::Source},
};

use super::Url;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadName {
    #[error(transparent)]
    Path(#[from] BadPath),
    #[error("it has neither a path nor a URL")]
    NoSource,
    #[error("{0} is not an http, https or s3 URL")]
    NotReadable(Url),
    #[error("{0} is not an s3 URL")]
    NotWritable(Url),
    #[error("{0} does not end in a file's name, so give it a `name`")]
    Nameless(Url),
    #[error("{0} stands for many files, so it can't have a sha256")]
    HashOfMany(Url),
}

/// The texts in which `$(name)` is expanded.
pub(super) fn expandable(files: &mut Files) -> impl Iterator<Item = &mut String> {
    let inputs = files.inputs.iter_mut().flat_map(|input| {
        let source = input.source.as_mut().map(|(Source::Path(text) | Source::Url(text))| text);
        source.into_iter().chain([&mut input.name, &mut input.sha256])
    });
    let outputs = files.outputs.iter_mut().flat_map(|outputs| &mut outputs.files);
    inputs
        .chain(outputs.flat_map(|output| [&mut output.path, &mut output.to]))
        .chain(&mut files.checkpoint_paths)
        .chain([&mut files.stdin, &mut files.output_destination])
        .filter(|text| text.contains('$'))
}

#[derive(Debug, PartialEq)]
pub struct Inputs {
    pub uploaded: Option<FetchInputs>,
    pub urls: Vec<UrlInput>,
    /// The attempt that saved it.
    pub checkpoint: Option<u32>,
    pub stdin: Option<Stdin>,
}

#[derive(Debug, PartialEq)]
pub struct UrlInput {
    pub url: Url,
    /// Empty: the job's folder itself.
    pub name: String,
    pub sha256: Option<String>,
}

#[derive(Debug, PartialEq)]
pub enum Stdin {
    Absolute(PathBuf),
    InFolder(String),
}

impl Inputs {
    pub(super) fn new(files: &Files, checkpoint_attempt: u32) -> Result<Self, BadName> {
        let (mut inputs, mut urls) = (Vec::new(), Vec::new());
        for input in &files.inputs {
            let name = if input.name.is_empty() { "" } else { checked(&input.name)? };
            match input.source.as_ref().ok_or(BadName::NoSource)? {
                Source::Path(_) => inputs.push(InputFile { name: name.into(), ..input.clone() }),
                Source::Url(url) => urls.push(UrlInput::new(Url::new(url), name, &input.sha256)?),
            }
        }
        let stdin = match files.stdin.as_str() {
            "" => None,
            path if path.starts_with('/') => Some(Stdin::Absolute(path.into())),
            path => Some(Stdin::InFolder(checked(path)?.into())),
        };
        Ok(Self {
            uploaded: (!inputs.is_empty())
                .then(|| FetchInputs { upload: files.upload.clone(), inputs }),
            urls,
            checkpoint: (checkpoint_attempt > 0).then_some(checkpoint_attempt),
            stdin,
        })
    }

    pub fn need_a_transfer(&self) -> bool {
        self.uploaded.is_some() || !self.urls.is_empty() || self.checkpoint.is_some()
    }
}

impl UrlInput {
    fn new(url: Url, name: &str, sha256: &str) -> Result<Self, BadName> {
        if !url.is_http() && !url.is_s3() {
            return Err(BadName::NotReadable(url));
        }
        let sha256 = (!sha256.is_empty()).then(|| sha256.to_ascii_lowercase());
        if url.is_prefix() && sha256.is_some() {
            return Err(BadName::HashOfMany(url));
        }
        let name = match (name, url.last_part()) {
            ("", "") if url.is_prefix() => "",
            ("", "") => return Err(BadName::Nameless(url)),
            ("", last) => checked(last)?,
            (name, _) => name,
        };
        Ok(Self { name: name.into(), url, sha256 })
    }
}

#[derive(Debug, PartialEq)]
pub struct Outputs {
    /// Absent: the files at the top of the job's folder that it made or changed.
    pub named: Option<Vec<Output>>,
    /// Where the job's folder is mirrored.
    pub place: Place,
    pub checkpoint: Vec<Output>,
}

/// A file or a folder.
#[derive(Debug, PartialEq)]
pub struct Output {
    pub path: String,
    pub place: Place,
    pub is_optional: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Place {
    Spool { path: String, is_remapped: bool },
    Url(Url),
}

impl Place {
    const OWN: Self = Self::Spool { path: String::new(), is_remapped: false };
    /// Shared by all the jobs of a batch.
    const SHARED: Self = Self::Spool { path: String::new(), is_remapped: true };

    pub fn join(&self, below: &str) -> Self {
        match self {
            Self::Spool { path, is_remapped } => {
                Self::Spool { path: join(path, below), is_remapped: *is_remapped }
            }
            Self::Url(url) => Self::Url(url.join(below)),
        }
    }

    fn s3(url: &str) -> Result<Self, BadName> {
        let url = Url::new(url);
        if url.is_s3() { Ok(Self::Url(url)) } else { Err(BadName::NotWritable(url)) }
    }
}

impl Outputs {
    pub(super) fn new(files: &Files, index: u32) -> Result<Self, BadName> {
        let (own, shared) = if files.output_destination.is_empty() {
            (Place::OWN, Place::SHARED)
        } else {
            let destination = Place::s3(&files.output_destination)?;
            (destination.join(&index.to_string()), destination)
        };
        let named = files.outputs.as_ref().map(|outputs| {
            outputs.files.iter().map(|output| Output::new(output, &own, &shared)).collect()
        });
        let checkpoint = files.checkpoint_paths.iter().map(|path| {
            let path = checked(path)?;
            Ok(Output { path: path.into(), place: Place::OWN.join(path), is_optional: true })
        });
        Ok(Self {
            named: named.transpose()?,
            place: own,
            checkpoint: checkpoint.collect::<Result<_, BadName>>()?,
        })
    }
}

impl Output {
    fn new(output: &OutputFile, own: &Place, shared: &Place) -> Result<Self, BadName> {
        let path = checked(&output.path)?;
        let mut place = match output.to.as_str() {
            "" => own.join(path),
            url if url.contains("://") => Place::s3(url)?,
            to => shared.join(checked(to)?),
        };
        if output.to.ends_with('/') {
            place = place.join(path.rsplit('/').next().unwrap_or(path));
        }
        Ok(Self { path: path.into(), place, is_optional: output.is_optional })
    }
}

/// `folder` may be empty.
pub fn join(folder: &str, below: &str) -> String {
    if folder.is_empty() { below.into() } else { format!("{folder}/{below}") }
}

/// A folder's name may have a final slash.
fn checked(path: &str) -> Result<&str, BadPath> {
    let path = path.strip_suffix('/').filter(|it| !it.is_empty()).unwrap_or(path);
    paths::check(path).map(|()| path)
}
