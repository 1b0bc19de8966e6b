use std::sync::LazyLock;

use kondor_submit::{expand, match_time_pieces};
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::answers::cases;
use crate::host::CaseHost;
use crate::{dry_run, request, submit};

/// The lines of all cases, but for those that run a program.
static LINES: LazyLock<Vec<String>> = LazyLock::new(|| {
    let texts = String::from_iter(cases().into_iter().map(|case| case.text));
    let is_inert =
        |line: &&str| !["cat ", "echo", "seq", "run.sh"].iter().any(|it| line.contains(it));
    texts.lines().filter(is_inert).map(String::from).collect()
});

const DEBRIS: &[&str] = &[
    "$",
    "$(",
    ")",
    "(",
    "$$(",
    "\\",
    "\"",
    "'",
    ",",
    ":",
    "=",
    "[",
    "]",
    "%",
    "-",
    " ",
    "\n",
    "\r",
    "é",
    "\u{a0}",
    "@=",
    "#",
    ".",
    "/",
    "9223372036854775807",
    "-9223372036854775808",
    "$(Process)",
    "$Fd(",
];

/// A line of a case, with a piece cut out of it and something else put in.
fn damaged_line() -> impl Strategy<Value = String> {
    (any::<(Index, Index)>(), 0..3_usize, select(DEBRIS)).prop_map(|((line, at), cut, debris)| {
        let line = line.get(&LINES);
        let at = at.index(line.len() + 1);
        line.chars().take(at).chain(debris.chars()).chain(line.chars().skip(at + cut)).collect()
    })
}

fn line() -> impl Strategy<Value = String> {
    prop_oneof![damaged_line(), any::<Index>().prop_map(|line| line.get(&LINES).clone())]
}

const VARYING: &[&str] = &[
    "arguments = \"$(n)\"",
    "output = o$(n)",
    "request_cpus = $(n)",
    "request_memory = $(n)",
    "request_gpus = $(n)",
    "request_disk = $INT(n)",
    "max_retries = $(n)",
    "initialdir = $CHOICE(n, ., sub, sub/deep)",
    "log = l",
    "transfer_input_files = $CHOICE(n, a.dat, c.dat, sub)",
    "should_transfer_files = $CHOICE(n, YES, IF_NEEDED, YES)",
    "requirements = $CHOICE(n, Arch, Cpus, A)",
    "+RequestFoo = $(n)",
    "+RequestCpus = $(m$(n):4)",
    "m1 = 1",
];

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn no_bytes_cause_a_panic(bytes in any::<Vec<u8>>()) {
        if let Err(refusal) = expand(&request(&bytes), &CaseHost) {
            prop_assert!(!refusal.to_string().contains('\x1b'));
        }
    }

    #[test]
    fn a_damaged_file_is_refused_or_readable(lines in prop::collection::vec(line(), 1..4)) {
        let text = lines.join("\n");
        drop(match_time_pieces(&text));
        match submit(&text) {
            Ok(submission) => {
                drop(submission.check_files(&CaseHost));
                prop_assert_eq!(dry_run(&submission).matches("\nProcId=").count(), submission.jobs.len());
            }
            Err(refusal) => prop_assert!(!refusal.to_string().is_empty()),
        }
    }

    #[test]
    fn any_words_survive_quoting(words in prop::collection::vec("[a-c '\"\\\\\té]{0,5}", 0..4)) {
        let quoted = words.iter().map(|word| format!("'{}' ", word.replace('\'', "''")));
        let line = format!("arguments = \"{}\"", String::from_iter(quoted).replace('"', "\"\""));
        prop_assert_eq!(submit(&line).unwrap().ad(0).unwrap().arguments().unwrap(), words);
    }

    /// Rules are skipped for later jobs, which must not show.
    #[test]
    fn a_job_is_the_same_after_others(
        lines in prop::sample::subsequence(VARYING, 1..6),
        items in prop::collection::vec("[012]", 2..5),
    ) {
        let lines = lines.join("\n");
        let last_job = |items: &[String]| {
            let submission = submit(&format!("{lines}\nqueue n in ({})", items.join(" "))).unwrap();
            let mut ad = submission.ads().last().unwrap().to_ad();
            ad.remove(&"ProcId".into());
            ad
        };
        prop_assert_eq!(last_job(&items), last_job(&items[items.len() - 1..]));
    }
}
