use axum::response::IntoResponse;
use http::StatusCode;

use crate::script::*;

#[test]
fn the_namespace_is_the_flag_or_else_the_context() {
    for (arguments, scope) in [
        ("q", "/namespaces/lab"),
        ("q --context bare", "/namespaces/default"),
        ("-n zoo q", "/namespaces/zoo"),
        ("--context bare q --namespace=zoo", "/namespaces/zoo"),
        ("-A q -n zoo", ""),
    ] {
        let script = Script::new([page(&[], "")]);
        assert_eq!(script.run(arguments).text(), "");
        let path = format!("/apis/kondor.dev/v1alpha1{scope}/jobbatches?");
        assert!(script.urls()[0].starts_with(&path), "{arguments}: {:?}", script.urls());
    }
}

#[test]
fn the_kubeconfig_flag_wins_over_the_environment() {
    let (named, other) = (Script::new([page(&[], "")]), Script::new([]));
    Outcome::of(other.command("q --kubeconfig").arg(named.kubeconfig.path())).text();
    assert_eq!((named.urls().len(), other.urls().len()), (1, 0));
}

#[test]
fn it_can_act_as_another_user() {
    let script = Script::new([page(&[], "")]);
    script.run("--as ada q --as-group a --as-group b").text();
    let headers = script.last_headers();
    assert_eq!(headers["impersonate-user"], "ada");
    assert_eq!(Vec::from_iter(headers.get_all("impersonate-group")), ["a", "b"]);
}

#[test]
fn bad_arguments_are_refused_before_any_call() {
    let script = Script::new([]);
    for (arguments, code, words) in [
        ("q --context absent", 1, "absent"),
        ("q --as-group a", 1, "--as-group needs --as"),
        ("logs sweep 0 -A", 1, "use -n"),
        ("q -n a/b", 2, "not a valid name"),
        ("q a,b=c", 2, "not a valid name"),
        ("q sweep --state Done", 2, "not a state"),
        ("q --constraint 1+", 2, "--constraint"),
        ("q --limit 0", 2, "--limit"),
        ("logs sweep 0 --attempt 0", 2, "--attempt"),
    ] {
        script.run(arguments).assert_error(code, words);
    }
    assert!(script.urls().is_empty());
}

#[test]
fn a_refusal_is_explained_and_not_retried() {
    for (answer, words) in [
        (status(503, "ServiceUnavailable", "no \x1b[2Jschedd"), "error: no \\u{1b}[2Jschedd\n"),
        (status(401, "Unauthorized", "Unauthorized"), "your credentials"),
        ((StatusCode::NOT_FOUND, "404 page not found").into_response(), "is Kondor installed?"),
        ((StatusCode::SERVICE_UNAVAILABLE, "service unavailable").into_response(), "operator"),
        ("<html>".into_response(), "cannot understand"),
    ] {
        let outcome = Script::new([answer]).run("q sweep -o json");
        outcome.assert_error(1, words);
        assert_eq!(outcome.stdout, b"");
    }
}

#[test]
fn with_the_api_down_a_command_fails_and_prints_nothing() {
    let lists = ["q", "q -o yaml", "q a -o name", "history", "history a -o json", "describe a"];
    let others = ["describe a 0", "watch", "watch a", "wait a", "hold a", "edit a --cpu 1"];
    for arguments in lists.into_iter().chain(others) {
        let outcome = Script::new([status(503, "ServiceUnavailable", "down")]).run(arguments);
        outcome.assert_error(1, "error: down");
        assert_eq!(outcome.stdout, b"", "{arguments}");
    }
}

#[test]
fn a_busy_server_is_asked_again_when_it_says() {
    let busy = || {
        let mut busy = status(429, "TooManyRequests", "too many calls");
        busy.headers_mut().insert("retry-after", 0.into());
        busy
    };
    let script = Script::new([busy(), busy(), page(&[], "")]);
    script.run("q -o name").text();
    assert_eq!(script.urls().len(), 3);
    Script::new((0..6).map(|_| busy())).run("q").assert_error(1, "too many calls");
}
