//! Makes the jobs of each `queue` statement. For each job after the first, only the rules run that
//! have read something which has changed.

mod draft;
mod layers;

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use kondor_classad::{Ad, Expr, Name, Value};

pub use self::draft::{Draft, Spellings};
use self::layers::Layers;
use crate::macros::Macros;
use crate::queue::{Queue, too_many_jobs};
use crate::readers::Readers;
use crate::rules::RULES;
use crate::site::OVERHEAD_BYTES;
use crate::values::join_path;
use crate::{Item, Job, Location, MAX_JOBS, MAX_WARNINGS, Refusal, Request, Submission};

#[derive(Default)]
pub struct Jobs {
    submission: Submission,
    layers: Layers,
    findings: Findings,
    /// How the latest job differs from the first.
    own: Ad,
    statements: usize,
    /// The command's text at the latest statement.
    executable: Option<Arc<str>>,
    /// Whether a job has been made that the next inherits from.
    has_first_job: bool,
    /// The job at which HTCondor would have begun the current cluster.
    cluster_start: usize,
    /// The streams of each such job, where `$(Cluster)` is in their names.
    cluster_streams: BTreeSet<(&'static str, String)>,
}

/// What the rules find that is no attribute.
#[derive(Default)]
pub struct Findings {
    pub requirements: Option<Expr>,
    pub custom: BTreeSet<Name>,
    pub imported: BTreeMap<String, String>,
    pub max_idle: Option<u32>,
    pub max_materialize: Option<u32>,
    pub skips_file_checks: bool,
    /// The commands that are given and have no effect.
    pub ignored: BTreeSet<&'static str>,
}

impl Jobs {
    pub fn add(
        &mut self,
        Queue { count, names, rows }: Queue,
        location: Option<&Location>,
        macros: &mut Macros,
        request: &Request,
    ) -> Result<(), Refusal> {
        if count.saturating_mul(rows.len()) > MAX_JOBS - self.submission.jobs.len() {
            return Err(too_many_jobs());
        }
        self.note_executable(macros)?;
        let variables = Vec::from_iter(names.iter().map(|name| Name::from(name.as_str())));
        let [process, proc_id, step_name, row, item_index] =
            ["Process", "ProcId", "Step", "Row", "ItemIndex"].map(Name::from);
        if variables.is_empty() {
            macros.define(&"Item".into(), "", None);
        }
        let (names, statement) = (Arc::<[String]>::from(names), self.statements);
        let jobs_before = self.submission.jobs.len();
        for (index, values) in rows {
            for (name, value) in variables.iter().zip(&values) {
                macros.define(name, value, location);
            }
            macros.set_counters([&row, &item_index], index);
            let item = Arc::new(Item { statement, index, names: names.clone(), values });
            for step in 0..count {
                let number = self.submission.jobs.len() - self.cluster_start;
                macros.set_counters([&process, &proc_id], number);
                macros.set_counters([&step_name], step);
                self.run_rules(macros, request)?;
                self.record(item.clone(), step, macros)?;
                if number == 0 {
                    self.begin_cluster(location, macros)?;
                }
            }
        }
        for name in &variables {
            let has_jobs = self.submission.jobs.len() > jobs_before;
            if has_jobs && !macros.is_used(name) && *name != "Item".into() {
                macros.site.warn(None, unused(format!("the Queue variable '{name}'")));
            }
            macros.define(name, "", None);
        }
        self.statements += 1;
        Ok(())
    }

    /// HTCondor starts a new cluster for another executable, so those jobs inherit nothing, and
    /// their `$(Process)` starts at 0.
    fn note_executable(&mut self, macros: &mut Macros) -> Result<(), Refusal> {
        let executable = macros.peek("executable");
        if mem::replace(&mut self.executable, executable) != self.executable {
            self.layers.disinherit();
            macros.site.spend(self.layers.changed.len() * OVERHEAD_BYTES)?;
            self.has_first_job = false;
            self.cluster_start = self.submission.jobs.len();
            macros.stale = Readers::ALL;
        }
        Ok(())
    }

