//! `kubectl kondor backup` and `restore`.

use std::{
    fs::File,
    io::{self, Read, Write},
    path::{Path, PathBuf},
};

use indicatif::HumanBytes;
use kondor_crds::queue::{BackupQuery, RestoreQuery, dns_label};
use kondor_protocol::limits::MAX_UPLOAD_BYTES;
use tempfile::NamedTempFile;

use crate::{connection::Connection, error::Error, transfer::Transfer};

#[derive(clap::Args)]
pub struct Args {
    /// The backup, a .tar.gz
    file: PathBuf,
    /// The AccessPoint
    #[arg(long, default_value = "default", value_parser = dns_label)]
    access_point: String,
}

#[derive(clap::Args)]
pub struct RestoreArgs {
    #[command(flatten)]
    backup: Args,
    /// Restore even if the queue has batches or is damaged. All that it has now is lost
    #[arg(long)]
    replace: bool,
}

/// The file appears only once it is whole, and only its owner can read it.
pub async fn run(Args { file, access_point }: Args, connection: &Connection) -> Result<(), Error> {
    let (cluster, transfer) = (connection.open().await?, Transfer::new("Backing up"));
    let unwritable =
        |error: io::Error| Error::Unmet(format!("cannot write {}: {error}", file.display()));
    let mut draft =
        NamedTempFile::new_in(file.parent().unwrap_or(Path::new(""))).map_err(unwritable)?;
    let mut query = BackupQuery { id: fastrand::u64(..), offset: 0 };
    loop {
        let part = transfer.call(0, async || cluster.backup_part(&access_point, query).await);
        let (data, is_last) =
            part.await.map_err(|error| refused("back up", &access_point, error))?;
        draft.write_all(&data).map_err(unwritable)?;
        query.offset += data.len() as u64;
        transfer.meter.inc_length(data.len() as u64);
        transfer.meter.inc(data.len() as u64);
        if is_last {
            break;
        }
    }
    draft.as_file().sync_all().map_err(unwritable)?;
    draft.persist(&file).map_err(|it| unwritable(it.error))?;
    drop(transfer);
    let (size, file) = (HumanBytes(query.offset), file.display());
    Ok(writeln!(io::stdout(), "Backed up the AccessPoint {access_point} to {file} ({size}).")?)
}

pub async fn restore(args: RestoreArgs, connection: &Connection) -> Result<(), Error> {
    let RestoreArgs { backup: Args { file, access_point }, replace } = args;
    let unreadable =
        |error: io::Error| Error::Unmet(format!("cannot read {}: {error}", file.display()));
    let backup = File::open(&file).map_err(unreadable)?;
    let (cluster, transfer) = (connection.open().await?, Transfer::new("Restoring"));
    transfer.meter.set_length(backup.metadata().map_err(unreadable)?.len());
    let mut query = RestoreQuery { id: fastrand::u64(..), offset: 0, last: false, replace };
    while !query.last {
        let mut data = Vec::new();
        (&backup).take(MAX_UPLOAD_BYTES as u64).read_to_end(&mut data).map_err(unreadable)?;
        query.last = data.len() < MAX_UPLOAD_BYTES;
        let send = async || cluster.restore_part(&access_point, query, data.clone()).await;
        while !transfer
            .call(0, &send)
            .await
            .map_err(|it| refused("restore", &access_point, it))?
            .taken
        {}
        query.offset += data.len() as u64;
        transfer.meter.set_position(query.offset);
    }
    drop(transfer);
    Ok(writeln!(
        io::stdout(),
        "Restored the AccessPoint {access_point}, whose schedd now restarts. Of the batches that have \
         not ended, the jobs that ran since the backup run again."
    )?)
}

fn refused(deed: &str, access_point: &str, error: Error) -> Error {
    Error::Unmet(format!("cannot {deed} the AccessPoint {access_point}: {error}"))
}
