//! Turns the paths of inputs on this machine into paths in the upload.
//!
//! What is below the manifest's folder keeps its path. Each other folder that inputs start from
//! gets an alias, such as `_1`, that nothing in the manifest's folder has.

use std::{
    collections::HashSet,
    mem::take,
    path::{Path, PathBuf},
};

use kondor_crds::InputFile;

use super::{
    fault::{BadInput, Fault},
    tree::Tree,
    variables::{ANY, Variables},
};

pub struct Inputs<'a> {
    home: &'a Path,
    aliases: Vec<(PathBuf, String)>,
    tree: Tree,
    list: InputList,
}

/// The same inputs twice.
#[derive(Default)]
pub struct InputList {
    pub in_upload: Vec<InputFile>,
    pub as_given: Vec<InputFile>,
}

impl<'a> Inputs<'a> {
    pub fn new(home: &'a Path, follow_links: bool) -> Self {
        let tree = Tree::new(follow_links);
        Self { home, aliases: Vec::new(), tree, list: InputList::default() }
    }

    /// Takes an input whose path, if it has one, is relative to `base`.
    pub fn add(
        &mut self,
        mut input: InputFile,
        base: &Path,
        variables: &Variables,
    ) -> Result<(), Fault> {
        let given = input.clone();
        input.path = input.path.map(|path| self.collect(&path, base, variables)).transpose()?;
        self.push(input, given)
    }

    /// Takes an input as it is.
    pub fn keep(&mut self, input: InputFile) -> Result<(), Fault> {
        self.push(input.clone(), input)
    }

    fn push(&mut self, input: InputFile, given: InputFile) -> Result<(), Fault> {
        if self.list.in_upload.contains(&input) {
            return Ok(());
        }
        if let Some(name) = name_in_job(&input)
            && self.list.in_upload.iter().any(|other| name_in_job(other) == Some(name))
        {
            return Err(Fault::SameName(name.into()));
        }
        self.list.in_upload.push(input);
        self.list.as_given.push(given);
        Ok(())
    }

    /// The inputs that were taken since the last call.
    pub fn end_list(&mut self) -> InputList {
        take(&mut self.list)
    }

    pub fn into_tree(self) -> Tree {
        self.tree
    }

    /// Adds all that the template names to the tree, and gives the template for the upload.
    fn collect(
        &mut self,
        template: &str,
        base: &Path,
        variables: &Variables,
    ) -> Result<String, Fault> {
        let fault = |why| Fault::Input { input: template.into(), why };
        let (start, rest) = split(template).map_err(fault)?;
        let mut paths = variables.expansions(&rest).map_err(fault)?.peekable();
        // As when the items are the lines that `find /data` printed.
        let items_are_absolute =
            start.is_empty() && paths.peek().is_some_and(|path| path.starts_with('/'));
        let root = base.join(if items_are_absolute { "/" } else { &start });
        let prefix = match root == self.home && !rest.is_empty() && !items_are_absolute {
            true => String::new(),
            false => format!("{}/", self.alias(&root)),
        };

        let mut seen = HashSet::new();
        for path in paths {
            let relative = match path.strip_prefix('/') {
                Some(relative) if items_are_absolute => relative,
                None if !items_are_absolute => &path,
                _ => return Err(fault(BadInput::PartlyAbsolute)),
            };
            if relative.is_empty() && !rest.is_empty() {
                return Err(fault(BadInput::Empty));
            }
            if !seen.insert(relative.to_owned()) {
                continue;
            }
            let found = match relative.contains(ANY) {
                true => self.tree.matches(&root, relative)?,
                false => vec![relative.to_owned()],
            };
            if found.is_empty() {
                return Err(fault(BadInput::NoMatch));
            }
            for relative in found {
                let listed = format!("{prefix}{relative}");
                let listed = listed.strip_suffix('/').unwrap_or(&listed).trim_start_matches("./");
                self.tree.add(&root.join(relative), listed)?;
            }
        }
        let prefix = if items_are_absolute { prefix.trim_end_matches('/') } else { &prefix };
        Ok(format!("{prefix}{rest}"))
    }

    fn alias(&mut self, root: &Path) -> String {
        if let Some((_, alias)) = self.aliases.iter().find(|(other, _)| other == root) {
            return alias.clone();
        }
        let mut alias = format!("_{}", self.aliases.len() + 1);
        while self.home.join(&alias).symlink_metadata().is_ok() {
            alias.insert(0, '_');
        }
        self.aliases.push((root.into(), alias.clone()));
        alias
    }
}

/// `None` for a URL, whose name the slot works out, and for a folder's contents, which merge.
fn name_in_job(input: &InputFile) -> Option<&str> {
    let path = input.path.as_deref().filter(|path| !path.ends_with('/'))?;
    input.name.as_deref().or(path.rsplit('/').next())
}

/// Gives the folder from which a template starts, and a plain template for the way down from it.
/// The folder is empty unless the template is absolute or goes up.
fn split(template: &str) -> Result<(String, String), BadInput> {
    if template.is_empty() {
        return Err(BadInput::Empty);
    }
    let parts = Vec::from_iter(template.split('/').filter(|part| !matches!(*part, "" | ".")));
    let fixed =
        Vec::from_iter(parts.iter().map_while(|part| kondor_protocol::variables::fixed_text(part)));
    let ups = parts.iter().rposition(|part| *part == "..").map_or(0, |last| last + 1);
    if ups > fixed.len() {
        return Err(BadInput::UpAfterVariable);
    }
    let anchor = if template.starts_with('/') { "/" } else { "" };
    let cut = match anchor.is_empty() && ups == 0 {
        true => 0,
        false => fixed.len().min(parts.len().saturating_sub(1)).max(ups),
    };
    let rest = parts[cut..].join("/");
    let means_contents = template.ends_with('/') || template.ends_with("/.");
    let slash = if means_contents && !rest.is_empty() { "/" } else { "" };
    Ok((format!("{anchor}{}", fixed[..cut].join("/")), format!("{rest}{slash}")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_leads_away_is_split_off() {
        for (template, start, rest) in [
            ("a/b", "", "a/b"),
            ("./a//b/.", "", "a/b/"),
            (".", "", ""),
            ("/", "/", ""),
            ("/x/y$$/z/", "/x/y$", "z/"),
            ("/x/$(a)/z", "/x", "$(a)/z"),
            ("../x/y", "../x", "y"),
            ("x/../..", "x/../..", ""),
        ] {
            assert_eq!(split(template), Ok((start.into(), rest.into())), "{template}");
        }
        assert_eq!(split("$(a)/../b"), Err(BadInput::UpAfterVariable));
        assert_eq!(split(""), Err(BadInput::Empty));
    }
}
