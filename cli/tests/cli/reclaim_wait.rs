use axum::response::Response;

use crate::{script::*, site::*};

/// The command ends with the last answer, and no sooner.
#[track_caller]
fn assert_waits_through(site: &Site, arguments: &str, answers: Vec<Response>) -> Outcome {
    site.objects().machines = answers.into();
    let outcome = site.run(arguments);
    assert!(outcome.text().ends_with("No slot is left.\n"));
    assert!(site.objects().machines.is_empty());
    outcome
}

fn night1(state: &str, slots: u32) -> Response {
    machines(&[machine("night1", state, slots)])
}

#[test]
fn it_outlasts_a_negotiator_that_is_behind_or_down_or_starting() {
    let site = Site::new();
    site.mark("night1", "labels", "kondor.dev/pool", "default");
    let answers = vec![
        night1("Open", 0),
        status(503, "ServiceUnavailable", "the negotiator is down"),
        machines(&[]),
        night1("Silent", 0),
        night1("Vacating", 2),
        night1("Vacating", 0),
    ];
    assert_eq!(
        assert_waits_through(&site, "reclaim night1 --wait", answers).stderr,
        "Waiting: the negotiator has yet to confirm 1 node(s)\n\
         Waiting: the negotiator is down\n\
         Waiting: the negotiator has yet to confirm 1 node(s)\n\
         Waiting: 2 slot(s) on 1 node(s)\n"
    );
}

#[test]
fn it_waits_for_every_node_of_a_group_and_for_no_other() {
    let list = |slots| {
        let busy = machine("own1", "Open", 7);
        machines(&[machine("night1", "Reclaimed", 0), machine("night2", "Vacating", slots), busy])
    };
    assert_waits_through(&Site::new(), "reclaim --group night --wait", vec![list(1), list(0)]);
}

#[test]
fn it_ends_for_a_cordoned_node_and_for_one_that_has_left() {
    let site = Site::new();
    let answers = vec![night1("Withdrawn", 1), night1("Withdrawn", 0)];
    assert_waits_through(&site, "reclaim night1 --peaceful --wait", answers);
    assert_waits_through(&site, "reclaim night2 spare1 --wait", vec![machines(&[])]);
}

#[test]
fn it_fails_if_the_node_opens_again() {
    let site = Site::new();
    site.objects().machines.extend((0..100).map(|_| night1("Open", 1)));
    let outcome = std::thread::scope(|scope| {
        let waiter = scope.spawn(|| site.run("reclaim night1 --wait"));
        while site.objects().patches == 0 && !waiter.is_finished() {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        site.run("reclaim night1 --cancel").text();
        waiter.join().unwrap()
    });
    outcome.assert_error(1, "night1 is open again");
}

#[test]
fn a_user_who_may_not_list_machines_still_reclaims() {
    let site = Site::new();
    site.objects().machines.push_back(status(403, "Forbidden", "cannot list machines"));
    site.run("reclaim night1 --wait").assert_error(1, "cannot list machines");
    assert_eq!(site.annotation("night1", RECLAIM)["mode"], "Graceful");
}
