use kondor_classad::{Ad, Context, Functions};

use crate::{ad, context, parse};

fn references(text: &str) -> Vec<String> {
    let all = parse(text).reads().references.into_iter();
    all.map(|it| {
        let member = it.member.map_or(String::new(), |member| format!(".{member}"));
        format!("{:?} {}{member}", it.scope, it.name)
    })
    .collect()
}

#[test]
fn references_come_once_each_in_the_order_of_the_text() {
    assert_eq!(
        references(r#"b + MY.a + B + TARGET["c"] + target.Labels["x/y"] + [d = e; f = d].f + .g"#),
        ["Either b", "My a", "Target c", "Target Labels.x/y", "Either e", "My g"]
    );
}

#[test]
fn what_can_read_any_attribute_is_open() {
    for text in [
        "eval(a)",
        "TARGET[a]",
        "size(MY)",
        "other.a",
        "self",
        "unresolved(a)",
        "countMatches(a, b)",
    ] {
        assert!(parse(text).reads().is_open, "{text}");
    }
    for text in ["TARGET.a", "MY[\"a\"]", "Labels[a]", "unparse(a)", "time()", "nosuch(a)"] {
        assert!(!parse(text).reads().is_open, "{text}");
    }
    assert!(parse("eval(a)").reads().is_volatile && parse("MY.CurrentTime").reads().is_volatile);
}

/// A call is volatile exactly if some arguments make its value follow the clock or the seed.
#[test]
fn every_function_knows_whether_it_is_volatile() {
    let (my, target) = (ad("[a = 1]"), Ad::default());
    let early = context(&my, &target);
    let late = Context { now: early.now + 12_345, seed: early.seed + 1, ..early };
    for name in Functions::All.names() {
        for count in 0..=4 {
            let calls = ["1000000", "\"time()\"", "a", "{1}"]
                .map(|argument| parse(&format!("{name}({})", vec![argument; count].join(", "))));
            let varies = calls.iter().any(|call| call.eval(&early) != call.eval(&late));
            assert_eq!(calls[0].reads().is_volatile, varies, "{}", calls[0]);
        }
    }
}

#[test]
fn conjuncts_are_found_through_parentheses() {
    let clauses = |text| Vec::from_iter(parse(text).conjuncts().iter().map(ToString::to_string));
    assert_eq!(clauses("(a && (b && c)) && (d || e)"), ["a", "b", "c", "(d || e)"]);
    assert_eq!(clauses("a && b || c"), ["a && b || c"]);
}
