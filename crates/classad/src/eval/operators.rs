//! What the operators make of their operands.

use std::cmp::Ordering;

use super::{List, Number, Val};
use crate::expr::{Arithmetic, Bitwise, Comparison, Unary};
use crate::name::compare_ignoring_case;

pub(crate) fn unary(operator: Unary, operand: Val) -> Val {
    match (operator, operand) {
        (Unary::Not, _) => operand.truth().map_or(operand.rejected(), |truth| Val::Bool(!truth)),
        (Unary::Plus, Val::Int(_) | Val::Real(_) | Val::RelTime(_)) => operand,
        (Unary::Minus, Val::Int(value)) => Val::Int(value.wrapping_neg()),
        (Unary::Minus, Val::Real(value)) => Val::Real(-value),
        (Unary::Minus, Val::RelTime(value)) => Val::RelTime(-value),
        (Unary::Complement, Val::Int(value)) => Val::Int(!value),
        _ => operand.rejected(),
    }
}

/// `||` if `decisive` is true, and `&&` if it is false. `right` runs only if it can matter.
#[inline]
pub(crate) fn logical<'a>(
    decisive: bool,
    left: Val<'a>,
    right: impl FnOnce() -> Val<'a>,
) -> Val<'a> {
    match (left.truth(), left) {
        (Some(truth), _) if truth == decisive => Val::Bool(decisive),
        (Some(_), _) => {
            let right = right();
            right.truth().map_or(right.rejected(), Val::Bool)
        }
        (None, Val::Undefined) => {
            let right = right();
            match right.truth() {
                Some(truth) if truth == decisive => Val::Bool(decisive),
                Some(_) => Val::Undefined,
                None => right.rejected(),
            }
        }
        (None, _) => Val::Error,
    }
}

/// The result for operands that an operator has no use for.
fn mismatch<'a>(left: Val, right: Val) -> Val<'a> {
    match (left, right) {
        (Val::Error, _) | (_, Val::Error) => Val::Error,
        (Val::Undefined, _) | (_, Val::Undefined) => Val::Undefined,
        _ => Val::Error,
    }
}

#[inline]
pub(crate) fn compare<'a>(comparison: Comparison, left: Val, right: Val) -> Val<'a> {
    let order = match (comparison, left, right) {
        (Comparison::Is | Comparison::Isnt, ..) if are_incomparable(left, right) => {
            return Val::Error;
        }
        (Comparison::Is, ..) => return Val::Bool(is_identical(left, right)),
        (Comparison::Isnt, ..) => return Val::Bool(!is_identical(left, right)),
        (_, Val::Str(left), Val::Str(right)) => Some(compare_ignoring_case(left, right)),
        (_, Val::AbsTime(left, _), Val::AbsTime(right, _)) => Some(left.cmp(&right)),
        (_, Val::RelTime(left), Val::RelTime(right)) => left.partial_cmp(&right),
        _ => match (left.number(), right.number()) {
            (Some(Number::Int(left)), Some(Number::Int(right))) => Some(left.cmp(&right)),
            (Some(left), Some(right)) => left.real().partial_cmp(&right.real()),
            _ => return mismatch(left, right),
        },
    };
    Val::Bool(order.map_or(comparison == Comparison::NotEqual, |order| comparison.holds(order)))
}

