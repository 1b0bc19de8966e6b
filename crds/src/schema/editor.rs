//! Finds a field in an OpenAPI schema, and constrains it.

use serde_json::{Value, json};

use super::Error;

pub struct Field<'a>(&'a mut Value);

impl<'a> Field<'a> {
    pub fn new(schema: &'a mut Value) -> Self {
        Self(schema)
    }

    /// Follows a dotted path, in which `[]` stands for a list's items and `*` for a map's values.
    pub fn at(&mut self, path: &str) -> Result<Field<'_>, Error> {
        let step = |name: &str| match name {
            "*" => "/additionalProperties".to_owned(),
            _ => format!("/properties/{}", name.replace("[]", "/items")),
        };
        let pointer: String = path.split('.').map(step).collect();
        self.0.pointer_mut(&pointer).map(Field).ok_or_else(|| Error::UnknownField(path.to_owned()))
    }

    pub fn items(&mut self) -> Field<'_> {
        Field(&mut self.0["items"])
    }

    pub fn set(&mut self, keyword: &str, value: impl Into<Value>) -> &mut Self {
        self.0[keyword] = value.into();
        self
    }

    pub fn unset(&mut self, keyword: &str) -> &mut Self {
        if let Some(keywords) = self.0.as_object_mut() {
            keywords.remove(keyword);
        }
        self
    }

    /// Adds a CEL rule. The API server puts the field's path before the message.
    pub fn rule(&mut self, rule: &str, message: &str) -> &mut Self {
        let rule = json!({"rule": rule, "message": message});
        match &mut self.0["x-kubernetes-validations"] {
            Value::Array(rules) => rules.push(rule),
            none => *none = json!([rule]),
        }
        self
    }

    /// The optional field `name` of this object keeps its value, or stays unset.
    pub fn immutable(&mut self, name: &str) -> &mut Self {
        let rule = format!(
            "has(self.{name}) ? has(oldSelf.{name}) && self.{name} == oldSelf.{name} \
             : !has(oldSelf.{name})"
        );
        self.rule(&rule, &format!("{name} is immutable"))
    }

    /// No two items of this list have the same `key`.
    pub fn keyed_by(&mut self, key: &str) -> &mut Self {
        self.set("x-kubernetes-list-type", "map").set("x-kubernetes-list-map-keys", [key])
    }

    /// Makes `null` mean "unset", as in built-in resources, and drops formats that Kubernetes lacks.
    pub fn normalize(&mut self) {
        self.unset("nullable");
        if self.0["format"].as_str().is_some_and(|format| format.starts_with("uint")) {
            self.set("format", "int64");
        }
        for (keyword, value) in self.0.as_object_mut().into_iter().flatten() {
            match (keyword.as_str(), value) {
                ("properties", Value::Object(fields)) => {
                    fields.values_mut().for_each(|field| Field(field).normalize());
                }
                ("items" | "additionalProperties", field) => Field(field).normalize(),
                ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
                _ => {}
            }
        }
    }
}
