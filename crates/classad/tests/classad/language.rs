//! What the generated cases can't show: the clock, chance, errors of syntax and the differences
//! from HTCondor.

use std::collections::BTreeSet;

use kondor_classad::{Ad, Context, Expr, Functions, is_attribute_name};

use crate::{assert_values, context, parse};

#[test]
fn the_clock_is_that_of_the_context() {
    assert_values(
        r#"
        time() => 1800000000
        CurrentTime => 1800000000
        [CurrentTime = 1; a = CurrentTime].a => 1
        currentTime() => absTime("2027-01-15T08:00:00-00:00")
        absTime() => absTime("2027-01-15T08:00:00-00:00")
        dayTime() => relTime("08:00:00")
        formatTime() => "Fri Jan 15 08:00:00 2027"
        "#,
    );
}

#[test]
fn chance_follows_the_seed_and_keeps_to_its_range() {
    let empty = Ad::default();
    let draw = |text, seed| parse(text).eval(&Context { seed, ..context(&empty, &empty) });
    assert_eq!(draw("random()", 7), draw("random()", 7));
    assert_ne!(draw("random()", 7), draw("random()", 8));
    let drawn = BTreeSet::from_iter((0..100).map(|seed| draw("random(3)", seed).to_string()));
    assert_eq!(Vec::from_iter(drawn), ["0", "1", "2"]);
    let real = "[r = random(0.5); ok = isReal(r) && r >= 0 && r < 0.5].ok";
    assert!((0..100).all(|seed| draw(real, seed).is_true()));
    assert_values("random() == random() => false\nrandom(0) => error\nrandom(\"1\") => error");
}

#[test]
fn the_differences_from_htcondor_are_those_of_the_manual() {
    assert_values(
        r#"
        Labels.Arch => undefined
        [a = member("east", [b = "east"; c = {b}].c); b = "west"].a => true
        [x = {{1}, 2}]["x"] => {{1}, 2}
        countMatches(a, {[a = 1]}) + Cpus => 33
        countMatches(a, Arch) => error
        Devices.Capability =?= {} => false
        substr("abc", 4294967297) => ""
        {1, 2}[4294967297] => error
        substr("é", 0, 1) => "�"
        stringListMax("-3.5") => -3.5
        relTime("1d 2h") => relTime("1+02:00:00")
        relTime(strcat("2:", "30")) => relTime("02:30")
        relTime("soon") => error
        absTime(strcat("2027-01-15")) => absTime("2027-01-15T00:00:00-00:00")
        formatTime([a = 1]) => error
        formatTime(splitTime(absTime(86400)), "%F") => "1970-01-02"
        [a = {1, [b = 2]}; c = unparse(a)].c => "{ 1,[ b = 2 ] }"
        userHome("root") => undefined
        userHome("root", "/home") => "/home"
        replaceAll("x*", "ab", "-") => "-a-b-"
        regexp("(a)\\1", "aa") => error
        regexp("a(?=b)", "ab") => error
        regexp("b\\Z", "ab") => error
        regexp("\\h", " ") => error
        regexp("\\v", "\n") => error
        regexp("a++a", "aa") => error
        regexp("a{1,2}+a", "aa") => error
        regexp("^\\++[*+]$", "+++") => true
        regexpMember("a(?=b)", {"ab"}) => false
        regexp("[+--]", ",") => error
        size("\351") => 3
        interval(4294967297) => "1"
        regexp("b$", "ab\n") => false
        regexp("^.$", "é") => true
        "#,
    );
}

#[test]
fn a_syntax_error_has_its_cause_and_position() {
    for (text, message) in [
        ("", "expected an expression at character 1"),
        ("Memory >", "expected an expression at character 9"),
        ("Arch = \"X\"", "expected \"==\" in place of \"=\" at character 6"),
        ("(1 + 2", "expected \")\" at character 7"),
        ("4 GB", "expected an operator at character 3"),
        ("\"é\" + #", "unexpected '#' at character 7"),
        ("a == \"b", "unclosed string at character 6"),
        ("1 /* 2", "unclosed comment at character 3"),
        ("010", "malformed number at character 1"),
        ("9223372036854775808", "integer outside 64 bits at character 1"),
        ("\"\\0\"", "NUL in a string at character 1"),
        ("a ?: !b", "expected parentheses around what follows \"?:\" at character 6"),
        ("[a = 1 b = 2]", "expected \";\" or \"]\" at character 8"),
    ] {
        assert_eq!(text.parse::<Expr>().unwrap_err().to_string(), message, "{text}");
    }
}

#[test]
fn reserved_words_are_no_attribute_names() {
    assert!(["a", "_1", "Other"].into_iter().all(is_attribute_name));
    assert!(!["", "1a", "a b", "é", "TRUE", "isnt", "My"].into_iter().any(is_attribute_name));
}

#[test]
fn every_function_is_in_the_manual_and_has_a_case() {
    let manual = include_str!("../../../../docs/classads.md");
    let rows = include_str!("language.rs").lines().filter(|line| line.contains(" => "));
    let cases = String::from_iter(rows.chain([include_str!("../cases/generated.tsv")]));
    for name in Functions::All.names() {
        assert!(
            manual.contains(&format!("`{name}`")) || manual.contains(&format!("`{name}(")),
            "{name}"
        );
        assert!(cases.contains(&format!("{name}(")), "{name} has no case");
    }
}
