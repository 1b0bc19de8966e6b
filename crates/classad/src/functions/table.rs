//! Every function, by name.

use std::ops::RangeInclusive;

use super::site::{Outcome, Site};
use super::{
    conversions, jobs, lists, math, reflection, regexps, string_lists, strings, times, versions,
};
use crate::eval::Val;
use crate::expr::Comparison;
use crate::name::compare_ignoring_case;
use crate::time::DAY;

type Body = for<'s, 'a> fn(&mut Site<'s, 'a>) -> Outcome<'a>;

pub(super) struct Function {
    pub name: &'static str,
    pub arity: RangeInclusive<usize>,
    pub body: Body,
    pub reads: Beyond,
}

/// What a function reads beyond its arguments.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Beyond {
    Nothing,
    ClockOrChance,
    ClockIfNoArguments,
    Attributes,
    Anything,
}

const fn function(name: &'static str, arity: RangeInclusive<usize>, body: Body) -> Function {
    Function { name, arity, body, reads: Beyond::Nothing }
}

impl Function {
    const fn reading(self, reads: Beyond) -> Self {
        Self { reads, ..self }
    }
}

const ANY: RangeInclusive<usize> = 0..=usize::MAX;

macro_rules! type_test {
    ($name:literal, $type:pat) => {
        function($name, 1..=1, |site| Ok(Val::Bool(matches!(site.argument(0), $type))))
    };
}

/// The functions of HTCondor's ClassAd library.
pub(super) static LIBRARY: &[Function] = &[
    type_test!("isUndefined", Val::Undefined),
    type_test!("isError", Val::Error),
    type_test!("isBoolean", Val::Bool(_)),
    type_test!("isInteger", Val::Int(_)),
    type_test!("isReal", Val::Real(_)),
    type_test!("isString", Val::Str(_)),
    type_test!("isList", Val::List(_)),
    type_test!("isClassAd", Val::Record(_)),
    type_test!("isAbsTime", Val::AbsTime(..)),
    type_test!("isRelTime", Val::RelTime(_)),
    function("int", 1..=1, |site| conversions::int(site.argument(0)).map(Val::Int)),
    function("real", 1..=1, |site| conversions::real(site.argument(0)).map(Val::Real)),
    function("bool", 1..=1, |site| conversions::bool(site.argument(0))),
    function("string", 1..=1, strings::strcat),
    function("floor", 1..=1, |site| math::round(site.argument(0), f64::floor)),
    function("ceiling", 1..=1, |site| math::round(site.argument(0), f64::ceil)),
    function("ceil", 1..=1, |site| math::round(site.argument(0), f64::ceil)),
    function("round", 1..=1, |site| math::round(site.argument(0), f64::round_ties_even)),
    function("pow", 2..=2, math::pow),
    function("quantize", 2..=2, math::quantize),
    function("random", 0..=1, math::random).reading(Beyond::ClockOrChance),
    function("size", 1..=1, |site| lists::size(site.argument(0))),
    function("member", 2..=2, |site| lists::member(site, Comparison::Equal)),
    function("identicalMember", 2..=2, |site| lists::member(site, Comparison::Is)),
    function("anyCompare", 3..=3, |site| lists::compare_each(site, true)),
    function("allCompare", 3..=3, |site| lists::compare_each(site, false)),
    function("sum", 1..=1, lists::sum),
    function("avg", 1..=1, lists::average),
    function("min", 1..=1, |site| lists::extreme(site, Comparison::Less)),
    function("max", 1..=1, |site| lists::extreme(site, Comparison::Greater)),
    function("strcat", ANY, strings::strcat),
    function("join", ANY, strings::join),
    function("substr", 2..=3, strings::substr),
    function("toUpper", 1..=1, |site| strings::map(site, str::to_ascii_uppercase)),
    function("toLower", 1..=1, |site| strings::map(site, str::to_ascii_lowercase)),
    function("strcmp", 2..=2, |site| strings::compare(site, str::cmp)),
    function("stricmp", 2..=2, |site| strings::compare(site, compare_ignoring_case)),
    function("stringListsIntersect", 2..=3, string_lists::intersect),
    function("versioncmp", 2..=2, versions::versioncmp),
    function("versionLT", 2..=2, |site| versions::holds(site, Comparison::Less)),
    function("versionLE", 2..=2, |site| versions::holds(site, Comparison::LessOrEqual)),
    function("versionEQ", 2..=2, |site| versions::holds(site, Comparison::Equal)),
    function("versionGE", 2..=2, |site| versions::holds(site, Comparison::GreaterOrEqual)),
    function("versionGT", 2..=2, |site| versions::holds(site, Comparison::Greater)),
    function("version_in_range", 3..=3, versions::in_range),
    function("regexp", 2..=3, regexps::regexp),
    function("regexpMember", 2..=3, regexps::member),
    function("regexps", 3..=4, |site| regexps::substitute(site, "")),
    function("replace", 3..=4, |site| regexps::substitute(site, "f")),
    function("replaceAll", 3..=4, |site| regexps::substitute(site, "fg")),
    function("time", 0..=0, |site| Ok(Val::Int(site.evaluator.now))).reading(Beyond::ClockOrChance),
    function("currentTime", 0..=0, times::absolute).reading(Beyond::ClockOrChance),
    function("dayTime", 0..=0, |site| Ok(Val::RelTime(site.evaluator.now.rem_euclid(DAY) as f64)))
        .reading(Beyond::ClockOrChance),
    function("timeZoneOffset", 0..=0, |_| Ok(Val::RelTime(0.0))),
    function("absTime", 0..=2, times::absolute).reading(Beyond::ClockIfNoArguments),
    function("relTime", 1..=1, |site| times::relative(site.argument(0))),
    function("formatTime", 0..=2, times::format).reading(Beyond::ClockIfNoArguments),
    function("splitTime", 1..=1, times::split),
    function("interval", 1..=1, times::interval),
    function("getYear", 1..=1, |site| times::date_field(site.argument(0), |it| it.year())),
    function("getMonth", 1..=1, |site| times::date_field(site.argument(0), |it| it.month().into())),
    function("getDayOfYear", 1..=1, |site| {
        times::date_field(site.argument(0), |it| it.day_of_year() - 1)
    }),
    function("getDayOfMonth", 1..=1, |site| {
        times::date_field(site.argument(0), |it| it.day().into())
    }),
    function("getDayOfWeek", 1..=1, |site| {
        times::date_field(site.argument(0), |it| it.weekday().to_sunday_zero_offset().into())
    }),
    function("getDays", 1..=1, |site| times::days(site.argument(0))),
    function("getHours", 1..=1, |site| times::clock_field(site.argument(0), 3600, DAY)),
    function("getMinutes", 1..=1, |site| times::clock_field(site.argument(0), 60, 3600)),
    function("getSeconds", 1..=1, |site| times::clock_field(site.argument(0), 1, 60)),
    function("ifThenElse", 3..=3, reflection::if_then_else),
    function("debug", 1..=1, |site| Ok(site.argument(0))),
    function("eval", 1..=1, reflection::eval).reading(Beyond::Anything),
    function("unparse", 1..=1, reflection::unparse),
    function("unresolved", 1..=2, reflection::unresolved).reading(Beyond::Attributes),
];

