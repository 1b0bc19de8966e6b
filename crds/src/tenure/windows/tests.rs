use jiff::{SignedDuration, civil::DateTime};
use proptest::{collection::vec, option, prelude::*, sample};
use serde_json::{Value, json};

use super::*;

/// With half-hour changes, changes at midnight, winter saving, and a day that was skipped.
const ZONES: &[&str] = &[
    "UTC",
    "Europe/Berlin",
    "Europe/Dublin",
    "America/New_York",
    "America/Havana",
    "America/Santiago",
    "Australia/Lord_Howe",
    "Asia/Kathmandu",
    "Africa/Casablanca",
    "Antarctica/Troll",
    "Pacific/Apia",
];
const HORIZON: i64 = 12 * MINUTES_A_DAY as i64;

fn schedule(zone: &str, windows: Value) -> Result<Schedule, ScheduleError> {
    Schedule::new(&serde_json::from_value(json!({"timeZone": zone, "windows": windows})).unwrap())
}

fn stay_in_berlin(windows: Value, time: &str) -> String {
    let stay = schedule("Europe/Berlin", windows).unwrap().stay(time.parse().unwrap());
    let [start, end] = [stay.unwrap().start, stay.unwrap().end].map(|it| it.strftime("%a %H:%M"));
    format!("{start} to {end} UTC")
}

#[test]
fn the_night_is_an_hour_shorter_in_spring_and_an_hour_longer_in_autumn() {
    let night = || json!([{"days": ["Sat"], "from": "19:00", "to": "07:00"}]);
    assert_eq!(stay_in_berlin(night(), "2027-03-27T00:00:00Z"), "Sat 18:00 to Sun 05:00 UTC");
    assert_eq!(stay_in_berlin(night(), "2027-10-30T00:00:00Z"), "Sat 17:00 to Sun 06:00 UTC");
}

#[test]
fn a_skipped_time_comes_with_the_jump_and_a_repeated_one_counts_the_first_time() {
    let night = || json!([{"days": ["Sat"], "from": "23:00", "to": "02:30"}]);
    assert_eq!(stay_in_berlin(night(), "2027-03-27T00:00:00Z"), "Sat 22:00 to Sun 01:00 UTC");
    assert_eq!(stay_in_berlin(night(), "2027-10-30T00:00:00Z"), "Sat 21:00 to Sun 00:30 UTC");
}

#[test]
fn a_weekend_is_one_stay_from_friday_to_monday() {
    let windows = json!([
        {"from": "19:00", "to": "07:00"},
        {"days": ["Sat", "Sun"], "from": "00:00", "to": "24:00"},
    ]);
    assert_eq!(stay_in_berlin(windows, "2027-01-08T12:00:00Z"), "Fri 18:00 to Mon 06:00 UTC");
}

#[test]
fn windows_that_fill_the_week_never_close() {
    let windows = json!([{"from": "19:00", "to": "07:00"}, {"from": "07:00", "to": "19:00"}]);
    let stay = schedule("Europe/Berlin", windows).unwrap().stay(Timestamp::UNIX_EPOCH);
    assert_eq!(stay, Some(Span { start: Timestamp::UNIX_EPOCH, end: FOR_EVER }));
}

#[test]
fn the_ends_of_time_are_no_trouble() {
    let nightly = schedule("Pacific/Apia", json!([{"from": "19:00", "to": "07:00"}])).unwrap();
    assert_eq!(nightly.stay(Timestamp::MAX), None);
    assert!(nightly.stay(Timestamp::MIN).is_some());
}

#[test]
fn what_cannot_be_read_is_named() {
    let unknown = ScheduleError::UnknownZone("Berlin".into());
    assert_eq!(schedule("Berlin", json!([])).err(), Some(unknown));
    for window in [
        json!({"from": "24:00", "to": "07:00"}),
        json!({"from": "07:00", "to": "07:00"}),
        json!({"from": "07:60", "to": "09:00"}),
        json!({"from": "07:00", "end": "2027-01-01T00:00:00Z"}),
        json!({"start": "2027-01-02T00:00:00Z", "end": "2027-01-01T00:00:00Z"}),
    ] {
        assert_eq!(schedule("UTC", json!([window])).err(), Some(ScheduleError::BadWindow(0)));
    }
}

#[derive(Clone, Debug)]
enum Sample {
    /// The minute of the day, and a length in minutes.
    Weekly { days: Option<Vec<Day>>, from: i32, length: i32 },
    /// Minutes from the origin.
    OneOff(std::ops::Range<i64>),
}

