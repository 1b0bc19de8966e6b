use std::fmt::{self, Display, Formatter, Write};

use super::is_identifier;
use crate::expr::Node;
use crate::{Ad, Expr, Name, Value};

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer { f, style: Style::Plain }.expr(self)
    }
}

impl fmt::Debug for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "Expr({self})")
    }
}

/// An expression as HTCondor spaces and rounds it, which `string()` and `unparse()` expose.
pub(crate) struct Unparsed<'a>(pub &'a Expr);

impl Display for Unparsed<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Printer { f, style: Style::HtCondor }.expr(self.0)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Style {
    Plain,
    HtCondor,
}

struct Printer<'a, 'f> {
    f: &'a mut Formatter<'f>,
    style: Style,
}

impl Printer<'_, '_> {
    fn expr(&mut self, expr: &Expr) -> fmt::Result {
        match expr.node() {
            Node::Literal(value) => self.literal(value),
            Node::List(items) => {
                self.either("{", "{ ")?;
                self.separated(items)?;
                self.either("}", " }")
            }
            Node::Record(ad) => self.record(ad),
            Node::Side(_, name) | Node::Attribute(name) => self.name("", name),
            Node::Absolute(name) => self.name(".", name),
            Node::Select(base, name) => {
                self.expr(base)?;
                // A point would run into the digits.
                let is_integer = matches!(base.node(), Node::Literal(Value::Int(_)));
                self.name(if is_integer { " ." } else { "." }, name)
            }
            Node::Subscript(base, index) => {
                self.expr(base)?;
                self.between("[", index, "]")
            }
            Node::Call(call) => {
                write!(self.f, "{}(", Quoted::name(&call.name))?;
                self.separated(&call.arguments)?;
                self.f.write_str(")")
            }
            Node::Parenthesized(inner) => self.between("(", inner, ")"),
            Node::Unary(operator, operand) => {
                self.either("", " ")?;
                self.between(operator.symbol(), operand, "")
            }
            Node::Chain(first, rest) => {
                self.expr(first)?;
                rest.iter().try_for_each(|(operator, operand)| {
                    write!(self.f, " {} ", operator.symbol())?;
                    self.expr(operand)
                })
            }
            Node::Elvis(value, fallback) => {
                self.expr(value)?;
                self.between(" ?: ", fallback, "")
            }
            Node::Conditional(condition, then, otherwise) => {
                self.between("", condition, " ? ")?;
                self.expr(then)?;
                self.between(" : ", otherwise, "")
            }
        }
    }

    fn literal(&mut self, value: &Value) -> fmt::Result {
        match *value {
            Value::Undefined => self.f.write_str("undefined"),
            Value::Bool(value) => write!(self.f, "{value}"),
            Value::Int(value) => write!(self.f, "{value}"),
            Value::Real(real) if self.style == Style::Plain || real == 0.0 => {
                write!(self.f, "{real:?}")
            }
            Value::Real(real) => {
                let text = format!("{real:.15E}");
                let (digits, exponent) = text.split_once('E').ok_or(fmt::Error)?;
                write!(self.f, "{digits}E{:+03}", exponent.parse::<i32>().or(Err(fmt::Error))?)
            }
            Value::String(ref text) => {
                Quoted { text, quote: Some('"'), only_ascii: self.style == Style::HtCondor }
                    .fmt(self.f)
            }
            _ => self.f.write_str("error"),
        }
    }

    fn record(&mut self, ad: &Ad) -> fmt::Result {
        self.either("[", "[ ")?;
        let mut attributes = Vec::from_iter(ad.iter());
        if self.style == Style::HtCondor {
            attributes.sort_by_key(|(name, _)| name.as_str().len());
        }
        for (index, (name, expr)) in attributes.into_iter().enumerate() {
            self.name(if index == 0 { "" } else { "; " }, name)?;
            self.between(" = ", expr, "")?;
        }
        self.either("]", " ]")
    }

    fn separated(&mut self, items: &[Expr]) -> fmt::Result {
        for (index, item) in items.iter().enumerate() {
            if index > 0 {
                self.either(", ", ",")?;
            }
            self.expr(item)?;
        }
        Ok(())
    }

    fn name(&mut self, before: &str, name: &Name) -> fmt::Result {
        write!(self.f, "{before}{}", Quoted::name(name))
    }

    fn between(&mut self, before: &str, expr: &Expr, after: &str) -> fmt::Result {
        self.f.write_str(before)?;
        self.expr(expr)?;
        self.f.write_str(after)
    }

    fn either(&mut self, plain: &str, htcondor: &str) -> fmt::Result {
        self.f.write_str(if self.style == Style::Plain { plain } else { htcondor })
    }
}

/// Text with no character left in it that would end the quotes, the line, or steer a terminal.
pub(crate) struct Quoted<'a> {
    text: &'a str,
    quote: Option<char>,
    only_ascii: bool,
}

impl<'a> Quoted<'a> {
    /// In quotes only if it needs them.
    pub fn name(name: &'a Name) -> Self {
        let text = name.as_str();
        Self { text, quote: (!is_identifier(text)).then_some('\''), only_ascii: false }
    }
}

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Some(quote) = self.quote else { return f.write_str(self.text) };
        f.write_char(quote)?;
        for c in self.text.chars() {
            match c {
                '\x07' => f.write_str("\\a")?,
                '\x08' => f.write_str("\\b")?,
                '\t' => f.write_str("\\t")?,
                '\n' => f.write_str("\\n")?,
                '\x0b' => f.write_str("\\v")?,
                '\x0c' => f.write_str("\\f")?,
                '\r' => f.write_str("\\r")?,
                _ if c == '\\' || c == quote => write!(f, "\\{c}")?,
                _ if c.is_control() || (self.only_ascii && !c.is_ascii()) => {
                    for byte in c.encode_utf8(&mut [0; 4]).bytes() {
                        write!(f, "\\{byte:03o}")?;
                    }
                }
                _ => f.write_char(c)?,
            }
        }
        f.write_char(quote)
    }
}
