use kondor_classad::{Ad, Context, Expr, ParseError, Value};

/// The value of an expression that reads nothing.
pub fn constant(expr: &Expr) -> Option<Value> {
    let reads = expr.reads();
    let nothing = Ad::default();
    (reads.references.is_empty() && !reads.is_open && !reads.is_volatile)
        .then(|| expr.eval(&Context { my: &nothing, target: &nothing, now: 0, seed: 0 }))
}

/// An expression as HTCondor's long form has it, where a backslash only escapes a double quote.
pub fn old_syntax(expr: &Expr) -> String {
    let text = expr.to_string();
    if !text.contains('\\') {
        return text;
    }
    let parts: Vec<_> = text.split(r"\\").map(|part| part.replace(r"\t", "\t")).collect();
    parts.join(r"\")
}

/// The reverse of [`old_syntax`]. Before the quote that ends the text, a backslash is itself.
pub fn parse_old_syntax(text: &str) -> Result<Expr, ParseError> {
    let (body, end) = text.split_at(text.strip_suffix('"').unwrap_or(text).len());
    (body.replace('\\', r"\\").replace(r#"\\""#, r#"\""#) + end).parse()
}

/// Most values that differ between jobs are integers or simple strings, which need no parser.
pub fn plain_literal(text: &str) -> Option<Expr> {
    match text.strip_prefix('"') {
        Some(rest) => rest.strip_suffix('"').filter(|inside| !inside.contains('"')).map(Expr::from),
        None => text.parse::<i64>().ok().map(Expr::from),
    }
}
