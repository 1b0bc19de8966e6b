//! The syntax tree.

use std::sync::Arc;

use crate::eval::BYTES_PER_STEP;
use crate::functions::Call;
use crate::limits::MAX_CLAUSES;
use crate::{Ad, Name, Value, time};

/// A parsed expression. It is cheap to clone, and prints as text that parses back to it.
#[derive(Clone, PartialEq)]
pub struct Expr(Arc<Tree>);

#[derive(PartialEq)]
struct Tree {
    node: Node,
    depth: usize,
    /// The steps that it takes to print or copy.
    weight: usize,
}

#[derive(PartialEq)]
pub(crate) enum Node {
    /// Only what has a literal of its own: no list, record, time or infinity.
    Literal(Value),
    List(Vec<Expr>),
    Record(Arc<Ad>),
    /// `MY` or `TARGET`, and how it was spelled.
    Side(Side, Name),
    Attribute(Name),
    /// `.name`, which skips the records around it.
    Absolute(Name),
    Select(Expr, Name),
    Subscript(Expr, Expr),
    Call(Call),
    Parenthesized(Expr),
    Unary(Unary, Expr),
    /// Operators of one precedence, applied from the left. A flat run needs no recursion.
    Chain(Expr, Vec<(Binary, Expr)>),
    /// `a ?: b`, which binds as tightly as a subscript.
    Elvis(Expr, Expr),
    Conditional(Expr, Expr, Expr),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    My,
    Target,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Unary {
    Plus,
    Minus,
    Not,
    Complement,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Binary {
    Or,
    And,
    Bitwise(Bitwise),
    Compare(Comparison),
    Arithmetic(Arithmetic),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Bitwise {
    Or,
    Xor,
    And,
    ShiftLeft,
    ShiftRight,
    ShiftRightUnsigned,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Is,
    Isnt,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Node {
    /// The bytes of the strings and names in it, without its children's.
    fn text_bytes(&self) -> usize {
        match self {
            Self::Literal(Value::String(text)) => text.len(),
            Self::Record(ad) => ad.iter().map(|(name, _)| name.as_str().len()).sum(),
            Self::Attribute(name) | Self::Absolute(name) | Self::Select(_, name) => {
                name.as_str().len()
            }
            Self::Call(call) => call.name.as_str().len(),
            _ => 0,
        }
    }

    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match self {
            Self::Literal(_) | Self::Side(..) | Self::Attribute(_) | Self::Absolute(_) => {}
            Self::List(items) => items.iter().for_each(visit),
            Self::Record(ad) => ad.iter().for_each(|(_, expr)| visit(expr)),
            Self::Call(call) => call.arguments.iter().for_each(visit),
            Self::Select(only, _) | Self::Parenthesized(only) | Self::Unary(_, only) => visit(only),
            Self::Subscript(left, right) | Self::Elvis(left, right) => {
                [left, right].into_iter().for_each(visit);
            }
            Self::Chain(first, rest) => {
                visit(first);
                rest.iter().for_each(|(_, operand)| visit(operand));
            }
            Self::Conditional(condition, then, otherwise) => {
                [condition, then, otherwise].into_iter().for_each(visit);
            }
        }
    }
}

impl Expr {
    pub(crate) fn new(node: Node) -> Self {
        let (mut deepest, mut weight) = (0, 1 + node.text_bytes() / BYTES_PER_STEP);
        node.for_each_child(|child| {
            deepest = child.depth().max(deepest);
            weight = child.weight().saturating_add(weight);
        });
        Self(Arc::new(Tree { node, depth: deepest + 1, weight }))
    }

    pub(crate) fn node(&self) -> &Node {
        &self.0.node
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.depth
    }

    pub(crate) fn weight(&self) -> usize {
        self.0.weight
    }

    /// The clauses of a top-level `&&`, through parentheses. Without one, the expression itself.
    /// Each has a budget of its own when it is evaluated, so past [`MAX_CLAUSES`] they stay joined.
    pub fn conjuncts(&self) -> Vec<Expr> {
        let mut clauses = self.all_conjuncts();
        if clauses.len() > MAX_CLAUSES {
            let rest = clauses.drain(MAX_CLAUSES..).map(|clause| (Binary::And, clause)).collect();
            let last = &mut clauses[MAX_CLAUSES - 1];
            *last = Self::new(Node::Chain(last.clone(), rest));
        }
        clauses
    }

    fn all_conjuncts(&self) -> Vec<Expr> {
        let mut bare = self;
        while let Node::Parenthesized(inner) = bare.node() {
            bare = inner;
        }
        let mut clauses = Vec::new();
        match bare.node() {
            chain @ Node::Chain(_, rest) if matches!(rest.first(), Some((Binary::And, _))) => {
                chain.for_each_child(|clause| clauses.extend(clause.all_conjuncts()));
            }
            _ => clauses.push(self.clone()),
        }
        clauses
    }
}

impl<T: Into<Value>> From<T> for Expr {
    fn from(value: T) -> Self {
        let call = |name: &str, arguments| Node::Call(Call::new(name.into(), arguments));
        Self::new(match value.into() {
            Value::List(items) => Node::List(items.iter().cloned().map(Expr::from).collect()),
            Value::Record(ad) => Node::Record(ad),
            Value::Real(real) if real.is_nan() => call("real", vec!["NaN".into()]),
            Value::Real(f64::INFINITY) => call("real", vec!["INF".into()]),
            Value::Real(f64::NEG_INFINITY) => call("real", vec!["-INF".into()]),
            Value::AbsTime { seconds, offset } => {
                let exact = |text: &String| time::parse_absolute(text) == Some((seconds, offset));
                match time::format_absolute(seconds, offset).filter(exact) {
                    Some(text) => call("absTime", vec![text.into()]),
                    None => call("absTime", vec![seconds.into(), i64::from(offset).into()]),
                }
            }
            Value::RelTime(seconds) if f64::from(seconds as i32) == seconds => {
                call("relTime", vec![time::format_relative(seconds as i64).into()])
            }
            Value::RelTime(seconds) => call("relTime", vec![seconds.into()]),
            literal => Node::Literal(literal),
        })
    }
}
