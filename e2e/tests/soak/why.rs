//! Why is my job idle?

use anyhow::{Context, Result};
use kondor_e2e::{Lab, POLITE, Site, Spec, borrow, from_now};
use serde_json::json;

#[test]
fn five_batches_that_wait_for_five_reasons_get_five_answers() -> Result<()> {
    let lab = Lab::shared()?;
    let site = Site::new(&lab)?;
    let opens = from_now(3600);
    let physics = site.group("physics", borrow(opens, from_now(7200), "2m"));
    let limits = json!({"licence": {"capacity": 1}});
    site.pool(json!({"nodeGroups": [physics, site.own_group("own")], "limits": limits}))?;
    let [lent, own] = site.workers(["physics", "own"], 2)?;
    lab.quota(json!({"requests.memory": "1Gi"}))?;
    let holder = site.script(POLITE).holding("licence", 1).with(json!({"owner": "ada"}));
    lab.submit("holder", &holder)?;
    site.journal.await_mark("start", 1)?;

    let job = || site.admit(Spec::no_op());
    let requiring = |text: &str| job().job(json!({"requirements": text}));
    let window = format!("the next window opens at {opens}");
    let holders = format!("1 for owner ada in namespace {}", lab.name);
    let node = format!("on node {}", own.name);
    // The name, the batch, the reason, words of the one line, and more of the long answer.
    let cases: [(_, _, _, &str, &[&str]); 5] = [
        (
            "misspelled",
            requiring("TARGET.Cpus > 0 && TARGET.Memroy > 64"),
            "NoMatchingNode",
            "Memroy (did you mean Memory?)",
            &["0 of 2 nodes match", "the requirement TARGET.Memroy > 64", "Spelling:"],
        ),
        (
            "large",
            job().request("cpu", "64"),
            "NoMatchingNode",
            "insufficient cpu",
            &["the largest request that would fit is cpu 1.95", &node],
        ),
        ("limited", job().holding("Licence", 1), "LimitReached", "licence (1)", &[&holders]),
        ("early", job().on(&lent.name), "NoMatchingNode", &window, &["1 node of group physics"]),
        (
            "over-quota",
            job().request("memory", "2Gi"),
            "SlotRefused",
            "exceeded quota: quota",
            &["limited: requests.memory=1Gi"],
        ),
    ];
    for (name, spec, ..) in &cases {
        lab.submit(name, spec)?;
    }
    for (name, _, reason, words, details) in &cases {
        let status = lab.batch(name).waits(reason, words)?;
        assert_eq!(status.is("Blocked"), *name != "limited", "{name} has {status:?}");
        lab.batch(name).is_explained(reason, &[&[*words], *details].concat())?;
    }
    let table = lab.kubectl("get jobbatches").run()?;
    let column = table.find("WHY").with_context(|| table.clone())?;
    for (name, _, _, words, _) in &cases {
        let why = table.lines().find(|it| it.starts_with(name)).and_then(|it| it.get(column..));
        assert!(why.is_some_and(|it| it.contains(words)), "{name} lacks {words:?} in:\n{table}");
    }

    let garbled = lab.submit("garbled", &requiring("TARGET.Memory > > 64"))?;
    garbled.is_not_accepted("InvalidSpec", "job.requirements")?;
    garbled.is_explained("InvalidSpec", &["at character 17"])?;
    for mended in [garbled, lab.batch("misspelled")] {
        mended.patch(json!({"job": {"requirements": "TARGET.Memory > 64"}})).run()?;
        assert!(!mended.completes()?.is("Waiting"));
    }
    site.volume.open("finish")?;
    lab.batch("limited").completes().map(drop)
}
