//! Takes a backup while the queue goes on.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    path::Path,
};

use flate2::{Compression, write::GzEncoder};
use kondor_spool::{Spool, Volume};
use rusqlite::{Connection, backup::Backup};
use tar::{Builder, Header};

use super::{Error, Scratch};
use crate::store;

/// Both databases at one moment, and links to the spool's files of that moment.
pub struct Snapshot {
    databases: [(&'static str, Connection); 2],
    scratch: Scratch,
}

impl Snapshot {
    pub async fn take(data: &Path, spool: &Spool, id: u64) -> Result<Self, Error> {
        let (scratch, folder) = (Scratch::new(data, id)?, data.to_owned());
        let meanwhile = move || store::DATABASE.snapshot(&folder);
        let (spool, queue) = spool.snapshot(scratch.0.clone(), meanwhile).await?;
        let databases = [(store::DATABASE.file, queue?), (kondor_spool::DATABASE.file, spool)];
        Ok(Self { databases, scratch })
    }

    /// The databases are copied first, as their logs grow for as long as a snapshot is open.
    pub fn pack(self, out: impl Write) -> Result<(), Error> {
        let Self { databases, scratch } = self;
        let mut names = Vec::from(databases.each_ref().map(|(name, _)| name.to_string()));
        for (name, snapshot) in databases {
            copy(&snapshot, &scratch.0, name)?;
        }
        for file in fs::read_dir(scratch.0.join(kondor_spool::FILES))? {
            names.push(format!("{}/{}", kondor_spool::FILES, file?.file_name().display()));
        }
        let mut archive = Builder::new(GzEncoder::new(out, Compression::fast()));
        names.iter().try_for_each(|name| append(&mut archive, &scratch.0, name))?;
        archive.into_inner()?.finish()?;
        Ok(())
    }
}

fn copy(snapshot: &Connection, folder: &Path, name: &str) -> Result<(), Error> {
    let sql = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
    let bytes = snapshot.query_row(sql, [], |row| row.get(0))?;
    if bytes > Volume::of(&File::open(folder)?)?.room_for_files() {
        return Err(Error::NoRoom(bytes));
    }
    let mut copy = Connection::open(folder.join(name))?;
    copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
    Backup::new(snapshot, &mut copy)?.run_to_completion(
        i32::MAX,
        std::time::Duration::ZERO,
        None,
    )?;
    Ok(())
}

/// An upload that is under way may grow meanwhile. Its row says how much of it counts.
fn append(archive: &mut Builder<impl Write>, folder: &Path, name: &str) -> io::Result<()> {
    let file = File::open(folder.join(name))?;
    let (mut header, size) = (Header::new_gnu(), file.metadata()?.len());
    header.set_size(size);
    header.set_mode(0o660);
    archive.append_data(&mut header, name, file.take(size))
}
