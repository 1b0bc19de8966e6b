//! One side of all the jobs, such as their arguments or their requests.

use std::{collections::HashMap, ops::Range};

use kondor_classad::Name;
use kondor_crds::MAX_VARIANTS;
use kondor_submit::Refusal;
use serde_json::Value;

use super::{
    Remarks,
    job::{Job, Sources},
    part::{Fields, Part, fill},
    room::Room,
    table::Table,
};

type Rule<'a> = Box<dyn Fn(&Job, &mut Part) -> Result<(), Refusal> + 'a>;

pub struct Aspect<'a> {
    /// What the variables that it needs are named after.
    name: String,
    rule: Rule<'a>,
    /// What the latest run was made from.
    sources: Sources,
    /// Numbered in the order in which they were met.
    shapes: HashMap<Fields, usize>,
    /// The latest run's. Comparing with it is quicker than a look-up.
    latest_shape: Fields,
    runs: Vec<Run>,
    run_of_job: Vec<usize>,
    /// The runs' texts, end to end. One that is the same as in the run before is not added again.
    texts: String,
    /// The places of those texts, by run and then by hole.
    spans: Vec<Range<usize>>,
}

/// What the rule gave for some consecutive jobs.
struct Run {
    shape: usize,
    /// Which of the spans fill its holes.
    spans: Range<usize>,
}

impl<'a> Aspect<'a> {
    pub fn new(name: &str, rule: impl Fn(&Job, &mut Part) -> Result<(), Refusal> + 'a) -> Self {
        Self {
            name: name.into(),
            rule: Box::new(rule),
            sources: Sources::All,
            shapes: HashMap::new(),
            latest_shape: Fields::new(),
            runs: Vec::new(),
            run_of_job: Vec::new(),
            texts: String::new(),
            spans: Vec::new(),
        }
    }

    /// Takes the next job, which differs from the one before in `changed`. Most jobs differ in
    /// little, so the rule is applied only if it has read one of those.
    pub fn add(
        &mut self,
        job: Job,
        changed: &[&Name],
        remarks: &mut Remarks,
        room: &mut Room,
    ) -> Result<(), Refusal> {
        if self.sources.include_any(changed) {
            let mut part = Part::default();
            (self.rule)(&job, &mut part)?;
            self.sources = job.into_sources();
            remarks.add(part.files, part.warnings);
            let shape = self.number_of(part.shape)?;
            let spans = self.keep(&part.texts, room)?;
            self.runs.push(Run { shape, spans });
        }
        self.run_of_job.push(self.runs.len() - 1);
        Ok(())
    }

    fn number_of(&mut self, shape: Fields) -> Result<usize, Refusal> {
        if let Some(latest) = self.runs.last().filter(|_| shape == self.latest_shape) {
            return Ok(latest.shape);
        }
        self.latest_shape = shape.clone();
        let next = self.shapes.len();
        let number = *self.shapes.entry(shape).or_insert(next);
        if number > MAX_VARIANTS { Err(too_many_variants()) } else { Ok(number) }
    }

    fn keep(&mut self, texts: &[String], room: &mut Room) -> Result<Range<usize>, Refusal> {
        room.take(texts.len() * size_of::<Range<usize>>())?;
        let mut before = self.runs.last().map_or(0..0, |run| run.spans.clone());
        let first = self.spans.len();
        for text in texts {
            let span = match before.next().map(|at| self.spans[at].clone()) {
                Some(span) if self.texts[span.clone()] == **text => span,
                _ => {
                    room.take(text.len())?;
                    self.texts.push_str(text);
                    self.texts.len() - text.len()..self.texts.len()
                }
            };
            self.spans.push(span);
        }
        Ok(first..self.spans.len())
    }

    pub fn has_several_shapes(&self) -> bool {
        self.shapes.len() > 1
    }

    pub fn shape_of(&self, job: usize) -> usize {
        self.run_of(job).shape
    }

    /// Each shape, with templates in its holes.
    pub fn templates<'t>(&'t self, table: &mut Table<'t>) -> Result<Vec<Value>, Refusal> {
        let mut jobs_of_shape = vec![Vec::new(); self.shapes.len()];
        for job in 0..self.run_of_job.len() {
            jobs_of_shape[self.shape_of(job)].push(job);
        }
        let mut shapes = Vec::from_iter(&self.shapes);
        shapes.sort_by_key(|(_, number)| **number);
        let mut filled = Vec::new();
        for ((shape, _), mut jobs) in shapes.into_iter().zip(jobs_of_shape) {
            if self.runs.len() == 1 {
                jobs.truncate(1);
            }
            let holes = jobs.first().map_or(0, |job| self.run_of(*job).spans.len());
            let fit = |hole: usize| {
                let texts = jobs.iter().map(|job| self.text(*job, hole));
                table.fit(&format!("{}{}", self.name, hole + 1), &jobs, texts.collect())
            };
            let templates = (0..holes).map(fit).collect::<Result<Vec<_>, _>>()?;
            let mut shape = Value::from(shape.clone());
            fill(&mut shape, &templates);
            filled.push(shape);
        }
        Ok(filled)
    }

    fn text(&self, job: usize, hole: usize) -> &str {
        &self.texts[self.spans[self.run_of(job).spans.start + hole].clone()]
    }

    fn run_of(&self, job: usize) -> &Run {
        &self.runs[self.run_of_job[job]]
    }
}

pub fn too_many_variants() -> Refusal {
    Refusal::new(format!(
        "the jobs have more than {MAX_VARIANTS} combinations of image, requests, priority, \
         expressions and numbers of arguments and files"
    ))
    .way_round("Round the requests up to a few sizes, or submit the jobs in several parts.")
}
