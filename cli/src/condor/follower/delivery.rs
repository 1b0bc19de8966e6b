//! Brings the files of jobs that have ended to their places, and onto the disk. It can be repeated.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    os::unix::fs::{FileExt, FileTypeExt},
    path::{Path, PathBuf},
    sync::Arc,
};

use futures::{StreamExt, stream};
use http::StatusCode;
use kondor_crds::queue::{JobName, LogQuery, LogStream, StoredOutput};

use super::{
    fault::{At, Fault},
    home::sync_folder,
    jobs::Destinations,
    ledger::Harvest,
    places::{Place, whole_stream},
    position::Position,
};
use crate::{
    commands::fetch::{self, Downloader, Folder, Setback},
    condor::user_log::file::open_for_writing,
    error::Error,
    transfer::{FILES_AT_ONCE, off_thread},
};

pub const STREAMS: [LogStream; 2] = [LogStream::Stdout, LogStream::Stderr];

/// By the job's index.
pub type Parcels = BTreeMap<u32, (Harvest, Destinations)>;

enum Source {
    Spool(StoredOutput, Place),
    Log { index: u32, query: LogQuery, is_streamed: bool },
}

/// Gives a line for each file that no further try would bring.
pub async fn deliver(downloader: &Downloader<'_>, parcels: &Parcels) -> Result<Vec<String>, Fault> {
    let mut losses = Vec::new();
    let outputs = match list(downloader, parcels).await {
        Err(error) if is_lost(&error) => {
            losses.push(format!("outputs are lost: {error}"));
            Vec::new()
        }
        outputs => outputs?,
    };
    let sources = plan(parcels, outputs, &mut losses);
    if sources.is_empty() {
        return Ok(losses);
    }
    // A folder that the user has removed is not made again.
    let folders: BTreeSet<_> = parcels.values().map(|(_, job)| job.folder.clone()).collect();
    let tops = folders.clone();
    off_thread(move || tops.iter().try_for_each(|it| fs::metadata(it).map(drop).at(it))).await?;

    let mut copies = stream::iter(&sources)
        .map(async |(path, source)| (path, copy(downloader, path, source).await))
        .buffer_unordered(2 * FILES_AT_ONCE);
    let (mut changed, mut first_fault) = (BTreeSet::new(), None);
    while let Some((path, outcome)) = copies.next().await {
        match outcome {
            Ok(()) => changed.extend(folders_around(path, &folders)),
            Err(Fault::Cluster(error)) if !is_lost(&error) => return Err(error.into()),
            Err(loss) if is_final(&loss) => {
                losses.push(format!("{} is left out: {loss}", path.display()));
            }
            Err(fault) => first_fault = first_fault.or(Some(fault)),
        }
    }
    off_thread(move || changed.iter().try_for_each(|it| sync_folder(it).at(it))).await?;
    first_fault.map_or(Ok(losses), Err)
}

/// Whether the queue says that it will never have what was asked for.
pub fn is_lost(error: &Error) -> bool {
    let Error::Refused { code, reason, .. } = error else { return false };
    // A 404 with no reason is of the whole API.
    *code == StatusCode::GONE || (*code == StatusCode::NOT_FOUND && !reason.is_empty())
}

/// Whether it concerns one file alone, which must not hold up the others and the events.
fn is_final(fault: &Fault) -> bool {
    use io::ErrorKind::{AlreadyExists, InvalidFilename, IsADirectory, NotADirectory};
    match fault {
        Fault::Cluster(error) => is_lost(error),
        Fault::Download { why: Setback::Reserved, .. } => true,
        Fault::Download { why: Setback::Disk(why), .. } => {
            matches!(why.kind(), AlreadyExists | InvalidFilename | IsADirectory | NotADirectory)
        }
        _ => false,
    }
}

/// Puts a stream's bytes from `offset` on into the same file as before, which `tail -f` may have open.
pub async fn write_stream(
    path: &Path,
    offset: u64,
    data: Vec<u8>,
    syncs: bool,
) -> Result<(), Fault> {
    let file = path.to_owned();
    let write = move || {
        file.parent().map_or(Ok(()), fs::create_dir_all)?;
        let Some(file) = open_for_writing(&file, false)? else { return Ok(()) };
        file.write_all_at(&data, offset)?;
        file.set_len(offset + data.len() as u64)?;
        if syncs { file.sync_data() } else { Ok(()) }
    };
    off_thread(write).await.at(path)
}

