//! Works out what must stay in the folders that are emptied.

use std::{
    collections::{BTreeMap, BTreeSet},
    ffi::OsString,
    os::unix::ffi::OsStringExt,
    path::PathBuf,
};

/// The folders to empty, each with the names to keep in it: the mount points and other roots below
/// a root stay, and so do the folders that lead to them.
pub fn plan(
    roots: &BTreeSet<PathBuf>,
    mount_points: &BTreeSet<PathBuf>,
) -> BTreeMap<PathBuf, BTreeSet<OsString>> {
    let mut plan: BTreeMap<_, _> =
        roots.iter().map(|root| (root.clone(), BTreeSet::new())).collect();
    for root in roots {
        for below in mount_points.union(roots).filter_map(|path| path.strip_prefix(root).ok()) {
            let mut folder = root.clone();
            for name in below {
                plan.entry(folder.clone()).or_default().insert(name.to_owned());
                folder.push(name);
                if mount_points.contains(&folder) {
                    break;
                }
            }
        }
    }
    plan
}

/// Reads the format of `/proc/self/mountinfo`.
pub fn mount_points(table: &[u8]) -> BTreeSet<PathBuf> {
    let rows = table.split(|byte| *byte == b'\n');
    rows.filter_map(|row| row.split(|byte| *byte == b' ').nth(4)).map(unescape).collect()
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

    fn set<T: From<&'static str> + Ord>(texts: &[&'static str]) -> BTreeSet<T> {
        texts.iter().copied().map(T::from).collect()
    }

    #[test]
    fn mount_points_are_unescaped() {
        let table = b"22 1 8:1 / / rw - ext4 /dev/sda1 rw\n\
            23 22 8:1 /v /tmp/my\\040data\\134x rw shared:1 - ext4 /dev/sda1 rw\n";
        assert_eq!(mount_points(table), set(&["/", "/tmp/my data\\x"]));
    }

    #[test]
    fn no_folder_inside_a_volume_is_emptied_unless_it_is_a_root() {
        let roots = set(&["/tmp", "/tmp/a/volume/x/cache"]);
        let mounts =
            set(&["/", "/tmp", "/tmpfile", "/tmp/a/volume", "/tmp/a/volume/x/cache", "/tmp/b"]);
        let expected = [
            ("/tmp".into(), set(&["a", "b"])),
            ("/tmp/a".into(), set(&["volume"])),
            ("/tmp/a/volume/x/cache".into(), set(&[])),
        ];
        assert_eq!(plan(&roots, &mounts), expected.into());
    }
}
