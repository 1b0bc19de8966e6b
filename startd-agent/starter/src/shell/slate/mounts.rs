//! Works out what must stay in the folders that are emptied.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::{Path, PathBuf},
};

/// By mount point.
pub struct Mounts<'a>(BTreeMap<PathBuf, Source<'a>>);

struct Source<'a> {
    device: &'a [u8],
    /// The mounted folder, within its file system.
    folder: PathBuf,
}

impl<'a> Mounts<'a> {
    /// Reads the format of `/proc/self/mountinfo`.
    pub fn parse(table: &'a [u8]) -> Self {
        let mounts = table.split(|byte| *byte == b'\n').filter_map(|row| {
            let mut fields = row.split(|byte| *byte == b' ').skip(2);
            let source = Source { device: fields.next()?, folder: unescape(fields.next()?) };
            Some((unescape(fields.next()?), source))
        });
        Self(mounts.collect())
    }

    /// The folders to empty, each with the names to keep in it. The mount points and other roots
    /// below a root stay, and so do the folders that lead to them.
    pub fn plan(&self, mut roots: BTreeSet<PathBuf>) -> BTreeMap<PathBuf, BTreeSet<OsString>> {
        roots.extend(roots.iter().flat_map(|root| self.sub_paths(root)).collect::<Vec<_>>());
        let mut plan: BTreeMap<_, _> =
            roots.iter().map(|root| (root.clone(), BTreeSet::new())).collect();
        for root in &roots {
            for below in self.0.keys().chain(&roots).filter_map(|it| it.strip_prefix(root).ok()) {
                let mut folder = root.clone();
                for name in below {
                    plan.entry(folder.clone()).or_default().insert(name.to_owned());
                    folder.push(name);
                    if self.0.contains_key(&folder) {
                        break;
                    }
                }
            }
        }
        plan
    }

    /// The folders of `root`'s own volume that are also mounted elsewhere, as by `subPath`.
    /// Removing one would leave that mount dead.
    fn sub_paths(&self, root: &Path) -> Vec<PathBuf> {
        let Some(whole) = self.0.get(root) else { return Vec::new() };
        let parts = self.0.values().filter(|part| part.device == whole.device);
        parts
            .filter_map(|part| Some(root.join(part.folder.strip_prefix(&whole.folder).ok()?)))
            .filter(|path| path.ancestors().find(|it| self.0.contains_key(*it)) == Some(root))
            .collect()
    }
}

/// The kernel writes white space and backslashes as a backslash and three octal digits.
fn unescape(mut field: &[u8]) -> PathBuf {
    let mut path = Vec::new();
    loop {
        let (byte, rest) = match field {
            [b'\\', high @ b'0'..=b'3', middle @ b'0'..=b'7', low @ b'0'..=b'7', rest @ ..] => {
                (((high - b'0') << 6) | ((middle - b'0') << 3) | (low - b'0'), rest)
            }
            [byte, rest @ ..] => (*byte, rest),
            [] => return OsString::from_vec(path).into(),
        };
        path.push(byte);
        field = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_plan(table: &str, roots: &[&str], expected: &[(&str, &[&str])]) {
        let plan = Mounts::parse(table.as_bytes()).plan(roots.iter().map(Into::into).collect());
        let expected = expected
            .iter()
            .map(|(path, kept)| (path.into(), kept.iter().map(Into::into).collect()));
        assert_eq!(plan, expected.collect());
    }

    #[test]
    fn no_folder_inside_a_volume_is_emptied_unless_it_is_a_root() {
        let table = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n\
            2 1 8:1 /pod/tmp /tmp rw\n\
            3 1 8:1 /file /tmpfile rw\n\
            4 2 8:1 /data /tmp/my\\040data\\134 rw\n\
            5 2 8:2 / /tmp/a/volume rw\n\
            6 5 8:1 /pod/cache /tmp/a/volume/x/cache rw\n";
        let expected: [(_, &[_]); _] = [
            ("/tmp", &["a", "my data\\"]),
            ("/tmp/a", &["volume"]),
            ("/tmp/a/volume/x/cache", &[]),
        ];
        assert_plan(table, &["/tmp", "/tmp/a/volume/x/cache"], &expected);
    }

    #[test]
    fn a_sub_path_is_emptied_in_place_unless_a_volume_covers_it() {
        let table = "1 0 8:1 /pod/work /work rw\n\
            2 0 8:1 /pod/work/a/cache /cache rw\n\
            3 0 8:1 /pod/work/covered/x /x rw\n\
            4 1 8:2 / /work/covered rw\n\
            5 0 8:3 /pod/work/unrelated /other rw\n";
        let expected: [(_, &[_]); _] =
            [("/work", &["a", "covered"]), ("/work/a", &["cache"]), ("/work/a/cache", &[])];
        assert_plan(table, &["/work"], &expected);
    }
}
