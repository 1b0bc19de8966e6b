//! What a client gets beside the ads.

use std::collections::BTreeSet;

use kondor_submit::{Piece, Remap, match_time_pieces};

use crate::host::CaseHost;
use crate::submit;

fn warnings(lines: &str) -> Vec<String> {
    submit(lines).unwrap().warnings.iter().map(ToString::to_string).collect()
}

#[test]
fn a_job_keeps_only_what_differs() {
    let submission =
        submit("output = o.$(x)\n+A = 1\nrequirements = B\nqueue 2 x in (a b)").unwrap();
    let own = Vec::from_iter(submission.jobs.iter().map(|job| job.own.to_string()));
    assert_eq!(own, ["", "", "Out = \"o.b\"\n", "Out = \"o.b\"\n"]);
    let last = &submission.jobs[3];
    assert_eq!((last.step, last.item.index), (1, 1));
    assert_eq!((&*last.item.names[0], &*last.item.values[0]), ("x", "b"));
    assert_eq!(last.requirements, Some("B".parse().unwrap()));
    assert_eq!(submission.custom, BTreeSet::from(["A".into()]));
}

#[test]
fn an_attribute_names_its_line() {
    let submission = submit("include : common.inc\nqueue\nrequest_cpus = 1\nqueue").unwrap();
    let lines = submission.ads().map(|ad| ad.origin("RequestCpus").unwrap().to_string());
    assert_eq!(Vec::from_iter(lines), ["on Line 1 of common.inc", "on Line 4 of case.sub"]);
    assert_eq!(submission.ad(0).unwrap().origin("RequestMemory"), None);
}

#[test]
fn a_refusal_has_the_line_the_reason_and_the_way_round() {
    assert_eq!(
        submit("\ncontainer_image = a.sif\nqueue").unwrap_err().to_string(),
        "on Line 3 of case.sub: Kondor can't run 'a.sif', which names an Apptainer image\n\
         Push the image to a registry, and write `container_image = docker://NAME`."
    );
    assert!(!submit("error : \x1b[2J").unwrap_err().to_string().contains('\x1b'));
}

#[test]
fn harmless_commands_get_one_warning() {
    assert_eq!(
        warnings("notification = always\nkill_sig = 2\ncore_size = 0\ntypo = 1\nqueue 3"),
        [
            "these commands have no effect in Kondor: core_size, kill_sig, notification",
            "the line 'typo = 1' was unused by condor_submit. Is it a typo?"
        ]
    );
}

#[test]
fn htcondors_surprises_are_pointed_out() {
    assert_eq!(
        warnings("arguments = $(b) \n+A = \"$(a)\"\nqueue a,b from blanks.txt"),
        ["a blank line in a list of items repeats the item before it"]
    );
    assert_eq!(
        warnings("output = o\nqueue\noutput =\nqueue"),
        ["on Line 2 of case.sub: a job that leaves Out empty gets the first job's"]
    );
}

#[test]
fn each_job_draws_its_own_random_numbers() {
    let submission =
        submit("arguments = $RANDOM_INTEGER(10, 30, 10)$RANDOM_CHOICE(a, b)\nqueue 200");
    let drawn =
        BTreeSet::from_iter(submission.unwrap().ads().flat_map(|ad| ad.arguments().unwrap()));
    assert_eq!(Vec::from_iter(drawn), ["10a", "10b", "20a", "20b", "30a", "30b"]);
}

#[test]
fn the_date_is_the_local_one() {
    let submission = submit("arguments = $(Year)-$(Month)-$(Day) $(SUBMIT_TIME)").unwrap();
    assert_eq!(submission.ad(0).unwrap().arguments().unwrap(), ["2027-02-01", "1801438200"]);
}

