//! Rules for the types that several resources use.
//!
//! Every list and string under a rule has a bound, from which the API server estimates its cost.

use serde_json::json;

use super::{Error, bounds::MAX_PATH_LENGTH, editor::Field};
use crate::{MAX_IMAGE_LENGTH, limit::MAX_LIMIT_NAME_LENGTH, quantity};

pub const MAX_LABEL_LENGTH: usize = 63;
/// Leaves room in a Service's name for a prefix such as `kondor-negotiator-`.
pub const MAX_DAEMON_NAME_LENGTH: usize = 40;
pub const MAX_DNS_NAME_LENGTH: usize = 253;
pub const MAX_ENTRIES: usize = 64;

const DNS_LABEL: &str = "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$";
const DNS_LABEL_IN_WORDS: &str =
    "lower-case letters, digits and '-', with a letter or digit at each end";
const LABEL_KEY: &str = "^([a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?\
                         [A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?$";
const LABEL_VALUE: &str = "^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$";
const LIMIT_NAME: &str = "^[A-Za-z_][A-Za-z0-9_-]*([.][A-Za-z0-9_-]+)?$";
const QUANTITY: &str = r"^([0-9]+\.?[0-9]*|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9]{1,2})?$";

pub fn dns_label(name: &mut Field, max_length: usize) {
    name.set("maxLength", max_length)
        .rule(&format!("self.matches('{DNS_LABEL}')"), &format!("must be {DNS_LABEL_IN_WORDS}"));
}

pub fn object_name(name: &mut Field, max_length: usize) {
    name.set("maxLength", max_length).rule(
        "self.matches('^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$')",
        "must be lower-case letters, digits, '-' and '.', with a letter or digit at each end",
    );
}

pub fn image(name: &mut Field) {
    name.set("maxLength", MAX_IMAGE_LENGTH)
        .rule("self.matches('^[!-~]+$')", "must name an image, with no spaces");
}

pub fn mount_path(path: &mut Field) {
    path.set("maxLength", MAX_PATH_LENGTH)
        .rule(
            "self.matches('^/+[^/]') && !self.matches('/[.][.]?(/|$)')",
            "must be an absolute path below /, with no . or .. in it",
        )
        .rule("!self.matches('^/+kondor(/|$)')", "/kondor is reserved");
}

/// For the name of an upload.
pub fn sha256(hash: &mut Field) {
    hash.set("maxLength", 64).rule(
        "self.matches('^[0-9a-f]{64}$')",
        "must be a hash that `kubectl kondor submit` has set: 64 lower-case hex digits",
    );
}

/// For a resource whose name becomes part of its daemons' names.
pub fn daemon_name(root: &mut Field) {
    let max = MAX_DAEMON_NAME_LENGTH;
    root.rule(
        &format!("size(self.metadata.name) <= {max} && self.metadata.name.matches('{DNS_LABEL}')"),
        &format!("metadata.name must be at most {max} {DNS_LABEL_IN_WORDS}"),
    );
}

/// Takes `0.5` as a pod does, which `x-kubernetes-int-or-string` would not. That leaves the field
/// without a type, so each keyword here judges one kind of JSON value.
pub fn quantity(amount: &mut Field) {
    amount
        .unset("x-kubernetes-int-or-string")
        .set("x-kubernetes-preserve-unknown-fields", true)
        .set("description", "An amount, such as 2, 0.5, 500m or 4Gi.")
        .set("pattern", QUANTITY)
        .set("maxLength", quantity::MAX_LENGTH)
        .set("minimum", 0)
        .set("maxItems", 0)
        .set("maxProperties", 0)
        .set("not", json!({"enum": [true, false, [], {}]}));
}

/// The pattern keeps out what Go can read and the daemons can't.
pub fn positive_quantity(amount: &mut Field) {
    above_zero(amount, "string(self)");
}

/// For the items of a list, where the API server can tell a rule's cost only for a string.
pub fn positive_quantity_text(amount: &mut Field) {
    amount.unset("x-kubernetes-int-or-string").set("type", "string");
    above_zero(amount.set("maxLength", quantity::MAX_LENGTH), "self");
}

