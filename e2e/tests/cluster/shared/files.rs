//! Files on their way to a job and back.

use anyhow::Result;
use kondor_e2e::{
    Desk, Lab, Spec,
    fixture::{self, BUCKET_OVER_HTTP},
};
use serde_json::{Value, json};

#[test]
fn inputs_arrive_and_new_files_come_back() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    desk.write("data/deep/word", "hello ")?;
    desk.write(
        "tool",
        "#!/bin/sh\ncat data/deep/word - >greeting; cp large copy; ln -s /bin/sh link",
    )?;
    desk.write("name", "ann")?;
    desk.shell("chmod +x tool; head -c 5000000 /dev/urandom >large").run()?;
    let submit = "kubectl kondor submit --name work --image busybox:1.36 --cpu 10m --count 2 --wait \
                  --input data --input tool --input large --stdin name -- ./tool";
    desk.shell(submit).run()?;

    let fetch = desk.shell("kubectl kondor fetch work >&2; cmp large work/1/copy; ls -A work/1");
    assert_eq!(fetch.run()?, "copy\ngreeting\n");
    assert_eq!(desk.read("work/0/greeting")?, "hello ann");
    desk.shell("rm work/1/copy").run()?;
    assert_eq!(fetch.run()?, "copy\ngreeting\n");
    Ok(())
}

#[test]
fn a_missing_input_or_output_holds_the_job() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    desk.write("in-0", "")?;
    let spec = Spec::script("echo said; exit 7")
        .count(2)
        .job(json!({"inputs": [{"path": "in-$(Process)"}], "outputs": [{"path": "result"}]}));
    desk.submitting("work", &spec, "")?.fails_with("in-1")?;
    desk.write("in-1", "")?;
    let sent: Value = desk.submitting("work", &spec, "--upload-only -o json")?.json()?;
    let spec = spec.job(json!({"upload": sent["spec"]["job"]["upload"]}));
    let batch = lab.submit("work", &spec.count(3))?;
    batch.until("holds every job", |status| status.held == 3)?;
    let jobs = batch.jobs()?;
    let reason = |index: usize| jobs[index].hold_reason.clone().unwrap();
    assert_eq!((jobs[0].hold_code, jobs[0].exit_code), (Some(12), Some(7)));
    assert!(reason(0).contains("result") && reason(0).contains("code 7"), "{jobs:?}");
    assert_eq!(jobs[2].hold_code, Some(13));
    assert!(reason(2).contains("in-2"), "{jobs:?}");
    assert_eq!(batch.logs(0).run()?, "said\n");
    Ok(())
}

#[test]
fn urls_are_read_and_written_with_the_credentials_of_the_job() -> Result<()> {
    let lab = Lab::shared()?;
    let with_credentials = fixture::s3(&lab)?;
    let home = format!("s3://lab/{}", lab.name);
    let script = "mkdir set; echo a >set/a; echo b >note; seq 2000000 >large; md5sum <large";
    let first = Spec::script(script).request("memory", "128Mi").job(json!({
        "outputDestination": home,
        "outputs": [{"path": "set"}, {"path": "large"}, {"path": "note", "to": format!("{home}/n")}],
    }));
    let digest = lab.submit("write", &with_credentials(first))?.outputs()?.remove(0);
    assert_eq!(fixture::bucket_file(&format!("{}/0/set/a", lab.name)).run()?, "a\n");

    let note = format!("{BUCKET_OVER_HTTP}/{}/n", lab.name);
    let inputs = json!([{"url": format!("{home}/0/")}, {"url": note, "name": "note"}]);
    let second = Spec::script("cat set/a note; md5sum <large")
        .request("memory", "128Mi")
        .job(json!({"inputs": inputs, "outputs": []}));
    let anonymous = lab.submit(
        "anonymous",
        &second.clone().job(json!({
            "env": [{"name": "AWS_ENDPOINT_URL", "value": fixture::S3_ENDPOINT}],
        })),
    )?;
    let altered = json!({"inputs": [{"url": note, "sha256": "0".repeat(64)}]});
    let altered = lab.submit("altered", &Spec::no_op().job(altered))?;
    assert_eq!(
        lab.submit("read", &with_credentials(second))?.outputs()?,
        [format!("a\nb\n{digest}")]
    );
    anonymous.holds(1, 13, &home)?;
    altered.holds(1, 13, "has the sha256").map(drop)
}

#[test]
fn items_come_from_a_file_as_people_save_it() -> Result<()> {
    let lab = Lab::shared()?;
    let desk = Desk::new(&lab)?;
    let spec = Spec::command(&["echo", "$(size)", "$(colour)"]);
    let saved = "\u{feff}size;colour\r\n1,5;red\r\n\r\n2;blue\r\n;\r\n";
    let ragged = "size,colour\n1,red\n\n2\n";
    desk.write("saved.CSV", saved)?;
    desk.write("ragged.csv", ragged)?;
    lab.apply(
        "v1/ConfigMap",
        "items",
        json!({"data": {"saved.csv": saved, "ragged.csv": ragged}}),
    )?;
    let from = |key| {
        spec.clone().with(json!({"itemsFrom": {"configMapKeyRef": {"name": "items", "key": key}}}))
    };

    desk.submitting("sent", &spec, "--items saved.CSV")?.run()?;
    assert_eq!(lab.submit("mapped", &from("saved.csv"))?.outputs()?, ["1,5 red", "2 blue"]);
    assert_eq!(lab.batch("sent").outputs()?, ["1,5 red", "2 blue"]);
    desk.submitting("ragged", &spec, "--items ragged.csv")?.fails_with("line 4")?;
    lab.submit("ragged", &from("ragged.csv"))?.is_not_accepted("InvalidSpec", "line 4").map(drop)
}
