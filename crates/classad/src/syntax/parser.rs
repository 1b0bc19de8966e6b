use std::str::FromStr;
use std::sync::Arc;

use super::lexer::{Lexer, Token};
use super::{ParseError, Problem};
use crate::expr::{Binary, Node, Side, Unary};
use crate::functions::Call;
use crate::{Ad, Expr, MAX_DEPTH, MAX_EXPRESSION_BYTES, Name, Value};

type Parsed<T = Expr> = Result<T, ParseError>;

impl FromStr for Expr {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed {
        if text.len() > MAX_EXPRESSION_BYTES {
            return Err(Problem::TooLong.at(text, MAX_EXPRESSION_BYTES));
        }
        let mut lexer = Lexer::new(text);
        let mut parser = Parser { token: lexer.next_token()?, lexer, depth: 0 };
        let expr = parser.expression()?;
        match parser.token {
            Token::End => Ok(expr),
            _ => Err(parser.unexpected(Problem::Expected("an operator"))),
        }
    }
}

pub(super) fn side(name: &str) -> Option<Side> {
    let sides = [("my", Side::My), ("target", Side::Target)];
    sides.into_iter().find(|row| row.0.eq_ignore_ascii_case(name)).map(|row| row.1)
}

struct Parser<'a> {
    lexer: Lexer<'a>,
    token: Token,
    depth: usize,
}

