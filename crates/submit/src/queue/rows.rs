//! From a line of a list to a value for each variable.

use super::SEPARATORS;
use crate::Refusal;
use crate::macros::is_macro_name;

/// A blank or a comma ends a field, and the last takes the rest. In a line that has ASCII unit
/// separators, only they do.
pub fn split_fields(line: &str, count: usize) -> Vec<String> {
    let mut fields = Vec::with_capacity(count);
    if line.contains('\x1f') {
        fields.extend(line.split('\x1f').take(count).map(|field| field.trim_ascii().into()));
    } else {
        let mut rest = line;
        while fields.len() + 1 < count {
            let (field, after) = rest.split_once(SEPARATORS).unwrap_or((rest, ""));
            fields.push(field.into());
            rest = after.trim_ascii_start();
        }
        fields.push(rest.into());
    }
    fields.resize(count, String::new());
    fields
}

/// A table's columns are split at commas outside double quotes, and keep their quotes.
fn columns(line: &str) -> impl Iterator<Item = String> {
    let mut is_quoted = false;
    let ends_column = move |c| {
        is_quoted ^= c == '"';
        c == ',' && !is_quoted
    };
    line.split(ends_column).map(|column| column.trim_ascii().into())
}

pub fn split_columns(line: &str, count: usize) -> Vec<String> {
    columns(line).chain(std::iter::repeat(String::new())).take(count).collect()
}

/// A table's first line names its variables. Any that the statement names must be among them.
pub fn take_headings(lines: &mut Vec<String>, named: &[String]) -> Result<Vec<String>, Refusal> {
    let first = if lines.is_empty() { String::new() } else { lines.remove(0) };
    let headings = Vec::from_iter(columns(&first));
    if let Some(bad) = headings.iter().find(|heading| !is_macro_name(heading)) {
        return Err(Refusal::new(format!("the column heading '{bad}' can't name a variable"))
            .way_round("A table starts with a line of names and commas."));
    }
    let is_heading = |name: &&String| headings.iter().any(|other| other.eq_ignore_ascii_case(name));
    match named.iter().find(|name| !is_heading(name)) {
        Some(name) => Err(Refusal::new(format!("the table has no column '{name}'"))),
        None => Ok(headings),
    }
}
