use super::{ParseError, Problem};
use crate::{Name, Value};

#[derive(Clone, PartialEq)]
pub(super) enum Token {
    Literal(Value),
    /// Without its sign: only the parser can tell whether it fits.
    Integer(u64),
    Name(Name),
    Symbol(&'static str),
    End,
}

/// A symbol comes before those that it starts with.
const SYMBOLS: [&str; 35] = [
    "=?=", "=!=", ">>>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", "<", ">", "&", "|", "^",
    "+", "-", "*", "/", "%", "!", "~", "?", ":", "=", "(", ")", "[", "]", "{", "}", ",", ";", ".",
];

pub(super) fn starts_word(c: char) -> bool {
    c.is_ascii_alphabetic() || c == '_'
}

pub(super) fn continues_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub(super) fn keyword(word: &str) -> Option<Token> {
    let keywords = [
        ("true", Token::Literal(Value::Bool(true))),
        ("false", Token::Literal(Value::Bool(false))),
        ("undefined", Token::Literal(Value::Undefined)),
        ("error", Token::Literal(Value::Error)),
        ("is", Token::Symbol("=?=")),
        ("isnt", Token::Symbol("=!=")),
    ];
    keywords.into_iter().find(|row| row.0.eq_ignore_ascii_case(word)).map(|row| row.1)
}

#[derive(Clone)]
pub(super) struct Lexer<'a> {
    text: &'a str,
    rest: &'a str,
    /// The offset of the last token.
    start: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, rest: text.trim_start_matches('\u{feff}'), start: 0 }
    }

    /// An error at the last token.
    pub fn error(&self, problem: Problem) -> ParseError {
        problem.at(self.text, self.start)
    }

    pub fn next_token(&mut self) -> Result<Token, ParseError> {
        self.token().map_err(|problem| self.error(problem))
    }

    fn token(&mut self) -> Result<Token, Problem> {
        self.skip_blanks()?;
        let Some(first) = self.rest.chars().next() else { return Ok(Token::End) };
        let after_point = self.rest.strip_prefix('.').unwrap_or(self.rest);
        if after_point.starts_with(|c: char| c.is_ascii_digit()) {
            self.number()
        } else if starts_word(first) {
            let word = self.take_while(continues_word);
            Ok(keyword(word).unwrap_or_else(|| Token::Name(word.into())))
        } else if first == '"' {
            Ok(Token::Literal(self.quoted("\"", "string")?.into()))
        } else if first == '\'' {
            Ok(Token::Name(self.quoted("'", "name")?.into()))
        } else if let Some(rest) = self.after_elvis() {
            self.rest = rest;
            Ok(Token::Symbol("?:"))
        } else {
            let symbol = SYMBOLS.into_iter().find(|symbol| self.eat(symbol));
            symbol.map(Token::Symbol).ok_or(Problem::Unexpected(first))
        }
    }

    /// `?:` may have blanks inside.
    fn after_elvis(&self) -> Option<&'a str> {
        self.rest.strip_prefix('?')?.trim_start_matches(is_blank).strip_prefix(':')
    }

    fn skip_blanks(&mut self) -> Result<(), Problem> {
        loop {
            self.take_while(is_blank);
            self.start = self.text.len() - self.rest.len();
            if self.eat("//") {
                self.take_while(|c| c != '\n');
            } else if self.eat("/*") {
                self.rest = self.rest.split_once("*/").ok_or(Problem::Unclosed("comment"))?.1;
            } else {
                return Ok(());
            }
        }
    }

    fn number(&mut self) -> Result<Token, Problem> {
        let digit = |c: char| c.is_ascii_digit();
        let from = self.rest;
        let whole = self.take_while(digit);
        if self.eat(".") && self.take_while(digit).is_empty() {
            return Err(Problem::Number);
        }
        if self.eat("e") || self.eat("E") {
            let _signed = self.eat("+") || self.eat("-");
            self.take_while(digit);
        }
        let number = &from[..from.len() - self.rest.len()];
        if number != whole {
            number.parse().map(|real| Token::Literal(Value::Real(real))).or(Err(Problem::Number))
        } else if whole.len() > 1 && whole.starts_with('0') {
            Err(Problem::Number)
        } else {
            whole.parse().map(Token::Integer).or(Err(Problem::Overflow))
        }
    }

    /// Neighbours are joined, as in C.
    fn quoted(&mut self, quote: &str, what: &'static str) -> Result<String, Problem> {
        let mut bytes = Vec::new();
        while self.eat(quote) {
            while !self.eat(quote) {
                let plain = self.take_while(|c| c != '\\' && !quote.contains(c));
                bytes.extend(plain.bytes());
                if self.eat("\\") {
                    bytes.extend(self.escape());
                } else if self.rest.is_empty() {
                    return Err(Problem::Unclosed(what));
                }
            }
            self.take_while(is_blank);
        }
        if bytes.contains(&0) {
            return Err(Problem::Nul);
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    /// The byte that an escape stands for. Before any other character, a backslash is dropped.
    fn escape(&mut self) -> Option<u8> {
        let first = self.rest.bytes().next()?;
        let (byte, length) = match first {
            b'0'..=b'7' => {
                let most = if first <= b'3' { 3 } else { 2 };
                let digits = self.rest.bytes().take(most).take_while(|b| matches!(b, b'0'..=b'7'));
                digits.fold((0, 0), |(byte, length), digit| (byte * 8 + (digit - b'0'), length + 1))
            }
            b'a' => (0x07, 1),
            b'b' => (0x08, 1),
            b't' => (b'\t', 1),
            b'n' => (b'\n', 1),
            b'v' => (0x0b, 1),
            b'f' => (0x0c, 1),
            b'r' => (b'\r', 1),
            b'\\' | b'"' | b'\'' => (first, 1),
            _ => return None,
        };
        self.rest = &self.rest[length..];
        Some(byte)
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let end = self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len());
        let (taken, rest) = self.rest.split_at(end);
        self.rest = rest;
        taken
    }
}

/// C's `isspace`.
pub(crate) fn is_blank(c: char) -> bool {
    c.is_ascii_whitespace() || c == '\x0b'
}
