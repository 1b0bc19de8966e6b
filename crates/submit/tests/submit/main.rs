//! The submit language, from outside. `tests/cases/README.md` describes the cases.

#![cfg(test)]

mod answers;
mod bounds;
mod fuzz;
mod host;
mod results;
mod samples;

use kondor_submit::{Refusal, Request, Submission, expand};

use self::host::{CaseHost, FOLDER};

fn request(text: &[u8]) -> Request<'_> {
    Request {
        file_name: "case.sub",
        text,
        assignments: &[],
        appended: &[],
        queue: None,
        batch_name: None,
        cluster: 1,
        owner: "ann",
        folder: FOLDER.as_ref(),
    }
}

/// Expands `lines`, after a first line that names an executable.
fn submit(lines: &str) -> Result<Submission, Refusal> {
    expand(&request(format!("executable = run.sh\n{lines}").as_bytes()), &CaseHost)
}

fn dry_run(submission: &Submission) -> String {
    let mut text = Vec::new();
    submission.write_dry_run(&mut text).unwrap();
    String::from_utf8(text).unwrap()
}
