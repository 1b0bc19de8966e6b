//! The formats of `-format`: C's, with one conversion at most.

use kondor_classad::{Expr, Value};
use kondor_crds::queue::printable;

use super::facts::{Facts, date, duration, plain, quoted};

const MAX_WIDTH: usize = 4096;

pub struct Format {
    before: String,
    conversion: Option<Conversion>,
    after: String,
}

struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

impl Format {
    /// `None` if it has a conversion that is unknown or too wide, or more than one.
    pub fn parse(text: &str) -> Option<Self> {
        let mut format = Self { before: String::new(), conversion: None, after: String::new() };
        let mut rest = text;
        while let Some(next) = take(&mut rest) {
            let literal = match next {
                '%' if !rest.starts_with('%') => {
                    if format.conversion.replace(Conversion::parse(&mut rest)?).is_some() {
                        return None;
                    }
                    continue;
                }
                '%' => take(&mut rest)?,
                '\\' => unescape(&mut rest),
                other => other,
            };
            let side =
                if format.conversion.is_some() { &mut format.after } else { &mut format.before };
            side.push(literal);
        }
        Some(format)
    }

    /// Nothing at all is printed for a value that the conversion can't take.
    pub fn apply(&self, expr: &Expr, facts: &Facts) -> String {
        let Some(conversion) = &self.conversion else { return self.before.clone() };
        let text = conversion.apply(expr, facts);
        text.map(|text| format!("{}{text}{}", self.before, self.after)).unwrap_or_default()
    }
}

impl Conversion {
    fn parse(rest: &mut &str) -> Option<Self> {
        let flags = take_while(rest, |it| "-+ 0".contains(it)).into();
        let width = take_size(rest)?;
        let precision = match rest.strip_prefix('.') {
            Some(digits) => {
                *rest = digits;
                Some(take_size(rest)?)
            }
            None => None,
        };
        take_while(rest, |it| "hlLz".contains(it));
        let letter = take(rest).filter(|it| "diuxXocfeEgGsvVrRTY".contains(*it))?;
        Some(Self { flags, width, precision, letter })
    }

    fn apply(&self, expr: &Expr, facts: &Facts) -> Option<String> {
        let value = facts.eval(expr);
        let text = match (self.letter, &value) {
            ('s', Value::Undefined | Value::Error) => return None,
            ('s', Value::String(_)) | ('v', _) => plain(&value),
            ('V', _) => quoted(&value),
            ('s' | 'r' | 'R', _) => facts.source(expr),
            _ => return self.number(&value),
        };
        Some(
            self.padded(&String::from_iter(
                text.chars().take(self.precision.unwrap_or(usize::MAX)),
            )),
        )
    }

    fn number(&self, value: &Value) -> Option<String> {
        let real = value.as_number()?;
        let integer = if let Value::Int(exact) = *value { exact } else { real as i64 };
        let (places, least) = (self.precision.unwrap_or(6), self.precision.unwrap_or(0));
        let (is_negative, digits) = match self.letter {
            'd' | 'i' => (integer < 0, format!("{:0least$}", integer.unsigned_abs())),
            'u' => (false, format!("{:0least$}", integer.cast_unsigned())),
            'x' | 'X' => (false, format!("{integer:0least$x}")),
            'o' => (false, format!("{integer:0least$o}")),
            'f' => (real < 0.0, format!("{:.places$}", real.abs())),
            'e' | 'E' => (real < 0.0, scientific(real.abs(), places)),
            'g' | 'G' => (real < 0.0, general(real.abs(), places)),
            'c' => (false, printable(&char::from(integer as u8).to_string())),
            'T' => (false, duration(integer)),
            _ => (false, date(integer)),
        };
        let asked = ["+", " "].into_iter().find(|sign| self.flags.contains(sign));
        let sign = if is_negative { "-" } else { asked.unwrap_or_default() };
        let has_zeros = self.flags.contains('0') && !self.flags.contains('-');
        let width = if has_zeros { self.width.saturating_sub(sign.len()) } else { 0 };
        let text = self.padded(&format!("{sign}{digits:0>width$}"));
        Some(if self.letter.is_uppercase() { text.to_uppercase() } else { text })
    }

    fn padded(&self, text: &str) -> String {
        let width = self.width;
        if self.flags.contains('-') { format!("{text:width$}") } else { format!("{text:>width$}") }
    }
}

/// C's `%e`.
fn scientific(real: f64, places: usize) -> String {
    let text = format!("{real:.places$e}");
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    format!("{digits}e{:+03}", exponent.parse::<i32>().unwrap_or_default())
}

/// C's `%g`.
pub fn general(real: f64, significant: usize) -> String {
    let trimmed = |digits: &str| match digits.contains('.') {
        true => digits.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => digits.to_owned(),
    };
    let places = significant.saturating_sub(1);
    let text = scientific(real, places);
    let Some((digits, exponent)) = text.split_once('e') else { return text };
    let power: isize = exponent.parse().unwrap_or_default();
    match places.checked_add_signed(-power).filter(|_| power >= -4) {
        Some(places) => trimmed(&format!("{real:.places$}")),
        None => format!("{}e{exponent}", trimmed(digits)),
    }
}

/// What follows a backslash. If it is no escape, the backslash stands for itself.
fn unescape(rest: &mut &str) -> char {
    let meant = match rest.chars().next() {
        Some('n') => '\n',
        Some('t') => '\t',
        Some('r') => '\r',
        Some(same @ ('\\' | '"' | '\'')) => same,
        _ => return '\\',
    };
    take(rest);
    meant
}

fn take(rest: &mut &str) -> Option<char> {
    let mut characters = rest.chars();
    let first = characters.next();
    *rest = characters.as_str();
    first
}

fn take_while<'a>(rest: &mut &'a str, wanted: fn(char) -> bool) -> &'a str {
    let taken;
    (taken, *rest) = rest.split_at(rest.find(|it| !wanted(it)).unwrap_or(rest.len()));
    taken
}

fn take_size(rest: &mut &str) -> Option<usize> {
    match take_while(rest, |it| it.is_ascii_digit()) {
        "" => Some(0),
        digits => digits.parse().ok().filter(|size| *size <= MAX_WIDTH),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_c_would_misread_is_refused() {
        for text in ["%", "%n", "%d %d", "%*d", "%99999d", "%.99999f", "%é"] {
            assert!(Format::parse(text).is_none(), "{text}");
        }
    }

    #[test]
    fn general_changes_to_an_exponent_where_c_does() {
        let shown = [0.0, 0.0001, 0.00001, 100_000.0, 999_999.5, -1.5].map(|it| general(it, 6));
        assert_eq!(shown, ["0", "0.0001", "1e-05", "100000", "1e+06", "-1.5"]);
    }
}
