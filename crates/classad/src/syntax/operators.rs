//! How operators are spelled, and how tightly they bind.

use crate::expr::{Arithmetic, Binary, Bitwise, Comparison, Unary};

impl Unary {
    pub(super) fn spelled(symbol: &str) -> Option<Self> {
        let all = [Self::Plus, Self::Minus, Self::Not, Self::Complement];
        all.into_iter().find(|operator| operator.symbol() == symbol)
    }

    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Plus => "+",
            Self::Minus => "-",
            Self::Not => "!",
            Self::Complement => "~",
        }
    }
}

/// A higher precedence binds more tightly.
const BINARY: [(&str, Binary, u8); 21] = [
    ("||", Binary::Or, 1),
    ("&&", Binary::And, 2),
    ("|", Binary::Bitwise(Bitwise::Or), 3),
    ("^", Binary::Bitwise(Bitwise::Xor), 4),
    ("&", Binary::Bitwise(Bitwise::And), 5),
    ("==", Binary::Compare(Comparison::Equal), 6),
    ("!=", Binary::Compare(Comparison::NotEqual), 6),
    ("=?=", Binary::Compare(Comparison::Is), 6),
    ("=!=", Binary::Compare(Comparison::Isnt), 6),
    ("<", Binary::Compare(Comparison::Less), 7),
    ("<=", Binary::Compare(Comparison::LessOrEqual), 7),
    (">", Binary::Compare(Comparison::Greater), 7),
    (">=", Binary::Compare(Comparison::GreaterOrEqual), 7),
    ("<<", Binary::Bitwise(Bitwise::ShiftLeft), 8),
    (">>", Binary::Bitwise(Bitwise::ShiftRight), 8),
    (">>>", Binary::Bitwise(Bitwise::ShiftRightUnsigned), 8),
    ("+", Binary::Arithmetic(Arithmetic::Add), 9),
    ("-", Binary::Arithmetic(Arithmetic::Subtract), 9),
    ("*", Binary::Arithmetic(Arithmetic::Multiply), 10),
    ("/", Binary::Arithmetic(Arithmetic::Divide), 10),
    ("%", Binary::Arithmetic(Arithmetic::Remainder), 10),
];

impl Binary {
    /// The operator and its precedence.
    pub(crate) fn spelled(symbol: &str) -> Option<(Self, u8)> {
        let row = BINARY.iter().find(|row| row.0 == symbol)?;
        Some((row.1, row.2))
    }

    pub(super) fn symbol(self) -> &'static str {
        BINARY.iter().find(|row| row.1 == self).map_or("", |row| row.0)
    }
}
