use kondor_classad::{Ad, Name};
use serde_json::json;

use crate::{ad, assert_values, parse};

const EVERY_KIND: &str = r#"[
    b = 1; A = "x\n\"/\\é"; c = {1, 2.5, x + 1}; d = [e = undefined; f = error]; g = a + "q";
    h = 1e100; i = absTime(0); j = -1; k = real("INF"); l = (1); 'm n' = TRUE
]"#;

#[test]
fn the_long_form_has_one_line_for_each_attribute() {
    let long = r#"A = "x\n\"/\\é"
b = 1
c = {1, 2.5, x + 1}
d = [e = undefined; f = error]
g = a + "q"
h = 1e100
i = absTime(0)
j = -1
k = real("INF")
l = (1)
'm n' = true
"#;
    assert_eq!(ad(EVERY_KIND).to_string(), long);
    assert_eq!(ad(&format!("[{}]", long.replace('\n', ";"))), ad(EVERY_KIND));
    assert_eq!(Ad::default().to_string(), "");
}

#[test]
fn the_json_form_is_that_of_htcondor() {
    let wanted = json!({
        "A": "x\n\"/\\é", "b": 1, "c": [1, 2.5, "/Expr(x + 1)/"],
        "d": {"e": null, "f": "/Expr(error)/"}, "g": "/Expr(a + \"q\")/", "h": 1e100,
        "i": "/Expr(absTime(0))/", "j": -1, "k": "/Expr(real(\"INF\"))/", "l": "/Expr((1))/",
        "m n": true,
    });
    assert_eq!(serde_json::to_value(ad(EVERY_KIND)).unwrap(), wanted);
}

#[test]
fn a_name_ignores_case_and_keeps_its_first_spelling() {
    let mut ad = Ad::from_iter([("ALongNameOfManyLettersB", 1), ("alongnameofmanylettersa", 2)]);
    ad.insert("ALONGNAMEOFMANYLETTERSB", 3);
    assert_eq!(ad.to_string(), "alongnameofmanylettersa = 2\nALongNameOfManyLettersB = 3\n");
    assert_eq!(ad.remove(&Name::from("ALongNameOfManyLettersA")), Some(parse("2")));
    assert_eq!(ad.iter().len(), 1);
}

#[test]
fn a_value_with_no_literal_prints_as_a_call() {
    assert_values(
        r#"
        -1.0 / 0 => real("-INF")
        real("nan") => real("NaN")
        absTime(0, 3600) => absTime("1970-01-01T01:00:00+01:00")
        absTime(0, 1) => absTime(0, 1)
        relTime(90061) => relTime("1+01:01:01")
        relTime(0.5) => relTime(0.5)
        "\033[0m\t" => "\033[0m\t"
        "#,
    );
}
