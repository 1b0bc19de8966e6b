//! What the tests' jobs are made of.

use kondor_protocol::v1::{Files, InputFile, OutputFile, OutputFiles, Process, input_file::Source};

pub fn command(words: &[&str]) -> Process {
    let command = words.iter().map(ToString::to_string).collect();
    Process { command, files: Some(outputs([])), ..Process::default() }
}

/// The script reaches the shell as it is written.
pub fn shell(script: &str) -> Process {
    command(&["sh", "-ec", &script.replace('$', "$$")])
}

pub fn with_files(script: &str, files: Files) -> Process {
    Process { files: Some(files), ..shell(script) }
}

/// And no outputs.
pub fn inputs(inputs: impl Into<Vec<InputFile>>) -> Files {
    Files { upload: "listing".into(), inputs: inputs.into(), ..outputs([]) }
}

pub fn uploaded(path: &str) -> InputFile {
    InputFile { source: Some(Source::Path(path.into())), ..InputFile::default() }
}

pub fn outputs(files: impl Into<Vec<OutputFile>>) -> Files {
    Files { outputs: Some(OutputFiles { files: files.into() }), ..Files::default() }
}

pub fn output(path: &str, to: &str) -> OutputFile {
    OutputFile { path: path.into(), to: to.into(), is_optional: false }
}
