//! Each limit, from both sides. Without its limit, many a test here would never end.

use kondor_classad::{
    Ad, Expr, MAX_DEPTH, MAX_EVAL_DEPTH, MAX_EXPRESSION_BYTES, MAX_LIST_ITEMS, MAX_REGEX_GROUPS,
    MAX_STEPS, MAX_STRING_BYTES, Value,
};

use crate::{ad, assert_values, context, eval, eval_in, on_small_stack, parse};

/// `a0` is `first`, and each one after it is `step` with the one before in the place of `@`.
fn ladder(first: &str, step: &str, rungs: usize) -> Ad {
    let rung = |n: usize| (format!("a{}", n + 1), parse(&step.replace('@', &format!("a{n}"))));
    (0..rungs).map(rung).chain([("a0".into(), parse(first))]).collect()
}

fn nest(shape: &str, core: &str, levels: usize) -> String {
    let (before, after) = shape.split_once('@').unwrap();
    [&before.repeat(levels), core, &after.repeat(levels)].concat()
}

fn refusal(text: &str) -> String {
    text.parse::<Expr>().unwrap_err().to_string()
}

const SHAPES: [&str; 12] = [
    "(@)",
    "{@}",
    "[a = @]",
    "!@",
    "int(@)",
    "@.a",
    "@[0]",
    "a[@]",
    "a ?: @",
    "a ? @ : b",
    "a ? b : @",
    "[a = @].a",
];

#[test]
fn text_is_bounded() {
    let string = |bytes: usize| format!("\"{}\"", "x".repeat(bytes - 2));
    assert!(eval(&string(MAX_EXPRESSION_BYTES)).as_str().is_some());
    assert!(refusal(&string(MAX_EXPRESSION_BYTES + 1)).starts_with("more than 65536 bytes"));
}

#[test]
fn nesting_is_bounded() {
    on_small_stack(|| {
        for shape in SHAPES {
            let most = if shape == "[a = @].a" { (MAX_DEPTH - 1) / 2 } else { MAX_DEPTH - 1 };
            let deepest = parse(&nest(shape, "x", most));
            assert_eq!(parse(&deepest.to_string()), deepest, "{shape}");
            assert!(!deepest.reads().references.is_empty(), "{shape}");
            for levels in [most + 1, 5000] {
                let refusal = refusal(&nest(shape, "x", levels));
                assert!(refusal.starts_with("more than 100 levels"), "{shape}: {refusal}");
            }
        }
    });
}

#[test]
fn a_long_run_of_operators_is_one_level() {
    on_small_stack(|| assert_eq!(eval(&vec!["1"; 30_000].join("+")), Value::Int(30_000)));
}

#[test]
fn evaluation_depth_is_bounded() {
    let chain = ladder("7", "@", MAX_EVAL_DEPTH);
    assert_eq!(eval_in(&chain, &format!("a{}", MAX_EVAL_DEPTH - 1)), Value::Int(7));
    assert_eq!(eval_in(&chain, &format!("a{MAX_EVAL_DEPTH}")), Value::Error);
}

/// The parser, the printer and the regex compiler recurse too, and can start from the bottom.
#[test]
fn the_deepest_evaluation_fits_a_small_stack() {
    let quoted = |text: &str| Value::from(text).to_string();
    let bottoms = [
        format!("eval({})", quoted(&nest("int([a = {@}])", "1", 5000))),
        format!("eval({})", quoted(&nest("int(@)", "1", 5000))),
        format!("regexp({}, \"a\")", quoted(&nest("(?:@)*", "a", 5000))),
        format!("string({})", nest("[a = @]", "1", MAX_DEPTH - 2)),
    ];
    let steps = [
        "string(@)",
        "join({@})",
        "sum({@})",
        "formatTime(@)",
        "replace(\"a\", \"a\", @)",
        "stringListMember(@, \"\")",
        "countMatches(@, {[]})",
        "listToArgs({@})",
        "[b = @].b",
    ];
    on_small_stack(move || {
        for (step, bottom) in steps.iter().flat_map(|step| bottoms.iter().map(move |it| (step, it)))
        {
            // One function in another, since an attribute between them takes less stack.
            let deep = ladder(bottom, &nest(step, "@", 7), 60);
            for rungs in [18, 19, 36, 37] {
                eval_in(&deep, &format!("a{rungs}"));
            }
            assert_eq!(eval_in(&deep, "isError(a60)"), Value::Error, "{step}");
        }
    });
}

#[test]
fn an_attribute_is_undefined_to_itself() {
    assert_values(
        r#"
        [a = a].a => undefined
        [a = b + 1; b = a + 1].a => undefined
        [a = a || true].a => true
        [a = eval("a")].a => undefined
        [a = [b = a.b]].a.b => undefined
        [a = strcat("x", b ?: "y"); b = strcat("z", a ?: "w")].a => "xzw"
        [a = 1 + 1; b = a + a].b => 4
        "#,
    );
    let both = ad("[a = TARGET.a]");
    assert_eq!(parse("a").eval(&context(&both, &both.clone())), Value::Undefined);
    assert_eq!(parse("a").eval(&context(&both, &both)), Value::Undefined);
}

