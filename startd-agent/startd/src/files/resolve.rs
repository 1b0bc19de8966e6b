//! Works out which files of a Listing a job gets, and under which names.

use std::collections::BTreeMap;

use kondor_protocol::{
    limits::MAX_LISTED_FILES,
    paths::{self, BadPath},
    v1::{FileEntry, InputFile, input_file::Source},
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadInput {
    #[error(transparent)]
    Path(#[from] BadPath),
    #[error("the input {0:?} is not among the files that were sent; add it, and submit again")]
    Missing(String),
    #[error("the input {0:?} ends with a slash, but is a file")]
    NotAFolder(String),
    #[error("two inputs would both be {0:?} in the job's folder; give one another name")]
    Clash(String),
    #[error("a job may have {MAX_LISTED_FILES} input files at most; pack them")]
    TooMany,
}

type Names<'a> = BTreeMap<String, &'a FileEntry>;

/// By rising name. The listing must be by rising path.
pub fn resolve<'a>(
    listing: &'a [FileEntry],
    inputs: &[InputFile],
) -> Result<Vec<(String, &'a FileEntry)>, BadInput> {
    let (mut names, mut count) = (Names::new(), 0);
    for input in inputs {
        let Some(Source::Path(path)) = &input.source else { continue };
        for (name, file) in resolve_one(listing, path, &input.name)? {
            count += 1;
            if count > MAX_LISTED_FILES {
                return Err(BadInput::TooMany);
            }
            paths::check(&name)?;
            // Two variables may well name one file.
            if names.get(&name).is_some_and(|earlier| !is_same(earlier, file)) {
                return Err(BadInput::Clash(name));
            }
            names.insert(name, file);
        }
    }
    let mut parents =
        names.keys().flat_map(|name| name.match_indices('/').map(|(at, _)| &name[..at]));
    match parents.find(|parent| names.get(*parent).is_some_and(|it| !it.is_folder)) {
        Some(file) => Err(BadInput::Clash(file.to_owned())),
        None => Ok(names.into_iter().collect()),
    }
}

fn resolve_one<'a>(
    listing: &'a [FileEntry],
    given: &str,
    name: &str,
) -> Result<Vec<(String, &'a FileEntry)>, BadInput> {
    let path = given.trim_start_matches("./");
    let (path, wants_contents) = path.strip_suffix('/').map_or((path, false), |path| (path, true));
    paths::check(path)?;
    let name = match name {
        "" if !wants_contents => path.rsplit('/').next().unwrap_or(path),
        name => name,
    };
    let itself = listing.binary_search_by(|file| file.path.as_str().cmp(path));
    let itself = itself.ok().map(|at| &listing[at]);
    let prefix = format!("{path}/");
    let rest = &listing[listing.partition_point(|file| file.path < prefix)..];
    let contents = rest.iter().map_while(|file| {
        let below = file.path.strip_prefix(&prefix)?;
        Some((if name.is_empty() { below.to_owned() } else { format!("{name}/{below}") }, file))
    });
    let mut found: Vec<_> = contents.collect();
    match itself {
        None if found.is_empty() => return Err(BadInput::Missing(given.to_owned())),
        Some(file) if wants_contents && !file.is_folder => {
            return Err(BadInput::NotAFolder(given.to_owned()));
        }
        Some(file) if !name.is_empty() => found.push((name.to_owned(), file)),
        _ => {}
    }
    Ok(found)
}

fn is_same(one: &FileEntry, other: &FileEntry) -> bool {
    (&one.sha256, one.is_executable) == (&other.sha256, other.is_executable)
        || one.is_folder && other.is_folder
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives `NAME=PATH` for each file.
    fn resolved(inputs: &[(&str, &str)]) -> Result<String, BadInput> {
        let entry = |path: &str| {
            let is_folder = path.ends_with("empty");
            let sha256 = if is_folder { String::new() } else { format!("hash of {path}") };
            FileEntry { path: path.into(), sha256, is_folder, ..FileEntry::default() }
        };
        let listing = ["a", "d.txt", "d/a", "d/empty", "d/e/b", "d0", "empty"];
        let mut listing = listing.map(entry);
        listing.sort_by(|one, other| one.path.cmp(&other.path));
        let input = |&(path, name): &(&str, &str)| InputFile {
            source: Some(Source::Path(path.into())),
            name: name.into(),
            ..InputFile::default()
        };
        let files = resolve(&listing, &inputs.iter().map(input).collect::<Vec<_>>())?;
        let files: Vec<_> =
            files.iter().map(|(name, file)| format!("{name}={}", file.path)).collect();
        Ok(files.join(" "))
    }

    #[test]
    fn files_and_folders_get_their_names() {
        for (input, expected) in [
            (("a", ""), "a=a"),
            (("./d/e/b", ""), "b=d/e/b"),
            (("a", "x/y"), "x/y=a"),
            (("d", ""), "d/a=d/a d/e/b=d/e/b d/empty=d/empty"),
            (("d/", ""), "a=d/a e/b=d/e/b empty=d/empty"),
            (("d/e", ""), "e/b=d/e/b"),
            (("d/e", "x"), "x/b=d/e/b"),
            (("d/e/", "x"), "x/b=d/e/b"),
            (("empty", ""), "empty=empty"),
            (("empty/", ""), ""),
        ] {
            assert_eq!(resolved(&[input]).unwrap(), expected);
        }
    }

    #[test]
    fn inputs_may_share_a_name_only_if_they_agree() {
        assert_eq!(resolved(&[("a", ""), ("a", "")]).unwrap(), "a=a");
        assert_eq!(resolved(&[("d/e", "x"), ("a", "x/a")]).unwrap(), "x/a=a x/b=d/e/b");
        for clash in [("d/a", ""), ("d/", ""), ("d", "a"), ("empty", "a")] {
            assert_eq!(resolved(&[("a", ""), clash]), Err(BadInput::Clash("a".into())));
        }
    }

    #[test]
    fn a_path_must_be_listed_and_no_name_may_escape() {
        assert_eq!(resolved(&[("d/x", "")]), Err(BadInput::Missing("d/x".into())));
        assert_eq!(resolved(&[("a/", "")]), Err(BadInput::NotAFolder("a/".into())));
        for input in [("../a", ""), ("/", ""), ("", ""), ("a", "../a"), ("d/", "/etc")] {
            assert!(matches!(resolved(&[input]), Err(BadInput::Path(_))), "{input:?}");
        }
    }
}
