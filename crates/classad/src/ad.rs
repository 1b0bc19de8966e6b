use std::collections::BTreeMap;
use std::fmt;

use serde::{Serialize, Serializer};

use crate::expr::Node;
use crate::name::Key;
use crate::syntax::Quoted;
use crate::{Expr, Name, Value};

/// Named expressions, in the order of their names. It prints in HTCondor's long form, and
/// serializes to its JSON form.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Ad {
    attributes: Vec<(Name, Expr)>,
}

impl Ad {
    /// Sets an attribute. One that is already there keeps the spelling of its name.
    pub fn insert(&mut self, name: impl Into<Name>, expr: impl Into<Expr>) {
        let name = name.into();
        match self.position(name.key()) {
            Ok(at) => self.attributes[at].1 = expr.into(),
            Err(at) => self.attributes.insert(at, (name, expr.into())),
        }
    }

    pub fn remove(&mut self, name: &Name) -> Option<Expr> {
        self.position(name.key()).ok().map(|at| self.attributes.remove(at).1)
    }

    pub fn get(&self, name: &Name) -> Option<&Expr> {
        self.find(name.key())
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Name, &Expr)> {
        self.attributes.iter().map(|(name, expr)| (name, expr))
    }

    pub(crate) fn find(&self, key: Key) -> Option<&Expr> {
        self.position(key).ok().map(|at| &self.attributes[at].1)
    }

    fn position(&self, key: Key) -> Result<usize, usize> {
        self.attributes.binary_search_by(|(name, _)| name.key().compare(key))
    }
}

impl<N: Into<Name>, E: Into<Expr>> FromIterator<(N, E)> for Ad {
    fn from_iter<I: IntoIterator<Item = (N, E)>>(attributes: I) -> Self {
        let mut sorted = BTreeMap::new();
        sorted.extend(attributes.into_iter().map(|(name, expr)| (name.into(), expr.into())));
        Self { attributes: sorted.into_iter().collect() }
    }
}

impl<N: Into<Name>, E: Into<Expr>> Extend<(N, E)> for Ad {
    fn extend<I: IntoIterator<Item = (N, E)>>(&mut self, attributes: I) {
        for (name, expr) in attributes {
            self.insert(name, expr);
        }
    }
}

impl fmt::Display for Ad {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.iter().try_for_each(|(name, expr)| writeln!(f, "{} = {expr}", Quoted::name(name)))
    }
}

impl Serialize for Ad {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter().map(|(name, expr)| (name.as_str(), Json(expr))))
    }
}

struct Json<'a>(&'a Expr);

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0.node() {
            Node::Literal(Value::Undefined) => serializer.serialize_none(),
            Node::Literal(Value::Bool(value)) => value.serialize(serializer),
            Node::Literal(Value::Int(value)) => value.serialize(serializer),
            Node::Literal(Value::Real(value)) => value.serialize(serializer),
            Node::Literal(Value::String(text)) => serializer.serialize_str(text),
            Node::List(items) => serializer.collect_seq(items.iter().map(Json)),
            Node::Record(ad) => ad.serialize(serializer),
            _ => serializer.collect_str(&format_args!("/Expr({})/", self.0)),
        }
    }
}
