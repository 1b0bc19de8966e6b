//! Finding the attribute that a name stands for.

use super::{Evaluator, List, Val};
use crate::expr::{Node, Side};
use crate::name::Key;
use crate::{Ad, Expr};

/// An ad or a record, and what surrounds it.
#[derive(Clone, Copy)]
pub(crate) struct Frame<'a> {
    pub ad: &'a Ad,
    /// None for the two ads of the context.
    pub parent: Option<&'a Frame<'a>>,
}

impl<'a> Frame<'a> {
    fn outwards(&'a self) -> impl Iterator<Item = &'a Frame<'a>> {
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
    Parent,
    Root,
}

impl Implicit {
    pub fn named(name: &str) -> Option<Self> {
        let names = [
            ("CurrentTime", Self::CurrentTime),
            ("self", Self::Own),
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
            Side::Target if std::ptr::eq(frame.root(), self.my) => self.target,
            Side::Target => self.my,
        }
    }

    /// A name with no prefix: in the records around it, in their ad, and then in the other ad.
    pub(super) fn attribute(&mut self, key: Key, frame: &'a Frame<'a>) -> Val<'a> {
        let found = self.find(key, frame);
        let found = found.or_else(|| self.find(key, self.side(Side::Target, frame)));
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
            return self.eval(expr, home);
        }
        match Implicit::named(key.text) {
            Some(Implicit::CurrentTime) => Val::Int(self.now),
            Some(Implicit::Own) => Val::Record(*frame),
            Some(Implicit::Parent) => frame.parent.map_or(Val::Undefined, |it| Val::Record(*it)),
            Some(Implicit::Root) => Val::Record(*frame.root()),
            None => Val::Undefined,
        }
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
    /// their ad, where `Labels["arch"]` would find `Arch`.
    pub(super) fn member(&mut self, record: Frame<'a>, key: Key) -> Val<'a> {
        self.spend_on_text(key.text.len());
        let Some(parent) = record.parent else {
            // No implicit names: a computed one would read the clock without `Reads` knowing.
            let root = self.keep_frame(record);
            return root.ad.find(key).map_or(Val::Undefined, |expr| self.eval(expr, root));
        };
        match record.ad.find(key).map(|expr| (expr, expr.node())) {
            // A label needs no frame, and so no allocation.
            Some((_, Node::Literal(value))) => Val::literal(value),
            Some((expr, _)) => {
                let frame = self.keep_frame(record);
                self.eval(expr, frame)
            }
            None => match self.find(key, parent) {
                Some((expr, home)) if home.parent.is_some() => self.eval(expr, home),
                _ => Val::Undefined,
            },
        }
    }
}
