//! Finding the attribute that a name stands for.

use std::ptr;

use super::{Evaluator, List, Val};
use crate::expr::{Node, Side};
use crate::name::Key;
use crate::{Ad, Expr};

const COMPARISONS_PER_STEP: usize = 32;

/// An ad or a record, and what surrounds it.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub ad: &'a Ad,
    /// None for the two ads of the context.
    pub parent: Option<&'a Frame<'a>>,
}

impl<'a> Frame<'a> {
    pub(super) fn outwards(&'a self) -> impl Iterator<Item = &'a Frame<'a>> {
        std::iter::successors(Some(self), |frame| frame.parent)
    }

    pub fn root(&'a self) -> &'a Frame<'a> {
        self.outwards().last().unwrap_or(self)
    }
}

/// The names that mean something where no attribute has them.
#[derive(Clone, Copy)]
pub(crate) enum Implicit {
    CurrentTime,
    Own,
    Other,
    Parent,
    Root,
}

impl Implicit {
    pub fn named(name: &str) -> Option<Self> {
        let names = [
            ("CurrentTime", Self::CurrentTime),
            ("self", Self::Own),
            ("other", Self::Other),
            ("parent", Self::Parent),
            ("root", Self::Root),
            ("toplevel", Self::Root),
        ];
        names.into_iter().find(|row| row.0.eq_ignore_ascii_case(name)).map(|row| row.1)
    }
}

impl<'a> Evaluator<'a> {
    /// What `MY` or `TARGET` means in `frame`.
    pub fn side(&self, side: Side, frame: &'a Frame<'a>) -> &'a Frame<'a> {
        match side {
            Side::My => frame,
            Side::Target if ptr::eq(frame.root(), self.my) => self.target,
            Side::Target => self.my,
        }
    }

    /// A name with no prefix: in the records around it and in their ad. Outside any record, the
    /// other ad comes next.
    pub(super) fn attribute(&mut self, key: Key, frame: &'a Frame<'a>) -> Val<'a> {
        let found = self.find(key, frame);
        let found = found.or_else(|| {
            let sees_both =
                frame.parent.is_none() || self.guest.is_some_and(|it| ptr::eq(it.ad, frame.ad));
            self.find(key, sees_both.then(|| self.side(Side::Target, frame))?)
        });
        self.value_of(found, key, frame)
    }

    /// A name in `frame` or around it.
    pub(super) fn scoped(&mut self, key: Key, frame: &'a Frame<'a>) -> Val<'a> {
        let found = self.find(key, frame);
        self.value_of(found, key, frame)
    }

    pub fn find(&mut self, key: Key, frame: &'a Frame<'a>) -> Option<(&'a Expr, &'a Frame<'a>)> {
        self.spend_on_text(key.text.len());
        frame.outwards().find_map(|frame| Some((frame.ad.find(key)?, frame)))
    }

    fn value_of(
        &mut self,
        found: Option<(&'a Expr, &'a Frame<'a>)>,
        key: Key,
        frame: &'a Frame<'a>,
    ) -> Val<'a> {
        if let Some((expr, home)) = found {
            return self.defined_as(expr, home);
        }
        match Implicit::named(key.text) {
            Some(Implicit::CurrentTime) => Val::Int(self.now),
            Some(Implicit::Own) => Val::Record(*frame),
            Some(Implicit::Other) => Val::Record(*self.side(Side::Target, frame)),
            Some(Implicit::Parent) => frame.parent.map_or(Val::Undefined, |it| Val::Record(*it)),
            Some(Implicit::Root) => Val::Record(*frame.root()),
            None => Val::Undefined,
        }
    }

    /// The value of an attribute. To its own expression, at any remove, it is undefined.
    #[inline]
    fn defined_as(&mut self, expr: &'a Expr, home: &'a Frame<'a>) -> Val<'a> {
        if let Node::Literal(_) = expr.node() {
            return self.eval(expr, home);
        }
        let root = home.root();
        self.spend(self.unfinished.len() / COMPARISONS_PER_STEP);
        if self.unfinished.iter().any(|it| ptr::eq(it.0, expr) && ptr::eq(it.1, root)) {
            return Val::Undefined;
        }
        self.unfinished.push((expr, root));
        let value = self.eval(expr, home);
        self.unfinished.pop();
        value
    }

    /// `base.name`
    pub fn select(&mut self, base: Val<'a>, key: Key) -> Val<'a> {
        match base {
            Val::Record(record) => self.member(record, key),
            Val::List(list) => self.select_from_each(list, key),
            _ => base.rejected(),
        }
    }

    fn select_from_each(&mut self, list: List<'a>, key: Key) -> Val<'a> {
        self.nested(|this| this.map(list, |this, item| this.select(item, key)))
    }

    /// Like HTCondor, this looks in the records around `record` too. Unlike it, it stops short of
    /// their ad, where `Labels.arch` would find `Arch`.
    fn member(&mut self, record: Frame<'a>, key: Key) -> Val<'a> {
        let value = self.own_member(record, key).or_else(|| {
            let (expr, home) = self.find(key, record.parent?)?;
            home.parent.map(|_| self.defined_as(expr, home))
        });
        value.unwrap_or(Val::Undefined)
    }

    /// No implicit names: a computed one would read the clock without `Reads` knowing.
    pub(super) fn own_member(&mut self, record: Frame<'a>, key: Key) -> Option<Val<'a>> {
        self.spend_on_text(key.text.len());
        let expr = record.ad.find(key)?;
        Some(match expr.node() {
            // A label needs no frame, and so no allocation.
            Node::Literal(value) => Val::literal(value),
            _ => {
                let home = self.keep_frame(record);
                self.defined_as(expr, home)
            }
        })
    }

    /// The value of `expr` with `record` in the place of its ad.
    pub fn eval_inside(&mut self, expr: &'a Expr, record: Frame<'a>) -> Val<'a> {
        let frame = self.keep_frame(record);
        let outer = self.guest.replace(frame);
        let value = self.eval(expr, frame);
        self.guest = outer;
        value
    }
}
