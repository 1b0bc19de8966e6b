//! The files in `tests/cases/folder`, through the readers that a client uses.

use std::collections::BTreeMap;
use std::fs;

use kondor_classad::Expr;
use kondor_submit::{JobAd, expand};
use serde_json::{Value, json};

use crate::host::{CASES, CaseHost};
use crate::request;

fn read(name: &str) -> String {
    fs::read_to_string(format!("{CASES}/folder/{name}")).unwrap()
}

fn field(ad: JobAd, name: &str) -> Value {
    match name {
        "Arguments" => json!(ad.arguments().unwrap()),
        "Environment" => {
            let variables = ad.environment().unwrap().into_iter();
            variables.map(|(name, value)| format!("{name}={value}")).collect()
        }
        _ => {
            json!(kondor_classad::Ad::from_iter([(name, Expr::from(ad.value(name)))]))[name].take()
        }
    }
}

/// Names and keywords in upper case, and values as they are.
fn shout(text: &str) -> String {
    let lines = text.lines().map(|line| {
        let (name, rest) = line.split_at(line.find(['=', ' ', '$']).unwrap_or(line.len()));
        format!("{}{rest}\n", name.to_uppercase())
    });
    lines.collect()
}

#[test]
fn the_samples_give_the_expected_jobs() {
    let expected: BTreeMap<String, Value> = serde_json::from_str(&read("expected.json")).unwrap();
    assert_eq!(expected.len(), 22);
    for (file, expected) in expected {
        for text in [read(&file), shout(&read(&file))] {
            let Ok(submission) = expand(&request(text.as_bytes()), &CaseHost) else {
                assert_eq!(expected, "refused", "{text}");
                continue;
            };
            assert_eq!(Some(submission.jobs.len()), expected.as_array().map(Vec::len), "{text}");
            for ad in submission.ads() {
                for (name, value) in expected[ad.index].as_object().unwrap() {
                    assert_eq!(&field(ad, name), value, "{name} of job {} of {text}", ad.index);
                }
            }
        }
    }
}
