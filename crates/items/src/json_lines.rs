//! JSON Lines: one object of scalars on each line.

use std::{collections::HashMap, fmt};

use kondor_protocol::v1::Table;
use serde::{
    Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{
    Error, Fault,
    builder::{Builder, MAX_ROW_BYTES},
    text::filled_lines,
};

pub fn parse(text: &str) -> Result<Table, Error> {
    let (first_line, first) = filled_lines(text).next().ok_or(Error::NoRows)?;
    let first = members(first).map_err(|fault| fault.at(first_line))?;
    if first.is_empty() {
        return Err(Fault::EmptyObject.at(first_line));
    }
    let names: Vec<String> = first.into_iter().map(|(name, _)| name).collect();
    let columns: HashMap<&str, usize> = names.iter().map(String::as_str).zip(0..).collect();
    let mut table = Builder::new(first_line, names.clone())?;
    for (line, object) in filled_lines(text) {
        table.push(line, row(object, &names, &columns).map_err(|fault| fault.at(line))?)?;
    }
    table.finish()
}

/// The object's values, in the order of `names`.
fn row(
    object: &str,
    names: &[String],
    columns: &HashMap<&str, usize>,
) -> Result<Vec<String>, Fault> {
    let mut cells = vec![None; names.len()];
    for (name, value) in members(object)? {
        let Some(&column) = columns.get(name.as_str()) else {
            return Err(Fault::ExtraVariable(name));
        };
        let text = match value.get() {
            nested if nested.starts_with(['{', '[']) => return Err(Fault::NotScalar(name)),
            string if string.starts_with('"') => serde_json::from_str(string).map_err(syntax)?,
            "null" => String::new(),
            // As written: 0.10 and 1e-3 are often part of a file's name.
            literal => literal.to_owned(),
        };
        if cells[column].replace(text).is_some() {
            return Err(Fault::RepeatedName(name));
        }
    }
    let filled = |(cell, name): (Option<String>, &String)| {
        cell.ok_or_else(|| Fault::MissingVariable(name.clone()))
    };
    cells.into_iter().zip(names).map(filled).collect()
}

/// An object's members as written. A map would hide those that are repeated.
fn members(object: &str) -> Result<Vec<(String, &RawValue)>, Fault> {
    if object.len() > MAX_ROW_BYTES {
        return Err(Fault::LongRow);
    }
    let mut json = serde_json::Deserializer::from_str(object);
    let members = json.deserialize_map(Members).map_err(syntax)?;
    json.end().map_err(syntax)?;
    Ok(members)
}

/// Leaves out the error's own position, which is always on its line 1.
fn syntax(error: serde_json::Error) -> Fault {
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    Fault::NotAnObject(cause.to_owned())
}

struct Members;

impl<'a> Visitor<'a> for Members {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose()).collect()
    }
}
