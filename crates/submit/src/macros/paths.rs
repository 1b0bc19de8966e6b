//! The parts of a file's name that `$F…` selects.

use crate::values::{join_path, unquote};

/// `f` makes the name absolute. `p` selects its folders, each `d` one more of them from the end,
/// `n` its stem and `x` its extension; `b` drops a lone folder's slash or a lone extension's dot.
/// `u` and `w` turn the slashes. `q` adds double quotes, or with `a` single ones.
pub const PATH_OPTIONS: &str = "fpdnxbuwqa";

pub fn parts(path: &str, options: &str, folder: &str) -> String {
    let has = |option| options.contains(option);
    let mut path = unquote(path).to_owned();
    if has('f') {
        path = join_path(folder, path.strip_prefix("./").unwrap_or(&path));
    }
    let (folders, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    let (stem, extension) =
        name.split_at(name.rfind('.').filter(|dot| *dot > 0).unwrap_or(name.len()));
    let folders = match options.matches('d').count() {
        0 => folders,
        count => {
            folders.rmatch_indices('/').nth(count).map_or(folders, |(at, _)| &folders[at + 1..])
        }
    };
    let mut selected = match (has('p') || has('d'), has('n'), has('x')) {
        (false, false, false) => path.clone(),
        (false, false, true) if has('b') => extension.trim_start_matches('.').into(),
        (false, false, true) => extension.into(),
        (false, true, false) => stem.into(),
        (false, true, true) => name.into(),
        (true, false, false) if has('b') => folders.trim_end_matches('/').into(),
        (true, false, false) => folders.into(),
        (true, true, false) => [folders, stem].concat(),
        (true, _, true) => [folders, name].concat(),
    };
    if has('u') {
        selected = selected.replace('\\', "/");
    } else if has('w') {
        selected = selected.replace('/', "\\");
    }
    match (has('q'), has('a')) {
        (false, _) => selected,
        (true, false) => format!("\"{selected}\""),
        (true, true) => format!("'{selected}'"),
    }
}
