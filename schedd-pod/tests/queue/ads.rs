//! Queue attributes, and jobs listed as ads.

use std::collections::BTreeMap;

use kondor_protocol::v1::{JobState::*, from_slot::Message as Said, *};
use kondor_schedd::queue::{Refusal, records::UnixMillis};

use crate::rig::*;

fn request(scope: Scope, projection: &[&str]) -> ListAdsRequest {
    let projection = projection.iter().map(|it| it.to_string()).collect();
    ListAdsRequest { uid: UID.into(), scope: scope.into(), projection, ..ListAdsRequest::default() }
}

impl Rig {
    fn ad_pages(&self, mut request: ListAdsRequest) -> Vec<AdPage> {
        let mut next = Some(0);
        let page = || {
            request.first_index = next?;
            let page = self.store.reader().list_ads(&request, UnixMillis(self.now)).unwrap();
            next = page.next_index;
            Some(page)
        };
        std::iter::from_fn(page).collect()
    }

    fn indexes_of(&self, request: ListAdsRequest) -> Vec<u32> {
        self.ad_pages(request).into_iter().flat_map(|page| page.jobs).map(|it| it.index).collect()
    }

    pub fn indexes_in(&self, scope: Scope) -> Vec<u32> {
        self.indexes_of(request(scope, &["JobStatus"]))
    }

    /// As `name=text`, in the order of the names.
    pub fn ad(&self, index: u32, projection: &[&str]) -> Vec<String> {
        let ranges = vec![IndexRange { first: index, last: index }];
        let page =
            self.ad_pages(ListAdsRequest { ranges, ..request(Scope::All, projection) }).remove(0);
        let all = page.shared[page.jobs[0].shared as usize]
            .attributes
            .iter()
            .chain(&page.jobs[0].attributes);
        let ad: BTreeMap<_, _> = all.map(|it| (&it.name, &it.expression)).collect();
        ad.iter().map(|(name, text)| format!("{name}={text}")).collect()
    }
}

/// Three jobs, as rows and as a table.
fn described() -> [PutBatchRequest; 2] {
    let values = ["1", "Twice", "("];
    [rows("x", &values), column("x", values)].map(|items| {
        edited(PutBatchRequest { items, ..batch(1) }, |it| {
            it.attributes = attributes(&[("RequestMemory", "1024"), ("QDate", "7")]);
            it.queue_attributes = attributes(&[
                ("RequestMemory", "5"),
                ("Requirements", "false"),
                ("Twice", "2 * RequestMemory"),
                ("Size", "$(x)"),
                ("Out", "\"$$.$(Cluster).$(Process)\""),
                ("ExitCode", "9"),
            ]);
        })
    })
}

#[test]
fn a_projection_has_each_jobs_values_and_what_they_refer_to() {
    for batch in described() {
        let mut rig = Rig::new(batch);
        let wanted = ["size", "OUT", "ExitCode", "Missing"];
        assert_eq!(rig.ad(0, &wanted), ["ClusterId=1", "Out=\"$.1.0\"", "ProcId=0", "Size=1"]);
        assert_eq!(rig.ad(2, &["Size"]), ["ClusterId=1", "ProcId=2", "Size=error"]);
        rig.act(amending(&[(1, 1)], memory(2)));
        let reached = ["RequestMemory=2048", "Size=Twice", "Twice=2 * RequestMemory"];
        assert_eq!(rig.ad(1, &["Size"])[2..], reached);
        assert!(rig.ad(2, &[]).contains(&"GlobalJobId=\"lab#1.2#7\"".to_owned()));
        let constraint = "Size == 4096".into();
        assert_eq!(
            rig.indexes_of(ListAdsRequest { constraint, ..request(Scope::Queue, &[]) }),
            [1]
        );
    }
}

#[test]
fn a_job_gets_its_queue_attributes_but_matching_and_its_node_see_the_real_ones() {
    for batch in described() {
        let mut rig = Rig::new(batch);
        rig.group_by(&["RequestMemory", "Size"]);
        assert_eq!(
            rig.demand().shape.unwrap().attributes,
            attributes(&[("RequestMemory", "1024")])
        );
        let ad = rig.start_as_asked(1).attributes;
        assert_eq!(ad[0], Attribute::new("RequestMemory", 1024));
        let own = [("Twice", "2 * RequestMemory"), ("Size", "1"), ("Out", "\"$.1.0\"")];
        assert_eq!(ad[5..], attributes(&own));
    }
}

#[test]
fn an_attribute_that_would_overflow_a_run_is_an_error() {
    let items = column("x", ["1".repeat(100_000)]);
    let long = attributes(&[("Long", &format!("\"{}\"", "$(x)".repeat(30)))]);
    let mut rig =
        Rig::new(edited(PutBatchRequest { items, ..batch(1) }, |it| it.queue_attributes = long));
    assert_eq!(rig.start_as_asked(1).attributes.pop().unwrap().expression, "error");
}