/// The functions that HTCondor's daemons and tools add to its library.
pub(super) static ADDED: &[Function] = &[
    function("split", 1..=2, string_lists::split),
    function("splitUserName", 1..=1, |site| strings::split_at_sign(site, 0)),
    function("splitSlotName", 1..=1, |site| strings::split_at_sign(site, 1)),
    function("stringListSize", 1..=2, string_lists::size),
    function("stringListSum", 1..=2, |site| {
        string_lists::summarize(site, Val::Real(0.0), |all| all.iter().sum())
    }),
    function("stringListAvg", 1..=2, |site| {
        let average = |all: &[f64]| all.iter().sum::<f64>() / all.len() as f64;
        string_lists::summarize(site, Val::Real(0.0), average)
    }),
    function("stringListMin", 1..=2, |site| {
        let least = |all: &[f64]| all.iter().copied().fold(f64::NAN, f64::min);
        string_lists::summarize(site, Val::Undefined, least)
    }),
    function("stringListMax", 1..=2, |site| {
        let most = |all: &[f64]| all.iter().copied().fold(f64::NAN, f64::max);
        string_lists::summarize(site, Val::Undefined, most)
    }),
    function("stringListMember", 2..=3, |site| string_lists::member(site, str::eq)),
    function("stringListIMember", 2..=3, |site| {
        string_lists::member(site, str::eq_ignore_ascii_case)
    }),
    function("stringListSubsetMatch", 2..=3, |site| string_lists::subset(site, str::to_owned)),
    function("stringListISubsetMatch", 2..=3, |site| {
        string_lists::subset(site, str::to_ascii_lowercase)
    }),
    function("stringList_regexpMember", 2..=4, string_lists::regexp_member),
    // A record may come from either ad, and what is not found in it is looked up from there.
    function("evalInEachContext", 2..=2, |site| {
        reflection::in_each_context(site).map(|values| site.evaluator.list(values))
    })
    .reading(Beyond::Attributes),
    function("countMatches", 2..=2, reflection::count_matches).reading(Beyond::Attributes),
    function("argsToList", 1..=2, jobs::args_to_list),
    function("listToArgs", 1..=2, jobs::list_to_args),
    function("envV1ToV2", 1..=1, jobs::env_v1_to_v2),
    function("mergeEnvironment", ANY, jobs::merge_environment),
    function("userHome", 1..=2, jobs::user_home),
    function("userMap", 2..=4, jobs::user_map),
];
