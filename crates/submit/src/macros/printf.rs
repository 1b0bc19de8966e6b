//! C's formats, for `$INT`, `$REAL` and `$STRING`.

const MAX_WIDTH: usize = 1024;

#[derive(Clone, Copy)]
pub enum Operand<'a> {
    Integer(i64),
    Real(f64),
    Text(&'a str),
}

/// None unless `format` has exactly one conversion, of the operand's type.
pub fn printf(format: &str, operand: Operand) -> Option<String> {
    let mut printed = String::new();
    let mut operand = Some(operand);
    let mut rest = format;
    while let Some((before, after)) = rest.split_once('%') {
        printed.push_str(before);
        rest = after;
        if let Some(after) = rest.strip_prefix('%') {
            printed.push('%');
            rest = after;
        } else {
            printed += &Conversion::take(&mut rest)?.apply(operand.take()?)?;
        }
    }
    operand.is_none().then(|| printed + rest)
}

struct Conversion<'a> {
    flags: &'a str,
    width: usize,
    precision: Option<usize>,
    letter: char,
}

fn take_while<'a>(text: &mut &'a str, allowed: &str) -> &'a str {
    let taken;
    (taken, *text) = text.split_at(text.find(|c| !allowed.contains(c)).unwrap_or(text.len()));
    taken
}

fn take_size(text: &mut &str) -> Option<usize> {
    match take_while(text, "0123456789") {
        "" => Some(0),
        digits => digits.parse().ok().filter(|size| *size <= MAX_WIDTH),
    }
}

impl<'a> Conversion<'a> {
    fn take(text: &mut &'a str) -> Option<Self> {
        let (flags, width) = (take_while(text, "-+ #0"), take_size(text)?);
        let precision =
            if take_while(text, ".").is_empty() { None } else { Some(take_size(text)?) };
        take_while(text, "lh");
        let letter = text.chars().next()?;
        *text = &text[letter.len_utf8()..];
        Some(Self { flags, width, precision, letter })
    }

    fn apply(&self, operand: Operand) -> Option<String> {
        let has = |flag| self.flags.contains(flag);
        let sign = |is_negative| match is_negative {
            true => "-",
            false if has('+') => "+",
            false if has(' ') => " ",
            false => "",
        };
        let alternate = |prefix| if has('#') { prefix } else { "" };
        let (digits, places) = (self.precision.unwrap_or(1), self.precision.unwrap_or(6));
        let (prefix, body) = match (operand, self.letter.to_ascii_lowercase()) {
            (Operand::Integer(n), 'd' | 'i') => {
                (sign(n < 0), format!("{:0digits$}", n.unsigned_abs()))
            }
            (Operand::Integer(n), 'u') => ("", format!("{:0digits$}", n.cast_unsigned())),
            (Operand::Integer(n), 'x') => (alternate("0x"), format!("{n:0digits$x}")),
            (Operand::Integer(n), 'o') => (alternate("0"), format!("{n:0digits$o}")),
            (Operand::Real(x), 'f') => (sign(x < 0.0), format!("{:.places$}", x.abs())),
            (Operand::Real(x), 'e') => {
                let (mantissa, exponent) = scientific(x.abs(), places)?;
                (sign(x < 0.0), format!("{mantissa}e{exponent:+03}"))
            }
            (Operand::Real(x), 'g') => (sign(x < 0.0), shortest(x.abs(), places.max(1))?),
            (Operand::Text(text), 's') => {
                ("", text.chars().take(self.precision.unwrap_or(usize::MAX)).collect())
            }
            _ => return None,
        };
        let padding = self.width.saturating_sub(prefix.len() + body.chars().count());
        let printed = match (has('-'), has('0')) {
            (true, _) => format!("{prefix}{body}{}", " ".repeat(padding)),
            (false, true) => format!("{prefix}{}{body}", "0".repeat(padding)),
            (false, false) => format!("{}{prefix}{body}", " ".repeat(padding)),
        };
        Some(if self.letter.is_ascii_uppercase() { printed.to_ascii_uppercase() } else { printed })
    }
}

fn scientific(real: f64, places: usize) -> Option<(String, i32)> {
    let text = format!("{real:.places$e}");
    let (mantissa, exponent) = text.split_once('e')?;
    Some((mantissa.into(), exponent.parse().ok()?))
}

/// `%g`
fn shortest(real: f64, digits: usize) -> Option<String> {
    let trim = |text: &str| match text.contains('.') {
        true => text.trim_end_matches('0').trim_end_matches('.').to_owned(),
        false => text.to_owned(),
    };
    let (mantissa, exponent) = scientific(real, digits - 1)?;
    Some(match usize::try_from(digits as i32 - 1 - exponent) {
        Ok(places) if exponent >= -4 => trim(&format!("{real:.places$}")),
        _ => format!("{}e{exponent:+03}", trim(&mantissa)),
    })
}
