//! What travels with a job, and when nothing needs to.

use super::*;
use crate::condor::translate::job::base_name;

#[test]
fn inputs_arrive_under_htcondors_names() {
    let job = Desk::new()
        .job("initialdir = d\ninput = c\ntransfer_input_files = ../b, ./, c, HTTPS://h/f");
    let expected = json!([
        {"path": "~/run.sh"}, {"path": "~/d/c"}, {"path": "~/d/%2E%2E/b"}, {"path": "~/d/"},
        {"url": "https://h/f"},
    ]);
    assert_eq!((&job["inputs"], &job["stdin"]), (&expected, &json!("c")));

    let job = Desk::new().job("transfer_input_files = a, d/a\npreserve_relative_paths = true");
    assert_eq!(job["inputs"][2], json!({"path": "~/d/a", "name": "d/a"}));
}

#[test]
fn of_two_inputs_with_one_name_the_later_is_taken() {
    let (desk, lines) = (Desk::new(), "transfer_input_files = a, d/a");
    assert_eq!(desk.job(lines)["inputs"], json!([{"path": "~/run.sh"}, {"path": "~/d/a"}]));
    desk.assert_warns(lines, "the same name");
}

#[test]
fn every_jobs_files_are_sent_once() {
    let it = Desk::new().translate("transfer_input_files = $(f), b\nqueue 2 f in (a, d)").unwrap();
    let files = it.remarks.files.iter().map(|it| (base_name(&it.listed_as), it.is_program));
    assert_eq!(Vec::from_iter(files), [("a", false), ("b", false), ("d", false), ("run.sh", true)]);
}

#[test]
fn only_what_goes_to_a_url_is_remapped_in_the_slot() {
    let desk = Desk::new();
    assert_eq!(desk.job("")["outputs"], Value::Null);
    assert_eq!(desk.job("transfer_output_files = \"\"")["outputs"], json!([]));
    let job = desk.job(
        "transfer_output_files = ./x, o/y, z\ntransfer_output_remaps = \"x=/far/x; z=s3://b/k\"",
    );
    let expected =
        json!([{"path": "x"}, {"path": "o/y", "to": "y"}, {"path": "z", "to": "s3://b/k"}]);
    assert_eq!(job["outputs"], expected);
    let job = desk.job("transfer_output_files = o/y\noutput_destination = s3://b/run/");
    assert_eq!(job["outputs"], json!([{"path": "o/y", "to": "s3://b/run/y"}]));
}

#[test]
fn the_time_of_the_transfer_is_kept() {
    let desk = Desk::new();
    let lines = |when| format!("should_transfer_files = YES\nwhen_to_transfer_output = {when}\n");
    let job = desk.job(&(lines("ON_EXIT_OR_EVICT") + "transfer_output_files = state"));
    assert_eq!(job["checkpoint"], json!({"paths": ["state"]}));
    desk.assert_warns(&lines("ON_EXIT_OR_EVICT"), "starts afresh");
    let job = desk.job(&(lines("ON_SUCCESS") + "transfer_output_files = r"));
    assert_eq!(job["outputs"], json!([{"path": "r", "optional": true}]));
}

#[test]
fn transfers_that_cannot_be_done_are_refused() {
    let desk = Desk::new();
    desk.assert_refuses("transfer_input_files = osdf:///a/b", "osdf:///a/b");
    desk.assert_refuses("transfer_output_files = ../x", "not inside");
    desk.assert_refuses("transfer_output_remaps = \"x=s3://b/k\"", "transfer_output_files");
    desk.assert_refuses("output_destination = https://h/", "only s3");
}

#[test]
fn on_a_shared_file_system_a_job_runs_in_its_folder_as_its_user() {
    let desk = Desk::on_shared_file_system();
    for setting in ["NO", "IF_NEEDED"] {
        let job =
            desk.job(&format!("should_transfer_files = {setting}\ninitialdir = d\ninput = c"));
        assert_eq!(
            [&job["workingDir"], &job["command"][0], &job["stdin"]],
            ["/~/d", "/~/run.sh", "/~/d/c"]
        );
        assert_eq!((&job["inputs"], &job["outputs"]), (&Value::Null, &json!([])));
        let volume = json!({"name": "shared-1", "nfs": {"server": "files", "path": "/home"}});
        assert_eq!(
            (&job["volumes"][0], &job["volumeMounts"][0]["mountPath"]),
            (&volume, &json!("/~"))
        );
        let ids = json!({"runAsUser": 501, "runAsGroup": 20, "supplementalGroups": [7]});
        assert_eq!(job["podSecurityContext"], ids);
    }
    for lines in ["should_transfer_files = YES", "transfer_input_files = https://h/f"] {
        let job = desk.job(lines);
        assert_eq!(
            (&job["workingDir"], &job["volumes"][0]["name"]),
            (&Value::Null, &json!("shared-1"))
        );
    }
}

#[test]
fn without_one_a_job_that_needs_its_folder_must_transfer() {
    let desk = Desk::new();
    desk.assert_refuses("should_transfer_files = NO", "on no file system that jobs share");
    desk.assert_warns("should_transfer_files = NO\nexecutable = /bin/sh", "an empty one");
    assert_eq!(desk.job("")["podSecurityContext"], Value::Null);
}

#[test]
fn names_that_need_no_machine_are_computed() {
    let lines = "output = out.$$([ProcId+1])\nerror = err.$$([$(Process)*2])\n\
                 transfer_input_files = in.$$([$(Process)+1]), https://h/$$(Arch)\n\
                 transfer_output_remaps = \"r = r.$$([ProcId+1])\"\nqueue 3";
    let (it, submission) = Desk::new().translate_within(lines, Room::default()).unwrap();
    for (index, expected) in
        [(0, ["out.1", "err.0", "r = r.1"]), (2, ["out.3", "err.4", "r = r.3"])]
    {
        let ad = submission.ad(index).unwrap();
        let names =
            ["Out", "Err", "TransferOutputRemaps"].map(|name| ad.string(name).unwrap().to_string());
        assert_eq!(names, expected);
    }
    let inputs = &job(&it, 2)["inputs"];
    assert_eq!(base_name(inputs[1]["path"].as_str().unwrap()), "in.3");
    assert_eq!(inputs[2]["url"], "https://h/$(MATCH_Arch)");
    let files = it.remarks.files.iter().map(|it| base_name(&it.listed_as));
    assert_eq!(Vec::from_iter(files), ["in.1", "in.2", "in.3", "run.sh"]);
}

#[test]
fn other_names_on_the_submit_host_are_refused() {
    let desk = Desk::new();
    for line in
        ["output = o.$$(Name)", "error = e.$$([Cpus])", "transfer_output_remaps = \"r=$$(Name)\""]
    {
        desk.assert_refuses(line, "before a machine is chosen");
    }
    desk.assert_refuses("output = o.$$([MY.Missing])", "it gives undefined");
}

#[test]
fn a_stream_into_the_log_is_pointed_out() {
    Desk::new().assert_warns("log = x\noutput = ./x\nerror = d/x", "output and log are one file");
    Desk::new().assert_warns("log = x\nerror = x", "error and log are one file");
}
