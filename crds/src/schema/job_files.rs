//! The rules of a job's files. A name is checked again in the slot, once `$(name)` is expanded.

use super::{
    Error,
    bounds::{MAX_CHECKPOINT_PATHS, MAX_FILES, MAX_URL_LENGTH},
    common,
    editor::Field,
};

const MAX_NAME_LENGTH: usize = 1024;

/// Finds a part of a path that is empty, `.` or `..`.
const BAD_PART: &str = "(^|/)[.]{0,2}(/|$)";
const NAME_IN_WORDS: &str = "a relative name with no empty, . or .. part";

pub fn files(job: &mut Field) -> Result<(), Error> {
    inputs(job)?;
    outputs(job)?;
    let mut paths = job.at("checkpoint.paths")?;
    name(&mut paths.set("minItems", 1).set("maxItems", MAX_CHECKPOINT_PATHS).items());
    Ok(())
}

fn inputs(job: &mut Field) -> Result<(), Error> {
    common::sha256(&mut job.at("upload")?);
    job.rule(
        "has(self.upload) || !has(self.inputs) || self.inputs.all(input, !has(input.path))",
        "an input with a path must be sent from your machine, which sets upload: use `kubectl \
         kondor submit` in place of `kubectl apply`",
    );
    job.at("stdin")?.set("maxLength", MAX_NAME_LENGTH).rule(
        &format!("!(self.startsWith('/') ? self.substring(1) : self).matches('{BAD_PART}')"),
        "must be an input's name or an absolute path, with no empty, . or .. part",
    );

    let mut inputs = job.at("inputs")?;
    let mut input = inputs.set("maxItems", MAX_FILES).items();
    input.rule("has(self.path) != has(self.url)", "must have either path or url").rule(
        "!has(self.sha256) || has(self.url) && !self.url.endsWith('/')",
        "sha256 needs the url of a single file",
    );
    input.at("path")?.set("maxLength", MAX_NAME_LENGTH).rule(
        "!self.matches('^([.]?$|/)|/(/|[.](/|$))') && !('/' + self + '/').contains('/../')",
        "must be a relative name with no .. part, as `kubectl kondor submit` writes it",
    );
    input.at("url")?.set("maxLength", MAX_URL_LENGTH).rule(
        "self.matches('^(https?|s3)://[^/]') || self.startsWith('$(')",
        "must start with http://, https:// or s3:// and a host or bucket, or with a variable",
    );
    name(&mut input.at("name")?);
    input
        .at("sha256")?
        .set("maxLength", 64)
        .rule("self.matches('^[0-9a-fA-F]{64}$')", "must be a SHA-256: 64 hex digits");
    Ok(())
}

fn outputs(job: &mut Field) -> Result<(), Error> {
    job.at("outputDestination")?
        .set("maxLength", MAX_URL_LENGTH)
        .rule("self.matches('^s3://[^/]')", "must be an S3 prefix, such as s3://bucket/results");
    let mut outputs = job.at("outputs")?;
    let mut output = outputs.set("maxItems", MAX_FILES).items();
    name(&mut output.at("path")?);
    output.at("to")?.set("maxLength", MAX_NAME_LENGTH).rule(
        "self.matches('^s3://[^/]') || !self.matches('^(/|$)|//|(^|/)[.][.]?(/|$)')",
        &format!("must be an s3:// URL, or {NAME_IN_WORDS}"),
    );
    Ok(())
}

fn name(name: &mut Field) {
    name.set("maxLength", MAX_NAME_LENGTH).rule(
        &format!("!self.matches('{BAD_PART}')"),
        &format!("must be {NAME_IN_WORDS}, and no final slash"),
    );
}
