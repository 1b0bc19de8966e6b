//! What `condor_submit` prints.

use std::io::{self, BufWriter, Write};

use kondor_submit::{Submission, Warning};

use super::options::Style;
use crate::output::{classad_text, note};

pub struct Report {
    style: Style,
    is_dry_run: bool,
}

impl Report {
    /// A reader that has gone changes nothing about a submission, here and below.
    pub fn begin(style: Style, is_dry_run: bool) -> Self {
        if matches!(style, Style::Usual | Style::Verbose) {
            let mut out = io::stdout();
            let verb = if is_dry_run { "Dry-Run" } else { "Submitting" };
            let _ = write!(out, "{verb} job(s)").and_then(|()| out.flush());
        }
        Self { style, is_dry_run }
    }

    /// Keeps an error off the line that was begun.
    pub fn break_off(&self) {
        if matches!(self.style, Style::Usual | Style::Verbose) {
            note("");
        }
    }

    pub fn end(&self, submission: &Submission, cluster: u64) {
        let mut out = BufWriter::new(io::stdout().lock());
        let _ = self.write(&mut out, submission, cluster).and_then(|()| out.flush());
    }

    fn write(&self, out: &mut impl Write, submission: &Submission, cluster: u64) -> io::Result<()> {
        let jobs = submission.jobs.len();
        match self.style {
            Style::Terse | Style::Bare if jobs == 0 => Ok(()),
            _ if jobs == 0 => writeln!(out),
            Style::Terse => writeln!(out, "{cluster}.0 - {cluster}.{}", jobs - 1),
            Style::Usual => {
                let verb = if self.is_dry_run { "dry-run" } else { "submitted" };
                writeln!(out, "{}\n{jobs} job(s) {verb} to cluster {cluster}.", ".".repeat(jobs))
            }
            Style::Verbose | Style::Bare => {
                for ad in submission.ads() {
                    writeln!(out, "\n** Proc {cluster}.{}:", ad.index)?;
                    write!(out, "{}", classad_text(&ad.to_ad()))?;
                }
                writeln!(out, "{}", if self.style == Style::Verbose { "\n" } else { "" })
            }
        }
    }
}

pub fn warn<'a>(warnings: impl IntoIterator<Item = &'a Warning>) {
    for warning in warnings {
        format!("WARNING: {warning}").split('\n').for_each(note);
    }
}