impl Parser<'_> {
    fn expression(&mut self) -> Parsed {
        self.nested(Self::conditional)
    }

    fn conditional(&mut self) -> Parsed {
        let condition = self.binary(0)?;
        if !self.eat("?")? {
            return Ok(condition);
        }
        let then = self.expression()?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        self.build(Node::Conditional(condition, then, otherwise))
    }

    /// Reads the operators whose precedence is above `floor`.
    fn binary(&mut self, floor: u8) -> Parsed {
        let mut left = self.unary()?;
        while let Some((_, level)) = self.binary_operator().filter(|found| found.1 > floor) {
            let mut rest = Vec::new();
            while let Some((operator, _)) = self.binary_operator().filter(|found| found.1 == level)
            {
                self.advance()?;
                rest.push((operator, self.nested(|parser| parser.binary(level))?));
            }
            left = self.build(Node::Chain(left, rest))?;
        }
        Ok(left)
    }

    fn binary_operator(&self) -> Option<(Binary, u8)> {
        Binary::spelled(self.symbol()?)
    }

    fn unary(&mut self) -> Parsed {
        let Some(operator) = self.symbol().and_then(Unary::spelled) else {
            return self.postfix();
        };
        if operator == Unary::Minus && self.at_negative_number() {
            return self.postfix();
        }
        self.advance()?;
        let operand = self.nested(Self::unary)?;
        self.build(Node::Unary(operator, operand))
    }

    fn at_negative_number(&self) -> bool {
        let next = self.lexer.clone().next_token();
        self.at("-") && matches!(next, Ok(Token::Integer(_) | Token::Literal(Value::Real(_))))
    }

    fn postfix(&mut self) -> Parsed {
        let mut base = self.primary()?;
        loop {
            let node = if self.eat(".")? {
                Node::Select(base, self.name()?)
            } else if self.eat("[")? {
                Node::Subscript(base, self.closed_by("]")?)
            } else if self.eat("?:")? {
                Node::Elvis(base, self.nested(Self::fallback)?)
            } else {
                return Ok(base);
            };
            base = self.build(node)?;
        }
    }

    /// What follows `?:`, where HTCondor takes no unary operator.
    fn fallback(&mut self) -> Parsed {
        if self.symbol().and_then(Unary::spelled).is_some() && !self.at_negative_number() {
            return Err(self
                .lexer
                .error(Problem::Expected("parentheses around what follows \"?:\"")));
        }
        self.postfix()
    }

    fn primary(&mut self) -> Parsed {
        let node = if let Token::Name(_) = self.token {
            self.attribute_or_call()?
        } else if self.eat("(")? {
            Node::Parenthesized(self.closed_by(")")?)
        } else if self.eat("{")? {
            Node::List(self.separated("}")?)
        } else if self.eat("[")? {
            Node::Record(Arc::new(self.record()?))
        } else if self.eat(".")? {
            Node::Absolute(self.name()?)
        } else {
            return self.literal();
        };
        self.build(node)
    }

    fn literal(&mut self) -> Parsed {
        let negative = self.at_negative_number() && self.eat("-")?;
        let value = match self.token {
            Token::Integer(digits) => {
                let signed = if negative { -i128::from(digits) } else { digits.into() };
                Value::Int(signed.try_into().map_err(|_| self.lexer.error(Problem::Overflow))?)
            }
            Token::Literal(Value::Real(real)) if negative => Value::Real(-real),
            Token::Literal(ref value) => value.clone(),
            _ => return Err(self.lexer.error(Problem::Expected("an expression"))),
        };
        self.advance()?;
        Ok(value.into())
    }

    fn attribute_or_call(&mut self) -> Parsed<Node> {
        let name = self.name()?;
        Ok(if self.eat("(")? {
            Node::Call(Call::new(name, self.separated(")")?))
        } else if let Some(side) = side(name.as_str()) {
            Node::Side(side, name)
        } else {
            Node::Attribute(name)
        })
    }

    fn record(&mut self) -> Parsed<Ad> {
        let mut attributes = Vec::new();
        while !self.eat("]")? {
            if self.eat(";")? {
                continue;
            }
            let name = self.name()?;
            self.expect("=")?;
            attributes.push((name, self.expression()?));
            if !self.at(";") && !self.at("]") {
                return Err(self.unexpected(Problem::Expected("\";\" or \"]\"")));
            }
        }
        Ok(attributes.into_iter().collect())
    }

    fn separated(&mut self, close: &'static str) -> Parsed<Vec<Expr>> {
        let mut items = Vec::new();
        let mut more = !self.at(close);
        while more {
            items.push(self.expression()?);
            // HTCondor takes a semicolon between arguments too.
            more = self.eat(",")? || (close == ")" && self.eat(";")?);
        }
        self.expect(close)?;
        Ok(items)
    }

    fn closed_by(&mut self, close: &'static str) -> Parsed {
        let inner = self.expression()?;
        self.expect(close)?;
        Ok(inner)
    }

    fn name(&mut self) -> Parsed<Name> {
        let Token::Name(name) = &self.token else {
            return Err(self.lexer.error(Problem::Expected("a name")));
        };
        let name = name.clone();
        self.advance()?;
        Ok(name)
    }

    /// Bounds the parser's own recursion.
    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Parsed) -> Parsed {
        if self.depth == MAX_DEPTH {
            return Err(self.lexer.error(Problem::TooDeep));
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Bounds the tree, which also grows in loops, as with `a.b.c`.
    fn build(&self, node: Node) -> Parsed {
        let expr = Some(Expr::new(node)).filter(|expr| expr.depth() <= MAX_DEPTH);
        expr.ok_or_else(|| self.lexer.error(Problem::TooDeep))
    }

    fn symbol(&self) -> Option<&'static str> {
        match self.token {
            Token::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    fn at(&self, symbol: &str) -> bool {
        self.symbol() == Some(symbol)
    }

    fn eat(&mut self, symbol: &str) -> Parsed<bool> {
        let found = self.at(symbol);
        if found {
            self.advance()?;
        }
        Ok(found)
    }

    fn expect(&mut self, symbol: &'static str) -> Parsed<()> {
        if self.eat(symbol)? {
            Ok(())
        } else {
            Err(self.unexpected(Problem::ExpectedSymbol(symbol)))
        }
    }

    fn unexpected(&self, problem: Problem) -> ParseError {
        self.lexer.error(if self.at("=") { Problem::Assignment } else { problem })
    }

    fn advance(&mut self) -> Parsed<()> {
        self.token = self.lexer.next_token()?;
        Ok(())
    }
}
