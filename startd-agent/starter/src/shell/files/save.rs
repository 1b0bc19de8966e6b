//! Sends a job's outputs or its checkpoint.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, ErrorKind, Read},
    os::unix::fs::MetadataExt,
};

use kondor_protocol::{
    limits::MAX_CHUNK_BYTES,
    v1::{End, FileEntry, Saved, piece::Piece, transfer::Transfer},
};

use super::{
    Errand, Kit, Problem, Sha256,
    folder::Folder,
    link::{Exchange, out_of_turn},
    manifest::{Entry, Manifest, Untouched},
    whole_logs::WholeLogs,
};
use crate::{
    invocation::{Quoted, Url},
    slot::Saving,
};

impl Errand<'_> {
    pub(super) fn save(&self, what: Saved, kit: &mut Kit) -> Saving {
        let failed = |problem| Saving::Done { is_in_spool: false, problem: Some(problem) };
        let (folder, mut manifest) = match self.survey(what, &kit.untouched) {
            Ok(found) => found,
            Err(error) => return failed(Problem::Folder(error).to_string()),
        };
        let none = WholeLogs::default();
        let logs = if what == Saved::Outputs { &kit.logs } else { &none };
        logs.add_to(&mut manifest);
        let Manifest { spool, urls, mut problems } = manifest;
        // A part of a checkpoint would replace a whole one.
        if what == Saved::Checkpoint
            && let Some(problem) = problems.summary()
        {
            return failed(problem);
        }

        let stored = (!spool.is_empty()).then(|| {
            let request = Transfer::Save(what.into());
            self.exchange(&mut kit.connection, request, |link| {
                send_set(link, &folder, logs, &spool)
            })
        });
        let is_in_spool = matches!(stored, Some(Ok(())));
        // One failure ends the uploads: the next would mostly be the same, and as slow to come.
        let sent =
            urls.iter().try_for_each(|(url, entry)| self.upload(url, &folder, &entry.source));
        for problem in stored.into_iter().chain([sent]).filter_map(Result::err) {
            if self.leash.is_cut() {
                return Saving::Interrupted(Problem::Abandoned.to_string());
            }
            problems.add(problem);
        }
        Saving::Done { is_in_spool, problem: problems.summary() }
    }

    fn survey(&self, what: Saved, untouched: &Untouched) -> io::Result<(Folder, Manifest)> {
        let outputs = &self.invocation.outputs;
        let named = match what {
            Saved::Checkpoint => Some(&outputs.checkpoint),
            _ => outputs.named.as_ref(),
        };
        let folder = match Folder::open(&self.site.scratch, &self.invocation.folder) {
            Ok(folder) => folder,
            Err(error) => {
                let mut manifest = Manifest::default();
                // A job may remove its working folder. Its whole logs are saved all the same.
                let is_needed = named.into_iter().flatten().any(|it| !it.is_optional);
                if is_needed || error.kind() != ErrorKind::NotFound {
                    manifest.problems.add(Problem::Folder(error));
                }
                return Ok((Folder::open(&self.site.scratch, "".as_ref())?, manifest));
            }
        };
        let manifest = match named {
            Some(named) => Manifest::of_named(&folder, named),
            None => Manifest::of_changes(&folder, untouched, &outputs.place),
        };
        Ok((folder, manifest))
    }

    fn upload(&self, url: &Url, folder: &Folder, source: &str) -> Result<(), Problem> {
        let failed = |error| Problem::Send(url.clone(), error);
        let file = folder.read(source).map_err(unreadable(source))?;
        let mut courier = self.courier("put", url).map_err(failed)?;
        match io::copy(&mut io::BufReader::with_capacity(MAX_CHUNK_BYTES, file), &mut courier) {
            Ok(_) => courier.finish(),
            // It has given up, and says why.
            Err(error) if error.kind() == ErrorKind::BrokenPipe => courier.finish().and(Err(error)),
            Err(error) => Err(error),
        }
        .map_err(failed)
    }
}

fn send_set(
    link: &mut Exchange,
    folder: &Folder,
    logs: &WholeLogs,
    entries: &BTreeMap<String, Entry>,
) -> Result<(), Problem> {
    for (path, &Entry { ref source, is_remapped, is_folder }) in entries {
        let entry = FileEntry { path: path.clone(), is_remapped, is_folder, ..Default::default() };
        if is_folder {
            link.send(Piece::Begin(entry))?;
        } else {
            let file = logs.read(path).unwrap_or_else(|| folder.read(source));
            send_file(link, entry, file.map_err(unreadable(source))?, source)?;
        }
    }
    link.send(Piece::End(End::default()))?;
    link.receive()?.map_or(Ok(()), |_| Err(out_of_turn()))
}

fn send_file(
    link: &mut Exchange,
    entry: FileEntry,
    mut file: File,
    source: &str,
) -> Result<(), Problem> {
    let metadata = file.metadata().map_err(unreadable(source))?;
    let (size, is_executable) = (metadata.len(), metadata.mode() & 0o100 != 0);
    link.send(Piece::Begin(FileEntry { size, is_executable, ..entry }))?;
    let mut hash = Sha256::new();
    for offset in (0..size).step_by(MAX_CHUNK_BYTES) {
        let mut data = vec![0; (size - offset).min(MAX_CHUNK_BYTES as u64) as usize];
        file.read_exact(&mut data).map_err(unreadable(source))?;
        hash.add(&data);
        link.send(Piece::Data(data))?;
    }
    link.send(Piece::Sha256(hash.into_hex()))
}

fn unreadable(path: &str) -> impl Fn(io::Error) -> Problem {
    move |error| Problem::Read(Quoted::new(path), error)
}
