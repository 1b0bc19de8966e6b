//! `condor_status`'s tables.

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use crate::condor::print::{Column, Facts, Fit, Frame, Report};

/// In place of what Kondor does not measure, so that every line has all of its fields.
const UNKNOWN: &str = "?";

/// The headings of the totals, and the `State` that each counts.
const STATES: [(&str, &str); 8] = [
    ("Owner", "Owner"),
    ("Claimed", "Claimed"),
    ("Unclaimed", "Unclaimed"),
    ("Matched", "Matched"),
    ("Preempting", "Preempting"),
    (" Drain", "Drained"),
    ("Backfill", "Backfill"),
    ("BkIdle", "BackfillIdle"),
];

pub fn slots() -> Report<Facts> {
    table(vec![
        text("Name", "Name", 18),
        text("OpSys", "OpSys", 10),
        text("Arch", "Arch", 6),
        text("State", "State", 9),
        text("Activity", "Activity", 8),
        number("LoadAv", 3, |slot| slot.number("LoadAvg")),
        number("Mem ", 0, |slot| slot.number("Memory")),
        number("  ActvtyTime", 0, |_| None).after(""),
    ])
}

pub fn machines() -> Report<Facts> {
    let slots = |slot: &Facts| format!("{} ", slot.integer("NumDynamicSlots"));
    let state = |slot: &Facts| {
        let (state, activity) = (slot.text("State"), slot.text("Activity").to_lowercase());
        match slot.integer("NumDynamicSlots") {
            0 => state.chars().take(1).chain(activity.chars().take(1)).collect(),
            _ => String::from("**"),
        }
    };
    table(vec![
        text("Machine", "Machine", 12),
        Column::left("Platform    ", short_platform),
        Column::right("Slots", slots),
        number("Cpus", 0, |slot| slot.number("TotalCpus").map(f64::floor)),
        number("Gpus", 0, |slot| slot.number("TotalGPUs")),
        number(" TotalGb", 2, |slot| Some(slot.number("TotalMemory")? / 1024.0)),
        number("FreCpu", 0, |slot| slot.number("Cpus")),
        number(" FreeGb ", 2, |_| None),
        number("CpuLoad", 2, |slot| Some(slot.number("LoadAvg")? / slot.number("TotalCpus")?)),
        Column::left("ST", state),
        number("Jobs/Min", 2, |_| None),
        number("MaxSlotGb", 2, |_| None),
    ])
}

pub fn schedds() -> Report<Facts> {
    table(vec![
        text("Name", "Name", 15),
        text("Machine", "Machine", 12),
        number("RunningJobs", 0, |schedd| schedd.number("TotalRunningJobs")),
        number("  IdleJobs", 0, |schedd| schedd.number("TotalIdleJobs")),
        number("  HeldJobs", 0, |schedd| schedd.number("TotalHeldJobs")),
    ])
}

pub fn platform(slot: &Facts) -> String {
    format!("{}/{}", slot.text("Arch"), slot.text("OpSys"))
}

pub fn short_platform(slot: &Facts) -> String {
    platform(slot).replace("X86_64", "x64")
}

pub fn write_slot_totals(
    out: &mut impl Write,
    slots: &[Facts],
    platform: fn(&Facts) -> String,
) -> io::Result<()> {
    let mut platforms: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for slot in slots {
        platforms.entry(platform(slot)).or_default().push(slot.text("State"));
    }
    let width = platforms.keys().map(String::len).max().unwrap_or_default().clamp(14, 80);
    let line = |label: &str, states: &[String]| {
        let counts = STATES.map(|(heading, state)| {
            format!(" {:1$}", states.iter().filter(|it| *it == state).count(), heading.len())
        });
        format!("{label:>width$} {:5}{}", states.len(), counts.concat())
    };
    writeln!(out, "\n{:width$} Total {}\n", "", STATES.map(|it| it.0).join(" "))?;
    for (platform, states) in &platforms {
        writeln!(out, "{}", line(platform, states))?;
    }
    writeln!(out, "\n{}", line("Total", &Vec::from_iter(platforms.into_values().flatten())))
}

pub fn write_schedd_totals(out: &mut impl Write, schedds: &[Facts]) -> io::Result<()> {
    let names = ["TotalRunningJobs", "TotalIdleJobs", "TotalHeldJobs"];
    let sum = |name| schedds.iter().map(|schedd| schedd.integer(name)).sum::<i64>();
    let headings = names.map(|name| format!(" {name:>18}")).concat();
    let sums = names.map(|name| format!(" {:18}", sum(name))).concat();
    writeln!(out, "\n{:13}{headings}\n\n{:14}\n{:>14}{}", "", "", "Total", &sums[1..])
}

fn table(columns: Vec<Column<Facts>>) -> Report<Facts> {
    Report::new(columns, Frame { after_headings: Some("\n\n"), ..Frame::table() })
}

fn text(heading: &str, name: &'static str, width: usize) -> Column<Facts> {
    Column::left(heading, move |ad: &Facts| ad.text(name)).width(width, Fit::Grow)
}

fn number(heading: &str, places: usize, read: fn(&Facts) -> Option<f64>) -> Column<Facts> {
    Column::right(heading, move |ad: &Facts| {
        read(ad).map_or(UNKNOWN.into(), |number| format!("{number:.places$}"))
    })
}
