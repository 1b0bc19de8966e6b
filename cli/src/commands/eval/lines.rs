//! One expression from each line, whatever its bytes, in bounded memory.

use std::io::{self, BufRead, Read};

use kondor_classad::{Expr, MAX_EXPRESSION_BYTES, ParseError};

const BOM: &[u8] = "\u{feff}".as_bytes();
const UTF16_BOMS: [&[u8]; 2] = [b"\xff\xfe", b"\xfe\xff"];
const MAX_LINE_BYTES: usize = BOM.len() + MAX_EXPRESSION_BYTES + "\r\n".len();

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BadLine {
    #[error("more than {MAX_EXPRESSION_BYTES} bytes")]
    TooLong,
    #[error("the input is UTF-16: save it as UTF-8")]
    Utf16,
    #[error("not UTF-8 at byte {0}")]
    NotUtf8(usize),
    #[error(transparent)]
    Syntax(#[from] ParseError),
}

pub struct Lines<R> {
    input: R,
    line: Vec<u8>,
}

impl<R: BufRead> Lines<R> {
    pub fn new(input: R) -> Self {
        Self { input, line: Vec::new() }
    }

    /// `None` at the end of the input.
    pub fn next_expression(&mut self) -> io::Result<Option<Result<Expr, BadLine>>> {
        self.line.clear();
        let mut bounded = self.input.by_ref().take(MAX_LINE_BYTES as u64);
        Ok(match bounded.read_until(b'\n', &mut self.line)? {
            0 => None,
            MAX_LINE_BYTES if !self.line.ends_with(b"\n") => {
                self.input.skip_until(b'\n')?;
                Some(Err(BadLine::TooLong))
            }
            _ => Some(parse(&self.line)),
        })
    }
}

fn parse(line: &[u8]) -> Result<Expr, BadLine> {
    if UTF16_BOMS.iter().any(|bom| line.starts_with(bom)) {
        return Err(BadLine::Utf16);
    }
    // Files that were joined have a BOM on later lines too.
    let line = line.strip_prefix(BOM).unwrap_or(line);
    let text = str::from_utf8(line).map_err(|error| BadLine::NotUtf8(error.valid_up_to() + 1))?;
    Ok(text.trim_end_matches(['\r', '\n']).parse()?)
}

#[cfg(test)]
mod tests {
    use std::io::BufReader;

    use super::*;

    #[test]
    fn an_overlong_line_is_passed_over_and_not_kept() {
        let long = io::repeat(b'1').take(100 * MAX_LINE_BYTES as u64);
        let mut lines = Lines::new(BufReader::new(long.chain(&b"\n2"[..])));
        assert_eq!(lines.next_expression().unwrap(), Some(Err(BadLine::TooLong)));
        assert!(lines.line.capacity() <= 2 * MAX_LINE_BYTES);
        assert_eq!(lines.next_expression().unwrap(), Some(Ok(2.into())));
        assert_eq!(lines.next_expression().unwrap(), None);
    }

    #[test]
    fn the_limit_counts_neither_a_bom_nor_a_line_end() {
        for (before, after) in [("", "\n"), ("\u{feff}", "\r\n")] {
            for excess in 0..8 {
                let spaces = " ".repeat(MAX_EXPRESSION_BYTES - 1 + excess);
                let input = format!("{before}{spaces}1{after}2");
                let mut lines = Lines::new(input.as_bytes());
                assert_eq!(lines.next_expression().unwrap().unwrap().is_ok(), excess == 0);
                assert_eq!(lines.next_expression().unwrap(), Some(Ok(2.into())));
            }
        }
    }
}
