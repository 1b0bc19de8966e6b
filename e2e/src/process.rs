//! Child processes that can't outlast their deadline, and whose errors say what was run.

use std::{
    ffi::{OsStr, OsString},
    fmt,
    io::{self, BufRead, BufReader, Seek, Write},
    process::{Child, Command, Output, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::{Duration, Instant},
};

use anyhow::{Context, Result, bail, ensure};
use serde::de::DeserializeOwned;

use crate::PATIENCE;

/// What `timeout` exits with when the time is up.
const TIMED_OUT: i32 = 124;
const BUFFERED_LINES: usize = 4096;

#[must_use]
pub struct Cmd {
    program: OsString,
    args: Vec<OsString>,
    input: String,
    limit: Duration,
}

impl Cmd {
    pub fn new(program: impl Into<OsString>) -> Self {
        Self { program: program.into(), args: Vec::new(), input: String::new(), limit: PATIENCE }
    }

    /// Adds one argument for each word.
    pub fn words(mut self, words: &str) -> Self {
        self.args.extend(words.split_whitespace().map(OsString::from));
        self
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.args.push(arg.as_ref().into());
        self
    }

    pub fn args(self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        args.into_iter().fold(self, Self::arg)
    }

    pub fn input(self, input: impl ToString) -> Self {
        Self { input: input.to_string(), ..self }
    }

    pub fn within(self, limit: Duration) -> Self {
        Self { limit, ..self }
    }

    /// The standard output of a command that must succeed.
    pub fn run(&self) -> Result<String> {
        let Output { status, stdout, stderr } = self.output()?;
        ensure!(status.success(), "{self} ended with {status}: {}", text(&stderr).trim());
        Ok(text(&stdout))
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let printed = self.run()?;
        serde_json::from_str(&printed).with_context(|| format!("{self} printed: {printed:.2000}"))
    }

    /// Runs a command that must fail, with these words in its standard error.
    pub fn fails_with(&self, words: &str) -> Result<()> {
        let Output { status, stdout, stderr } = self.output()?;
        let (stdout, stderr) = (text(&stdout), text(&stderr));
        ensure!(!status.success(), "{self} should fail with {words:?}, but printed: {stdout}");
        ensure!(stderr.contains(words), "{self} should fail with {words:?}, but said: {stderr}");
        Ok(())
    }

    fn output(&self) -> Result<Output> {
        let mut stdin = tempfile::tempfile()?;
        stdin.write_all(self.input.as_bytes())?;
        stdin.rewind()?;
        let output = Command::new("timeout")
            .args(["--kill-after=5", &self.limit.as_secs_f64().to_string()])
            .arg(&self.program)
            .args(&self.args)
            .stdin(stdin)
            .output()
            .with_context(|| format!("can't start {self}"))?;
        ensure!(output.status.code() != Some(TIMED_OUT), "{self} took over {:?}", self.limit);
        Ok(output)
    }

    /// Starts a command whose output is read while it runs.
    pub fn spawn(self) -> Result<Running> {
        let mut child = Command::new(&self.program)
            .args(&self.args)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .with_context(|| format!("can't start {self}"))?;
        let stdout = BufReader::new(child.stdout.take().context("no pipe from the child")?);
        let (sender, lines) = mpsc::sync_channel(BUFFERED_LINES);
        thread::spawn(move || stdout.lines().try_for_each(|line| sender.send(line)));
        Ok(Running { command: self, child, lines })
    }
}

impl fmt::Display for Cmd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{} {}`", self.program.display(), self.args.join(OsStr::new(" ")).display())
    }
}

/// A process that is killed when this is dropped.
pub struct Running {
    command: Cmd,
    child: Child,
    lines: Receiver<io::Result<String>>,
}

impl Running {
    /// The next line of its output, or `None` once it has succeeded.
    pub fn line(&mut self) -> Result<Option<String>> {
        self.line_before(Instant::now() + self.command.limit)
    }

    pub(crate) fn line_before(&mut self, deadline: Instant) -> Result<Option<String>> {
        match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => Ok(Some(line?)),
            Err(RecvTimeoutError::Timeout) => bail!("the time ran out"),
            Err(RecvTimeoutError::Disconnected) => {
                let stderr = self.child.stderr.take().map(io::read_to_string).transpose()?;
                let (status, stderr) = (self.child.wait()?, stderr.unwrap_or_default());
                ensure!(status.success(), "{} ended with {status}: {stderr}", self.command);
                Ok(None)
            }
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
