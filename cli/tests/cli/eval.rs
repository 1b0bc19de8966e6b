//! `eval` with no cluster and no kubeconfig.

use std::{
    io::{self, BufRead, BufReader, Seek, Write},
    process::{Command, Stdio},
};

use jiff::Timestamp;

use crate::script::Outcome;

fn eval(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubectl-kondor"));
    command.env_clear().arg("eval").args(arguments);
    command
}

fn reading(input: &[u8]) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let mut command = eval(&["-"]);
    command.stdin(file);
    command
}

#[test]
fn every_line_gets_one_line() {
    let long = vec![b'1'; 200_000];
    let input = [b"\xef\xbb\xbf1 + 2\r\n\r\n1 +\r\n\"a\xff\"\n", &*long, b"\n\"a\\nb\"\n1/0\nx"];
    let outcome = Outcome::of(&mut reading(&input.concat()));
    assert_eq!(outcome.text(), "3\nerror\nerror\nerror\nerror\n\"a\\nb\"\nerror\nundefined\n");
    let causes: Vec<_> = outcome.stderr.lines().collect();
    assert!(causes[0].starts_with("line 2: "), "{causes:?}");
    assert!(causes[1].starts_with("line 3: ") && causes[1].ends_with("at character 4"));
    assert_eq!(causes[2..], ["line 4: not UTF-8 at byte 3", "line 5: more than 65536 bytes"]);
    assert_eq!(Outcome::of(&mut reading(b"")).text(), "");
}

#[test]
fn utf16_is_named() {
    Outcome::of(&mut reading(b"\xff\xfe1\0")).assert_error(0, "line 1: the input is UTF-16");
}

#[test]
fn a_value_reads_back_as_itself() {
    let printed = Outcome::of(&mut eval(&["\"é\u{2028}\x1b\""]));
    assert_eq!(printed.text(), "\"é\\342\\200\\250\\033\"\n");
    assert_eq!(Outcome::of(&mut reading(&printed.stdout)).text(), printed.text());
}

#[test]
fn each_answer_comes_before_the_next_question() {
    let mut child = eval(&["-"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut questions = child.stdin.take().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for number in 1..4 {
        writeln!(questions, "{number} * 2").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), (number * 2).to_string());
    }
    drop(questions);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let (_, closed) = io::pipe().unwrap();
    let outcome = Outcome::of(reading(&b"1\n".repeat(100_000)).stdout(closed));
    assert_eq!((outcome.code, &*outcome.stderr), (Some(0), ""));
}

#[test]
fn arguments_get_a_line_each_and_fail_if_one_does_not_parse() {
    let outcome = Outcome::of(&mut eval(&["-1", "1 / 0", "--", "-(2 + 3)"]));
    assert_eq!(outcome.text(), "-1\nerror\n-5\n");

    let outcome = Outcome::of(&mut eval(&["1", "a = 1", "3"]));
    outcome.assert_error(1, "expression 2: ");
    assert_eq!(outcome.stdout, b"1\nerror\n3\n");
    Outcome::of(&mut eval(&[])).assert_error(2, "EXPR");
}

#[test]
fn it_has_the_clock_and_fresh_random_numbers() {
    let before = Timestamp::now().as_second();
    let outcome = Outcome::of(&mut eval(&[&format!("time() >= {before}"), "random()", "random()"]));
    let values: Vec<_> = outcome.text().lines().collect();
    assert_eq!(values[0], "true");
    assert_ne!(values[1], values[2]);
}
