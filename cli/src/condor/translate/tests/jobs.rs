//! What one job runs, needs and does when it ends.

use super::*;

fn job(lines: &str) -> Value {
    Desk::new().job(lines)
}

#[test]
fn an_executable_meets_an_entrypoint_as_in_htcondor() {
    let docker = "universe = docker\ndocker_image = tool:1\n";
    for (lines, image, command, args) in [
        (String::new(), "plain", json!(["./run.sh"]), json!(["x"])),
        ("executable = /bin/sh".into(), "plain", json!(["/bin/sh"]), json!(["x"])),
        (
            "executable = /bin/sh\nshould_transfer_files = yes".into(),
            "plain",
            json!(["./sh"]),
            json!(["x"]),
        ),
        (docker.into(), "tool:1", json!([]), json!(["./run.sh", "x"])),
        (format!("{docker}executable ="), "tool:1", json!([]), json!(["x"])),
        (
            format!("{docker}docker_override_entrypoint = true"),
            "tool:1",
            json!(["./run.sh"]),
            json!(["x"]),
        ),
        (
            "container_image = docker://tool:1\nexecutable = R\ntransfer_executable = false".into(),
            "tool:1",
            json!([]),
            json!(["R", "x"]),
        ),
    ] {
        let job = job(&format!("arguments = x\n{lines}"));
        assert_eq!(
            [&job["image"], &job["command"], &job["args"]],
            [&json!(image), &command, &args],
            "{lines}"
        );
    }
}

#[test]
fn the_machine_fills_in_what_is_asked_of_it() {
    let job = job("arguments = -m$$(Memory)M $$([ProcId+1])\nenvironment = \"Z=$$(Zone:none)\"");
    assert_eq!(job["args"], json!(["-m$(MATCH_Memory)M", "1"]));
    let variable = job["env"][0]["value"].as_str().unwrap().trim_matches(['$', '(', ')']);
    let expected = json!({"MATCH_Memory": "TARGET.Memory", variable: "TARGET.Zone ?: \"none\""});
    assert_eq!(job["envFromMachine"], expected);
    Desk::new().assert_refuses("transfer_input_files = lib.$$(Arch)", "before a machine is chosen");
}

#[test]
fn getenv_leaves_out_what_is_wrong_in_a_container() {
    let imported =
        vec![("A", "$$(x)"), ("B", "1"), ("HOME", "/home/ann"), ("PATH", "/x"), ("PWD", "/")];
    let job = Desk { imported, ..Desk::new() }.job("environment = \"B=2 TMPDIR=/t\"");
    let variables =
        job["env"].as_array().unwrap().iter().map(|it| format!("{}={}", it["name"], it["value"]));
    assert_eq!(
        Vec::from_iter(variables).join(" ").replace('"', ""),
        "A=$$(x) PATH=/x:$(PATH) B=2 TMPDIR=/t"
    );
}

#[test]
fn requests_are_evaluated_and_defaults_left_out() {
    assert_eq!(job("")["resources"], Value::Null);
    assert_eq!(job("request_memory = 1")["resources"], Value::Null);
    let job = job(
        "+Bytes = 3e9\nrequest_memory = floor(Bytes / 1048576)\nrequest_disk = 2G\nrequest_gpus = 1",
    );
    let expected = json!({"memory": "2861Mi", "ephemeral-storage": "2Gi", "amd.com/gpu": "1"});
    assert_eq!(job["resources"]["requests"], expected);
    Desk::new().assert_refuses("request_cpus = TARGET.Cpus", "on Line 2 of");
}

#[test]
fn a_request_that_grows_becomes_steps() {
    let grown = job(
        "request_memory = ifThenElse(MemoryUsage =!= undefined, min({MemoryUsage * 2, 5000}), 1024)",
    );
    assert_eq!(grown["resources"]["requests"]["memory"], "1Gi");
    assert_eq!(grown["retryMemory"], json!(["2Gi", "4Gi", "5000Mi"]));
    let listed = job("request_memory = 1G\nretry_request_memory = 2G, 8G");
    assert_eq!(listed["retryMemory"], json!(["2Gi", "8Gi"]));
    assert_eq!(job("request_memory = 1G")["retryMemory"], Value::Null);
}