    /// Warns of what differs from a real new cluster, and refuses it if output would be lost.
    fn begin_cluster(
        &mut self,
        location: Option<&Location>,
        macros: &mut Macros,
    ) -> Result<(), Refusal> {
        if self.cluster_start > 0 {
            let text = "$(Process) starts at 0 again for another executable, \
                        but the jobs stay in one cluster: their ids count on, and $(Cluster) is the same";
            macros.site.warn(location, text);
        }
        let Some(ad) = self.submission.ad(self.cluster_start) else { return Ok(()) };
        for (command, attribute) in [("output", "Out"), ("error", "Err")] {
            let text = macros.peek(command).unwrap_or_default().to_ascii_lowercase();
            let [folder, name] = ["Iwd", attribute].map(|it| ad.string(it).unwrap_or_default());
            if text.contains("(cluster")
                && !self.cluster_streams.insert((command, join_path(&folder, &name)))
            {
                return Err(Refusal::new(format!(
                    "the jobs of two executables would both write {name}, as they have one $(Cluster)"
                ))
                .at(location)
                .way_round(format!("Give each executable its own {command}, or its own submit file.")));
            }
        }
        Ok(())
    }

    fn run_rules(&mut self, macros: &mut Macros, request: &Request) -> Result<(), Refusal> {
        let mut stale = mem::take(&mut macros.stale);
        for (rule, run) in RULES.iter().enumerate() {
            if !stale.contains(rule) {
                continue;
            }
            macros.reader = Readers::only(rule);
            let mut draft = Draft {
                macros,
                request,
                findings: &mut self.findings,
                is_first_job: !self.has_first_job,
                layers: &mut self.layers,
                rule,
                settings: Vec::new(),
            };
            run(&mut draft)?;
            let settings = draft.settings;
            macros.site.spend(settings.len() * OVERHEAD_BYTES)?;
            stale |= self.layers.replace(rule, settings);
        }
        macros.reader = Readers::default();
        Ok(())
    }

    fn record(&mut self, item: Arc<Item>, step: usize, macros: &mut Macros) -> Result<(), Refusal> {
        let Submission { shared, jobs, origins, .. } = &mut self.submission;
        for name in mem::take(&mut self.layers.changed) {
            let outcome = self.layers.outcome(&name);
            let origin = outcome.and_then(|(setting, _)| setting.origin.as_ref());
            if origin.is_some() && outcome.is_some_and(|(_, is_inherited)| is_inherited) {
                let text = format!("a job that leaves {name} empty gets the first job's");
                macros.site.warn(origin, text);
            }
            let lines = origins.entry(name.clone()).or_default();
            if lines.last().and_then(|(_, line)| line.as_ref()) != origin {
                lines.push((jobs.len(), origin.cloned()));
            }
            match outcome.map(|(setting, _)| &setting.expr) {
                Some(expr) if jobs.is_empty() => shared.insert(name, expr.clone()),
                expr if expr == shared.get(&name) => drop(self.own.remove(&name)),
                expr => self.own.insert(name, expr.cloned().unwrap_or(Value::Undefined.into())),
            }
        }
        if !mem::replace(&mut self.has_first_job, true) {
            self.layers.bequeath();
            // Defaults give way to what is inherited from now on.
            macros.stale = Readers::ALL;
        }
        let requirements = self.findings.requirements.clone();
        jobs.push(Job { own: self.own.clone(), requirements, item, step });
        macros.site.spend(self.own.iter().len() * OVERHEAD_BYTES)
    }

    pub fn finish(self, mut macros: Macros, request: &Request) -> Submission {
        let Findings { custom, imported, max_idle, max_materialize, ignored, .. } = self.findings;
        let mut warnings = Vec::new();
        if !ignored.is_empty() {
            let names = Vec::from_iter(ignored).join(", ");
            warnings.push(format!("these commands have no effect in Kondor: {names}"));
        }
        if self.submission.jobs.is_empty() {
            let file = request.file_name;
            warnings
                .push(format!("\"{file}\" has only empty \"queue\" commands -- no jobs queued"));
        } else {
            let lines = macros.unused().take(MAX_WARNINGS);
            warnings
                .extend(lines.map(|(name, text)| unused(format!("the line '{name} = {text}'"))));
        }
        warnings.into_iter().for_each(|text| macros.site.warn(None, text));
        Submission {
            custom,
            imported,
            max_idle,
            max_materialize,
            skips_file_checks: self.findings.skips_file_checks,
            warnings: macros.site.warnings,
            ..self.submission
        }
    }
}

fn unused(what: String) -> String {
    format!("{what} was unused by condor_submit. Is it a typo?")
}
