//! The rules of a Pool's node groups.

use super::{
    Error,
    common::{self, MAX_ENTRIES, MAX_LABEL_LENGTH},
    editor::Field,
    expressions,
};
use crate::{Day, tenure::LENT_GROUP};

const TIME_OF_DAY: &str = "([01][0-9]|2[0-3]):[0-5][0-9]";
/// The format `date-time` alone lets through some that CEL can't read.
const MOMENT: &str = "^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]{1,9})?(Z|[-+][0-9]{2}:[0-9]{2})$";
const MAX_BURST_SLOTS: u32 = 100_000;

pub fn node_groups(groups: &mut Field) -> Result<(), Error> {
    // Order matters here, and a keyed list would merge Helm's groups with an admin's.
    groups.set("maxItems", MAX_ENTRIES).set("x-kubernetes-list-type", "atomic").rule(
        "self.all(group, self.exists_one(other, other.name == group.name))",
        "each group must have a name of its own",
    );
    let mut group = groups.items();
    let mut name = group.at("name")?;
    common::dns_label(&mut name, MAX_LABEL_LENGTH);
    name.rule(
        &format!("self != '{LENT_GROUP}'"),
        &format!("{LENT_GROUP} is reserved for nodes that are lent by hand"),
    );
    common::selector(&mut group.at("selector")?)?;
    common::tolerations(&mut group.at("tolerations")?)?;
    group.rule("!has(self.borrow) || !has(self.burst)", "borrow and burst can't be used together");
    common::duration(&mut group.at("burst.after")?, "0s", "24h");
    group.at("burst.maxSlots")?.set("maximum", MAX_BURST_SLOTS);
    expressions::of_group(&mut group)?;
    borrow(&mut group.at("borrow")?)
}

/// Only the operator knows which time zones exist.
fn borrow(borrow: &mut Field) -> Result<(), Error> {
    borrow.at("timeZone")?.set("maxLength", 64).rule(
        "self.matches('^[A-Za-z][-+/_A-Za-z0-9]*$')",
        "must be an IANA time zone, such as Europe/Berlin",
    );
    common::duration(&mut borrow.at("vacateBefore")?, "0s", "24h");
    window(&mut borrow.at("windows")?.set("maxItems", MAX_ENTRIES).items())
}

fn window(window: &mut Field) -> Result<(), Error> {
    window.at("days")?.set("minItems", 1).set("maxItems", Day::ALL.len());
    window.at("from")?.set("maxLength", 16).rule(
        &format!("self.matches('^{TIME_OF_DAY}$')"),
        "must be a time of day from 00:00 to 23:59, such as 07:30",
    );
    window.at("to")?.set("maxLength", 16).rule(
        &format!("self.matches('^({TIME_OF_DAY}|24:00)$')"),
        "must be a time of day from 00:00 to 24:00, such as 07:30",
    );
    for moment in ["start", "end"] {
        window.at(moment)?.set("format", "date-time").set("pattern", MOMENT);
    }
    window
        .rule(
            "has(self.start) || has(self.end) \
             ? has(self.start) && has(self.end) && !has(self.days) && !has(self.from) && !has(self.to) \
             : has(self.from) && has(self.to)",
            "must have either from and to, perhaps with days, or start and end",
        )
        .rule(
            "!has(self.from) || !has(self.to) || self.from != self.to",
            "from and to must differ: a whole day is from 00:00 to 24:00",
        )
        .rule(
            "!has(self.start) || !has(self.end) || self.start < self.end",
            "end must be after start",
        );
    Ok(())
}
