//! Takes one set of files from a slot, piece by piece, and checks it.

use std::collections::BTreeMap;

use kondor_protocol::{
    limits::MAX_SAVED_FILES,
    paths,
    v1::{End, FileEntry, Piece, piece::Piece as Kind},
};
use ring::digest::{Context, SHA256};

use crate::{Error, contents::Draft, store::saves::SavedFile};

/// A row with its hash, less its path, and with the slack of its page.
const ROW_BYTES: u64 = 256;

pub struct Intake {
    pub draft: Draft,
    pub files: BTreeMap<String, SavedFile>,
    pub has_ended: bool,
    open: Option<(SavedFile, Context)>,
}

pub fn data_bytes(pieces: &[Piece]) -> u64 {
    let length = |piece: &Piece| match &piece.piece {
        Some(Kind::Data(data)) => data.len() as u64,
        _ => 0,
    };
    pieces.iter().map(length).sum()
}

/// What the rows of the files and folders take, so that empty ones are not free.
pub fn entry_bytes(pieces: &[Piece]) -> u64 {
    let length = |piece: &Piece| match &piece.piece {
        Some(Kind::Begin(entry)) => ROW_BYTES + entry.path.len() as u64,
        _ => 0,
    };
    pieces.iter().map(length).sum()
}

impl Intake {
    pub fn new(draft: Draft) -> Self {
        Self { draft, files: BTreeMap::new(), has_ended: false, open: None }
    }

    /// Blocks only as its draft does. After the end, the draft is ready to be kept.
    pub fn take(mut self, pieces: Vec<Piece>) -> Result<Self, Error> {
        for Piece { piece } in pieces {
            match (piece.filter(|_| !self.has_ended), self.open.take()) {
                (Some(Kind::End(End { error, .. })), _) if !error.is_empty() => {
                    return Err(Error::Invalid(error));
                }
                (Some(Kind::Begin(entry)), None) => self.begin(entry)?,
                (Some(Kind::Data(data)), Some((file, mut hash))) => {
                    hash.update(&data);
                    self.draft.append(&data)?;
                    self.open = Some((file, hash));
                }
                (Some(Kind::Sha256(sha256)), Some((file, hash))) => {
                    self.finish(file, hash, sha256)?;
                }
                (Some(Kind::End(_)), None) => {
                    self.draft.sync()?;
                    self.has_ended = true;
                }
                _ => return Err(Error::Invalid("the pieces of a save are out of order".into())),
            }
        }
        Ok(self)
    }

    fn begin(&mut self, entry: FileEntry) -> Result<(), Error> {
        paths::check(&entry.path)?;
        let entry = FileEntry { size: 0, sha256: String::new(), ..entry };
        let file = SavedFile { entry, start: self.draft.length() };
        if file.entry.is_folder {
            return self.add(file);
        }
        self.open = Some((file, Context::new(&SHA256)));
        Ok(())
    }

    fn finish(&mut self, mut file: SavedFile, hash: Context, sha256: String) -> Result<(), Error> {
        if hex::encode(hash.finish()) != sha256 {
            return Err(Error::Invalid(format!("{:?} was damaged on its way", file.entry.path)));
        }
        file.entry.size = self.draft.length() - file.start;
        file.entry.sha256 = sha256;
        self.add(file)
    }

    fn add(&mut self, file: SavedFile) -> Result<(), Error> {
        let path = &file.entry.path;
        let why = match self.files.get(path) {
            Some(earlier) if earlier.entry == file.entry => return Ok(()),
            Some(_) => format!("two files would be saved as {path:?}; give one another `to`"),
            None if self.files.len() == MAX_SAVED_FILES => {
                format!("a job may save {MAX_SAVED_FILES} files at most; pack them")
            }
            None => {
                self.files.insert(path.clone(), file);
                return Ok(());
            }
        };
        Err(Error::Invalid(why))
    }
}
