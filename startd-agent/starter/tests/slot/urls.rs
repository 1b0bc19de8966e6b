//! Files that travel through the courier.

use kondor_protocol::v1::{
    Files, InputFile, Outcome, Process, Saved, Variable, input_file::Source,
};

use crate::{
    harness::{Container, eventually},
    inputs::assert_input_failed,
    process::{inputs, output, outputs, with_files},
    spool::{Spool, sha256},
};

fn start() -> Container {
    let mut container = Container::start();
    container.install("/kondor-courier", include_str!("courier.sh"));
    container.stdout(
        "cd /volume; mkdir -p host/all/b host/none; echo 1 >host/0.5; echo 2 >host/all/b/c",
    );
    container
}

fn with_key(script: &str, files: Files) -> Process {
    Process { env: vec![Variable::new("AWS_ACCESS_KEY_ID", "key")], ..with_files(script, files) }
}

fn url(url: &str, name: &str, sha256: &str) -> InputFile {
    InputFile { source: Some(Source::Url(url.into())), name: name.into(), sha256: sha256.into() }
}

#[test]
fn urls_are_fetched_with_the_jobs_environment() {
    let mut container = start();
    let sources = [
        url("https://host/$(alpha)?signature", "", &sha256("1\n").to_uppercase()),
        url("s3://host/all/", "", ""),
        url("s3://host/all/", "copy", ""),
    ];
    let process = with_key("cat 0.5 b/c copy/b/c", Files { outputs: None, ..inputs(sources) });
    assert_eq!(container.run(process).stdout, "1\n2\n2\n");
    assert!(!container.has_dialled());
}

#[test]
fn a_failed_fetch_is_explained_without_its_secrets() {
    let mut container = start();
    let secret = |sha256: &str| inputs([url("https://ann:secret@host/0.5?secret", "", sha256)]);
    for (process, cause) in [
        (with_files("true", secret("")), "https://host/0.5 answered 403"),
        (with_key("true", secret(&sha256(""))), &format!("has the sha256 {}", sha256("1\n"))),
        (with_key("true", inputs([url("s3://host/none/", "", "")])), "nothing below"),
    ] {
        let report = container.run(process);
        assert_input_failed(&report, cause);
        assert!(!report.result.detail.contains("secret"), "{report:?}");
    }
    container.install("/kondor-courier", "#!/bin/sh\nprintf '../volume/precious\\0'\n");
    let report = container.run(with_key("true", inputs([url("s3://host/", "", "")])));
    assert_input_failed(&report, "not a name inside the folder");
}

#[test]
fn outputs_go_to_their_url_or_below_the_destination() {
    let mut container = start();
    let script = "mkdir -p a/empty; echo 1 >a/b; seq 100000 >c";
    let below = |files| Files { output_destination: "s3://out/$(alpha)/".into(), ..files };
    let named = [output("a", ""), output("a/b", "d"), output("c", "s3://out/e")];
    for files in [outputs(named), Files::default()] {
        let result = container.run(with_key(script, below(files))).result;
        assert_eq!((result.outcome(), result.saved()), (Outcome::Exited, Saved::Nothing));
    }
    let stored = container.stdout("cd /volume/out; find * -type f -printf '%p %s\n' | sort");
    assert_eq!(stored, "0.5/2/a/b 2\n0.5/3/c 588895\n0.5/d 2\ne 588895\n");

    container.begin(with_files(script, outputs([output("a/b", ""), output("c", "s3://out/f")])));
    assert_eq!(Spool::accept(&mut container).store(&container, Saved::Outputs), ["a/b=1\n"]);
    let result = container.report().result;
    assert_eq!((result.outcome(), result.saved()), (Outcome::OutputFailed, Saved::Outputs));
    assert!(result.detail.contains("answered 403"), "{result:?}");
}

#[test]
fn a_courier_that_hangs_is_killed_when_the_attempt_is_stopped() {
    let mut container = Container::start();
    container.install("/kondor-courier", "#!/bin/sh\n: >/scratch/called\nexec sleep 1000\n");
    for files in [inputs([url("s3://host/a", "", "")]), outputs([output("a", "s3://host/a")])] {
        container.begin(with_files("seq 100000 >a", files));
        eventually(|| container.path("/scratch/called").exists().then_some(()));
        container.discard();
        assert_eq!(container.report().result.outcome(), Outcome::Vacated);
        assert_eq!(container.process_states(), []);
    }
}
