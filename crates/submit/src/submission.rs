//! The jobs that a submit file describes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;

use kondor_classad::{Ad, Context, Expr, Name, Value};

use crate::values::{self, Remap, SyntaxError};
use crate::{Location, Warning};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Submission {
    /// The cluster's ad: all of the first job's attributes but `ProcId`.
    pub shared: Ad,
    /// By `ProcId`. There are none after `queue 0` or an empty list.
    pub jobs: Vec<Job>,
    /// The attributes that are set with `+Name` or `MY.Name`, for any job.
    pub custom: BTreeSet<Name>,
    /// What `getenv` adds to every job's environment. It is kept here once, and not in the ads.
    pub imported: BTreeMap<String, String>,
    pub max_idle: Option<u32>,
    pub max_materialize: Option<u32>,
    pub warnings: Vec<Warning>,
    pub(crate) skips_file_checks: bool,
    /// For each attribute, the lines that set it, each with the first job that it did so for.
    pub(crate) origins: BTreeMap<Name, Vec<(usize, Option<Location>)>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// The attributes in which it differs from the shared ad. One that it lacks is `undefined`.
    pub own: Ad,
    /// What the user wrote, without the clauses that HTCondor adds to `Requirements`.
    pub requirements: Option<Expr>,
    pub item: Arc<Item>,
    /// `$(Step)`: its place among the jobs of its item.
    pub step: usize,
}

/// One row of a `queue` statement. A statement without a list has one, with no variables.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    /// Which of the file's `queue` statements it belongs to, from 0.
    pub statement: usize,
    /// `$(ItemIndex)` and `$(Row)`.
    pub index: usize,
    pub names: Arc<[String]>,
    pub values: Vec<String>,
}

impl Submission {
    pub fn ads(&self) -> impl ExactSizeIterator<Item = JobAd<'_>> {
        self.jobs.iter().enumerate().map(|(index, job)| JobAd { submission: self, index, job })
    }

    pub fn ad(&self, index: usize) -> Option<JobAd<'_>> {
        self.jobs.get(index).map(|job| JobAd { submission: self, index, job })
    }

    /// Writes the file of `condor_submit -dry-run`: the cluster's ad, and each job's differences.
    pub fn write_dry_run(&self, out: &mut dyn io::Write) -> io::Result<()> {
        let (status, environment) = (Name::from("JobStatus"), Name::from("Environment"));
        let cluster = Name::from("ClusterId");
        let write_ad = |out: &mut dyn io::Write, job: JobAd, ad: &Ad| {
            ad.iter().filter(|(name, _)| **name != status && **name != cluster).try_for_each(
                |(name, expr)| {
                    let whole = (*name == environment).then(|| job.whole_environment()).flatten();
                    writeln!(out, "{name}={}", values::old_syntax(whole.as_ref().unwrap_or(expr)))
                },
            )
        };
        for job in self.ads() {
            writeln!(out)?;
            if job.index == 0 {
                job.get(&cluster).iter().try_for_each(|id| writeln!(out, "{cluster}={id}"))?;
                write_ad(out, job, &self.shared)?;
            }
            writeln!(out, "ProcId={}", job.index)?;
            job.get(&status).iter().try_for_each(|value| writeln!(out, "{status}={value}"))?;
            write_ad(out, job, &job.job.own)?;
        }
        Ok(())
    }
}

/// A job's own attributes, laid over the shared ones.
#[derive(Clone, Copy, Debug)]
pub struct JobAd<'a> {
    submission: &'a Submission,
    /// Its `ProcId`.
    pub index: usize,
    pub job: &'a Job,
}

impl<'a> JobAd<'a> {
    pub fn get(&self, name: &Name) -> Option<&'a Expr> {
        self.job.own.get(name).or_else(|| self.submission.shared.get(name))
    }

    /// The whole ad, with `ProcId`. It is a copy, so it is slow to make for every job.
    pub fn to_ad(&self) -> Ad {
        let mut ad = self.submission.shared.clone();
        ad.extend(self.job.own.iter().map(|(name, expr)| (name.clone(), expr.clone())));
        ad.insert("ProcId", self.index as i64);
        ad
    }

    /// An attribute's value, with no machine, at the time of the submission.
    pub fn value(&self, name: &str) -> Value {
        let Some(expr) = self.get(&name.into()) else { return Value::Undefined };
        values::constant(expr).unwrap_or_else(|| {
            let date = self.get(&"QDate".into()).and_then(values::constant);
            let now = if let Some(Value::Int(now)) = date { now } else { 0 };
            expr.eval(&Context { my: &self.to_ad(), target: &Ad::default(), now, seed: 0 })
        })
    }

    pub fn string(&self, name: &str) -> Option<Arc<str>> {
        if let Value::String(text) = self.value(name) { Some(text) } else { None }
    }

    /// The line that set an attribute. None for a default.
    pub fn origin(&self, name: &str) -> Option<&'a Location> {
        let lines = self.submission.origins.get(&name.into())?;
        let begun = lines.partition_point(|(first_job, _)| *first_job <= self.index);
        lines.get(begun.checked_sub(1)?)?.1.as_ref()
    }

    /// `Arguments`, or else `Args`. Only a value that was set with `+` can be malformed.
    pub fn arguments(&self) -> Result<Vec<String>, SyntaxError> {
        match self.string("Arguments") {
            Some(text) => values::split_words(&text),
            None => Ok(values::split_on_blanks(&self.string("Args").unwrap_or_default())),
        }
    }

    /// The variables that the file itself sets, by name.
    pub fn declared_environment(&self) -> Result<Vec<(String, String)>, SyntaxError> {
        let variables = values::split_variables(&self.string("Environment").unwrap_or_default())?;
        Ok(variables.into_iter().collect())
    }

    /// Those, laid over what `getenv` imports.
    pub fn environment(&self) -> Result<Vec<(String, String)>, SyntaxError> {
        let mut variables = self.submission.imported.clone();
        variables.extend(self.declared_environment()?);
        Ok(variables.into_iter().collect())
    }

    /// `Environment` as HTCondor has it, if `getenv` makes that another.
    fn whole_environment(&self) -> Option<Expr> {
        let variables = (!self.submission.imported.is_empty()).then(|| self.environment())?.ok()?;
        Some(values::join_variables(&variables.into_iter().collect()).into())
    }

    /// A list such as `TransferInput` or `TransferOutput`. None if it is not set.
    pub fn files(&self, name: &str) -> Option<Vec<String>> {
        Some(values::split_files(&self.string(name)?).map(String::from).collect())
    }

    /// `TransferOutputRemaps`.
    pub fn remaps(&self) -> Result<Vec<Remap>, SyntaxError> {
        values::split_remaps(&self.string("TransferOutputRemaps").unwrap_or_default())
    }
}
