use std::{os::unix::process::CommandExt, path::Path, process::Command};

use crate::{batches::*, script::*};

/// The lines of the answer to kubectl, without their descriptions.
fn completed(script: &Script, line: &str) -> String {
    let outcome = Outcome::of(script.command(line).arg0("/bin/kubectl_complete-kondor"));
    assert_eq!(outcome.stderr, "");
    Vec::from_iter(outcome.text().lines().filter_map(|line| line.split('\t').next())).join(" ")
}

#[test]
fn kubectl_gets_subcommands_flags_and_their_values_without_a_call() {
    let script = Script::new([]);
    for (line, answer) in [
        ("wa", "watch wait :4"),
        ("-n zoo ad b", "batch :4"),
        ("wait sweep --keep", "--keep-waiting :4"),
        ("q -o ", "json yaml wide name :4"),
        ("q --output=y", "yaml :4"),
        ("rm sweep --state R", "Running Removed :4"),
        ("logs sweep ", ":4"),
        ("q --kubeconfig ", ":0"),
    ] {
        assert_eq!(completed(&script, line), answer, "{line}");
    }
    assert!(script.urls().is_empty());
}

#[test]
fn batch_names_come_from_the_namespace_on_the_line() {
    let script = Script::new([list(&[batch("sweep", [1; 5]), batch("other", [1; 5])])]);
    assert_eq!(completed(&script, "wait -nzoo first --timeout 1h s"), "sweep :4");
    assert!(script.urls()[0].contains("/namespaces/zoo/jobbatches"));
    assert_eq!(completed(&script, "describe "), ":4");
}

#[test]
fn bash_completes_with_the_script() {
    let program = Path::new(env!("CARGO_BIN_EXE_kubectl-kondor"));
    let steps = r#"PATH=$1; eval "$(kubectl-kondor completion bash)"
        for COMP_LINE in 'kubectl-kondor wa' 'kubectl-kondor q --state=H' 'kubectl-kondor ad '; do
            COMP_POINT=${#COMP_LINE}; _kubectl_kondor; echo "${COMPREPLY[*]}"
        done"#;
    let mut bash = Command::new("bash");
    let outcome = Outcome::of(bash.args(["-c", steps, "bash"]).arg(program.parent().unwrap()));
    assert_eq!(outcome.text(), "watch wait\nHeld\nnode batch help\n");
}
