use kondor_classad::{Ad, Context, Expr, Value};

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
