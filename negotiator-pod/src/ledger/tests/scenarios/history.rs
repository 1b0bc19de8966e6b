//! Usage outlives the negotiator.

use super::*;
use crate::ledger::History;

/// It was saved a day before the start. Later versions have to read it as it is.
const FORMAT_1: &str = include_str!("usage-format-1.json");

fn usage(sim: &Sim, owner: &str) -> f64 {
    sim.share("lab", owner).usage_millicores.round()
}

#[test]
fn format_1_is_written_as_it_was_stored() {
    let history: History = serde_json::from_str(FORMAT_1).unwrap();
    assert_eq!(serde_json::to_string(&history).unwrap(), FORMAT_1.trim());
}

#[test]
fn a_stored_history_has_decayed_and_decides_the_shares() {
    let mut sim = one_node(17, json!({}));
    sim.crash();
    sim.history = serde_json::from_str(FORMAT_1).unwrap();
    sim.start_negotiator();
    // What bob held is counted for ten minutes, and not for the whole day.
    assert_eq!(["ann", "bob", ""].map(|it| usage(&sim, it)), [8000.0, 241.0, 8241.0]);
    sim.submit("ann", ENDLESS, &[20], by("ann"));
    sim.submit("bob", ENDLESS, &[20], by("bob"));
    sim.rests_at(["ann", "bob"], [1, 16]);
}

#[test]
fn a_restart_leaves_usage_as_it_would_have_been() {
    let usage_with = |downtime: Option<u64>| {
        let mut sim = one_node(8, json!({"fairShare": {"halfLife": "10m"}}));
        sim.occupy("ann", 9, by("ann"));
        sim.stride = 50;
        sim.wait(300);
        downtime.inspect(|_| sim.crash());
        sim.wait(downtime.unwrap_or(0));
        sim.start_negotiator();
        sim.wait(1200 - sim.now);
        [usage(&sim, "ann"), usage(&sim, "")]
    };
    assert_eq!([None, Some(0), Some(400)].map(usage_with), [[6000.0; 2]; 3]);
}
