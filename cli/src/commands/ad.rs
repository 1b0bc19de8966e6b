//! `kubectl kondor ad`.

use std::io::{self, Write};

use kondor_crds::queue::dns_subdomain;

use crate::{
    connection::Connection,
    error::Error,
    output::{EncodingFlag, classad_text},
    selection::batch_name,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    subject: Subject,
    #[command(flatten)]
    format: EncodingFlag,
}

#[derive(clap::Subcommand)]
enum Subject {
    /// The machine's ad, as its negotiator has it now
    Node {
        /// The Node
        #[arg(value_parser = dns_subdomain)]
        name: String,
    },
    /// The ad that the jobs of a JobBatch have in common
    Batch {
        /// The JobBatch
        #[arg(value_parser = batch_name)]
        batch: String,
    },
}

pub async fn run(args: Args, connection: &Connection) -> Result<(), Error> {
    let ad = match &args.subject {
        Subject::Node { name } => connection.open().await?.machine_ad(name).await?,
        Subject::Batch { batch } => connection.open_in_namespace().await?.job_ad(batch).await?,
    };
    let mut out = io::stdout();
    if let Some(encoding) = args.format.encoding {
        encoding.write(&mut out, &ad)?;
    } else {
        out.write_all(classad_text(&ad).as_bytes())?;
    }
    Ok(out.flush()?)
}
