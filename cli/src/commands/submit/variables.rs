//! What `$(name)` in an input's path will stand for, as far as that is known before the jobs run.

use kondor_crds::{JobBatchSpec, VARIANT_VARIABLE};
use kondor_protocol::{
    limits::MAX_BATCH_JOBS,
    v1::Table,
    variables::{Piece, pieces},
};

use super::fault::{BadInput, Fault};

/// In place of a value that only the job will know. No path has it.
pub const ANY: char = '\0';

pub struct Variables<'a> {
    spec: &'a JobBatchSpec,
    table: Option<&'a Table>,
    jobs: usize,
    /// The jobs that count, where a batch's variants have inputs of their own.
    chosen: Option<Vec<usize>>,
}

/// A stretch of a path, over all the jobs.
enum Column<'a> {
    Fixed(String),
    Index,
    /// Each value serves `stride` jobs in turn.
    Values {
        values: Vec<&'a str>,
        stride: usize,
    },
}

impl<'a> Variables<'a> {
    /// `table` stands in for the spec's own items.
    pub fn new(spec: &'a JobBatchSpec, table: Option<&'a Table>) -> Result<Self, Fault> {
        let rows = table.map(kondor_items::rows).or(spec.items.as_ref().map(Vec::len));
        let axes = spec.matrix.iter().flat_map(|matrix| matrix.values().map(Vec::len));
        let jobs = rows.into_iter().chain(axes).fold(spec.count as usize, usize::saturating_mul);
        if jobs > MAX_BATCH_JOBS as usize {
            return Err(Fault::TooManyJobs);
        }
        Ok(Self { spec, table, jobs, chosen: None })
    }

    /// Only the jobs that get this variant's inputs, or with `None` those of `job` itself.
    pub fn of_inputs_of(&self, variant: Option<&str>) -> Self {
        let has_inputs =
            |name| self.spec.variants.get(name).is_some_and(|it| it.0.contains_key("inputs"));
        let names = self
            .spec
            .variants
            .keys()
            .any(|name| has_inputs(name.as_str()))
            .then(|| self.variant_names());
        let chosen = names.flatten().map(|(names, stride)| {
            let list_of =
                |job: &usize| Some(names[job / stride % names.len()]).filter(|it| has_inputs(it));
            (0..self.jobs).filter(|job| list_of(job) == variant).collect()
        });
        Self { chosen, ..*self }
    }

    /// As in [`Column::Values`]. An item need not have the variable.
    fn variant_names(&self) -> Option<(Vec<&'a str>, usize)> {
        if let (None, Some(items)) = (self.table, &self.spec.items) {
            let names = items.iter().map(|item| item.get(VARIANT_VARIABLE).map_or("", |it| it));
            return Some((names.collect(), self.spec.count as usize));
        }
        match self.of_items(VARIANT_VARIABLE)? {
            Column::Values { values, stride } => Some((values, stride)),
            Column::Fixed(_) | Column::Index => None,
        }
    }

    pub fn gives_url(&self, text: &str) -> bool {
        let first = self.expansions(text).ok().and_then(|mut all| all.next());
        first.as_deref().unwrap_or(text).contains("://")
    }

    /// Every text that a job makes of the template, some perhaps more than once.
    pub fn expansions(&self, template: &str) -> Result<impl Iterator<Item = String>, BadInput> {
        let columns = pieces(template).map(|piece| match piece {
            Piece::Text(text) => Ok(Column::Fixed(text.into())),
            Piece::Variable { name, .. } => self.column(name),
        });
        let columns: Vec<_> = columns.collect::<Result<_, _>>()?;
        // Jobs between two steps, or past the longest period, give nothing new.
        let rhythms = columns.iter().filter_map(|column| match column {
            Column::Fixed(_) => None,
            Column::Index => Some((1, self.jobs)),
            Column::Values { values, stride } => {
                Some((*stride, stride.saturating_mul(values.len())))
            }
        });
        let (step, period) = rhythms.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((1, 1));
        let (chosen, end) = match &self.chosen {
            Some(chosen) => (chosen.as_slice(), 0),
            None => (&[][..], period.min(self.jobs)),
        };
        Ok((0..end).step_by(step.max(1)).chain(chosen.iter().copied()).map(move |index| {
            let mut text = String::new();
            for column in &columns {
                match column {
                    Column::Fixed(fixed) => text.push_str(fixed),
                    Column::Index => text.push_str(&index.to_string()),
                    Column::Values { values, stride } => {
                        text.push_str(values[index / stride % values.len()]);
                    }
                }
            }
            text
        }))
    }

