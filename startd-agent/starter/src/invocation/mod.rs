//! Turns a `Run` into what `execve` takes, and the files to move before and after.

pub mod environment;
pub mod files;
#[cfg(test)]
mod tests;
mod url;

use std::{
    collections::BTreeMap,
    ffi::{CString, OsStr, OsString},
    fmt,
    os::unix::ffi::{OsStrExt, OsStringExt},
    path::{Component, Path, PathBuf},
};

use kondor_protocol::{
    gpus::{GPU_SELECTORS, NO_GPU},
    v1::{AttemptId, Process, Run, Variable},
    variables,
};

use files::{BadName, Inputs, Outputs};
pub use url::Url;

/// What container runtimes use where the image sets none.
const DEFAULT_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
/// Linux takes no more by default, and variables that name each other can grow exponentially.
const MAX_EXPANDED_BYTES: usize = 2 << 20;
const MAX_QUOTED_BYTES: usize = 200;

pub type Environment = BTreeMap<OsString, OsString>;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Invalid {
    #[error("there is nothing to run: the image has no ENTRYPOINT or CMD, so set `command`")]
    NoCommand,
    #[error("the first word of the command is empty")]
    NoProgram,
    #[error("the command, environment and file names expand to more than {} MiB", MAX_EXPANDED_BYTES >> 20)]
    TooLarge,
    #[error("{0} has a NUL byte")]
    Nul(&'static str),
    #[error("{0} can't be the name of an environment variable")]
    Name(Quoted),
    #[error("the relative workingDir {0} may not contain \"..\"")]
    OutsideScratch(Quoted),
    #[error("an input is wrongly named: {0}")]
    Input(BadName),
    #[error("an output is wrongly named: {0}")]
    Output(BadName),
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

/// What all the jobs of a slot have in common.
pub struct Container {
    pub environment: Environment,
    pub scratch: PathBuf,
    pub entrypoint: Vec<OsString>,
    pub cmd: Vec<OsString>,
}

#[derive(Debug, PartialEq)]
pub struct Invocation {
    pub attempt: AttemptId,
    pub program: OsString,
    /// The program is named by the image's ENTRYPOINT or CMD.
    pub is_from_image: bool,
    /// The job's own `PATH`.
    pub search_path: OsString,
    pub argv: Vec<CString>,
    pub env: Vec<CString>,
    pub working_dir: PathBuf,
    /// The job's folder, from the scratch folder.
    pub folder: PathBuf,
    pub inputs: Inputs,
    pub outputs: Outputs,
    pub merges_stderr: bool,
    pub keeps_whole_logs: bool,
    pub is_offline: bool,
}

impl Invocation {
    pub fn new(run: Run, container: &Container) -> Result<Self, Invalid> {
        let (attempt, mut process) =
            (run.attempt.unwrap_or_default(), run.process.unwrap_or_default());
        let mut scope = Scope {
            variables: run.variables.into_iter().map(|it| (it.name, it.value)).collect(),
            environment: container.environment.clone(),
            bytes_left: MAX_EXPANDED_BYTES,
        };
        for variable in process.env.drain(..).filter(|it| !container.pins(&it.name)) {
            scope.set(variable)?;
        }
        let mut argv = container.first_words(&process);
        let is_from_image = !argv.is_empty();
        for word in process.command.iter().chain(&process.args) {
            argv.push(scope.expand(word)?);
        }
        let program = argv.first().ok_or(Invalid::NoCommand)?.clone();
        if program.is_empty() {
            return Err(Invalid::NoProgram);
        }
        let folder = PathBuf::from(scope.expand(&process.working_dir)?);
        if folder.is_relative() && leads_up(&folder) {
            return Err(Invalid::OutsideScratch(Quoted::new(folder)));
        }
        let working_dir = container.scratch.join(folder);
        let mut files = process.files.unwrap_or_default();
        for text in files::expandable(&mut files) {
            *text = scope.expand(text)?.to_string_lossy().into();
        }
        let search_path = scope.environment.get(OsStr::new("PATH")).cloned();
        let assignments = scope.environment.into_iter().map(|(mut name, value)| {
            name.extend([OsStr::new("="), &value]);
            name
        });
        Ok(Self {
            attempt,
            program,
            is_from_image,
            search_path: search_path.unwrap_or_else(|| DEFAULT_PATH.into()),
            argv: c_strings(argv, "the command")?,
            env: c_strings(assignments, "the environment")?,
            folder: container.job_folder(&working_dir).into(),
            working_dir,
            inputs: Inputs::new(&files, run.checkpoint_attempt).map_err(Invalid::Input)?,
            outputs: Outputs::new(&files, attempt.index).map_err(Invalid::Output)?,
            merges_stderr: process.merges_stderr,
            keeps_whole_logs: process.keeps_whole_logs,
            is_offline: process.is_offline,
        })
    }
}

impl Container {
    /// A job that was given its submitter's environment would otherwise name GPUs that it lacks.
    fn pins(&self, name: &str) -> bool {
        GPU_SELECTORS.contains(&name)
            && self.environment.get(OsStr::new(name)).is_some_and(|it| it == NO_GPU)
    }

    /// The image's part of a command line, by Kubernetes' rules.
    fn first_words(&self, process: &Process) -> Vec<OsString> {
        // `ENTRYPOINT [""]` undoes that of a base image.
        let entrypoint = if self.entrypoint == [""] { &[][..] } else { &self.entrypoint };
        match (process.command.is_empty(), process.args.is_empty()) {
            (true, true) => [entrypoint, &self.cmd].concat(),
            (true, false) => entrypoint.into(),
            (false, _) => Vec::new(),
        }
    }

    fn job_folder<'a>(&self, working_dir: &'a Path) -> &'a Path {
        let below = working_dir.strip_prefix(&self.scratch).ok();
        below.filter(|path| !leads_up(path)).unwrap_or(Path::new(""))
    }
}

fn leads_up(path: &Path) -> bool {
    path.components().any(|part| part == Component::ParentDir)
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
        for piece in variables::expand(text, value_of) {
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
