use std::io;
use std::path::Path;

/// The machine that a file is submitted from. Every path that it is given is absolute.
pub trait Host {
    /// A file's content. It may stop after `limit` bytes, which is more than is accepted.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// What a program prints, cut likewise. It runs in the submit folder, without a shell, and an
    /// exit code other than 0 is an error.
    fn run(&self, program: &str, arguments: &[String], limit: usize) -> io::Result<Vec<u8>>;

    /// The names that match a shell pattern, in any order. Those of a relative pattern are relative
    /// to the submit folder. A wildcard does not match a leading dot.
    fn glob(&self, pattern: &str) -> io::Result<Vec<String>>;

    /// What a path leads to, through links. It is an error if the user can't read it.
    fn inspect(&self, path: &Path) -> io::Result<Entry>;

    /// The bytes of each file below a folder, as far as they can be read.
    fn sizes_below(&self, folder: &Path) -> Vec<u64>;

    /// Whether the user can make files in a folder. It writes nothing.
    fn check_writable(&self, folder: &Path) -> io::Result<()>;

    fn environment(&self) -> Vec<(String, String)>;

    /// Unix seconds, and the seconds east of UTC of the local time.
    fn now(&self) -> (i64, i32);

    /// The seed of all random choices.
    fn seed(&self) -> u64;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    File { bytes: u64 },
    Folder,
}