#[test]
fn requirements_keep_what_a_node_can_answer() {
    assert!(job("")["requirements"].as_str().unwrap().contains("TARGET.Arch =="));
    assert_eq!(job("executable = /bin/sh")["requirements"], Value::Null);
    let lines = "executable = /bin/sh\nrequirements = HasSingularity && (A || B) && Machine =!= LastRemoteHost\nrank = Memory";
    let job = job(lines);
    assert_eq!((&job["requirements"], &job["rank"]), (&json!("(A || B)"), &json!("Memory")));
    Desk::new().assert_warns(lines, "can't see a job's LastRemoteHost");
    Desk::new().assert_refuses("requirements = Rack == ProcId", "reads ProcId");
}

#[test]
fn limits_are_counted_in_whole_units() {
    assert_eq!(
        job("concurrency_limits = DB:2.5, net")["concurrencyLimits"],
        json!({"db": 3, "net": 1})
    );
    let computed = job("concurrency_limits_expr = strcat(\"net_\", TARGET.Rack)");
    assert!(computed["concurrencyLimitsExpr"].as_str().unwrap().contains("TARGET.Rack"));
}

#[test]
fn retries_become_kondors_own() {
    let plain = job("max_retries = 3\nsuccess_exit_code = 2\nretry_until = 7");
    assert_eq!(plain["maxRetries"], 3);
    assert_eq!(
        (&plain["successExitCodes"], &plain["noRetryExitCodes"]),
        (&json!([2]), &json!([7]))
    );
    assert_eq!(plain["policy"], Value::Null);
    let computed = job("max_retries = 3\nretry_until = ExitCode > 100");
    assert_eq!(
        computed["policy"]["onExitRemove"].as_str().unwrap().trim_matches(['(', ')']),
        "ExitCode > 100"
    );
    assert_eq!(
        job("on_exit_remove = ExitCode == 0")["policy"],
        json!({"onExitRemove": "ExitCode == 0"})
    );
}

#[test]
fn a_job_that_runs_too_long_is_held() {
    let job = job("allowed_execute_duration = 60\nperiodic_hold = NumJobStarts > 3");
    let expected = "(NumJobStarts > 3) || (JobStatus == 2 && time() - JobCurrentStartDate > 60)";
    assert_eq!(job["policy"], json!({"periodicHold": expected}));
}

#[test]
fn the_queue_keeps_htcondors_view() {
    let job = job("hold = true\nleave_in_queue = JobStatus == 4\noutput = o\nerror = ./o\nqueue");
    for field in ["startHeld", "leaveInQueue", "mergeStderr", "keepWholeLogs"] {
        assert_eq!(job[field], true, "{field}");
    }
    let ad = &job["queueAttributes"];
    assert_eq!(
        [&ad["Owner"], &ad["Cmd"], &ad["SubmitFile"]],
        ["\"ann\"", "\"/~/run.sh\"", "\"a.sub\""]
    );
    assert_eq!((&ad["JobBatchName"], &ad["JobStatus"]), (&json!("undefined"), &Value::Null));
}

#[test]
fn only_the_networks_of_a_cluster_can_be_had() {
    let lines =
        |network| format!("universe = docker\ndocker_image = a\ndocker_network_type = {network}");
    assert_eq!(job(&lines("none"))["network"], "None");
    assert_eq!(job(&lines("host"))["network"], "Host");
}

#[test]
fn an_oci_image_may_be_named_as_for_apptainer() {
    let job = job("+SingularityImage = \"docker://python:3\"\narguments = a");
    assert_eq!([&job["image"], &job["command"][0], &job["args"][0]], ["python:3", "./run.sh", "a"]);
}
