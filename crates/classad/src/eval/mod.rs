//! The evaluator: a walk over the tree that counts its steps.

mod budget;
pub(crate) mod operators;
mod scope;
mod val;

use std::sync::Arc;

use budget::Arenas;
pub(crate) use budget::BYTES_PER_STEP;
pub(crate) use scope::{Frame, Implicit};
pub(crate) use val::{List, Number, Val};

use crate::expr::{Binary, Node};
use crate::name::Key;
use crate::{Ad, Expr, Functions, MAX_DEPTH, MAX_EVAL_DEPTH, MAX_STEPS, Value};

/// All that an expression can see. An attribute that is found in `target` is evaluated with `MY`
/// and `TARGET` swapped.
#[derive(Clone, Copy, Debug)]
pub struct Context<'a> {
    pub my: &'a Ad,
    pub target: &'a Ad,
    /// Unix seconds, for `time()` and `CurrentTime`.
    pub now: i64,
    /// For `random()`: the same seed gives the same numbers.
    pub seed: u64,
}

impl Expr {
    pub fn eval(&self, context: &Context) -> Value {
        self.eval_with(context, Functions::All)
    }

    pub fn eval_with(&self, context: &Context, functions: Functions) -> Value {
        self.run(context, functions, &mut { MAX_STEPS })
    }

    /// For expressions that share a budget. If that leaves no steps, the value is `error`.
    pub fn eval_within(&self, context: &Context, steps_left: &mut usize) -> Value {
        self.run(context, Functions::All, steps_left)
    }

    fn run(&self, context: &Context, functions: Functions, steps_left: &mut usize) -> Value {
        let my = Frame { ad: context.my, parent: None };
        let target = Frame { ad: context.target, parent: None };
        let arenas = Arenas::default();
        let mut evaluator = Evaluator {
            my: &my,
            target: &target,
            functions,
            now: context.now,
            random: fastrand::Rng::with_seed(context.seed),
            arenas: &arenas,
            steps_left: *steps_left,
            depth: 0,
            unfinished: Vec::new(),
            guest: None,
        };
        let value = evaluator.eval(self, &my);
        let value = evaluator.export(value, 0);
        *steps_left = evaluator.steps_left;
        if *steps_left == 0 { Value::Error } else { value }
    }
}

pub(crate) struct Evaluator<'a> {
    my: &'a Frame<'a>,
    target: &'a Frame<'a>,
    pub functions: Functions,
    pub now: i64,
    pub random: fastrand::Rng,
    arenas: &'a Arenas<'a>,
    steps_left: usize,
    depth: usize,
    /// The attributes that are being evaluated, each with the ad that it is in.
    unfinished: Vec<(&'a Expr, &'a Frame<'a>)>,
    /// The record that `evalInEachContext()` is in, which sees both ads as they see each other.
    guest: Option<&'a Frame<'a>>,
}

