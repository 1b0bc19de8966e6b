use serde_json::json;

use super::mock::{Schedd, run};
use crate::{
    script::*,
    site::{machine, machines},
};

fn status_of(state: &str, line: &str) -> Outcome {
    let mut node = machine("node", state, 2);
    node["busySlots"] = 1.into();
    let attributes = json!({
        "Machine": "\"node\"", "OpSys": "\"LINUX\"", "Arch": "\"X86_64\"", "Cpus": "7.9",
        "TotalCpus": "7.9", "OwnerCpus": "1", "Memory": "8192", "TotalMemory": "8192",
        "TotalGPUs": "0", "LoadAvg": "0.79",
    });
    let ad =
        json!({"apiVersion": "", "kind": "", "metadata": {}, "pool": "", "attributes": attributes});
    run(&Script::new([machines(&[machine("gone", "Lost", 1), node]), object(&ad)]), line)
}

#[test]
fn a_machine_is_a_partitionable_slot_with_dynamic_ones() {
    let totals = "
               Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle

  X86_64/LINUX     3     0       2         1       0          0      0        0      0

         Total     3     0       2         1       0          0      0        0      0
";
    let slots = "\
Name               OpSys      Arch   State     Activity LoadAv Mem   ActvtyTime

slot1@node         LINUX      X86_64 Unclaimed Idle      0.790 8192           ?
slot1_1@node       LINUX      X86_64 Claimed   Busy          ?    ?           ?
slot1_2@node       LINUX      X86_64 Claimed   Idle          ?    ?           ?
";
    assert_eq!(status_of("Open", "condor_status").text(), [slots, totals].concat());
    assert_eq!(status_of("Open", "condor_status -t").text(), totals);
    let compact = "\
Machine      Platform     Slots Cpus Gpus  TotalGb FreCpu  FreeGb  CpuLoad ST Jobs/Min MaxSlotGb

node         x64/LINUX       2     7    0     8.00      4        ?    0.10 **        ?         ?

";
    let outcome = status_of("Open", "condor_status -compact");
    assert!(outcome.text().starts_with(compact), "{}", outcome.text());
}

#[test]
fn slots_are_chosen_by_state_name_and_constraint() {
    for (state, flags, expected) in [
        ("Open", "-avail -af Name Cpus", "slot1@node 4\n"),
        ("Closed", "-avail", ""),
        ("Vacating", "-limit 1 -af State", "Drained\n"),
        ("Open", "-claimed -af Name", "slot1_1@node\nslot1_2@node\n"),
        ("Open", "slot1_2@node -af Activity", "Idle\n"),
        ("Open", "node -const Activity==\"Busy\" -af Name", "slot1_1@node\n"),
    ] {
        assert_eq!(status_of(state, &format!("condor_status {flags}")).text(), expected, "{flags}");
    }
    status_of("Open", "condor_status nope").assert_error(1, "unknown host nope");
}

#[test]
fn the_schedd_counts_the_namespaces_jobs() {
    let expected = [
        "Name            Machine      RunningJobs   IdleJobs   HeldJobs\n\n",
        "default         default                1          3          6\n\n",
        "                TotalRunningJobs      TotalIdleJobs      TotalHeldJobs\n\n",
        "              \n",
        "         Total                 1                  3                  6\n",
    ];
    assert_eq!(Schedd::recorded().run("condor_status -schedd").text(), expected.concat());
}

#[test]
fn a_missing_role_or_negotiator_is_named() {
    for line in ["condor_status", "condor_userprio"] {
        let forbidden = Script::new([status(403, "Forbidden", "it is forbidden")]);
        run(&forbidden, line).assert_error(1, "ClusterRole kondor-pool-view");
        let list = json!({"items": [], "unavailable": [{"pool": "big", "why": "refused"}]});
        run(&Script::new([object(&list)]), line).assert_error(1, "Pool big is unavailable");
    }
}

#[test]
fn priorities_are_in_htcondors_terms_and_the_best_comes_first() {
    let share = |owner: Option<&str>, weight: f64, usage: f64, running: u32| {
        json!({
            "apiVersion": "", "kind": "", "metadata": {}, "pool": "default", "namespace": "lab",
            "owner": owner, "weight": weight, "usageCores": usage, "heldCores": running,
            "dueCores": 0, "runningJobs": running, "idleJobs": 0,
        })
    };
    let items = [
        share(None, 1.0, 9.0, 4),
        share(Some("ann"), 2.0, 8.0, 4),
        share(Some("bob"), 1.0, 0.1, 0),
        share(Some("eve"), 1.0, 0.0, 0),
    ];
    let ask = |line| run(&Script::new([machines(&items)]), line);
    let expected = [
        "                    Effective   Priority  Wghted Total Usage  Time Since Submitter\n",
        "User Name            Priority    Factor   In Use (wghted-hrs) Last Usage  Ceiling \n",
        "------------------ ------------ --------- ------ ------------ ---------- ---------\n",
        "bob@lab                  500.00   1000.00      0            ?          ?          \n",
        "ann@lab                 2000.00    500.00      4            ?      <now>          \n",
        "------------------ ------------ --------- ------ ------------ ---------- ---------\n",
        "Number of users: 2                             4                                  \n",
    ]
    .concat();
    assert_eq!(ask("condor_userprio").text().split_once('\n').unwrap().1, expected);
    assert!(ask("condor_userprio -prio").text().contains("2000.00     4.00    500.00\n"));
    assert_eq!(ask("condor_userprio -allusers -af Name").text(), "bob@lab\neve@lab\nann@lab\n");
    assert_eq!(ask("condor_userprio ann -af Priority").text(), "2000.0\n");
}
