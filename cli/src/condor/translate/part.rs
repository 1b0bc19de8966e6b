//! Some fields of one job's template, with holes where `$(name)` could stand.

use std::path::PathBuf;

use kondor_classad::Expr;
use kondor_submit::{Piece, Refusal, Warning, match_time_pieces};
use serde_json::{Map, Value, json};

use super::{
    job::{Job, text_of},
    matching,
};
use crate::transfer::Sha256;

/// It stands on both sides of a hole's number. No ClassAd string has it.
const HOLE: char = '\0';

pub type Fields = Map<String, Value>;

#[derive(Default)]
pub struct Part {
    /// Jobs that agree in this can share a template.
    pub shape: Fields,
    /// What fills the holes.
    pub texts: Vec<String>,
    pub files: Vec<Shipment>,
    pub warnings: Vec<Warning>,
}

/// A file or folder of the submit host that a job takes along.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shipment {
    pub listed_as: String,
    pub path: PathBuf,
    pub is_program: bool,
}

impl Part {
    pub fn set(&mut self, field: &str, value: impl Into<Value>) {
        let value = value.into();
        match self.shape.get_mut(field) {
            Some(earlier) => json_patch::merge(earlier, &value),
            None => drop(self.shape.insert(field.into(), value)),
        }
    }

    /// Sets a list, unless it is empty.
    pub fn set_list(&mut self, field: &str, values: Vec<impl Into<Value>>) {
        if !values.is_empty() {
            self.set(field, values);
        }
    }

    /// Stands for a text that reaches the job as it is.
    pub fn hole(&mut self, text: impl Into<String>) -> String {
        self.texts.push(text.into());
        format!("{HOLE}{}{HOLE}", self.texts.len() - 1)
    }

    /// Stands for a text from this attribute, in which `$$(…)` is replaced once there is a machine.
    pub fn matched(&mut self, job: &Job, attribute: &str, text: &str) -> Result<String, Refusal> {
        if !text.contains("$$") {
            return Ok(self.hole(text));
        }
        let mut template = String::new();
        for piece in job.checked(attribute, match_time_pieces(text))? {
            template += &match piece {
                Piece::Text(text) => self.hole(text),
                Piece::Attribute { name, .. } if name.eq_ignore_ascii_case("CondorScratchDir") => {
                    "$(_CONDOR_SCRATCH_DIR)".into()
                }
                Piece::Attribute { name, default: None } => {
                    self.machine_variable(name, format!("TARGET.{name}"))
                }
                Piece::Attribute { name, default: Some(default) } => {
                    let expr = format!("TARGET.{name} ?: {}", Expr::from(default));
                    self.machine_variable(&short_hash(&expr), expr)
                }
                Piece::Expression(expr) => self.computed(job, attribute, &expr)?,
            };
        }
        Ok(template)
    }

    /// `$$([ProcId + 1])` and the like need no machine, and so no slot of their own.
    fn computed(&mut self, job: &Job, attribute: &str, expr: &Expr) -> Result<String, Refusal> {
        if let Some(value) = job.without_machine(expr) {
            return Ok(self.hole(text_of(&value)));
        }
        matching::show_attributes(job, self, attribute, expr)?;
        let expr = expr.to_string();
        Ok(self.machine_variable(&short_hash(&expr), expr))
    }

    fn machine_variable(&mut self, name: &str, expr: String) -> String {
        let name = format!("MATCH_{name}");
        self.set("envFromMachine", json!({&name: expr}));
        format!("$({name})")
    }
}

fn short_hash(text: &str) -> String {
    Sha256::of(text.as_bytes()).hex().chars().take(8).collect()
}

/// Puts a template in each hole.
pub fn fill(value: &mut Value, templates: &[String]) {
    match value {
        Value::String(text) if text.contains(HOLE) => {
            let pieces = text.split(HOLE).enumerate().map(|(place, piece)| match place % 2 {
                0 => piece,
                _ => piece.parse().ok().and_then(|at: usize| templates.get(at)).map_or("", |it| it),
            });
            *text = pieces.collect();
        }
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, templates)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, templates)),
        _ => {}
    }
}
