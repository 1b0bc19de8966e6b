//! Finds the template that gives each job its text, and keeps the variables that it takes.

use kondor_crds::VARIANT_VARIABLE;
use kondor_protocol::{limits::MAX_ITEM_BYTES, variables::escape};
use kondor_submit::{Refusal, Submission};

const INDEX: &str = "Process";
/// They mean something else in a template.
const TAKEN_NAMES: [&str; 4] = [INDEX, "Cluster", "PATH", VARIANT_VARIABLE];

pub struct Table<'a> {
    jobs: usize,
    /// Those of the submit file come first, so that a template has the user's own names.
    columns: Vec<Column<'a>>,
}

struct Column<'a> {
    name: String,
    /// By job.
    cells: Vec<&'a str>,
    is_invented: bool,
    is_used: bool,
}

/// A batch's items. A job's index is row × count + repeat.
#[derive(Debug, PartialEq)]
pub struct Items {
    pub names: Vec<String>,
    /// Empty if there are no names.
    pub rows: Vec<Vec<String>>,
    pub count: usize,
}

impl<'a> Table<'a> {
    /// `indexes` has each job's index as text.
    pub fn new(submission: &'a Submission, indexes: &'a [String]) -> Result<Self, Refusal> {
        let mut table = Self { jobs: indexes.len(), columns: Vec::new() };
        for (index, job) in submission.jobs.iter().enumerate() {
            for (name, value) in job.item.names.iter().zip(&job.item.values) {
                let is_plain = name.bytes().all(|it| it.is_ascii_alphanumeric() || it == b'_');
                if is_plain && !TAKEN_NAMES.contains(&name.as_str()) {
                    table.column(name, false)?.cells[index] = value;
                }
            }
        }
        table.column(INDEX, false)?.cells = indexes.iter().map(String::as_str).collect();
        // Where an item happens to be the index, the index needs no row.
        table.columns.rotate_right(1);
        Ok(table)
    }

    /// The template that gives `texts[n]` for the job `jobs[n]`. What no variable accounts for goes
    /// into one that is named after `hint`, which no other text of these jobs may have.
    pub fn fit(
        &mut self,
        hint: &str,
        jobs: &[usize],
        mut texts: Vec<&'a str>,
    ) -> Result<String, Refusal> {
        let varies = |column: &Column| {
            jobs.windows(2).any(|pair| column.cells[pair[0]] != column.cells[pair[1]])
        };
        let mut template = String::new();
        let mut candidates = None;
        while let Some(&first) = texts.first() {
            let shared = texts.iter().fold(first, |shared, text| common_start(shared, text));
            if texts.iter().all(|text| text.len() == shared.len()) {
                return Ok(template + &escape(shared));
            }
            let candidates = candidates.get_or_insert_with(|| {
                Vec::from_iter((0..self.columns.len()).filter(|at| varies(&self.columns[*at])))
            });
            let Some((offset, at)) = self.next_variable(candidates, shared, jobs, &texts) else {
                texts.iter_mut().for_each(|text| *text = &text[shared.len()..]);
                return Ok(template + &escape(shared) + &self.invent(hint, jobs, &texts)?);
            };
            let column = &mut self.columns[at];
            column.is_used = true;
            template += &format!("{}$({})", escape(&shared[..offset]), column.name);
            for (text, job) in texts.iter_mut().zip(jobs) {
                *text = &text[offset + column.cells[*job].len()..];
            }
        }
        Ok(template)
    }

    /// The first place in or right after the shared start at which every text has a column's value.
    fn next_variable(
        &self,
        candidates: &[usize],
        shared: &str,
        jobs: &[usize],
        texts: &[&str],
    ) -> Option<(usize, usize)> {
        (0..=shared.len()).filter(|offset| shared.is_char_boundary(*offset)).find_map(|offset| {
            let fitting = candidates.iter().copied().filter(|at| {
                let cells = &self.columns[*at].cells;
                texts.iter().zip(jobs).all(|(text, job)| text[offset..].starts_with(cells[*job]))
            });
            // Of equally long ones the last would win, hence the reversal.
            let longest = fitting.rev().max_by_key(|at| self.columns[*at].cells[jobs[0]].len());
            Some((offset, longest?))
        })
    }

    fn invent(&mut self, hint: &str, jobs: &[usize], texts: &[&'a str]) -> Result<String, Refusal> {
        let end = texts.iter().copied().reduce(common_end).unwrap_or_default();
        let mut name = hint.to_owned();
        while self.columns.iter().any(|it| !it.is_invented && it.name == name) {
            name.push('_');
        }
        let column = self.column(&name, true)?;
        column.is_used = true;
        for (text, job) in texts.iter().zip(jobs) {
            column.cells[*job] = &text[..text.len() - end.len()];
        }
        Ok(format!("$({name}){}", escape(end)))
    }

    pub fn set_variants(&mut self, names: Vec<&'a str>) -> Result<(), Refusal> {
        let column = self.column(VARIANT_VARIABLE, false)?;
        (column.cells, column.is_used) = (names, true);
        Ok(())
    }

    fn column(&mut self, name: &str, is_invented: bool) -> Result<&mut Column<'a>, Refusal> {
        let at = self.columns.iter().position(|it| it.name == name).unwrap_or(self.columns.len());
        if at == self.columns.len() {
            // Even an empty cell takes several bytes in the file of items.
            if at * self.jobs > MAX_ITEM_BYTES / 4 {
                return Err(too_many_differences());
            }
            let cells = vec![""; self.jobs];
            self.columns.push(Column { name: name.into(), cells, is_invented, is_used: false });
        }
        Ok(&mut self.columns[at])
    }

    pub fn into_items(mut self) -> Items {
        self.columns.retain(|it| it.is_used && it.name != INDEX);
        let differs =
            |job: &usize| self.columns.iter().any(|it| it.cells[*job] != it.cells[job - 1]);
        let count = (1..self.jobs).filter(differs).fold(self.jobs, greatest_common_divisor);
        let row = |job: usize| self.columns.iter().map(|it| it.cells[job].to_owned()).collect();
        let rows = match self.columns.is_empty() {
            true => Vec::new(),
            false => (0..self.jobs).step_by(count).map(row).collect(),
        };
        Items { names: self.columns.into_iter().map(|it| it.name).collect(), rows, count }
    }
}

pub fn too_many_differences() -> Refusal {
    let most = MAX_ITEM_BYTES >> 20;
    Refusal::new(format!("what differs between the jobs takes more than {most} MiB")).way_round(
        "Submit them in several parts, or put their parameters in a file that they read.",
    )
}

fn common_start<'a>(left: &'a str, right: &str) -> &'a str {
    if right.starts_with(left) {
        return left;
    }
    let same = left.chars().zip(right.chars()).take_while(|(left, right)| left == right);
    &left[..same.map(|(it, _)| it.len_utf8()).sum()]
}

fn common_end<'a>(left: &'a str, right: &'a str) -> &'a str {
    let same =
        left.chars().rev().zip(right.chars().rev()).take_while(|(left, right)| left == right);
    &left[left.len() - same.map(|(it, _)| it.len_utf8()).sum::<usize>()..]
}

fn greatest_common_divisor(left: usize, right: usize) -> usize {
    if right == 0 { left } else { greatest_common_divisor(right, left % right) }
}
