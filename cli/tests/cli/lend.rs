use kondor_crds::tenure::State::*;

use crate::{script::Outcome, site::*};

#[test]
fn it_says_what_it_understood_and_when_jobs_stop() {
    let site = Site::new();
    assert_eq!(
        site.run("lend spare1 day1 spare1 --until 2098-01-01T07:00").text(),
        "day1 is lent to the Pool default until Wed 2098-01-01 07:00:00 CET. \
         Jobs are told to stop at Wed 2098-01-01 06:50:00 CET.\n\
         spare1 is lent to the Pool default until Wed 2098-01-01 07:00:00 CET. \
         Jobs are told to stop at Wed 2098-01-01 06:58:00 CET.\n"
    );
    assert_eq!(site.annotation("spare1", LOAN)["until"], "2098-01-01T06:00:00Z");
    site.assert_says("lend spare1 --until 07:00", " 07:00:00 CET. Jobs");
    site.assert_says("lend night1 --for 1h", "open then, so jobs are told to stop at Thu 2099");
}

#[test]
fn a_loan_lasts_as_long_as_was_asked() {
    let site = Site::new();
    site.run("lend spare1 --for 8h").text();
    assert_eq!(
        [0, 479, 480].map(|it| site.state("spare1", it)),
        [Some(Open), Some(Vacating), None]
    );
}

#[test]
fn the_pool_is_the_one_that_selects_the_node_or_else_the_one_that_is_named() {
    let site = Site::new();
    let outcome = site.run("lend day1 spare1 --for 1h --pool other");
    assert!(outcome.stderr.contains("default selects day1, so --pool"), "{}", outcome.stderr);
    site.run("lend spare1 spare2 --for 2h").text();
    let pools = ["day1", "spare1", "spare2"].map(|it| site.annotation(it, LOAN)["pool"].clone());
    assert_eq!(pools, ["default", "other", "default"]);
}

#[test]
fn one_refusal_changes_no_node() {
    let site = Site::new();
    site.mark("spare2", "annotations", RECLAIM, "yes");
    for (arguments, code, words) in [
        ("day1 x y --for 1h", 1, "no Node named x or y"),
        ("day1 own1 --for 1h", 1, "Run `kubectl kondor reclaim own1` first"),
        ("day1 spare2 --for 1h", 1, "can't be read"),
        ("day1 --for 1h --pool absent", 1, r#"no Pool "absent""#),
        ("day1 --until 2020-01-01T00:00:00Z", 1, "Wed 2020-01-01 01:00:00 CET is in the past"),
        ("day1 --for 7000000d", 1, "cannot work out when"),
        ("day1 --for 0s", 2, "above zero"),
        ("day1 --until soon", 2, "such as 07:00"),
        ("day1 --for 1h --until 07:00", 2, "cannot be used with"),
        ("day1", 2, "--for"),
        ("--for 1h", 2, "<NODE>"),
        ("a/b --for 1h", 2, "not a valid name"),
    ] {
        site.run(&format!("lend {arguments}")).assert_error(code, words);
    }
    assert_eq!(site.objects().patches, 0);
}

#[test]
fn a_local_time_needs_a_time_zone_that_is_known() {
    let site = Site::new();
    let mut command = site.script.command("lend day1 --until 07:00");
    Outcome::of(command.env("TZ", "Mars/Base")).assert_error(1, "cannot work out when");
}

#[test]
fn a_loan_that_is_too_short_to_use_gets_a_warning() {
    let site = Site::new();
    site.run("lend day1 --for 5m").assert_error(0, "shorter than vacateBefore, 10m0s");
    assert_eq!(site.run("lend spare1 night1 --for 5m").stderr, "");
}

#[test]
fn a_loan_wins_over_a_reclaim_from_a_clock_that_is_ahead() {
    let site = Site::new();
    let at = jiff::Timestamp::now() + jiff::SignedDuration::from_mins(5);
    site.mark("own1", "annotations", RECLAIM, &format!(r#"{{"at":"{at}","mode":"Now"}}"#));
    site.run("lend own1 --for 1h").text();
    assert_eq!([0, 60].map(|it| site.state("own1", it)), [Some(Open), Some(Reclaimed)]);
}

#[test]
fn a_closed_pipe_leaves_no_node_out() {
    let site = Site::new();
    let (_, closed) = std::io::pipe().unwrap();
    Outcome::of(site.script.command("lend spare1 spare2 --for 1h").stdout(closed)).text();
    assert_eq!(site.objects().patches, 2);
}
