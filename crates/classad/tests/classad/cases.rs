//! Expressions with the values that HTCondor gave them. `tests/cases/README.md` describes the files.

use std::{env, fs};

use kondor_classad::{Ad, Context, Expr, Functions, Value};

use crate::{context, eval, job_and_machine};

/// Reals may be off by `tolerance`, as a share of their size.
fn agree(ours: &Value, theirs: &Value, tolerance: f64) -> bool {
    match (ours, theirs) {
        (Value::Real(a), Value::Real(b)) | (Value::RelTime(a), Value::RelTime(b)) => {
            a == b || (a.is_nan() && b.is_nan()) || (a / b - 1.0).abs() <= tolerance
        }
        (Value::List(a), Value::List(b)) => {
            a.len() == b.len() && a.iter().zip(b.iter()).all(|(a, b)| agree(a, b, tolerance))
        }
        _ => ours == theirs,
    }
}

fn assert_all_agree(rows: &str, context: &Context, functions: Functions, tolerance: f64) {
    let differences = Vec::from_iter(rows.lines().filter_map(|row| {
        let (text, theirs) = row.split_once('\t').unwrap();
        let ours = text.parse().map_or(Value::Error, |it: Expr| it.eval_with(context, functions));
        let agrees = agree(&ours, &eval(theirs), tolerance);
        (!agrees).then(|| format!("{text}  is  {ours}  but in HTCondor  {theirs}"))
    }));
    let (count, all) = (differences.len(), rows.lines().count());
    assert!(count == 0 && all > 0, "{count} of {all} differ:\n{}", differences.join("\n"));
}

#[test]
fn the_library_alone_agrees() {
    let rows = include_str!("../cases/library.tsv");
    assert_eq!(rows.lines().count(), 2000);
    let empty = Ad::default();
    assert_all_agree(rows, &context(&empty, &empty), Functions::Library, 1e-11);
}

#[test]
fn generated_matches_agree() {
    let path = env::var("KONDOR_CLASSAD_CASES").unwrap_or("tests/cases/generated.tsv".into());
    let (job, machine) = job_and_machine();
    let rows = fs::read_to_string(path).unwrap();
    assert_all_agree(&rows, &context(&job, &machine), Functions::All, 1e-15);
}
