//! Reaches URLs and registries for a slot. It runs inside the user's image, and relies on nothing
//! there: no libc, no certificates and no writable folder.

mod image;
mod net;
mod s3;
mod web;

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::Parser;

/// Reaches URLs and registries for a slot.
#[derive(Parser)]
#[command(version)]
enum Command {
    /// Writes what an http, https or s3 URL holds to stdout.
    Get { url: String },
    /// Stores stdin at an s3 URL.
    Put { url: String },
    /// Prints the keys below an s3 prefix, relative to it. A NUL ends each, and a slash a folder's.
    List { url: String },
    /// Finds an image's digest, ENTRYPOINT and CMD for this architecture, or why that can't be done.
    Image {
        #[command(flatten)]
        question: image::Question,
        /// The file that gets the answer, as JSON.
        #[arg(long, value_name = "FILE")]
        output: PathBuf,
    },
}

/// None repeats the URL: it may hold a secret, and the caller knows it.
#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    S3(#[from] s3::Error),
    #[error(transparent)]
    Web(#[from] web::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
}

fn main() -> ExitCode {
    let command = Command::parse();
    net::use_built_in_resolvers();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let result = runtime.map_err(Error::from).and_then(|runtime| {
        let result = runtime.block_on(run(command));
        // A name lookup that hangs can't be cancelled.
        runtime.shutdown_background();
        result
    });
    let Err(error) = result else { return ExitCode::SUCCESS };
    let _ = writeln!(io::stderr(), "{}", net::one_line(&error.to_string()));
    ExitCode::FAILURE
}

async fn run(command: Command) -> Result<(), Error> {
    let mut stdout = io::stdout().lock();
    match command {
        Command::Get { url } if s3::is_url(&url) => s3::get(&url, &mut stdout).await?,
        Command::Get { url } => web::get(&url, &mut stdout).await?,
        Command::Put { url } => s3::put(&url, &mut io::stdin().lock()).await?,
        Command::List { url } => s3::list(&url, &mut stdout).await?,
        Command::Image { question, output } => fs::write(output, image::answer(&question).await?)?,
    }
    Ok(stdout.flush()?)
}