#[test]
fn the_imported_environment_and_the_limits_are_kept_once() {
    let lines = "getenv = SWEEP_TAG\nenvironment = N=$(Process)\nmax_idle = 3\nmax_materialize = 4";
    let submission = submit(&format!("{lines}\nqueue 2")).unwrap();
    let (ad, own) = (submission.ad(1).unwrap(), ("N".into(), "1".into()));
    assert_eq!(ad.environment().unwrap(), [own.clone(), ("SWEEP_TAG".into(), "winter".into())]);
    assert_eq!(ad.declared_environment().unwrap(), [own]);
    assert_eq!((submission.max_idle, submission.max_materialize), (Some(3), Some(4)));
}

#[test]
fn lists_and_remaps_are_split() {
    let lines = "transfer_output_files = a b, c\ntransfer_output_remaps = \"a\\;b = c ; d=e=f;\"";
    let submission = submit(lines).unwrap();
    let ad = submission.ad(0).unwrap();
    assert_eq!(ad.files("TransferOutput").unwrap(), ["a b", "c"]);
    let remap = |from: &str, to: &str| Remap { from: from.into(), to: to.into() };
    assert_eq!(ad.remaps().unwrap(), [remap("a;b", "c"), remap("d", "e=f")]);
    assert!(submit("transfer_output_remaps = \"a\"").is_err());
}

#[test]
fn match_time_references_are_found() {
    assert_eq!(
        match_time_pieces("-m$$(Memory:1)$$([(Cpus)])$$(DOLLARDOLLAR)").unwrap(),
        [
            Piece::Text("-m"),
            Piece::Attribute { name: "Memory", default: Some("1") },
            Piece::Expression("(Cpus)".parse().unwrap()),
            Piece::Text("$$"),
        ]
    );
    assert!(["$$(a", "$$(a b)", "$$([1 +])"].iter().all(|text| match_time_pieces(text).is_err()));
}

#[test]
fn a_real_submission_checks_its_files() {
    let check = |lines: &str| submit(lines).unwrap().check_files(&CaseHost);
    for (line, path) in [
        ("transfer_input_files = a.dat, $(f)", "sub/gone/x"),
        ("input = $(f)", "sub/gone/x"),
        ("output = $(f)", "sub/gone/x"),
        ("log = $(f)", "sub/gone/x"),
        ("error = $(f)", "sub"),
    ] {
        let lines = format!("{line}\nqueue f in (a.dat {path})");
        let refusal = check(&lines).unwrap_err().to_string();
        let start = format!("on Line 2 of case.sub: Can't open \"/submit/{path}\"");
        assert!(refusal.starts_with(&start), "{refusal}");
        assert_eq!(check(&format!("skip_filechecks = true\n{lines}")), Ok(()));
    }
    assert_eq!(
        check("transfer_input_files = sub/, https://example.org/a\noutput = sub/new"),
        Ok(())
    );
}

#[test]
fn process_starts_anew_for_another_executable() {
    let lines = "arguments = $(Process) $(ProcId)\nqueue 2\nexecutable = run.sh\nqueue\nexecutable = a.dat\nqueue 2";
    let submission = submit(lines).unwrap();
    let words = Vec::from_iter(submission.ads().map(|ad| ad.arguments().unwrap().concat()));
    assert_eq!(words, ["00", "11", "22", "00", "11"]);
    assert!(matches!(&warnings(lines)[..], [one] if one.contains("stay in one cluster")));
}

#[test]
fn streams_that_only_the_cluster_would_keep_apart_are_refused() {
    let lines = |second| {
        format!("output = o.$(Cluster).$(Process)\nqueue\nexecutable = a.dat\n{second}\nqueue")
    };
    assert!(submit(&lines("")).unwrap_err().reason.contains("both write o.1.0"));
    let submission = submit(&lines("output = p.$(Cluster).$(Process)")).unwrap();
    assert_eq!(submission.ad(1).unwrap().string("Out").as_deref(), Some("p.1.0"));
}

#[test]
fn a_custom_resource_is_refused_unless_none_is_asked_for() {
    let refusal = submit("request_fpgas = 1").unwrap_err();
    assert_eq!(refusal.reason, "Kondor does not support request_fpgas");
    assert!(refusal.way_round.is_some());
    assert_eq!(warnings("request_fpgas = 0"), [""; 0]);
}
