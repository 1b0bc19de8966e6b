//! The rules of a Pool's fair share.

use super::{
    Error,
    common::{self, MAX_LABEL_LENGTH},
    editor::Field,
};

/// Their product, times the cost of a rule for one owner, must be within the API server's budget.
const MAX_NAMESPACES: usize = 256;
const MAX_OWNERS: usize = 128;
const MAX_CORES: u32 = 100_000_000;

pub fn fair_share(share: &mut Field) -> Result<(), Error> {
    common::duration(&mut share.at("halfLife")?, "1s", "8760h");
    common::count(&mut share.at("maxJobsRunningPerOwner")?);

    share.at("namespaces")?.set("maxItems", MAX_NAMESPACES).keyed_by("name");
    let mut namespace = share.at("namespaces[]")?;
    common::dns_label(&mut namespace.at("name")?, MAX_LABEL_LENGTH);
    terms(&mut namespace)?;

    namespace.at("owners")?.set("maxItems", MAX_OWNERS).keyed_by("name");
    let mut owner = namespace.at("owners[]")?;
    common::owner(&mut owner.at("name")?);
    common::count(&mut owner.at("maxJobsRunning")?);
    terms(&mut owner)
}

/// Whether cores are more than a percentage depends on the nodes, so only like is compared to like.
fn terms(terms: &mut Field) -> Result<(), Error> {
    let percentages = percentages();
    // The keyword `minimum` would be rounded down for a whole number, and let 0 through.
    terms.at("weight")?.rule("self >= 0.001 && self <= 1e6", "must be from 0.001 to 1000000");
    // On the field itself, the same rule is estimated to cost too much.
    for field in ["floor", "ceiling"] {
        terms.rule(
            &format!(
                "!has(self.{field}) || (type(self.{field}) == int \
                 ? int(self.{field}) >= 0 && int(self.{field}) <= {MAX_CORES} \
                 : self.{field} in {percentages})"
            ),
            &format!(
                "{field} must be whole cores from 0 to {MAX_CORES} without quotes, such as 40, or \
                 a whole percentage from 0% to 100%"
            ),
        );
    }
    terms.rule(
        &format!(
            "!has(self.floor) || !has(self.ceiling) \
             || (type(self.floor) == int && type(self.ceiling) == int \
             ? int(self.floor) <= int(self.ceiling) \
             : [{percentages}].all(it, !(self.floor in it) || !(self.ceiling in it) \
             || it[self.floor] <= it[self.ceiling]))"
        ),
        "floor must not be above ceiling",
    );
    Ok(())
}

/// A table from `'25%'` to 25. An older API server takes an int-or-string to be as long as a whole
/// request, whatever its `maxLength`, so a rule that read the text would be over the budget.
fn percentages() -> String {
    let entries: Vec<_> = (0..=100).map(|it| format!("'{it}%':{it}")).collect();
    format!("{{{}}}", entries.join(","))
}
