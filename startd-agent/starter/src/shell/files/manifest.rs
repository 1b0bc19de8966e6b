//! Finds what is to be saved in a job's folder.

use std::{
    collections::{BTreeMap, HashMap, btree_map},
    ffi::{OsStr, OsString},
    io::{self, ErrorKind},
    ops::ControlFlow::{self, Break, Continue},
};

use kondor_protocol::{limits::MAX_SAVED_FILES, paths};
use rustix::fs::{FileType, Stat};

use super::{
    Problem,
    folder::{Folder, is_a_link, kind, not_a_file},
};
use crate::invocation::{
    Invocation, Quoted, Url,
    files::{Output, Place, join},
};

/// The files at the top of a job's folder before it ran, where that decides what is saved.
#[derive(Default)]
pub struct Untouched(HashMap<OsString, Stamp>);

type Stamp = [i128; 4];

fn stamp(it: &Stat) -> Stamp {
    [it.st_ino.into(), it.st_size.into(), it.st_mtime.into(), it.st_mtime_nsec.into()]
}

impl Untouched {
    pub(super) fn note(folder: &Folder, invocation: &Invocation) -> Result<Self, Problem> {
        let mut stamps = HashMap::new();
        if invocation.outputs.named.is_none() {
            let noted = folder.list(|name, status| {
                stamps.insert(name.into(), stamp(status));
                Continue(())
            });
            let _ = noted.map_err(Problem::Folder)?;
        }
        Ok(Self(stamps))
    }

    pub fn is_all_of(&self, folder: &Folder) -> bool {
        let stop_at_output = |name: &_, status: &_| {
            if self.is_output(name, status) { Break(()) } else { Continue(()) }
        };
        folder.list(stop_at_output).is_ok_and(|flow| flow.is_continue())
    }

    fn is_output(&self, name: &OsStr, status: &Stat) -> bool {
        kind(status) == FileType::RegularFile && self.0.get(name) != Some(&stamp(status))
    }
}

#[derive(PartialEq)]
pub struct Entry {
    /// In the job's folder.
    pub source: String,
    pub is_remapped: bool,
    /// It has nothing in it that is saved.
    pub is_folder: bool,
}

/// The first of what went wrong, and how much else did.
#[derive(Default)]
pub struct Problems {
    first: Option<Problem>,
    further: usize,
}

impl Problems {
    pub(super) fn add(&mut self, problem: Problem) {
        match self.first {
            None => self.first = Some(problem),
            Some(_) => self.further += 1,
        }
    }

    pub fn summary(&self) -> Option<String> {
        self.first.as_ref().map(|first| match self.further {
            0 => first.to_string(),
            further => format!("{first} (and {further} more)"),
        })
    }
}

/// By where each entry goes.
#[derive(Default)]
pub struct Manifest {
    pub spool: BTreeMap<String, Entry>,
    pub urls: BTreeMap<Url, Entry>,
    pub problems: Problems,
}

impl Manifest {
    pub fn of_changes(folder: &Folder, untouched: &Untouched, place: &Place) -> Self {
        let mut manifest = Self::default();
        let listed = folder.list(|name, status| {
            if untouched.is_output(name, status)
                && let Some(name) = manifest.admit("", name)
            {
                manifest.add(name.into(), place.join(name), false)?;
            }
            Continue(())
        });
        if let Err(error) = listed {
            manifest.problems.add(Problem::Folder(error));
        }
        manifest
    }

    pub fn of_named(folder: &Folder, outputs: &[Output]) -> Self {
        let mut manifest = Self::default();
        let _ = outputs.iter().try_for_each(|output| manifest.add_named(folder, output));
        manifest
    }

