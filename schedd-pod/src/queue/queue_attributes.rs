//! The attributes that only the queue and the job see, and in which `$(name)` expands.

use kondor_classad::{Expr, Value};
use kondor_protocol::{
    ads::JOB_STATE_ATTRIBUTES,
    v1::{Amendment, Attribute, Template, Variable},
    variables::{self, Piece},
};

use super::{amendments, job_ad::INDEX_ATTRIBUTE, records::ClusterId};

/// What expansion may add to the attributes of one job.
pub const MAX_GROWTH_BYTES: usize = 256 << 10;

/// Kondor leaves these out of an ad when they do not apply, so their absence is a value too.
const OPTIONAL: [&str; 5] =
    ["ConcurrencyLimits", "ConcurrencyLimitsExpr", "ExpectedRuntime", "Rank", "Requirements"];

/// Those of a template that are not the schedd's to set.
pub fn of(template: &Template) -> impl Iterator<Item = &Attribute> {
    let own = ["ClusterId", INDEX_ATTRIBUTE, "NumJobStarts"];
    (template.queue_attributes.iter())
        .filter(move |it| !is_among(it, &own) && !is_among(it, JOB_STATE_ATTRIBUTES))
}

/// A node's policy reads a `Run`'s ad, and so there they replace nothing that matching has seen.
pub fn for_run<'a>(
    template: &'a Template,
    amendment: &'a Amendment,
) -> impl Iterator<Item = &'a Attribute> {
    of(template).filter(|it| {
        !is_among(it, &OPTIONAL)
            && !amendments::sets(amendment, it)
            && !template.attributes.iter().any(|real| real.name.eq_ignore_ascii_case(&it.name))
    })
}

fn is_among(attribute: &Attribute, names: &[&str]) -> bool {
    names.iter().any(|name| name.eq_ignore_ascii_case(&attribute.name))
}

pub fn differs_between_jobs(text: &str) -> bool {
    variables::pieces(text)
        .any(|it| matches!(it, Piece::Variable { name, .. } if name != "Cluster"))
}

/// An item's variables, and those that every job has.
pub fn job_variables(mut item: Vec<Variable>, cluster: ClusterId, index: u32) -> Vec<Variable> {
    item.push(Variable::new("Process", index.to_string()));
    item.push(Variable::new("Cluster", cluster.0.to_string()));
    item
}

/// Expands the attributes of one job.
pub struct Expander<'a> {
    variables: &'a [Variable],
    room: usize,
}

impl<'a> Expander<'a> {
    pub fn new(variables: &'a [Variable]) -> Self {
        Self { variables, room: MAX_GROWTH_BYTES }
    }

    /// `None` if it grows too long.
    pub fn text(&mut self, text: &str) -> Option<String> {
        let value_of = |name: &str| {
            self.variables.iter().rfind(|it| it.name == name).map(|it| it.value.as_str())
        };
        let (mut expanded, longest) = (String::new(), text.len() + self.room);
        for piece in variables::expand(text, value_of) {
            if expanded.len() + piece.len() > longest {
                return None;
            }
            expanded.push_str(piece);
        }
        self.room = self.room.min(longest - expanded.len());
        Some(expanded)
    }

    pub fn expr(&mut self, text: &str) -> Expr {
        self.text(text).and_then(|it| it.parse().ok()).unwrap_or_else(|| Value::Error.into())
    }

    /// Leaves text that parses. What has no variable was checked when the batch was made.
    pub fn expand(&mut self, attribute: &mut Attribute) {
        let written = &attribute.expression;
        let expanded = || self.text(written).filter(|it| it.parse::<Expr>().is_ok());
        let text = variables::fixed_text(written).or_else(expanded);
        attribute.expression = text.unwrap_or_else(|| Value::Error.to_string());
    }
}
