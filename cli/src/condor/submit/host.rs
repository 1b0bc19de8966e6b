//! This machine, as the submit language sees it.

use std::{
    env,
    fs::{self, File},
    io::{self, Read},
    path::Path,
    process::{Command, Stdio},
};

use glob::MatchOptions;
use jiff::Zoned;
use kondor_submit::{Entry, Host};
use rustix::fs::{Access, access};
use walkdir::WalkDir;

/// The submit folder is the working directory.
pub struct ThisMachine;

impl Host for ThisMachine {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        read_up_to(File::open(path)?, limit)
    }

    fn run(&self, program: &str, arguments: &[String], limit: usize) -> io::Result<Vec<u8>> {
        let mut command = Command::new(program);
        let mut child =
            command.args(arguments).stdin(Stdio::null()).stdout(Stdio::piped()).spawn()?;
        let printed = child.stdout.take().map_or(Ok(Vec::new()), |out| read_up_to(out, limit));
        let is_cut = !printed.as_ref().is_ok_and(|bytes| bytes.len() < limit);
        if is_cut {
            child.kill()?;
        }
        match child.wait()? {
            status if status.success() || is_cut => printed,
            status => Err(io::Error::other(format!("it ended with {status}"))),
        }
    }

    fn glob(&self, pattern: &str) -> io::Result<Vec<String>> {
        // To a shell two stars mean no more than one.
        let mut pattern = pattern.to_owned();
        while pattern.contains("**") {
            pattern = pattern.replace("**", "*");
        }
        let options = MatchOptions { require_literal_leading_dot: true, ..MatchOptions::new() };
        let start = if pattern.starts_with("./") { "./" } else { "" };
        let paths = glob::glob_with(&pattern, options).map_err(io::Error::other)?;
        // As in a shell, a folder that can't be read has no matches.
        let names = paths.flatten().map(|path| match path.to_str() {
            Some(name) => Ok(format!("{start}{}", name.trim_start_matches("./"))),
            None => Err(io::Error::other(format!("the name {path:?} is not UTF-8"))),
        });
        names.collect()
    }

    fn inspect(&self, path: &Path) -> io::Result<Entry> {
        let metadata = fs::metadata(path)?;
        access(path, Access::READ_OK)?;
        Ok(if metadata.is_dir() { Entry::Folder } else { Entry::File { bytes: metadata.len() } })
    }

    fn sizes_below(&self, folder: &Path) -> Vec<u64> {
        let found = WalkDir::new(folder).into_iter().filter_map(|it| it.ok()?.metadata().ok());
        found.filter(|it| it.is_file()).map(|it| it.len()).collect()
    }

    fn check_writable(&self, folder: &Path) -> io::Result<()> {
        Ok(access(folder, Access::WRITE_OK | Access::EXEC_OK)?)
    }

    fn environment(&self) -> Vec<(String, String)> {
        let texts = env::vars_os().map(|(name, value)| (name.into_string(), value.into_string()));
        texts.filter_map(|(name, value)| name.ok().zip(value.ok())).collect()
    }

    fn now(&self) -> (i64, i32) {
        let now = Zoned::now();
        (now.timestamp().as_second(), now.offset().seconds())
    }

    fn seed(&self) -> u64 {
        fastrand::u64(..)
    }
}

fn read_up_to(reader: impl Read, limit: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
