//! Times as people type and read them, in their own time zone.

use std::str::FromStr;

use jiff::{
    SignedDuration, Span, SpanRelativeTo, Timestamp, Zoned,
    civil::{DateTime, Time},
    tz::TimeZone,
};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TimeError {
    #[error("use a length of time above zero, such as 90m, 8h or 2d")]
    Length,
    #[error("use a time such as 07:00, \"2027-03-29 07:00\" or 2027-03-29T05:00:00Z")]
    Moment,
}

/// A day is 24 hours.
pub fn length(text: &str) -> Result<SignedDuration, TimeError> {
    let span = text.parse::<Span>();
    let length = span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()));
    length.ok().filter(SignedDuration::is_positive).ok_or(TimeError::Length)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    Exact(Timestamp),
    Local(DateTime),
    /// The next time that the local clock shows this.
    Clock(Time),
}

impl FromStr for Moment {
    type Err = TimeError;

    fn from_str(text: &str) -> Result<Self, TimeError> {
        // Not `Time::from_str`, to which the year 2027 is 20:27.
        let clock = |format| Time::strptime(format, if text == "24:00" { "00:00" } else { text });
        // A `DateTime` would drop an offset or a zone, so it gets no text that has one.
        let moment = if text.contains('[') {
            text.parse().map(|zoned: Zoned| Self::Exact(zoned.timestamp()))
        } else {
            text.parse().map(Self::Exact).or_else(|_| text.parse().map(Self::Local))
        };
        moment
            .or_else(|_| clock("%H:%M").or_else(|_| clock("%H:%M:%S")).map(Self::Clock))
            .map_err(|_| TimeError::Moment)
    }
}

impl Moment {
    /// `zone` is asked for only if it matters.
    pub fn resolve(
        self,
        now: Timestamp,
        zone: impl FnOnce() -> Result<TimeZone, jiff::Error>,
    ) -> Result<Timestamp, jiff::Error> {
        match self {
            Self::Exact(time) => Ok(time),
            Self::Local(time) => zone()?.to_timestamp(time),
            Self::Clock(time) => {
                let zone = zone()?;
                let today = zone.to_datetime(now).date();
                match zone.to_timestamp(today.to_datetime(time))? {
                    later if later > now => Ok(later),
                    _ => zone.to_timestamp(today.tomorrow()?.to_datetime(time)),
                }
            }
        }
    }
}

pub fn local(time: Timestamp) -> String {
    time.to_zoned(TimeZone::system()).strftime("%a %Y-%m-%d %H:%M:%S %Z").to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// In Berlin, at 19:00 on the evening before the clocks go forward.
    fn understood(text: &str) -> String {
        let now = "2027-03-27T18:00:00Z".parse().unwrap();
        let berlin = || TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3");
        text.parse::<Moment>().unwrap().resolve(now, berlin).unwrap().to_string()
    }

    #[test]
    fn a_clock_time_is_the_next_one() {
        assert_eq!(understood("19:00:01"), "2027-03-27T18:00:01Z");
        assert_eq!(understood("24:00"), "2027-03-27T23:00:00Z");
        assert_eq!(understood("7:00"), "2027-03-28T05:00:00Z");
        assert_eq!(understood("19:00"), "2027-03-28T17:00:00Z");
    }

    #[test]
    fn a_date_is_local_unless_it_says_otherwise() {
        assert_eq!(understood("2027-03-29 07:00"), "2027-03-29T05:00:00Z");
        assert_eq!(understood("2027-03-29"), "2027-03-28T22:00:00Z");
        assert_eq!(understood("2027-03-29T07:00:00-04:00"), "2027-03-29T11:00:00Z");
        assert_eq!(understood("2027-03-29T07:00[UTC]"), "2027-03-29T07:00:00Z");
    }

    #[test]
    fn a_skipped_time_moves_on_and_a_repeated_one_is_the_first() {
        assert_eq!(understood("02:30"), "2027-03-28T01:30:00Z");
        assert_eq!(understood("2027-10-31T02:30"), "2027-10-31T00:30:00Z");
    }

    #[test]
    fn what_is_unclear_is_refused() {
        for text in ["", "7", "2027", "25:00", "07:00Z", "7pm", "2027-03-29T07:00[Mars/Base]"] {
            assert_eq!(text.parse::<Moment>(), Err(TimeError::Moment), "{text}");
        }
        for text in ["", "8", "0s", "-1h", "1h ago", "1mo"] {
            assert_eq!(length(text), Err(TimeError::Length), "{text}");
        }
        assert_eq!(length("1d1h30m"), Ok(SignedDuration::from_mins(25 * 60 + 30)));
    }
}
