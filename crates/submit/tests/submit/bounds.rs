use kondor_submit::{
    MAX_CUSTOM_ATTRIBUTES, MAX_INCLUDES, MAX_JOBS, MAX_NESTING, MAX_VALUE_BYTES, MAX_WARNINGS,
    expand,
};

use crate::host::CaseHost;
use crate::{request, submit};

#[track_caller]
fn assert_refused(lines: &str, words: &str) {
    let refusal = submit(lines).map(drop).unwrap_err().to_string();
    assert!(refusal.contains(words), "{refusal}");
}

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|number| line(number) + "\n").collect()
}

#[test]
fn too_many_jobs_are_refused_before_any_is_made() {
    assert_refused(&format!("queue {}", MAX_JOBS + 1), "at most");
    assert_refused(&format!("queue\nqueue {} in (a b)", MAX_JOBS / 2), "at most");
    assert_refused(&format!("queue {} in (a b c)", i64::MAX), "at most");
}

#[test]
fn macros_can_not_explode() {
    let doubling = numbered(25, |n| format!("a{} = $(a{n})$(a{n})", n + 1));
    assert_refused(&format!("{doubling}arguments = $(a25)"), "macros");
    assert_refused(&format!("a = x\n{}", "a = $(a)$(a)\n".repeat(40)), "longer than");
    assert_refused("b = $Fn(c)\nc = $(b)\n+A = $(b)", "nested");
    assert_refused(&format!("+A = {}a{}", "$(".repeat(1000), ")".repeat(1000)), "nested");
    assert_refused("+A = $INT(1,%999999999d)", "format");
}

#[test]
fn all_the_work_is_bounded() {
    let long = "x".repeat(MAX_VALUE_BYTES / 2);
    assert_refused(&format!("a = {long}\ndescription = $(a)$(Process)\nqueue 9999"), "expand to");
}

#[test]
fn the_file_is_bounded() {
    assert_refused(&"if true\n".repeat(MAX_NESTING + 1), "nested");
    assert_refused(&"include : common.inc\n".repeat(MAX_INCLUDES + 1), "files and commands");
    assert_refused(&numbered(MAX_CUSTOM_ATTRIBUTES + 1, |n| format!("+A{n} = 1")), "attributes");
    assert_refused(&format!("a = {}", "x".repeat(MAX_VALUE_BYTES)), "the line is longer");
    let typos = numbered(2 * MAX_WARNINGS, |n| format!("a{n} = 1"));
    assert_eq!(submit(&typos).unwrap().warnings.len(), MAX_WARNINGS);
}

#[test]
fn only_comments_may_be_in_another_encoding() {
    assert!(expand(&request(b"# caf\xe9\nexecutable = run.sh"), &CaseHost).is_ok());
    let refusal = expand(&request(b"executable = caf\xe9"), &CaseHost).unwrap_err();
    assert_eq!(refusal.reason, "the line is not UTF-8 text");
}

#[test]
fn a_large_sweep_fits() {
    let lines =
        "arguments = -n $(Process) $(Item)\noutput = out.$(Process)\nerror = err.$(Process)";
    let submission = submit(&format!("{lines}\nqueue 10000 in (a b)")).unwrap();
    assert_eq!(submission.ads().last().unwrap().arguments().unwrap(), ["-n", "19999", "b"]);
}