#[test]
fn a_value_that_holds_itself_is_an_error() {
    on_small_stack(|| {
        for text in ["[a = {a}].a", "[a = {a, a}].a.b", "[s = \"eval(s)\"; a = eval(s)].a"] {
            assert_eq!(eval(text), Value::Error, "{text}");
        }
        let lists = nest("{@}", "string(c)", 90);
        assert_eq!(eval(&format!("[c = {{[b = {lists}]}}.b].c")), Value::Error);
    });
}

#[test]
fn records_that_are_made_inside_each_other_are_bounded() {
    let deep = format!("{}{}", nest("[a = @]", "[]", 40), ".a".repeat(40));
    let my = ad(&format!("[deep = {deep}]"));
    let inside = |times| format!("size({})", nest("evalInEachContext(deep, @)", "{[]}", times));
    assert_eq!(eval_in(&my, &inside(2)), Value::Int(1));
    assert_eq!(eval_in(&my, &inside(3)), Value::Error);
}

#[test]
fn steps_are_bounded_and_running_out_cannot_be_caught() {
    let doubling = ladder("1", "@ + @", 60);
    assert_eq!(eval_in(&doubling, "a14"), Value::Int(1 << 14));
    const { assert!(4 << 14 < MAX_STEPS && MAX_STEPS < 4 << 15) };
    for text in ["a15", "a60", "isError(a60)", "a60 =?= error", "{1, a60}"] {
        assert_eq!(eval_in(&doubling, text), Value::Error, "{text}");
    }
    for step in ["{@, @}", "string({@, @}.x)", "evalInEachContext(@, {[], []})"] {
        assert_eq!(eval_in(&ladder("1", step, 40), "a40"), Value::Error, "{step}");
    }
}

#[test]
fn long_strings_cost_steps() {
    let my = Ad::from_iter([("s", "x".repeat(MAX_STRING_BYTES))]);
    for clause in ["s == s", "size(toUpper(s))", "isUndefined(MY[s])", "!member(\"\", {s})"] {
        assert!(eval_in(&my, clause).is_true(), "{clause}");
        assert_eq!(eval_in(&my, &[clause; 30].join(" && ")), Value::Error, "{clause}");
    }
}

#[test]
fn results_are_bounded() {
    let (half, words) = ("x".repeat(MAX_STRING_BYTES / 2), "x ".repeat(MAX_LIST_ITEMS));
    let my = Ad::from_iter([("half", half), ("words", words)]);
    assert_eq!(eval_in(&my, "size(strcat(half, half))"), Value::Int(MAX_STRING_BYTES as i64));
    assert_eq!(eval_in(&my, "size(split(words))"), Value::Int(MAX_LIST_ITEMS as i64));
    for call in [
        "strcat(half, half, 1)",
        "join(half, {1, 2, 3})",
        "replaceAll(\"x\", \"xxx\", half)",
        "listToArgs({half, half})",
        "split(strcat(words, 1))",
        "argsToList(strcat(words, 1))",
    ] {
        assert_eq!(eval_in(&my, &format!("isError({call})")), Value::Error, "{call}");
    }
}

#[test]
fn a_regular_expression_does_not_backtrack() {
    let my = Ad::from_iter([("text", "a".repeat(10_000) + "!")]);
    for pattern in ["^(a+)+$", "^(a|aa)*$", "(a*)*b"] {
        assert_eq!(eval_in(&my, &format!("regexp(\"{pattern}\", text)")), Value::Bool(false));
    }
    // A large pattern on a long text is refused before the search starts.
    assert_eq!(eval_in(&my, "regexp(\"a{1,900}b\", \"ab\")"), Value::Bool(true));
    assert_eq!(eval_in(&my, "isError(regexp(\"a{1,900}b\", text))"), Value::Error);
    assert_eq!(eval_in(&my, "size(replaceAll(\"aa\", text, \"b\"))"), Value::Int(5001));
    // Each of these searches reads to the end.
    assert_eq!(eval_in(&my, "isError(replaceAll(\"a*b|a\", text, \"\"))"), Value::Error);
}

#[test]
fn a_regular_expression_is_bounded() {
    let matches = |pattern: &str| eval(&format!("regexp(\"{pattern}\", \"\")"));
    assert_eq!(matches(&"()".repeat(MAX_REGEX_GROUPS)), Value::Bool(true));
    assert_eq!(matches(&"()".repeat(MAX_REGEX_GROUPS + 1)), Value::Error);
    assert_eq!(matches("a{1000}"), Value::Bool(false));
    assert_eq!(matches("((a{1000}){1000}){1000}"), Value::Error);
    assert_eq!(matches("(?:(?:(?:){60000}){60000}){60000}"), Value::Error);
}
