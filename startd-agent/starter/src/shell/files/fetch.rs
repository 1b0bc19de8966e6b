//! Brings a job's inputs, and then its checkpoint over them.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Write},
    time::{Duration, SystemTime},
};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    paths,
    v1::{piece::Piece, transfer::Transfer},
};

use super::{
    Errand, Kit, Problem, Sha256,
    folder::Folder,
    link::{Connection, Exchange, out_of_turn},
    manifest::Untouched,
};
use crate::invocation::{
    Quoted, Url,
    files::{UrlInput, join},
};

/// An input is dated back. File times are coarse, and a quick job's change could go unseen.
const INPUT_AGE: Duration = Duration::from_secs(2);
/// Longer than any key that S3 takes.
const MAX_KEY_BYTES: u64 = 2048;

impl Errand<'_> {
    pub(super) fn fetch(&self, kit: &mut Kit) -> Result<(), Problem> {
        let inputs = &self.invocation.inputs;
        let folder = Folder::open(&self.site.scratch, &self.invocation.folder);
        let folder = folder.map_err(Problem::Folder)?;
        let dated = SystemTime::now().checked_sub(INPUT_AGE);
        let target = Target { folder: &folder, dated };
        if let Some(uploaded) = &inputs.uploaded {
            let request = Transfer::Inputs(uploaded.clone());
            self.exchange(&mut kit.connection, request, |link| target.receive(link, || {}))?;
        }
        for UrlInput { url, name, sha256 } in &inputs.urls {
            if url.is_prefix() {
                self.download_all(url, name, target)?;
                continue;
            }
            let found = self.download(url, name, target)?;
            if let Some(expected) = sha256.as_ref().filter(|it| **it != found) {
                let (url, expected) = (url.clone(), Quoted::new(expected));
                return Err(Problem::WrongHash { url, found, expected });
            }
        }
        kit.untouched = Untouched::note(&folder, self.invocation)?;
        inputs.checkpoint.map_or(Ok(()), |it| self.restore(it, &folder, &mut kit.connection))
    }

    fn restore(
        &self,
        attempt: u32,
        folder: &Folder,
        connection: &mut Option<Connection>,
    ) -> Result<(), Problem> {
        let (mut was_begun, mut is_empty) = (false, true);
        self.exchange(connection, Transfer::Restore(attempt), |link| {
            is_empty = true;
            Target { folder, dated: None }.receive(link, || (was_begun, is_empty) = (true, false))
        })?;
        if was_begun && is_empty {
            // Part of it is in the folder, so the job must begin anew in a clean one.
            return Err(Problem::Outage("its checkpoint went while it was being restored".into()));
        }
        Ok(())
    }

    /// Gives the hash of what came.
    fn download(&self, url: &Url, name: &str, target: Target) -> Result<String, Problem> {
        let failed = |error| Problem::Fetch(url.clone(), error);
        let mut file = target.create(name, false)?;
        let mut courier = self.courier("get", url).map_err(failed)?;
        let mut buffer = vec![0; MAX_CHUNK_BYTES];
        loop {
            match courier.read(&mut buffer).map_err(failed)? {
                0 => return courier.finish().map_err(failed).and_then(|()| file.finish()),
                length => file.write(&buffer[..length])?,
            }
        }
    }

    fn download_all(&self, prefix: &Url, name: &str, target: Target) -> Result<(), Problem> {
        let failed = |error| Problem::Fetch(prefix.clone(), error);
        let mut keys = BufReader::new(self.courier("list", prefix).map_err(failed)?);
        let mut is_empty = true;
        while let Some(key) = next_key(&mut keys).map_err(failed)? {
            is_empty = false;
            match key.strip_suffix('/') {
                // Some tools mark a folder with an empty object.
                Some(folder) => target.make_folder(&join(name, folder))?,
                None if key.is_empty() => {}
                None => drop(self.download(&prefix.join(&key), &join(name, &key), target)?),
            }
        }
        keys.into_inner().finish().map_err(failed)?;
        if is_empty { Err(Problem::EmptyPrefix(prefix.clone())) } else { Ok(()) }
    }
}

fn next_key(keys: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut key = Vec::new();
    keys.take(MAX_KEY_BYTES).read_until(0, &mut key)?;
    match key.pop() {
        None => Ok(None),
        Some(0) => String::from_utf8(key).map(Some).map_err(io::Error::other),
        Some(_) => Err(io::Error::other("a key is too long, or the list broke off")),
    }
}

#[derive(Clone, Copy)]
struct Target<'a> {
    folder: &'a Folder,
    dated: Option<SystemTime>,
}

impl Target<'_> {
    fn receive(self, link: &mut Exchange, mut on_entry: impl FnMut()) -> Result<(), Problem> {
        while let Some(piece) = link.receive()? {
            let Piece::Begin(entry) = piece else { return Err(out_of_turn()) };
            on_entry();
            if entry.is_folder {
                self.make_folder(&entry.path)?;
                continue;
            }
            let mut file = self.create(&entry.path, entry.is_executable)?;
            let expected = loop {
                match link.receive()? {
                    Some(Piece::Data(data)) => file.write(&data)?,
                    Some(Piece::Sha256(hash)) => break hash,
                    _ => return Err(out_of_turn()),
                }
            };
            if file.finish()? != expected {
                return Err(Problem::Damaged(Quoted::new(entry.path)));
            }
        }
        Ok(())
    }

    fn make_folder(self, path: &str) -> Result<(), Problem> {
        paths::check(path)?;
        self.folder.make_folder(path).map_err(unwritable(path))
    }

    fn create(self, path: &str, is_executable: bool) -> Result<Arrival<'_>, Problem> {
        paths::check(path)?;
        let file = self.folder.create(path, is_executable).map_err(unwritable(path))?;
        Ok(Arrival { path, file, hash: Sha256::new(), dated: self.dated })
    }
}

struct Arrival<'a> {
    path: &'a str,
    file: File,
    hash: Sha256,
    dated: Option<SystemTime>,
}

impl Arrival<'_> {
    fn write(&mut self, data: &[u8]) -> Result<(), Problem> {
        self.hash.add(data);
        self.file.write_all(data).map_err(unwritable(self.path))
    }

    /// Gives the hash of what was written.
    fn finish(self) -> Result<String, Problem> {
        if let Some(time) = self.dated {
            self.file.set_modified(time).map_err(unwritable(self.path))?;
        }
        Ok(self.hash.into_hex())
    }
}

fn unwritable(path: &str) -> impl Fn(io::Error) -> Problem {
    move |error| Problem::Write(Quoted::new(path), error)
}
