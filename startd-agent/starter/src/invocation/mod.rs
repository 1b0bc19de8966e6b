//! Turns a `Run` into what `execve` takes.

mod expand;

use std::{
    collections::BTreeMap,
    ffi::{CString, OsStr, OsString},
    fmt,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Component, Path, PathBuf},
};

use kondor_protocol::v1::{Run, Variable};

/// What container runtimes use where the image sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// Linux takes no more by default, and variables that name each other can grow exponentially.
const MAX_EXPANDED_BYTES: usize = 2 << 20;
const MAX_QUOTED_BYTES: usize = 200;

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Invalid {
    #[error("the command is empty")]
    NoCommand,
    #[error("the command and environment expand to more than {} MiB", MAX_EXPANDED_BYTES >> 20)]
    TooLarge,
    #[error("{0} has a NUL byte")]
    Nul(&'static str),
    #[error("{0} can't be the name of an environment variable")]
    Name(Quoted),
    #[error("the relative workingDir {0} may not contain \"..\"")]
    OutsideScratch(Quoted),
}

/// A user's text in a message: escaped, and cut to a readable length.
#[derive(Debug, PartialEq)]
pub struct Quoted(String);

impl Quoted {
    pub fn new(text: impl AsRef<OsStr>) -> Self {
        let bytes = text.as_ref().as_bytes();
        let (shown, rest) = bytes.split_at(bytes.len().min(MAX_QUOTED_BYTES));
        let ellipsis = if rest.is_empty() { "" } else { "…" };
        Self(format!("{:?}{ellipsis}", String::from_utf8_lossy(shown)))
    }
}

impl fmt::Display for Quoted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[derive(Debug, PartialEq)]
pub struct Invocation {
    pub program: OsString,
    /// The job's own `PATH`.
    pub search_path: OsString,
    pub argv: Vec<CString>,
    pub env: Vec<CString>,
    pub working_dir: PathBuf,
}

impl Invocation {
    pub fn new(run: Run, container: &Environment, scratch: &Path) -> Result<Self, Invalid> {
        let process = run.process.unwrap_or_default();
        let mut scope = Scope {
            variables: run.variables.into_iter().map(|it| (it.name, it.value)).collect(),
            environment: container.clone(),
            bytes_left: MAX_EXPANDED_BYTES,
        };
        for variable in process.env {
            scope.set(variable)?;
        }
        let argv: Vec<_> =
            process.argv.iter().map(|word| scope.expand(word)).collect::<Result<_, _>>()?;
        let program = argv.first().filter(|word| !word.is_empty()).ok_or(Invalid::NoCommand)?;
        let folder = PathBuf::from(scope.expand(&process.working_dir)?);
        if folder.is_relative() && folder.components().any(|part| part == Component::ParentDir) {
            return Err(Invalid::OutsideScratch(Quoted::new(folder)));
        }
        let search_path = scope.environment.get(OsStr::new("PATH")).cloned();
        let assignments = scope.environment.into_iter().map(|(mut name, value)| {
            name.extend([OsStr::new("="), &value]);
            name
        });
        Ok(Self {
            program: program.clone(),
            search_path: search_path.unwrap_or_else(|| DEFAULT_PATH.into()),
            argv: c_strings(argv, "the command")?,
            env: c_strings(assignments, "the environment")?,
            working_dir: scratch.join(folder),
        })
    }
}

struct Scope {
    variables: BTreeMap<String, String>,
    environment: Environment,
    bytes_left: usize,
}

impl Scope {
    fn set(&mut self, Variable { name, value }: Variable) -> Result<(), Invalid> {
        if name.is_empty() || name.contains('=') {
            return Err(Invalid::Name(Quoted::new(name)));
        }
        let value = self.expand(&value)?;
        self.environment.insert(name.into(), value);
        Ok(())
    }

    fn expand(&mut self, text: &str) -> Result<OsString, Invalid> {
        let value_of = |name: &str| match self.variables.get(name) {
            Some(value) => Some(value.as_bytes()),
            None => self.environment.get(OsStr::new(name)).map(|value| value.as_bytes()),
        };
        let mut expanded = Vec::new();
        for piece in expand::expand(text, value_of) {
            self.bytes_left = self.bytes_left.checked_sub(piece.len()).ok_or(Invalid::TooLarge)?;
            expanded.extend_from_slice(piece);
        }
        Ok(OsString::from_vec(expanded))
    }
}

fn c_strings(
    texts: impl IntoIterator<Item = OsString>,
    what: &'static str,
) -> Result<Vec<CString>, Invalid> {
    let convert = |text: OsString| CString::new(text.into_vec()).or(Err(Invalid::Nul(what)));
    texts.into_iter().map(convert).collect()
}

#[cfg(test)]
mod tests {
    use kondor_protocol::v1::Process;

    use super::*;

    fn invoke(argv: &[&str], env: &[(&str, &str)], folder: &str) -> Result<Invocation, Invalid> {
        let process = Process {
            argv: argv.iter().map(ToString::to_string).collect(),
            env: env.iter().map(|&(name, value)| Variable::new(name, value)).collect(),
            working_dir: folder.into(),
        };
        let variables = vec![Variable::new("alpha", "item")];
        let container = [("HOME".into(), "/home".into()), ("alpha".into(), "pod".into())].into();
        let run = Run { process: Some(process), variables, ..Run::default() };
        Invocation::new(run, &container, Path::new("/scratch"))
    }

    #[test]
    fn the_environment_is_built_in_order_and_variables_hide_it() {
        let env = [("A", "$(B)"), ("B", "$(HOME)/b"), ("HOME", "$(B)/$(alpha)"), ("PATH", "$(B)")];
        let invocation = invoke(&["$(alpha)", "$(HOME)"], &env, "").unwrap();
        assert_eq!(invocation.argv, [c"item", c"/home/b/item"].map(CString::from));
        let env = [c"A=$(B)", c"B=/home/b", c"HOME=/home/b/item", c"PATH=/home/b", c"alpha=pod"];
        assert_eq!(invocation.env, env.map(CString::from));
        assert_eq!(invocation.search_path, "/home/b");
    }

    #[test]
    fn a_relative_working_dir_stays_below_the_scratch_folder() {
        let folder = |text| invoke(&["true"], &[], text).map(|it| it.working_dir);
        assert_eq!(folder(""), Ok("/scratch".into()));
        assert_eq!(folder("out/$(alpha)"), Ok("/scratch/out/item".into()));
        assert_eq!(folder("$(HOME)/../x"), Ok("/home/../x".into()));
        assert_eq!(folder("a/../.."), Err(Invalid::OutsideScratch(Quoted::new("a/../.."))));
    }

    #[test]
    fn what_execve_cannot_take_is_refused() {
        assert_eq!(invoke(&[], &[], ""), Err(Invalid::NoCommand));
        assert_eq!(invoke(&["", "x"], &[], ""), Err(Invalid::NoCommand));
        assert_eq!(invoke(&["a\0"], &[], ""), Err(Invalid::Nul("the command")));
        assert_eq!(invoke(&["a"], &[("A", "\0")], ""), Err(Invalid::Nul("the environment")));
        assert_eq!(invoke(&["a"], &[("A=B", "")], ""), Err(Invalid::Name(Quoted::new("A=B"))));
        assert_eq!(invoke(&["a"], &[("HOME", "$(HOME)$(HOME)"); 64], ""), Err(Invalid::TooLarge));
    }

    #[test]
    fn quoted_text_is_escaped_and_short() {
        assert_eq!(Quoted::new("a\n\x1b").to_string(), r#""a\n\u{1b}""#);
        assert_eq!(Quoted::new("x".repeat(999)).to_string(), format!("{:?}…", "x".repeat(200)));
    }
}
