//! JSON merge patches that only add and replace, since `kubectl apply` drops a `null`.

use serde_json::Value;

use super::part::Fields;

/// Takes out the fields that `other` lacks.
pub fn keep_shared_fields(fields: &mut Fields, other: &Fields) {
    fields.retain(|name, value| match (value, other.get(name)) {
        (Value::Object(fields), Some(Value::Object(other))) => {
            keep_shared_fields(fields, other);
            !fields.is_empty()
        }
        (_, other) => other.is_some(),
    });
}

/// The patch that makes `to` of `from`, all of whose fields it has.
pub fn difference(from: &Fields, to: &Fields) -> Fields {
    let changed = to.iter().filter_map(|(name, value)| match (from.get(name), value) {
        (Some(earlier), _) if earlier == value => None,
        (Some(Value::Object(from)), Value::Object(to)) => {
            Some((name.clone(), difference(from, to).into()))
        }
        _ => Some((name.clone(), value.clone())),
    });
    changed.collect()
}

/// Adds an aspect's fields to a template. A list that is there already is continued.
pub fn add(template: &mut Fields, fields: &Value) {
    for (name, value) in fields.as_object().into_iter().flatten() {
        match (template.entry(name).or_insert(Value::Null), value) {
            (Value::Array(list), Value::Array(more)) => list.extend_from_slice(more),
            (earlier, _) => json_patch::merge(earlier, value),
        }
    }
}
