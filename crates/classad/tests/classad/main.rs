//! The language, through the crate's public API.
#![cfg(test)]

mod bounds;
mod cases;
mod fuzz;
mod language;
mod printing;
mod reads;

use kondor_classad::{Ad, Context, Expr, Value};

const NOW: i64 = 1_800_000_000;

fn parse(text: &str) -> Expr {
    text.parse().unwrap_or_else(|error| panic!("{text}: {error}"))
}

fn ad(record: &str) -> Ad {
    match eval(record) {
        Value::Record(ad) => (*ad).clone(),
        other => panic!("{other} is no record"),
    }
}

fn context<'a>(my: &'a Ad, target: &'a Ad) -> Context<'a> {
    Context { my, target, now: NOW, seed: 1 }
}

fn eval_in(my: &Ad, text: &str) -> Value {
    parse(text).eval(&context(my, &Ad::default()))
}

fn eval(text: &str) -> Value {
    eval_in(&Ad::default(), text)
}

fn job_and_machine() -> (Ad, Ad) {
    (ad(include_str!("../cases/job.ad")), ad(include_str!("../cases/machine.ad")))
}

/// Each line is an expression, ` => ` and its value as Kondor prints it.
fn assert_values(rows: &str) {
    let (job, machine) = job_and_machine();
    let wrong = Vec::from_iter(rows.trim().lines().filter_map(|row| {
        let (text, wanted) = row.trim().split_once(" => ").unwrap();
        let value = parse(text).eval(&context(&job, &machine)).to_string();
        (value != wanted).then(|| format!("{text} => {value}, not {wanted}"))
    }));
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// Runs on the stack that Rust and Tokio give a thread, whatever `RUST_MIN_STACK` says.
fn on_small_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(2 << 20).spawn(test).unwrap().join().unwrap();
}
