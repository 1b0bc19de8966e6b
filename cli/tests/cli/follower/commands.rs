//! `condor_wait`, `condor_tail`, `condor_transfer_data`, and what `condor_q` owes the follower.

use kondor_crds::queue::Verb;

use super::*;

#[test]
fn wait_answers_as_htcondors_does_for_htcondors_log() {
    let (host, log) = (Host::new(), include_str!("htcondor.log"));
    fs::write(host.path("whole"), log).unwrap();
    fs::write(host.path("cut"), &log[..log.len() - 2]).unwrap();
    let released = "013 (014.004.000) 12/26 19:53:18 Job was released.\n\tvia condor_release";
    for (arguments, code, words) in [
        ("whole", 0, "All jobs done.\n"),
        ("cut 14.3", 0, "All jobs done.\n"),
        ("cut 99", 0, "All jobs done.\n"),
        ("-wait 1 cut 14", 1, "Time expired.\n"),
        ("-wait 0 cut", 0, ""),
        ("-allevents cut", 0, ""),
        ("-num 4 cut", 0, "Specifed number of jobs (4) done.\n"),
    ] {
        let outcome = host.run(&format!("condor_wait {arguments}"));
        assert_eq!((outcome.code, &*outcome.stdout), (Some(code), words.as_bytes()), "{arguments}");
    }
    let status = host.run("condor_wait -status whole 14.2");
    assert!(status.text().starts_with("14.2.0 submitted\n14.2.0 executing on host <127.0.0.1:"));
    assert!(status.text().ends_with(">\n14.2.0 aborted\nAll jobs done.\n"));
    assert!(host.run("condor_wait -echo whole 14.4").text().contains(released));
    assert!(
        host.run("condor_wait -echo:UTC,ISO_DATE whole").text().contains("2026-12-26 18:53:18Z")
    );
}

#[test]
fn wait_refuses_what_it_cannot_wait_for() {
    let host = Host::new();
    fs::write(host.path("empty"), "").unwrap();
    fs::write(host.path("xml"), "<c>\n").unwrap();
    for (arguments, words) in [
        ("none", "Couldn't open none: No such file or directory"),
        ("empty x", "Couldn't understand job number: x"),
        ("empty 1 2", "Extra argument: 2"),
        ("-num 0 empty", "-num must be greater than zero"),
        ("-num 1 empty", "This log does not mention any jobs!"),
        ("-echo:JSON empty", "requires ISO_DATE or UTC"),
        ("xml", "only text is read"),
    ] {
        host.run(&format!("condor_wait {arguments}")).assert_error(1, words);
    }
}

#[test]
fn tail_prints_the_end_of_a_stream() {
    let host = Host::new();
    host.submit("", 2);
    host.change(|queue| queue.complete((1, 0), &[]));
    for (arguments, text) in
        [("1.0", "out 0"), ("-stderr -no-stdout 1", "err 0"), ("-f -maxbytes 3 1.0", "t 0")]
    {
        assert_eq!(host.run(&format!("condor_tail {arguments}")).text(), text);
    }
    host.run("condor_tail 1.1").assert_error(1, "Job 1.1 has not started");
    host.run("condor_tail 1.2").assert_error(1, "No such job: 1.2");
    host.run("condor_tail 1.0 data").assert_error(1, "Only stdout and stderr");
}

#[test]
fn the_files_of_spooled_jobs_wait_for_transfer_data() {
    let host = Host::new();
    host.write_submit_file(FILES, 2);
    host.run("condor_submit -spool job.sub").text();
    host.change(|queue| queue.complete((1, 1), &[("r", "1")]));
    host.wait("log 1.1");
    let files = || ["out.1", "err.1", "r"].map(|name| host.read(name));
    assert_eq!(files(), ["", "", ""]);

    let outcome = Outcome::of(host.command("condor_transfer_data 1").current_dir(&host.folder));
    assert_eq!(outcome.text(), "Fetching data files...\n");
    assert_eq!(outcome.stderr, "Passed over 1 job: not completed.\n");
    assert_eq!(files(), ["out 1", "err 1", "1"]);
    let [action] = &host.queue.borrow().actions[..] else { panic!("not one action") };
    assert_eq!((action.verb, &*action.ranges), (Verb::Remove, &[(1, 1)][..]));
}

#[test]
fn without_a_record_transfer_data_stays_below_the_current_folder() {
    let host = Host::new();
    host.write_submit_file("transfer_output_remaps = \"r = ../r\"", 1);
    host.run("condor_submit -spool job.sub").text();
    fs::remove_dir_all(host.state("")).unwrap();
    host.change(|queue| queue.complete((1, 0), &[("r", "1"), ("../x", "2")]));
    host.run("condor_transfer_data -all").assert_error(1, "1 output could not be put in place");
    assert_eq!(["1.0/o", "1.0/r", "x", "../o"].map(|name| host.read(name)), ["out 0", "1", "", ""]);
    assert_eq!(host.queue.borrow().actions, []);
}

#[test]
fn the_files_are_there_when_condor_q_shows_a_job_as_ended() {
    let host = Host::new();
    host.submit(FILES, 1);
    host.kill_follower();
    host.change(|queue| queue.complete((1, 0), &[("r", "1")]));
    assert_eq!(host.run("condor_q 1 -af JobStatus").text(), "4\n");
    assert_eq!(["out.0", "r"].map(|name| host.read(name)), ["out 0", "1"]);
}

#[test]
fn transfer_data_takes_another_owners_jobs_only_if_they_are_named() {
    let host = Host::new();
    host.write_submit_file("", 1);
    host.run("condor_submit -spool job.sub").text();
    host.change(|queue| queue.complete((1, 0), &[("r", "1")]));
    for (jobs, result) in [("-all", ""), ("-constraint true", ""), ("ann", "1")] {
        Outcome::of(host.command(&format!("condor_transfer_data {jobs}")).env("USER", "bob"))
            .text();
        assert_eq!((&*host.read("r"), host.queue.borrow().actions.len()), (result, result.len()));
    }
}