impl Sample {
    fn any() -> impl Strategy<Value = Self> {
        // Mostly on the half hour, so that windows adjoin and meet the changes of the clocks.
        let minutes = || prop_oneof![2 => (0..8).prop_map(|it| it * 30), 2 => (0..48).prop_map(|it| it * 30), 1 => 0..MINUTES_A_DAY];
        let days = option::of(sample::subsequence(&Day::ALL[..], 1..=7));
        let weekly = (days, minutes(), minutes()).prop_filter_map("empty", |(days, from, to)| {
            let length = if to > from { to - from } else { to + MINUTES_A_DAY - from };
            (from != to || from == 0).then_some(Self::Weekly { days, from, length })
        });
        let one_off = (0..400_i64, 1..150_i64)
            .prop_map(|(start, length)| Self::OneOff(start * 30..(start + length) * 30));
        prop_oneof![3 => weekly, 1 => one_off]
    }

    fn json(&self, origin: Timestamp) -> Value {
        let clock = |minute: i32| format!("{:02}:{:02}", minute / 60, minute % 60);
        match self {
            Self::Weekly { days, from, length } => {
                let to = (from + length - 1) % MINUTES_A_DAY + 1;
                json!({"days": days, "from": clock(*from), "to": clock(to)})
            }
            Self::OneOff(it) => {
                json!({"start": after(origin, it.start), "end": after(origin, it.end)})
            }
        }
    }

    fn covers(&self, minute: i64, wall: DateTime) -> bool {
        match self {
            Self::OneOff(minutes) => minutes.contains(&minute),
            Self::Weekly { days, from, length } => [0, 1].into_iter().any(|days_ago| {
                let day = wall.weekday().wrapping_sub(days_ago).to_monday_zero_offset();
                let clock = i32::from(wall.hour()) * 60 + i32::from(wall.minute());
                days.as_ref().is_none_or(|it| it.contains(&Day::ALL[day as usize]))
                    && (*from..from + length).contains(&(clock + days_ago * MINUTES_A_DAY))
            }),
        }
    }
}

fn after(origin: Timestamp, minutes: i64) -> Timestamp {
    origin + SignedDuration::from_mins(minutes)
}

/// Reads the clock each minute, as one that stands still instead of going back.
fn oracle(zone: &TimeZone, origin: Timestamp, windows: &[Sample]) -> Vec<bool> {
    let mut wall = DateTime::MIN;
    let is_open = |minute| {
        wall = wall.max(zone.to_datetime(after(origin, minute)));
        windows.iter().any(|it| it.covers(minute, wall))
    };
    (0..HORIZON).map(is_open).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { failure_persistence: None, ..Default::default() })]

    #[test]
    fn stays_agree_with_reading_the_clock_each_minute(
        name in sample::select(ZONES),
        season in prop_oneof![Just(1_320_000_000_i64), 1_700_000_000..2_300_000_000_i64],
        windows in vec(Sample::any(), 0..6),
        seconds in 0..60_i64,
    ) {
        let zone = zones::find(name).unwrap();
        let season = Timestamp::from_second(season / 3600 * 3600).unwrap();
        let change = zone.following(season).next().map_or(season, |it| it.timestamp());
        let change_minute = 3 * i64::from(MINUTES_A_DAY);
        let origin = after(change, -change_minute);
        let schedule = schedule(name, windows.iter().map(|it| it.json(origin)).collect()).unwrap();
        let open = oracle(&zone, origin, &windows);
        let next = |from: i64, wanted| (from..HORIZON).find(|it| open[*it as usize] == wanted);
        let in_sight = |time: Timestamp| time.min(after(origin, HORIZON));

        let near_change = (change_minute - 130..change_minute + 130).step_by(10);
        for minute in (0..HORIZON).step_by(570).chain(near_change) {
            let time = after(origin, minute) + SignedDuration::from_secs(seconds);
            let start = next(minute, true).unwrap_or(HORIZON);
            let end = next(start, false).unwrap_or(HORIZON);
            let stay = schedule.stay(time).unwrap_or(Span { start: FOR_EVER, end: FOR_EVER });
            prop_assert_eq!(
                (in_sight(stay.start), in_sight(stay.end)),
                (after(origin, start).max(time), after(origin, end)),
                "at {}", time
            );
        }
    }
}
