use kondor_crds::tenure::State::*;

use crate::site::*;

#[test]
fn it_says_until_when_a_reclaim_holds() {
    let site = Site::new();
    site.assert_says("reclaim night1", &format!(", and then reclaimed until {DAWN}."));
    assert_eq!([9, 10].map(|it| site.state("night1", it)), [Some(Vacating), Some(Reclaimed)]);
    site.assert_says("reclaim night2 --peaceful", &format!("night2 is retiring until {DAWN}"));
    site.assert_says("reclaim own1 --now", "own1 is reclaimed until the reclaim is cancelled.");
    assert_eq!(["night2", "own1"].map(|it| site.state(it, 0)), [Some(Retiring), Some(Reclaimed)]);
}

#[test]
fn a_node_that_is_not_lent_needs_no_reclaim() {
    let site = Site::new();
    assert_eq!(
        site.run("reclaim day1 spare1").text(),
        format!("day1 is, as before, closed, and opens at {DAWN}.\nspare1 is in no Pool.\n")
    );
    assert_eq!(site.objects().patches, 0);
}

#[test]
fn a_second_reclaim_only_ever_brings_the_close_nearer() {
    for target in ["night1", "--group night", "--group lent-by-hand --pool default"] {
        let site = Site::new();
        site.run("lend spare1 --for 8h").text();
        let node = if target.contains("lent") { "spare1" } else { "night1" };
        for (mode, patches, state) in [
            (" --peaceful", 2, Retiring),
            (" --peaceful", 2, Retiring),
            ("", 3, Vacating),
            ("", 3, Vacating),
            (" --peaceful", 3, Vacating),
            (" --now", 4, Reclaimed),
            ("", 4, Reclaimed),
            (" --cancel", 5, Open),
            (" --cancel", 5, Open),
        ] {
            site.run(&format!("reclaim {target}{mode}")).text();
            assert_eq!(site.state(node, 0), Some(state), "{target}{mode}");
            assert_eq!(site.objects().patches, patches, "{target}{mode}");
        }
    }
}

#[test]
fn a_nodes_reclaim_does_not_soften_its_groups() {
    let site = Site::new();
    site.run("reclaim --group night").text();
    site.assert_says("reclaim night1 --peaceful", "night1 is, as before, vacating");
    site.assert_says("reclaim night1 --cancel", "night1 is, as before, vacating");
    assert_eq!(site.state("night1", 10), Some(Reclaimed));
}

#[test]
fn a_groups_reclaim_does_not_soften_a_nodes() {
    let site = Site::new();
    site.run("reclaim night1").text();
    site.run("reclaim --group night --peaceful").assert_error(1, "night1 closes at");
    assert_eq!(site.objects().patches, 1);

    site.run("reclaim night1 --now").text();
    site.assert_says(
        "reclaim --group night --peaceful",
        "The group night of the Pool default is retiring",
    );
    assert_eq!(["night1", "night2"].map(|it| site.state(it, 0)), [Some(Reclaimed), Some(Retiring)]);
}

#[test]
fn a_groups_reclaim_reaches_nodes_on_loan() {
    let site = Site::new();
    site.run("reclaim --group night --now").text();
    site.run("lend day1 night1 --for 1h").text();
    site.run("reclaim --group day").text();
    site.run("reclaim --group night").text();
    let states = ["day1", "night1", "night2"].map(|it| site.state(it, 0).unwrap());
    assert_eq!(states, [Vacating, Vacating, Reclaimed]);
}

#[test]
fn a_peaceful_reclaim_does_not_lift_the_end_of_a_loan() {
    let site = Site::new();
    site.run("reclaim own1 --now").text();
    site.run("lend own1 --for 1h").text();
    site.run("reclaim own1 --peaceful").assert_error(1, "would put off");
    assert_eq!(site.state("own1", 60), Some(Reclaimed));
}

#[test]
fn cancel_removes_a_reclaim_that_cannot_be_read() {
    let site = Site::new();
    site.mark("night1", "annotations", RECLAIM, "yes");
    site.assert_says("reclaim night1 --cancel", &format!("night1 is open until {DAWN}."));
    assert!(site.annotation("night1", RECLAIM).is_null());
}

#[test]
fn one_refusal_changes_no_node() {
    let site = Site::new();
    for (arguments, code, words) in [
        ("reclaim night1 x", 1, "no Node named x"),
        ("reclaim night1 --pool other", 1, "night1 is in the Pool default"),
        ("reclaim --group absent", 1, r#"no node group "absent""#),
        ("reclaim --group own", 1, "default and other each have"),
        ("reclaim", 2, "NODE"),
        ("reclaim night1 --group night", 2, "cannot be used with"),
        ("reclaim night1 --now --peaceful", 2, "cannot be used with"),
        ("reclaim night1 --cancel --wait", 2, "cannot be used with"),
    ] {
        site.run(arguments).assert_error(code, words);
    }
    assert_eq!(site.objects().patches, 0);
}

#[test]
fn a_reclaim_records_the_end_of_the_stay_and_not_of_an_earlier_reclaim() {
    let site = Site::new();
    site.run("lend spare1 --for 8h").text();
    site.run("reclaim spare1 own1").text();
    site.run("reclaim spare1 own1 --now").text();
    let until = |node, key| site.annotation(node, key)["until"].clone();
    assert_eq!(until("spare1", RECLAIM), until("spare1", LOAN));
    assert!(until("own1", RECLAIM).is_null());
}