impl<'a> Evaluator<'a> {
    #[inline]
    pub fn eval(&mut self, expr: &'a Expr, frame: &'a Frame<'a>) -> Val<'a> {
        match expr.node() {
            Node::Literal(value) if self.spend(1) => Val::literal(value),
            node => self.nested(|this| this.node(node, frame)),
        }
    }

    fn node(&mut self, node: &'a Node, frame: &'a Frame<'a>) -> Val<'a> {
        match node {
            Node::Literal(value) => Val::literal(value),
            Node::List(items) => Val::List(List::Written(items, frame)),
            Node::Record(ad) => Val::Record(Frame { ad, parent: Some(frame) }),
            Node::Side(side, _) => Val::Record(*self.side(*side, frame)),
            Node::Attribute(name) => self.attribute(name.key(), frame),
            Node::Absolute(name) => self.scoped(name.key(), frame.root()),
            Node::Select(base, name) => match base.node() {
                Node::Side(side, _) => self.scoped(name.key(), self.side(*side, frame)),
                _ => {
                    let base = self.eval(base, frame);
                    self.select(base, name.key())
                }
            },
            Node::Subscript(base, index) => self.subscript(base, index, frame),
            Node::Call(call) => call.eval(self, frame),
            Node::Parenthesized(inner) => self.eval(inner, frame),
            Node::Unary(operator, operand) => {
                operators::unary(*operator, self.eval(operand, frame))
            }
            Node::Chain(first, rest) => self.chain(first, rest, frame),
            Node::Elvis(value, fallback) => match self.eval(value, frame) {
                Val::Undefined => self.eval(fallback, frame),
                value => value,
            },
            Node::Conditional(condition, then, otherwise) => {
                self.choose([condition, then, otherwise], frame)
            }
        }
    }

    pub fn choose(&mut self, parts: [&'a Expr; 3], frame: &'a Frame<'a>) -> Val<'a> {
        let [condition, then, otherwise] = parts;
        let condition = self.eval(condition, frame);
        match condition.truth() {
            Some(truth) => self.eval(if truth { then } else { otherwise }, frame),
            None => condition.rejected(),
        }
    }

    fn chain(
        &mut self,
        first: &'a Expr,
        rest: &'a [(Binary, Expr)],
        frame: &'a Frame<'a>,
    ) -> Val<'a> {
        let mut left = self.eval(first, frame);
        for (operator, right) in rest {
            left = match *operator {
                Binary::Or | Binary::And => {
                    let decisive = *operator == Binary::Or;
                    match (left.truth(), left) {
                        (Some(truth), _) if truth == decisive => return Val::Bool(decisive),
                        (Some(_), _) | (_, Val::Undefined) => {}
                        _ => return Val::Error,
                    }
                    operators::logical(decisive, left, || self.eval(right, frame))
                }
                Binary::Compare(comparison) => {
                    let right = self.eval(right, frame);
                    operators::compare(comparison, left, self.read(right))
                }
                Binary::Bitwise(operator) => {
                    operators::bitwise(operator, left, self.eval(right, frame))
                }
                Binary::Arithmetic(operator) => {
                    operators::arithmetic(operator, left, self.eval(right, frame))
                }
            };
        }
        left
    }

    fn subscript(&mut self, base: &'a Expr, index: &'a Expr, frame: &'a Frame<'a>) -> Val<'a> {
        match (self.eval(base, frame), self.eval(index, frame)) {
            (Val::Error, _) | (_, Val::Error) => Val::Error,
            (Val::Undefined, _) | (_, Val::Undefined) => Val::Undefined,
            (Val::Record(record), Val::Str(name)) => {
                self.own_member(record, Key::new(name)).unwrap_or(Val::Undefined)
            }
            (Val::List(list), Val::Int(index)) => {
                usize::try_from(index).ok().and_then(|at| self.item(list, at)).unwrap_or(Val::Error)
            }
            _ => Val::Error,
        }
    }

    /// None past the end of the list, or of the steps.
    pub fn item(&mut self, list: List<'a>, index: usize) -> Option<Val<'a>> {
        let item = match list {
            List::Written(items, frame) => self.eval(items.get(index)?, frame),
            List::Computed(items) => *items.get(index)?,
        };
        self.spend(1).then_some(item)
    }

    pub fn map(
        &mut self,
        list: List<'a>,
        mut change: impl FnMut(&mut Self, Val<'a>) -> Val<'a>,
    ) -> Val<'a> {
        let mut changed = Vec::new();
        while let Some(item) = self.item(list, changed.len()) {
            changed.push(change(self, item));
        }
        self.list(changed)
    }

    /// `depth` counts the lists around the value, which must stay shallow enough to parse again.
    pub fn export(&mut self, value: Val<'a>, depth: usize) -> Value {
        match self.read(value) {
            Val::Undefined => Value::Undefined,
            Val::Error => Value::Error,
            Val::Bool(value) => Value::Bool(value),
            Val::Int(value) => Value::Int(value),
            Val::Real(value) => Value::Real(value),
            Val::Str(text) => Value::String(text.into()),
            Val::AbsTime(seconds, offset) => Value::AbsTime { seconds, offset },
            Val::RelTime(seconds) => Value::RelTime(seconds),
            Val::Record(record) => {
                let ad = Arc::new(record.ad.clone());
                let written = Expr::new(Node::Record(ad.clone()));
                if !self.spend(written.weight()) || depth + written.depth() > MAX_DEPTH {
                    self.give_up();
                }
                Value::Record(ad)
            }
            // An item such as `relTime(real("INF"))` takes three more levels.
            Val::List(_) if depth + 3 >= MAX_DEPTH || self.depth == MAX_EVAL_DEPTH => {
                self.give_up();
                Value::Error
            }
            Val::List(list) => {
                let mut items = Vec::new();
                self.depth += 1;
                while let Some(item) = self.item(list, items.len()) {
                    items.push(self.export(item, depth + 1));
                }
                self.depth -= 1;
                items.into()
            }
        }
    }
}
