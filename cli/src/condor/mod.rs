//! HTCondor's commands. Each is a link to this program, which acts by the name it is called by.

mod act;
mod arguments;
pub mod follower;
mod history;
mod print;
mod prio;
mod q;
mod qedit;
mod status;
pub mod submit;
mod tail;
mod transfer_data;
mod translate;
mod user_log;
mod userprio;
mod version;
mod wait;

use std::{env, ffi::OsString, io::ErrorKind, path::Path, process::ExitCode};

use kondor_crds::queue::dns_subdomain;
use nix::unistd::{User, getuid};

use crate::{cluster::Cluster, connection::Connection, error::Error, output::note};

const ACCESS_POINT_VARIABLE: &str = "KONDOR_ACCESS_POINT";

pub type Outcome = Result<ExitCode, Failure>;

/// Why a command stopped. Each exits with 1, as HTCondor's do.
#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// HTCondor's own words, which are printed as they are.
    #[error("{0}")]
    Said(String),
    #[error("ERROR: {0}")]
    Error(Error),
}

impl<E: Into<Error>> From<E> for Failure {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// `None` unless the program is called by a name such as `condor_q`.
pub fn called_as() -> Option<String> {
    let program = env::args_os().next()?;
    let name = Path::new(&program).file_name()?.to_str()?;
    (name.starts_with("condor_") || name == follower::NAME).then(|| name.into())
}

pub async fn main(name: &str) -> ExitCode {
    match run(name).await {
        Ok(code) => code,
        Err(Failure::Error(Error::Output(error))) if error.kind() == ErrorKind::BrokenPipe => {
            ExitCode::SUCCESS
        }
        Err(failure) => {
            failure.to_string().split('\n').for_each(note);
            ExitCode::FAILURE
        }
    }
}

async fn run(name: &str) -> Outcome {
    let words = env::args_os().skip(1).map(OsString::into_string).collect::<Result<Vec<_>, _>>();
    let words =
        words.map_err(|word| Error::Unmet(format!("the argument {word:?} is not UTF-8")))?;
    match name {
        "condor_history" => history::run(words).await,
        "condor_hold" => act::run(act::Deed::Hold, words).await,
        "condor_prio" => prio::run(words).await,
        "condor_qedit" => qedit::run(words).await,
        "condor_release" => act::run(act::Deed::Release, words).await,
        "condor_rm" => act::run(act::Deed::Remove, words).await,
        "condor_q" => q::run(words).await,
        "condor_status" => status::run(words).await,
        "condor_submit" => submit::run(words).await,
        "condor_userprio" => userprio::run(words).await,
        "condor_version" => version::run(words),
        "condor_tail" => tail::run(words).await,
        "condor_transfer_data" => transfer_data::run(words).await,
        "condor_wait" => wait::run(words).await,
        follower::NAME => Ok(follower::run().await.map(|()| ExitCode::SUCCESS)?),
        _ => Err(Error::Unmet(format!("Kondor has no {name}")).into()),
    }
}

/// One AccessPoint's queue, as far as it is in the kubeconfig's current namespace.
pub struct Queue {
    pub cluster: Cluster,
    pub access_point: String,
}

impl Queue {
    /// Makes no call yet. `name` is the value of `-name`.
    pub async fn open(name: Option<&str>) -> Result<Self, Error> {
        follower::revive();
        let chosen = env::var(ACCESS_POINT_VARIABLE).ok().filter(|name| !name.is_empty());
        let access_point = dns_subdomain(name.or(chosen.as_deref()).unwrap_or("default"))
            .map_err(|why| Error::Unmet(format!("the name of the AccessPoint: {why}")))?;
        Ok(Self { cluster: Connection::default().open().await?, access_point })
    }
}

/// The login name, which is a job's `Owner`.
pub fn user_name() -> String {
    // A static program can't load the modules by which a site's directory knows its users.
    let mut names = ["USER", "LOGNAME"].into_iter().filter_map(|name| env::var(name).ok());
    (names.find(|name| !name.is_empty()))
        .or_else(|| Some(User::from_uid(getuid()).ok()??.name))
        .unwrap_or_else(|| format!("uid{}", getuid()))
}
