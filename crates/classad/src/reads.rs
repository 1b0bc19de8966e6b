//! What an expression's value can depend on.

use std::collections::BTreeSet;

use crate::eval::Implicit;
use crate::expr::{Node, Side};
use crate::{Ad, Expr, Name, Value};

/// What an expression reads itself. The attributes that it names may read more.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reads {
    /// Every outside attribute that it can read by name, once each, in the order of the text.
    pub references: Vec<Reference>,
    /// It can read attributes that can't be named beforehand, as `eval()` and `TARGET[x]` do.
    pub is_open: bool,
    /// It depends on the time or on chance.
    pub is_volatile: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reference {
    pub scope: Scope,
    pub name: Name,
    /// The constant that is selected from it directly, as in `Labels["a/b"]` or `Labels.zone`.
    pub member: Option<Name>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    My,
    Target,
    /// No prefix: `MY` first, and then `TARGET`.
    Either,
}

impl Expr {
    pub fn reads(&self) -> Reads {
        let mut walk = Walk::default();
        walk.visit(self, None);
        walk.reads
    }
}

#[derive(Default)]
struct Walk<'a> {
    reads: Reads,
    seen: BTreeSet<Reference>,
    /// The record literals around the node that is being visited.
    records: Vec<&'a Ad>,
}

impl<'a> Walk<'a> {
    /// `member` is the constant that the parent selects from `expr`.
    fn visit(&mut self, expr: &'a Expr, member: Option<Name>) {
        let node = expr.node();
        if let Some((base, name)) = selection(node) {
            return match base.node() {
                Node::Side(Side::My, _) => self.refer(Scope::My, name, member),
                Node::Side(Side::Target, _) => self.refer(Scope::Target, name, member),
                _ => {
                    self.note_implicit(&name);
                    self.visit(base, Some(name));
                }
            };
        }
        match node {
            Node::Attribute(name) if self.records.iter().any(|ad| ad.get(name).is_some()) => {
                self.note_implicit(name);
            }
            Node::Attribute(name) => self.refer(Scope::Either, name.clone(), member),
            Node::Absolute(name) => self.refer(Scope::My, name.clone(), member),
            Node::Side(..) => self.reads.is_open = true,
            Node::Call(call) => {
                self.reads.is_open |= call.is_open();
                self.reads.is_volatile |= call.is_volatile();
            }
            Node::Record(ad) => self.records.push(ad),
            _ => {}
        }
        node.for_each_child(|child| self.visit(child, None));
        if let Node::Record(_) = node {
            self.records.pop();
        }
    }

    fn refer(&mut self, scope: Scope, name: Name, member: Option<Name>) {
        self.note_implicit(&name);
        let reference = Reference { scope, name, member };
        if self.seen.insert(reference.clone()) {
            self.reads.references.push(reference);
        }
    }

    fn note_implicit(&mut self, name: &Name) {
        match Implicit::named(name.as_str()) {
            Some(Implicit::CurrentTime) => self.reads.is_volatile = true,
            Some(_) => self.reads.is_open = true,
            None => {}
        }
    }
}

fn selection(node: &Node) -> Option<(&Expr, Name)> {
    match node {
        Node::Select(base, name) => Some((base, name.clone())),
        Node::Subscript(base, index) => match index.node() {
            Node::Literal(Value::String(name)) => Some((base, Name::from(&**name))),
            _ => None,
        },
        _ => None,
    }
}