fn above_zero(amount: &mut Field, text: &str) {
    amount.set("pattern", QUANTITY).rule(
        &format!("isQuantity({text}) && quantity({text}).isGreaterThan(quantity('0'))"),
        "must be a quantity above 0, such as 512Mi or 10Gi",
    );
}

/// The pattern keeps out what Go can read and the daemons can't.
pub fn duration(duration: &mut Field, least: &str, most: &str) {
    duration.set("maxLength", 32).rule(
        &format!(
            "self.matches('^([0-9]{{1,8}}([.][0-9]+)?(ms|s|m|h))+$') \
             && duration(self) >= duration('{least}') && duration(self) <= duration('{most}')"
        ),
        &format!("must be a duration from {least} to {most}, such as 10s or 2m30s"),
    );
}

/// For a `u32`, whose schema has only the lower bound.
pub fn count(number: &mut Field) {
    number.set("maximum", u32::MAX);
}

pub fn owner(name: &mut Field) {
    name.set("maxLength", MAX_LABEL_LENGTH).rule(
        "self.matches('^[-A-Za-z0-9._@]+$')",
        "must be letters, digits, '.', '_', '@' and '-'",
    );
}

/// For a map whose keys name concurrency limits.
pub fn limit_names(map: &mut Field) {
    names_that_ignore_case(
        map,
        MAX_LIMIT_NAME_LENGTH,
        LIMIT_NAME,
        "letters, digits, '_' and '-', with at most one dot inside and a letter or '_' first",
    );
}

pub fn names_that_ignore_case(map: &mut Field, max_length: usize, pattern: &str, in_words: &str) {
    map.set("maxProperties", MAX_ENTRIES)
        .rule(
            &format!("self.all(name, size(name) <= {max_length} && name.matches('{pattern}'))"),
            &format!("each name must be at most {max_length} {in_words}"),
        )
        .rule(
            "self.all(name, self.exists_one(other, other.lowerAscii() == name.lowerAscii()))",
            "names ignore case, so no two may differ only in that",
        );
}

pub fn labels(map: &mut Field) -> Result<(), Error> {
    map.set("maxProperties", MAX_ENTRIES).rule(
        &format!(
            "self.all(key, key.matches('{LABEL_KEY}') \
             && key.indexOf('/') <= {MAX_DNS_NAME_LENGTH})"
        ),
        "each key must be a label's name, such as team or example.com/team",
    );
    label_value(&mut map.at("*")?);
    Ok(())
}

/// A pattern costs nothing, where a rule inside a Pool's nested lists would be over the budget.
fn label_value(value: &mut Field) {
    value.set("maxLength", MAX_LABEL_LENGTH).set("pattern", LABEL_VALUE);
}

pub fn selector(selector: &mut Field) -> Result<(), Error> {
    labels(&mut selector.at("matchLabels")?)?;
    selector.at("matchExpressions")?.set("maxItems", MAX_ENTRIES);
    let mut expression = selector.at("matchExpressions[]")?;
    expression
        .at("key")?
        .set("maxLength", MAX_DNS_NAME_LENGTH + 1 + MAX_LABEL_LENGTH)
        .set("pattern", LABEL_KEY);
    label_value(&mut expression.at("values[]")?);
    expression.at("operator")?.set("enum", ["In", "NotIn", "Exists", "DoesNotExist"]);
    expression.rule(
        "(self.operator in ['In', 'NotIn']) == (has(self.values) && size(self.values) > 0)",
        "values must be given for the operators In and NotIn, and for no other",
    );
    Ok(())
}

pub fn tolerations(list: &mut Field) -> Result<(), Error> {
    let mut toleration = list.set("maxItems", MAX_ENTRIES).items();
    toleration.at("operator")?.set("enum", ["", "Equal", "Exists"]);
    toleration.at("effect")?.set("enum", ["", "NoSchedule", "PreferNoSchedule", "NoExecute"]);
    toleration
        .rule(
            "self.?operator.orValue('') == 'Exists' || self.?key.orValue('') != ''",
            "key must be given unless the operator is Exists",
        )
        .rule(
            "self.?operator.orValue('') != 'Exists' || self.?value.orValue('') == ''",
            "value must be empty when the operator is Exists",
        );
    Ok(())
}
