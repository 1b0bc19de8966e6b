//! The memory and the steps of one evaluation.

use std::cell::OnceCell;

use typed_arena::Arena;

use super::{Evaluator, Frame, List, Val};
use crate::{Expr, MAX_DEPTH, MAX_EVAL_DEPTH, MAX_LIST_ITEMS, MAX_STRING_BYTES};

pub(crate) const BYTES_PER_STEP: usize = 16;

/// Holds what an evaluation makes until it ends. Most make nothing, and then this allocates nothing.
#[derive(Default)]
pub(super) struct Arenas<'a> {
    text: OnceCell<Arena<u8>>,
    items: OnceCell<Arena<Val<'a>>>,
    frames: OnceCell<Arena<Frame<'a>>>,
    exprs: OnceCell<Arena<Expr>>,
}

impl<'a> Evaluator<'a> {
    /// Returns whether the evaluation may go on.
    #[inline]
    pub fn spend(&mut self, steps: usize) -> bool {
        self.steps_left = self.steps_left.saturating_sub(steps);
        self.steps_left > 0
    }

    pub fn spend_on_text(&mut self, bytes: usize) -> bool {
        self.spend(bytes / BYTES_PER_STEP)
    }

    /// Pays for one pass over a value. Once the steps are used up, there is nothing to pass over.
    #[inline]
    pub fn read(&mut self, value: Val<'a>) -> Val<'a> {
        match value {
            Val::Str(text) if !self.spend_on_text(text.len()) => Val::Error,
            _ => value,
        }
    }

    /// Makes the value of the whole evaluation `error`.
    pub fn give_up(&mut self) -> Val<'a> {
        self.steps_left = 0;
        Val::Error
    }

    /// Takes one step, one level further down.
    #[inline]
    pub fn nested(&mut self, step: impl FnOnce(&mut Self) -> Val<'a>) -> Val<'a> {
        if self.depth == MAX_EVAL_DEPTH || !self.spend(1) {
            return self.give_up();
        }
        self.depth += 1;
        let value = step(self);
        self.depth -= 1;
        value
    }

    pub fn string(&mut self, text: &str) -> Val<'a> {
        if text.len() > MAX_STRING_BYTES || !self.spend_on_text(text.len()) {
            return self.give_up();
        }
        Val::Str(self.arenas.text.get_or_init(Arena::new).alloc_str(text))
    }

    pub fn list(&mut self, items: Vec<Val<'a>>) -> Val<'a> {
        if items.len() > MAX_LIST_ITEMS || !self.spend(items.len()) {
            return self.give_up();
        }
        Val::List(List::Computed(self.arenas.items.get_or_init(Arena::new).alloc_extend(items)))
    }

    pub fn keep_expr(&self, expr: Expr) -> &'a Expr {
        self.arenas.exprs.get_or_init(Arena::new).alloc(expr)
    }

    /// The two ads keep their addresses, by which `TARGET` tells them apart.
    pub fn keep_frame(&mut self, frame: Frame<'a>) -> &'a Frame<'a> {
        // Each look-up walks the records around it.
        if frame.parent.is_some_and(|parent| parent.outwards().nth(MAX_DEPTH).is_some()) {
            self.give_up();
        }
        match frame.parent {
            Some(_) => self.arenas.frames.get_or_init(Arena::new).alloc(frame),
            None if std::ptr::eq(frame.ad, self.my.ad) => self.my,
            None => self.target,
        }
    }
}
