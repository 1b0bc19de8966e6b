//! Kondor's dry run beside HTCondor's.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use kondor_submit::{Refusal, Request, Submission, expand};

use crate::host::{CASES, CaseHost};
use crate::{dry_run, request};

type Attributes = BTreeMap<String, String>;

/// What the answers leave out.
const UNRECORDED: [&str; 3] = ["qdate", "enteredcurrentstatus", "owner"];
/// What depends on the size of the machine's `/bin/sh`.
const SIZES: [&str; 4] = ["diskusage", "imagesize", "executablesize", "transferinputsizemb"];

pub struct Case {
    header: String,
    pub text: String,
    answer: String,
}

pub fn cases() -> Vec<Case> {
    let sections = |file: String| {
        let text = format!("\n{}", fs::read_to_string(format!("{CASES}/{file}")).unwrap());
        Vec::from_iter(text.split("\n=== ").skip(1).map(|section| format!("{section}\n")))
    };
    let mut cases = Vec::new();
    for topic in ["commands", "macros", "queues", "tools"] {
        let (inputs, answers) =
            (sections(format!("{topic}.cases")), sections(format!("{topic}.answers")));
        assert_eq!(inputs.len(), answers.len(), "the answers for {topic} are out of date");
        for (input, answer) in inputs.iter().zip(answers) {
            let (header, lines) = input.split_once('\n').unwrap();
            let (name, answer) = answer.split_once('\n').unwrap();
            assert!(header.starts_with(name), "{header} has the answer for {name}");
            let text = format!("executable = run.sh\n{lines}");
            cases.push(Case { header: header.into(), text, answer: answer.into() });
        }
    }
    cases
}

impl Case {
    fn expand(&self, text: &str) -> Result<Submission, Refusal> {
        let (mut assignments, mut appended) = (Vec::new(), Vec::new());
        let mut request = request(text.as_bytes());
        let mut words = self.header.split('|').skip(1);
        while let Some(word) = words.next() {
            match word {
                "-append" => appended.extend(words.next().map(String::from)),
                "-queue" => request.queue = words.next(),
                "-batch-name" => request.batch_name = words.next(),
                _ => assignments.push(word.into()),
            }
        }
        expand(&Request { assignments: &assignments, appended: &appended, ..request }, &CaseHost)
    }

    fn notes(&self, kind: &str) -> Vec<&str> {
        self.text.lines().filter_map(|line| line.strip_prefix("#! ")?.strip_prefix(kind)).collect()
    }

    fn faults(&self) -> Vec<String> {
        let is_refused = self.answer.starts_with("refused");
        let given: Attributes = self.notes("gives ").into_iter().map(attribute).collect();
        let submission = match (self.expand(&self.text), self.notes("refuses ").first()) {
            (Err(refusal), Some(words)) if refusal.to_string().contains(words) => return vec![],
            (Err(_), None) if is_refused && given.is_empty() => return vec![],
            (Err(refusal), _) => return vec![format!("refused {refusal}")],
            (Ok(submission), None) if !is_refused || !given.is_empty() => submission,
            (Ok(_), _) => return vec!["accepted".into()],
        };
        let ours = jobs(&dry_run(&submission));
        let wrong =
            given.iter().filter(|(name, value)| ours.last().unwrap().get(*name) != Some(value));
        let mut faults =
            Vec::from_iter(wrong.map(|(name, value)| format!("{name} is not {value}")));
        if is_refused {
            return faults;
        }

        let plain = fs::read_to_string(format!("{CASES}/plain.ad")).unwrap();
        let theirs = jobs(&(plain + &self.answer));
        if ours.len() != theirs.len() && !given.contains_key("procid") {
            faults.push(format!("{} jobs, not {}", ours.len(), theirs.len()));
        }
        let mut skipped =
            BTreeSet::from_iter(given.into_keys().chain(UNRECORDED.map(String::from)));
        skipped.extend(self.notes("differs in ").into_iter().map(str::to_lowercase));
        skipped.extend(
            SIZES.map(String::from).into_iter().filter(|_| self.answer.contains("\"/bin/sh\"")),
        );
        for (index, (ours, theirs)) in ours.iter().zip(&theirs).enumerate() {
            for name in BTreeSet::from_iter(ours.keys().chain(theirs.keys())) {
                let (ours, theirs) = (ours.get(name), theirs.get(name));
                if ours != theirs && !skipped.contains(name) {
                    faults.push(format!("job {index}: {name} is {ours:?}, not {theirs:?}"));
                }
            }
        }
        let said = Vec::from_iter(submission.warnings.iter().map(|warning| warning.text.as_str()));
        let false_alarms =
            said.iter().filter(|text| text.contains("was unused") && !self.answer.contains(*text));
        faults.extend(false_alarms.map(|text| format!("warned that {text}")));
        faults
    }
}

/// Without what HTCondor prints in another way: case and spacing outside a string.
fn attribute(line: &str) -> (String, String) {
    let (name, value) = line.split_once('=').unwrap();
    let value = value.replace("X86_64", "x86_64").replace(std::env::consts::ARCH, "x86_64");
    let value = if value.starts_with('"') { value } else { value.replace(' ', "").to_lowercase() };
    (name.to_lowercase(), value)
}

/// Each job's whole ad, from the lines of a dry run or of an answer.
fn jobs(text: &str) -> Vec<Attributes> {
    let (mut cluster, mut jobs) = (Attributes::new(), Vec::new());
    let mut is_in_cluster = true;
    for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("! ")) {
        if line.starts_with("ClusterId=") {
            (cluster, is_in_cluster) = (Attributes::new(), true);
        } else if line.starts_with("ProcId=") {
            jobs.push(cluster.clone());
            is_in_cluster = false;
        }
        let ad = if is_in_cluster { &mut cluster } else { jobs.last_mut().unwrap() };
        match line.strip_prefix('-') {
            Some(name) => drop(ad.remove(&name.to_lowercase())),
            None => ad.extend([attribute(line)]),
        }
    }
    jobs
}

#[test]
fn the_jobs_are_htcondors() {
    let mut faults = Vec::new();
    for case in cases() {
        faults.extend(case.faults().iter().map(|fault| format!("{}: {fault}", case.header)));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for case in cases() {
        let jobs = |text: &str| case.expand(text).map(|submission| dry_run(&submission));
        let (text, expected) = (&case.text, jobs(&case.text));
        for other in [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), text.trim_end().into()]
        {
            assert_eq!(jobs(&other), expected, "{other:?}");
        }
    }
}
