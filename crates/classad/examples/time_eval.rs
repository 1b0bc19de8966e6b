//! Prints the nanoseconds that one evaluation of its argument takes, in a match of the tests' job
//! with their machine. `htcondor/run bench` sets that beside HTCondor's time.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use kondor_classad::{Ad, Context, Expr, Value};

const CALLS: u32 = 2500;
const BATCHES: u32 = 40;

fn ad(record: &str) -> Result<Ad, Box<dyn Error>> {
    let empty = Ad::default();
    match record.parse::<Expr>()?.eval(&Context { my: &empty, target: &empty, now: 0, seed: 0 }) {
        Value::Record(ad) => Ok((*ad).clone()),
        other => Err(format!("not a record: {other}").into()),
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let expr: Expr = std::env::args().nth(1).ok_or("usage: time_eval EXPR")?.parse()?;
    let job = ad(include_str!("../tests/cases/job.ad"))?;
    let machine = ad(include_str!("../tests/cases/machine.ad"))?;
    let context = Context { my: &job, target: &machine, now: 0, seed: 0 };
    if !expr.eval(&context).is_true() {
        return Err(format!("not true in Kondor: {expr}").into());
    }
    let batch = |_| {
        let start = Instant::now();
        for _ in 0..CALLS {
            black_box(black_box(&expr).eval(black_box(&context)));
        }
        start.elapsed().as_secs_f64() * 1e9 / f64::from(CALLS)
    };
    println!("{}", (0..BATCHES).map(batch).fold(f64::INFINITY, f64::min));
    Ok(())
}
