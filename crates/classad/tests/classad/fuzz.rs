//! Nothing panics, and what is printed reads back. `PROPTEST_CASES` makes a longer run.

use kondor_classad::{Ad, Context, Expr, Functions, Name, Value};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, TestRunner};

use crate::{context, eval, job_and_machine, on_small_stack, parse};

const OPERATORS: &str = "|| && | ^ & == != =?= =!= is isnt < <= > >= << >> >>> + - * / % ?:";
const PUNCTUATION: &str = "( ) [ ] { } , ; . ? : = ! ~ \" ' \\ /* */ // e 0 é \u{feff} \0 \n";
const ATOMS: &str = r#"0 1 -1 64 9223372036854775807 -9223372036854775808 2147483648 0.5 -0.0 1e308
    1e999 real("nan") true undefined error "" "a,b" "é" "%c" "1+02:03" "2027-01-15T08:00+01:00" {} []
    absTime(0) absTime(9223372036854775807,-2147483648) relTime(1e300) relTime(-1) a b 'é' MY TARGET
    other self parent Cpus Labels Devices Sites Start Requirements CurrentTime"#;

fn one_of(words: &'static str) -> impl Strategy<Value = String> {
    select(Vec::from_iter(words.split([' ', '\n']).filter(|it| !it.is_empty())))
        .prop_map(String::from)
}

fn noise() -> impl Strategy<Value = String> {
    vec(any::<char>(), 0..12).prop_map(String::from_iter)
}

/// Text that means something to a pattern, a format, a time, a number or a list of words.
fn string() -> impl Strategy<Value = String> {
    let pieces =
        r#"a é 0 1 99 2027 - + : . , ; = ' \ % ^ $ * ? | ( ) [ ] { } \Q \E \1 \x{ [: :] d Z x g"#;
    vec(prop_oneof![9 => one_of(pieces), 1 => Just(" ".into())], 0..9)
        .prop_map(|pieces| Value::from(pieces.concat()).to_string())
}

fn expression() -> impl Strategy<Value = String> {
    prop_oneof![2 => one_of(ATOMS), 1 => string()].prop_recursive(4, 24, 3, |inner| {
        let forms = "-(@) !(@) (@)?(@):(@) (@)[@] (@).a {@,@} [a=@;b=@] [a=@;b=@].a";
        let names = select(Vec::from_iter(Functions::All.names()));
        prop_oneof![
            3 => (names, vec(inner.clone(), 1..4))
                .prop_map(|(name, arguments)| format!("{name}({})", arguments.join(","))),
            1 => (inner.clone(), one_of(OPERATORS), inner.clone())
                .prop_map(|(left, operator, right)| format!("{left} {operator} {right}")),
            1 => (one_of(forms), vec(inner, 3)).prop_map(|(form, parts)| {
                parts.iter().fold(form, |form, part| form.replacen('@', part, 1))
            }),
        ]
    })
}

/// The ads with only those attributes that `expr` says it reads, at any remove. None if it's open
/// or volatile.
fn pruned(expr: &Expr, ads: [&Ad; 2]) -> Option<[Ad; 2]> {
    let (mut names, mut pending) = (Vec::<Name>::new(), vec![expr]);
    while let Some(expr) = pending.pop() {
        let reads = Some(expr.reads()).filter(|reads| !reads.is_open && !reads.is_volatile)?;
        for reference in reads.references {
            if !names.contains(&reference.name) {
                pending.extend(ads.iter().filter_map(|ad| ad.get(&reference.name)));
                names.push(reference.name);
            }
        }
    }
    Some(
        ads.map(|ad| {
            names.iter().filter_map(|it| Some((it.clone(), ad.get(it)?.clone()))).collect()
        }),
    )
}

fn check(text: &str, job: &Ad, machine: &Ad) {
    let expr = match text.parse::<Expr>() {
        Ok(expr) => expr,
        Err(error) => return assert!((1..=text.chars().count() + 1).contains(&error.position)),
    };
    assert_eq!(parse(&expr.to_string()), expr);
    let value = expr.eval(&context(job, machine)).to_string();
    assert_eq!(eval(&value).to_string(), value);
    if let Some([my, target]) = pruned(&expr, [job, machine]) {
        let elsewhen = Context { my: &my, target: &target, now: 5, seed: 5 };
        assert_eq!(expr.eval(&elsewhen).to_string(), value);
    }
}

fn fuzz<S: Strategy<Value = String> + 'static>(texts: fn() -> S) {
    on_small_stack(move || {
        let mut config = Config { failure_persistence: None, ..Config::default() };
        config.cases = config.cases.max(4000);
        let (job, machine) = job_and_machine();
        let outcome = TestRunner::new(config).run(&texts(), |text| {
            check(&text, &job, &machine);
            Ok(())
        });
        outcome.unwrap();
    });
}

#[test]
fn any_characters() {
    fuzz(|| prop_oneof![noise(), noise().prop_map(|text| format!("\"{text}\""))]);
}

#[test]
fn any_tokens() {
    fuzz(|| {
        let token = prop_oneof![one_of(ATOMS), one_of(OPERATORS), one_of(PUNCTUATION)];
        (vec(token, 0..7), select(&["", " "])).prop_map(|(tokens, gap)| tokens.join(gap))
    });
}

#[test]
fn well_formed_expressions() {
    fuzz(expression);
}

#[test]
fn strings_with_a_syntax_of_their_own() {
    fuzz(|| {
        let forms = "replaceAll(@,@,@) regexp(@,@,@) absTime(@) relTime(@) formatTime(0,@) real(@)
            eval(@) argsToList(@) mergeEnvironment(@,@) versioncmp(@,@) split(@,@) substr(@,1,2)";
        (one_of(forms), vec(string(), 3)).prop_map(|(form, parts)| {
            parts.iter().fold(form, |form, part| form.replacen('@', part, 1))
        })
    });
}

#[test]
fn damaged_expressions() {
    fuzz(|| {
        let parts = (expression(), any::<Index>(), 0..3_usize, one_of(PUNCTUATION));
        parts.prop_map(|(text, at, lost, patch)| {
            let at = at.index(text.chars().count());
            text.chars().take(at).chain(patch.chars()).chain(text.chars().skip(at + lost)).collect()
        })
    });
}