    fn add_named(&mut self, folder: &Folder, output: &Output) -> ControlFlow<()> {
        let Output { path, place, is_optional } = output;
        let is_absent =
            |it: &io::Error| matches!(it.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory);
        let problem = match folder.status(path).map(|status| kind(&status)) {
            Ok(FileType::RegularFile) => return self.add(path.clone(), place.clone(), false),
            Ok(FileType::Directory) => return self.add_tree(folder, path, place),
            Ok(FileType::Symlink) => Problem::Read(Quoted::new(path), is_a_link()),
            Ok(_) => Problem::Read(Quoted::new(path), not_a_file()),
            Err(error) if is_absent(&error) && *is_optional => return Continue(()),
            Err(error) if is_absent(&error) => Problem::Missing(Quoted::new(path)),
            Err(error) => Problem::Read(Quoted::new(path), error),
        };
        self.problems.add(problem);
        Continue(())
    }

    fn add_tree(&mut self, root: &Folder, path: &str, place: &Place) -> ControlFlow<()> {
        let mut pending = vec![(path.to_owned(), place.clone())];
        while let Some((path, place)) = pending.pop() {
            let mut is_empty = true;
            let visit = |name: &_, status: &_| {
                let kind = kind(status);
                if matches!(kind, FileType::RegularFile | FileType::Directory)
                    && let Some(name) = self.admit(&path, name)
                {
                    is_empty = false;
                    if kind == FileType::RegularFile {
                        return self.add(join(&path, name), place.join(name), false);
                    }
                    // Each of them comes to at least one entry.
                    self.ensure_room(pending.len())?;
                    pending.push((join(&path, name), place.join(name)));
                }
                Continue(())
            };
            match root.enter(&path).and_then(|folder| folder.list(visit)) {
                Ok(Continue(())) if is_empty => self.add(path, place, true)?,
                Ok(flow) => flow?,
                Err(error) => self.problems.add(Problem::Read(Quoted::new(path), error)),
            }
        }
        Continue(())
    }

    /// The name, if it can travel.
    fn admit<'a>(&mut self, parent: &str, name: &'a OsStr) -> Option<&'a str> {
        let text = name.to_str().ok_or_else(|| Problem::NotText(Quoted::new(name)));
        let checked = text.and_then(|text| Ok(paths::check(&join(parent, text)).map(|()| text)?));
        checked.map_err(|problem| self.problems.add(problem)).ok()
    }

    fn add(&mut self, source: String, place: Place, is_folder: bool) -> ControlFlow<()> {
        self.ensure_room(0)?;
        let added = match place {
            Place::Spool { path, is_remapped } => {
                let entry = Entry { source, is_remapped, is_folder };
                paths::check(&path)
                    .map_err(Problem::from)
                    .and_then(|()| insert(&mut self.spool, path, entry, |path| Quoted::new(path)))
            }
            // S3 has no folders.
            Place::Url(_) if is_folder => Ok(()),
            Place::Url(url) => {
                let entry = Entry { source, is_remapped: false, is_folder };
                insert(&mut self.urls, url, entry, |url| Quoted::new(url.last_part()))
            }
        };
        added.unwrap_or_else(|problem| self.problems.add(problem));
        Continue(())
    }

    fn ensure_room(&mut self, reserved: usize) -> ControlFlow<()> {
        if self.spool.len() + self.urls.len() + reserved < MAX_SAVED_FILES {
            return Continue(());
        }
        self.problems.add(Problem::TooManyOutputs);
        Break(())
    }
}

/// A file may be named twice, as by itself and by its folder.
fn insert<K: Ord>(
    entries: &mut BTreeMap<K, Entry>,
    key: K,
    entry: Entry,
    show: fn(&K) -> Quoted,
) -> Result<(), Problem> {
    match entries.entry(key) {
        btree_map::Entry::Vacant(vacant) => _ = vacant.insert(entry),
        btree_map::Entry::Occupied(taken) if *taken.get() == entry => {}
        btree_map::Entry::Occupied(taken) => return Err(Problem::Clash(show(taken.key()))),
    }
    Ok(())
}