#[test]
fn policy_tells_jobs_apart_by_their_queue_attributes() {
    for batch in described() {
        let batch = edited(batch, |it| {
            let explanation = [("PeriodicHoldReason", "Out"), ("PeriodicHoldSubCode", "Size")];
            it.queue_attributes.extend(attributes(&explanation));
        });
        let mut rig = Rig::new(batch.clone());
        rig.put(with_policy(batch, |it| {
            (it.periodic_hold, it.on_exit_hold) = ("Size == 10".into(), "Size == 1".into());
        }));
        assert_eq!(rig.states(), [Idle, Held, Idle]);
        assert_eq!(rig.job(1).hold, Some(Hold { code: 3, subcode: 10, reason: "$.1.1".into() }));
        let mut rig = rig.crash();
        let attempt = rig.start_as_asked(1).attempt.unwrap();
        rig.exit(1, attempt, 0);
        assert_eq!(rig.hold_of(0), Some((HoldCode::Policy, 0)));
    }
    let large =
        edited(batch(100_001), |it| it.queue_attributes = attributes(&[("N", "$(Process)")]));
    let refused = Rig::empty().try_put(with_policy(large, |it| it.periodic_hold = "N > 5".into()));
    assert_eq!(refused, Err(Refusal::PolicyReadsIndex("periodicHold")));
}

#[test]
fn an_edited_attribute_reaches_matching_and_policy() {
    let mut rig = Rig::new(with_policy(batch(4), |it| it.periodic_hold = "Unwanted".into()));
    let edit = [("Requirements", "Site == Wish"), ("Wish", "3"), ("Unwanted", "ProcId == 2")];
    rig.act(amending(&[], Amendment { attributes: attributes(&edit), ..Amendment::default() }));
    assert_eq!(rig.demand().shape.unwrap().attributes, attributes(&edit[..2]));
    assert_eq!(rig.states(), [Idle, Idle, Held, Idle]);
}

#[test]
fn an_ad_tells_of_holds_starts_and_signals() {
    let mut rig = Rig::new(edited(batch(2), |it| it.starts_held = true));
    assert_eq!(rig.hold_of(1), Some((HoldCode::Submitted, 0)));
    rig.act(action(Action::Remove, &[(1, 1)]));
    rig.act(ActRequest { reason: "go".into(), ..action(Action::Release, &[]) });
    rig.set_time(5000);
    let attempt = rig.start(1);
    rig.set_time(9000);
    rig.say(1, finished(attempt, Outcome::Vacated, 0));
    let (attempt, outcome) = (Some(rig.job_for(1)), Outcome::Exited.into());
    assert_eq!(
        rig.ad(0, &["JobStartDate", "ShadowBday"])[1..],
        ["JobStartDate=5", "ProcId=0", "ShadowBday=9"]
    );
    let (exit_code, signal) = (Some(137), Some(9));
    rig.say(
        1,
        Said::Finished(Finished { attempt, outcome, exit_code, signal, ..Finished::default() }),
    );
    let rig = rig.crash();
    let ad = rig.ad(0, &[]);
    for expected in [
        "ExitBySignal=true",
        "ExitSignal=9",
        "ExitStatus=137",
        "LastHoldReason=\"submitted on hold at user's request\"",
        "NumJobCompletions=1",
        "ReleaseReason=\"go (by user ada)\"",
    ] {
        assert!(ad.iter().any(|it| it == expected), "{expected} is not in {ad:?}");
    }
    assert_eq!(rig.ad(1, &["RemoveReason"])[2], "RemoveReason=\"removed by ada\"");
    assert_eq!(rig.history(0).attempts[1].signal, Some(9));
}

#[test]
fn pages_share_what_jobs_have_in_common_and_pass_over_missing_indexes() {
    let rig = Rig::new(batch(12_000));
    let pages = rig.ad_pages(request(Scope::Queue, &["JobStatus"]));
    let sizes: Vec<_> = pages.iter().map(|it| (it.shared.len(), it.jobs.len())).collect();
    assert_eq!(sizes, [(1, 5000), (1, 5000), (1, 2000)]);
    assert_eq!(pages[2].jobs[0].attributes, [Attribute::new("ProcId", 10_000)]);
    let ranges = [(11_999, 20_000), (3, 4), (30_000, 30_000)]
        .map(|(first, last)| IndexRange { first, last });
    let some = ListAdsRequest { ranges: ranges.into(), limit: 1, ..request(Scope::Queue, &[]) };
    assert_eq!(rig.indexes_of(some), [3, 4, 11_999]);
}
