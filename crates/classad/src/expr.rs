//! The syntax tree.

use std::sync::Arc;

use crate::functions::Call;
use crate::{Ad, Name, Value, time};

/// A parsed expression. It is cheap to clone, and prints as text that parses back to it.
#[derive(Clone, PartialEq)]
pub struct Expr(Arc<Tree>);

#[derive(PartialEq)]
struct Tree {
    node: Node,
    depth: usize,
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
    /// `a ? b : c`, or `a ? : c`.
    Conditional(Expr, Option<Expr>, Expr),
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
                [condition].into_iter().chain(then).chain([otherwise]).for_each(visit);
            }
        }
    }
}

impl Expr {
    pub(crate) fn new(node: Node) -> Self {
        let mut deepest = 0;
        node.for_each_child(|child| deepest = child.depth().max(deepest));
        Self(Arc::new(Tree { node, depth: deepest + 1 }))
    }

    pub(crate) fn node(&self) -> &Node {
        &self.0.node
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.depth
    }

    /// The clauses of a top-level `&&`, through parentheses. Without one, the expression itself.
    pub fn conjuncts(&self) -> Vec<Expr> {
        let mut bare = self;
        while let Node::Parenthesized(inner) = bare.node() {
            bare = inner;
        }
        let mut clauses = Vec::new();
        match bare.node() {
            chain @ Node::Chain(_, rest) if matches!(rest.first(), Some((Binary::And, _))) => {
                chain.for_each_child(|clause| clauses.extend(clause.conjuncts()));
            }
            _ => clauses.push(self.clone()),
        }
        clauses
    }
}

impl<T: Into<Value>> From<T> for Expr {
    fn from(value: T) -> Self {
        let call = |name: &str, text: &str| Node::Call(Call::new(name.into(), vec![text.into()]));
        Self::new(match value.into() {
            Value::List(items) => Node::List(items.iter().cloned().map(Expr::from).collect()),
            Value::Record(ad) => Node::Record(ad),
            Value::Real(real) if real.is_nan() => call("real", "NaN"),
            Value::Real(f64::INFINITY) => call("real", "INF"),
            Value::Real(f64::NEG_INFINITY) => call("real", "-INF"),
            Value::AbsTime { seconds, offset } => {
                call("absTime", &time::format_absolute(seconds, offset))
            }
            Value::RelTime(seconds) => call("relTime", &time::format_relative(seconds)),
            literal => Node::Literal(literal),
        })
    }
}