/// One call covers many jobs, and none is made for those that saved nothing.
async fn list(downloader: &Downloader<'_>, parcels: &Parcels) -> Result<Vec<StoredOutput>, Error> {
    let Downloader { cluster, batch, transfer, .. } = downloader;
    let wanted = parcels.iter().filter(|(_, (harvest, _))| harvest.has_outputs);
    let wanted: BTreeSet<u32> = wanted.map(|(index, _)| *index).collect();
    let (mut outputs, mut from) = (Vec::new(), wanted.first());
    while let Some(&start) = from {
        let call = async || cluster.outputs(batch, start, wanted.last().copied()).await;
        let page = transfer.call(0, call).await?;
        if page.next.is_some_and(|next| next <= start) {
            return Err(fetch::Fault::EndlessList(start).into());
        }
        outputs.extend(page.items.into_iter().filter(|output| wanted.contains(&output.index)));
        from = page.next.and_then(|next| wanted.range(next..).next());
    }
    Ok(outputs)
}

/// Of several sources for one path the last wins, as if each had overwritten the one before.
fn plan(
    parcels: &Parcels,
    outputs: Vec<StoredOutput>,
    losses: &mut Vec<String>,
) -> BTreeMap<PathBuf, Source> {
    let mut sources = BTreeMap::new();
    for (&index, (harvest, job)) in parcels {
        for (stream, is_streamed) in STREAMS.into_iter().zip(job.streams) {
            let query = LogQuery { stream, attempt: harvest.attempt, ..LogQuery::default() };
            let source = Source::Log { index, query, is_streamed };
            sources.extend(job.of_stream(stream).map(|it| (it.clone(), source)));
        }
    }
    let logs: BTreeSet<_> = parcels.values().flat_map(|(_, job)| &job.log).collect();
    for output in outputs {
        let index = output.index;
        let Some((harvest, job)) = parcels.get(&index) else { continue };
        let place = match whole_stream(&output.path).map(|stream| job.of_stream(stream)) {
            Some(Some(file)) if output.attempt == harvest.attempt && !output.folder => {
                Ok(Place { named: file.clone(), below: String::new() })
            }
            Some(_) => continue,
            None => job.of_output(&output.path),
        };
        match place {
            Ok(place) if logs.contains(&place.path()) => {
                losses.push(format!("job {index}'s {} would replace the event log", output.path));
            }
            Ok(place) => drop(sources.insert(place.path(), Source::Spool(output, place))),
            Err(why) => losses.push(format!("an output of job {index} is left out: {why}")),
        }
    }
    sources
}

async fn copy(downloader: &Downloader<'_>, path: &Path, source: &Source) -> Result<(), Fault> {
    let Downloader { cluster, batch, transfer, .. } = downloader;
    match source {
        Source::Log { index, query, is_streamed } => {
            let job = JobName { batch: (*batch).into(), index: *index };
            let from = if *is_streamed {
                Position::find(cluster, &job, *query, path).await?
            } else {
                Position::default()
            };
            let query = LogQuery { offset: from.in_stream, ..*query };
            let (_, data) = transfer.call(0, async || cluster.log(&job, query).await).await?;
            transfer.meter.inc(1);
            write_stream(path, from.in_file, data, true).await
        }
        Source::Spool(output, Place { named, below }) => {
            let (named, below, is_folder) = (named.clone(), below.clone(), output.folder);
            let opened = off_thread(move || open(named, below, is_folder)).await;
            let opened =
                opened.map_err(|why| Fault::Download { path: path.into(), why: why.into() })?;
            let Some((folder, below)) = opened else { return Ok(()) };
            transfer.meter.inc_length(output.size);
            match downloader.fetch(Arc::new(folder), output, &below).await {
                Ok(_) => Ok(()),
                Err(Setback::Cluster(error)) => Err(error.into()),
                Err(why) => Err(Fault::Download { path: path.into(), why }),
            }
        }
    }
}

/// The folder that the user named, and the name below it. `None` for a device such as `/dev/null`.
fn open(named: PathBuf, below: String, is_folder: bool) -> io::Result<Option<(Folder, String)>> {
    if fs::metadata(&named).is_ok_and(|it| it.file_type().is_char_device()) {
        return Ok(None);
    }
    if is_folder || !below.is_empty() {
        return Ok(Some((Folder::create(&named)?, below)));
    }
    let file = fs::canonicalize(&named).unwrap_or(named);
    match (file.parent(), file.file_name().and_then(|name| name.to_str())) {
        (Some(folder), Some(name)) => Ok(Some((Folder::create(folder)?, name.into()))),
        _ => Err(io::Error::other("it is no name for a file")),
    }
}

/// Those that may have got a new entry for this file: its own, and those up to the job's.
fn folders_around(file: &Path, job_folders: &BTreeSet<PathBuf>) -> Vec<PathBuf> {
    let above = file.ancestors().skip(1);
    let depth = above.clone().position(|folder| job_folders.contains(folder)).unwrap_or(0);
    above.take(depth + 1).filter(|folder| !folder.starts_with("/dev")).map(Into::into).collect()
}