impl Comparison {
    pub(crate) fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal | Self::Is => order.is_eq(),
            Self::NotEqual | Self::Isnt => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// To HTCondor, a list that a function made has a type of its own.
fn are_incomparable(left: Val, right: Val) -> bool {
    matches!(
        (left, right),
        (Val::Record(_), Val::Record(_))
            | (Val::List(List::Written(..)), Val::List(List::Written(..)))
            | (Val::List(List::Computed(_)), Val::List(List::Computed(_)))
    )
}

fn is_identical(left: Val, right: Val) -> bool {
    match (left, right) {
        (Val::Undefined, Val::Undefined) | (Val::Error, Val::Error) => true,
        (Val::Bool(left), Val::Bool(right)) => left == right,
        (Val::Int(left), Val::Int(right)) => left == right,
        (Val::Real(left), Val::Real(right)) | (Val::RelTime(left), Val::RelTime(right)) => {
            left == right
        }
        (Val::Str(left), Val::Str(right)) => left == right,
        (Val::AbsTime(left, here), Val::AbsTime(right, there)) => (left, here) == (right, there),
        _ => false,
    }
}

pub(crate) fn bitwise<'a>(operator: Bitwise, left: Val, right: Val) -> Val<'a> {
    let (Val::Int(left), Val::Int(right)) = (left, right) else { return mismatch(left, right) };
    Val::Int(match operator {
        Bitwise::Or => left | right,
        Bitwise::Xor => left ^ right,
        Bitwise::And => left & right,
        Bitwise::ShiftLeft => left.wrapping_shl(right as u32),
        Bitwise::ShiftRight if left < 0 => left >> right.clamp(0, 63),
        Bitwise::ShiftRight => left.wrapping_shr(right as u32),
        // HTCondor shifts the sign out first, whatever the count.
        Bitwise::ShiftRightUnsigned if left < 0 => {
            ((left as u64 >> 1) as i64).wrapping_shr((right as u32).wrapping_sub(1))
        }
        Bitwise::ShiftRightUnsigned => (left as u64).wrapping_shr(right as u32) as i64,
    })
}

pub(crate) fn arithmetic<'a>(operator: Arithmetic, left: Val, right: Val) -> Val<'a> {
    match (left.number(), right.number()) {
        (Some(Number::Int(left)), Some(Number::Int(right))) => on_integers(operator, left, right),
        (Some(left), Some(right)) => on_reals(operator, left.real(), right.real()),
        _ => on_times(operator, left, right).unwrap_or_else(|| mismatch(left, right)),
    }
}

fn on_integers<'a>(operator: Arithmetic, left: i64, right: i64) -> Val<'a> {
    Val::Int(match operator {
        Arithmetic::Add => left.wrapping_add(right),
        Arithmetic::Subtract => left.wrapping_sub(right),
        Arithmetic::Multiply => left.wrapping_mul(right),
        Arithmetic::Divide | Arithmetic::Remainder if right == 0 => return Val::Error,
        Arithmetic::Divide => left.saturating_div(right),
        Arithmetic::Remainder => left.wrapping_rem(right),
    })
}

fn on_reals<'a>(operator: Arithmetic, left: f64, right: f64) -> Val<'a> {
    let result = match operator {
        Arithmetic::Add => left + right,
        Arithmetic::Subtract => left - right,
        Arithmetic::Multiply => left * right,
        Arithmetic::Divide => left / right,
        Arithmetic::Remainder => return Val::Error,
    };
    // HTCondor lets the negative infinity and NaN through.
    if result == f64::INFINITY { Val::Error } else { Val::Real(result) }
}

fn on_times<'a>(operator: Arithmetic, left: Val, right: Val) -> Option<Val<'a>> {
    use Arithmetic::{Add, Divide, Multiply, Subtract};
    let scale = |by: Val| by.number().filter(|_| !matches!(by, Val::Bool(_))).map(Number::real);
    Some(match (operator, left, right) {
        (Add, Val::AbsTime(time, offset), Val::RelTime(span))
        | (Add, Val::RelTime(span), Val::AbsTime(time, offset)) => {
            Val::AbsTime(time.checked_add(span as i64)?, offset)
        }
        (Subtract, Val::AbsTime(time, offset), Val::RelTime(span)) => {
            Val::AbsTime(time.checked_sub(span as i64)?, offset)
        }
        (Subtract, Val::AbsTime(left, _), Val::AbsTime(right, _)) => {
            Val::RelTime(left.checked_sub(right)? as f64)
        }
        (Add, Val::RelTime(left), Val::RelTime(right)) => Val::RelTime(left + right),
        (Subtract, Val::RelTime(left), Val::RelTime(right)) => Val::RelTime(left - right),
        (Multiply, Val::RelTime(span), factor) | (Multiply, factor, Val::RelTime(span)) => {
            Val::RelTime(span * scale(factor)?)
        }
        (Divide, Val::RelTime(span), divisor) => Val::RelTime(span / scale(divisor)?),
        _ => return None,
    })
}
