//! Removes trees of any depth, with no recursion and two open files.
//!
//! It enters only a folder for which `rmdir` has answered "not empty". A link is unlinked before
//! that, and a mount point answers "busy", even a bind mount from the same device. So nothing
//! outside the tree can be reached, as long as no other process changes it meanwhile.

use std::{
    ffi::{CStr, CString},
    io,
    mem::MaybeUninit,
    os::fd::{AsFd, BorrowedFd, OwnedFd},
};

use rustix::{
    fs::{AtFlags, Mode, OFlags, RawDir, chmodat, openat, unlinkat},
    io::Errno,
};

enum Step {
    Enter(CString),
    Leave(CString),
}

/// Removes what `top` lists from its present position, except the entries that `keep` picks.
pub fn empty(top: impl AsFd, keep: impl Fn(&CStr) -> bool) -> io::Result<()> {
    let mut steps = Vec::new();
    sweep(top.as_fd(), keep, &mut steps)?;
    let mut current: Option<OwnedFd> = None;
    while let Some(step) = steps.pop() {
        let here = current.as_ref().map_or(top.as_fd(), AsFd::as_fd);
        current = Some(match step {
            Step::Enter(name) => {
                chmodat(here, &name, Mode::RWXU, AtFlags::empty())?;
                let folder = open(here, &name)?;
                steps.push(Step::Leave(name));
                sweep(folder.as_fd(), |_| false, &mut steps)?;
                folder
            }
            Step::Leave(name) => {
                let parent = open(here, c"..")?;
                unlinkat(&parent, &name, AtFlags::REMOVEDIR)?;
                parent
            }
        });
    }
    Ok(())
}

/// Removes a folder's files and empty folders, and notes the folders that have to be entered.
fn sweep(
    folder: BorrowedFd,
    keep: impl Fn(&CStr) -> bool,
    steps: &mut Vec<Step>,
) -> io::Result<()> {
    let mut buffer = [MaybeUninit::uninit(); 8192];
    let mut entries = RawDir::new(folder, &mut buffer);
    while let Some(entry) = entries.next().transpose()? {
        let name = entry.file_name();
        if name == c"." || name == c".." || keep(name) {
            continue;
        }
        let removed = match unlinkat(folder, name, AtFlags::empty()) {
            Err(Errno::ISDIR) => unlinkat(folder, name, AtFlags::REMOVEDIR),
            other => other,
        };
        match removed {
            Err(Errno::NOTEMPTY) => steps.push(Step::Enter(name.into())),
            other => other?,
        }
    }
    Ok(())
}

fn open(parent: BorrowedFd, name: &CStr) -> rustix::io::Result<OwnedFd> {
    openat(parent, name, OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC, Mode::empty())
}

#[cfg(test)]
mod tests {
    use std::{fs, fs::File, os::unix::fs::symlink, path::Path};

    use rustix::fs::mkdirat;

    use super::*;

    fn names(folder: &Path) -> Vec<std::ffi::OsString> {
        fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect()
    }

    #[test]
    fn a_tree_deeper_than_the_longest_path_is_removed_on_a_small_stack() {
        let top = tempfile::tempdir().unwrap();
        let mut folder = OwnedFd::from(File::open(&top).unwrap());
        for _ in 0..1000 {
            mkdirat(&folder, c"deeper", Mode::RWXU).unwrap();
            folder = open(folder.as_fd(), c"deeper").unwrap();
        }
        drop(folder);
        let opened = File::open(&top).unwrap();
        let small_stack = std::thread::Builder::new().stack_size(64 << 10);
        small_stack.spawn(|| empty(opened, |_| false)).unwrap().join().unwrap().unwrap();
        assert!(names(top.path()).is_empty());
    }

    #[test]
    fn a_name_is_kept_at_the_top_only_and_links_are_not_followed() {
        let (top, outside) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::write(outside.path().join("precious"), "").unwrap();
        for name in (0..400).map(|it| it.to_string()).chain(["kept".into()]) {
            let folder = top.path().join(name).join("kept");
            fs::create_dir_all(&folder).unwrap();
            symlink(&outside, folder.join("link")).unwrap();
        }
        empty(File::open(&top).unwrap(), |name| name == c"kept").unwrap();
        assert_eq!(names(top.path()), ["kept"]);
        assert_eq!(names(&top.path().join("kept/kept")), ["link"]);
        assert_eq!(names(outside.path()), ["precious"]);
    }
}
