//! What workflow tools call, read by their own rules.

use std::collections::BTreeMap;

use super::mock::Schedd;

#[test]
fn nextflow_finds_the_status_in_the_sixth_field() {
    // A day of one digit, and a long owner.
    let job =
        r#"[ClusterId = 123456; ProcId = 0; JobStatus = 2; Owner = "a-very-long-login-name"]"#;
    let schedd = Schedd::new(&format!("{}{job}", include_str!("recorded/queue.ads")), "");
    let outcome = schedd.run("condor_q -nobatch -allusers");
    let rows = outcome.text().lines().skip_while(|line| !line.starts_with(" ID ")).skip(1);
    let fields = rows.take_while(|line| !line.is_empty()).map(str::split_whitespace);
    let states: BTreeMap<_, _> =
        fields.map(|mut row| (row.next().unwrap(), row.nth(4).unwrap())).collect();
    assert_eq!(states.len(), 12);
    let shown = ["2.0", "2.1", "3.0", "5.2", "123456.0"].map(|id| states[id]);
    assert_eq!(shown, ["R", "I", "C", "H", "R"]);
}

#[test]
fn parsl_reads_an_id_and_a_number_and_sees_a_job_that_was_left_in_the_queue() {
    let outcome = Schedd::recorded().run("condor_q 2.0 3.0 5.1 1.0 -af:jr JobStatus");
    assert_eq!(outcome.text(), "2.0 2\n3.0 4\n5.1 5\n");
}

#[test]
fn law_finds_each_job_in_the_queue_or_else_in_the_history() {
    let schedd = Schedd::recorded();
    let ask = |command: &str, ids: &[&str], host: &str| {
        let names = "ClusterId ProcId JobStatus ExitCode ExitStatus HoldReason RemoveReason";
        let (limit, ids) = (ids.len(), ids.join(" "));
        let line = format!("{command} {ids} -af:lng {names} MemoryUsage {host} -limit {limit}");
        let outcome = schedd.run(&line);
        let blocks = outcome.text().trim().split("\n\n").map(|block| {
            let job: BTreeMap<_, _> =
                block.lines().map(|it| it.split_once(" = ").unwrap()).collect();
            assert_eq!(job.len(), 9);
            ["ClusterId", "ProcId", "JobStatus", "ExitCode"].map(|name| job[name]).join(" ")
        });
        Vec::from_iter(blocks)
    };
    let queued = ask("condor_q", &["1.1", "2.0", "5.0", "13.0"], "RemoteHost");
    assert_eq!(queued, ["2 0 2 undefined", "5 0 5 undefined"]);
    let ended = ask("condor_history", &["1.1", "13.0"], "LastRemoteHost");
    assert_eq!(ended, ["13 0 3 undefined", "1 1 4 1"]);
}

#[test]
fn pegasus_reads_a_list_of_ads() {
    let ads = Schedd::recorded().run("condor_q -constraint ClusterId==5 -json").json();
    assert_eq!(ads.as_array().unwrap().len(), 3);
    assert_eq!((&ads[2]["ProcId"], &ads[2]["Sum"]), (&2.into(), &"/Expr(Half + 1)/".into()));
}

#[test]
fn the_version_has_three_numbers_and_names_kondor() {
    let outcome = Schedd::new("", "").run("condor_version");
    let (version, platform) = outcome.text().split_once(" $\n").unwrap();
    let (number, rest) = version.strip_prefix("$CondorVersion: ").unwrap().split_once(' ').unwrap();
    assert_eq!(number.split('.').filter_map(|part| part.parse::<u32>().ok()).count(), 3);
    assert!(rest.ends_with(concat!("Kondor: ", env!("CARGO_PKG_VERSION"))));
    assert!(platform.starts_with("$CondorPlatform: ") && platform.ends_with("-Kondor $\n"));
}
