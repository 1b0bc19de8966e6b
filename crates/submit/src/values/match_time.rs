use kondor_classad::{Expr, is_attribute_name};

use super::SyntaxError;

/// A part of a string in which `$$(…)` stands for something that is known once a machine is.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    /// `$$(Name)` or `$$(Name:default)`: an attribute of the machine.
    Attribute {
        name: &'a str,
        default: Option<&'a str>,
    },
    /// `$$([expression])`, in which `MY` is the job and `TARGET` the machine.
    Expression(Expr),
}

pub fn match_time_pieces(text: &str) -> Result<Vec<Piece<'_>>, SyntaxError> {
    let mut pieces = Vec::new();
    let mut rest = text;
    while let Some((before, inside)) = rest.split_once("$$(") {
        let malformed = || SyntaxError::MatchTime(format!("$$({inside}"));
        let (piece, after) = reference(inside).ok_or_else(malformed)?;
        pieces.extend([Piece::Text(before), piece]);
        rest = after;
    }
    pieces.push(Piece::Text(rest));
    pieces.retain(|piece| *piece != Piece::Text(""));
    Ok(pieces)
}

/// The reference that `text` continues, and what follows it.
fn reference(text: &str) -> Option<(Piece<'_>, &str)> {
    if let Some(inside) = text.strip_prefix('[') {
        let (expression, after) = inside.split_once("])")?;
        return Some((Piece::Expression(expression.parse().ok()?), after));
    }
    let (inside, after) = text.split_once(')')?;
    let (name, default) = inside.split_once(':').map_or((inside, None), |(n, d)| (n, Some(d)));
    if name.eq_ignore_ascii_case("DOLLARDOLLAR") {
        return Some((Piece::Text("$$"), after));
    }
    is_attribute_name(name).then_some((Piece::Attribute { name, default }, after))
}