    fn column(&self, name: &str) -> Result<Column<'a>, BadInput> {
        let JobBatchSpec { items_from, job, .. } = self.spec;
        let is_index = matches!(name, "Process" | "KONDOR_INDEX" | "JOB_COMPLETION_INDEX");
        let may_be_set = is_index
            || matches!(name, "Cluster" | "KONDOR_NODE")
            || items_from.is_some()
            || !job.env_from.is_empty()
            || job.env.iter().any(|variable| variable.name == name);
        match self.of_items(name) {
            _ if is_index && items_from.is_none() => Ok(Column::Index),
            Some(column) if name != "Cluster" => Ok(column),
            _ if may_be_set => Ok(Column::Fixed(ANY.into())),
            _ => Err(BadInput::UnknownVariable(name.into())),
        }
    }

    /// `None` unless every item that counts has the variable.
    fn of_items(&self, name: &str) -> Option<Column<'a>> {
        let mut stride = self.spec.count as usize;
        let values = if let Some(Table { names, cells }) = self.table {
            let column = names.iter().position(|it| it == name)?;
            let cells = str::from_utf8(cells).ok()?.split_terminator('\0');
            cells.skip(column).step_by(names.len()).collect()
        } else if let Some(items) = &self.spec.items {
            let is_needed = |item: usize| {
                let starts = |chosen: &Vec<usize>| chosen.binary_search(&(item * stride)).is_ok();
                self.chosen.as_ref().is_none_or(starts)
            };
            let values = items.iter().enumerate().map(|(number, item)| {
                item.get(name).map(String::as_str).or_else(|| (!is_needed(number)).then_some(""))
            });
            values.collect::<Option<_>>()?
        } else {
            let matrix = self.spec.matrix.as_ref()?;
            let faster = matrix.iter().filter(|(other, _)| other.as_str() > name);
            stride = faster.map(|(_, values)| values.len()).fold(stride, usize::saturating_mul);
            matrix.get(name)?.iter().map(String::as_str).collect()
        };
        Some(Column::Values { values, stride })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn expand(mut spec: Value, template: &str) -> Result<String, BadInput> {
        spec["job"] = json!({"image": "a", "env": [{"name": "SET"}]});
        let spec = from_value(spec).unwrap();
        let variables = Variables::new(&spec, None).unwrap();
        let texts = Vec::from_iter(variables.expansions(template)?);
        Ok(texts.join(" ").replace(ANY, "*"))
    }

    #[test]
    fn a_path_is_expanded_as_each_job_will() {
        let matrix = json!({"count": 2, "matrix": {"b": ["x", "y"], "a": ["1", "2"]}});
        for (template, expected) in [
            ("$$(a)$x$(", "$(a)$x$("),
            ("$(a)", "1 2"),
            ("$(b)", "x y"),
            ("$(b)/$(a)", "x/1 y/1 x/2 y/2"),
            ("$(Process)$(b)", "0x 1x 2y 3y 4x 5x 6y 7y"),
            ("$(a)-$(SET)-$(Cluster)", "1-*-* 2-*-*"),
        ] {
            assert_eq!(expand(matrix.clone(), template).unwrap(), expected);
        }
        assert_eq!(expand(matrix, "$(c)"), Err(BadInput::UnknownVariable("c".into())));
    }

    #[test]
    fn items_that_are_elsewhere_may_be_anything() {
        let spec = json!({"itemsFrom": {"configMapKeyRef": {"name": "a", "key": "b"}}});
        assert_eq!(expand(spec, "$(x).$(Process)").unwrap(), "*.*");
    }

    #[test]
    fn a_batch_of_no_jobs_names_no_file() {
        for spec in [json!({"count": 0, "matrix": {"a": ["1"]}}), json!({"matrix": {"a": []}})] {
            assert_eq!(expand(spec, "$(a)$(Process)").unwrap(), "");
        }
    }
}
