use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use kondor_submit::{Entry, Host};

pub const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases");
pub const FOLDER: &str = "/submit";

/// The host that the answers were recorded on: `/submit` is `tests/cases/folder`. It has only the
/// few other files and programs that the cases name, so that a generated case can reach nothing else.
pub struct CaseHost;

fn real(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    let path = path.as_ref();
    match path.strip_prefix(FOLDER) {
        Ok(inside) if !inside.starts_with("..") => Ok(Path::new(CASES).join("folder").join(inside)),
        _ if ["/dev/null", "/bin/sh"].map(Path::new).contains(&path) => Ok(path.into()),
        _ => Err(io::ErrorKind::NotFound.into()),
    }
}

impl Host for CaseHost {
    fn read(&self, path: &Path, _: usize) -> io::Result<Vec<u8>> {
        fs::read(real(path)?)
    }

    fn run(&self, program: &str, arguments: &[String], _: usize) -> io::Result<Vec<u8>> {
        if !["cat", "echo", "false", "seq"].contains(&program) {
            return Err(io::ErrorKind::NotFound.into());
        }
        let output = Command::new(program).args(arguments).current_dir(real(FOLDER)?).output()?;
        if output.status.success() { Ok(output.stdout) } else { Err(io::Error::other("it failed")) }
    }

    fn glob(&self, pattern: &str) -> io::Result<Vec<String>> {
        let folder = real(FOLDER)?;
        let pattern = format!("{}{pattern}", glob::Pattern::escape(&folder.to_string_lossy()));
        let paths = glob::glob(&pattern).map_err(io::Error::other)?.flatten();
        Ok(paths.flat_map(|path| Some(path.strip_prefix(&folder).ok()?.to_str()?.into())).collect())
    }

    fn inspect(&self, path: &Path) -> io::Result<Entry> {
        let found = fs::metadata(real(path)?)?;
        Ok(if found.is_dir() { Entry::Folder } else { Entry::File { bytes: found.len() } })
    }

    fn sizes_below(&self, folder: &Path) -> Vec<u64> {
        let entries = real(folder).into_iter().flat_map(walkdir::WalkDir::new).flatten();
        entries
            .flat_map(|entry| entry.metadata())
            .filter(|it| it.is_file())
            .map(|it| it.len())
            .collect()
    }

    fn check_writable(&self, folder: &Path) -> io::Result<()> {
        fs::read_dir(real(folder)?).map(drop)
    }

    fn environment(&self) -> Vec<(String, String)> {
        let variables = [
            ("CONDOR_CONFIG", "ONLY_ENV"),
            ("PATH", "/usr/bin:/bin"),
            ("SWEEP_TAG", "winter"),
            ("SWEEP_NOTE", "it's cold"),
        ];
        variables.map(|(name, value)| (name.into(), value.into())).into()
    }

    /// 23:30 UTC on 31 January 2027, one hour to the east.
    fn now(&self) -> (i64, i32) {
        (1_801_438_200, 3600)
    }

    fn seed(&self) -> u64 {
        7
    }
}
