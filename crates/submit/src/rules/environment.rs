use std::collections::BTreeMap;

use super::Outcome;
use crate::jobs::Draft;
use crate::readers::strip_prefix;
use crate::values;

pub fn environment(job: &mut Draft) -> Outcome {
    if job.is_first_job {
        import(job)?;
    }
    let Some(given) = job.command(&["environment", "env"])? else {
        job.default("Environment", "");
        return Ok(());
    };
    let inherited = job.inherited("Environment").and_then(values::constant);
    let inherited = inherited.as_ref().and_then(|value| value.as_str()).unwrap_or_default();
    job.macros.site.spend(inherited.len())?;
    let mut variables = values::split_variables(inherited).unwrap_or_default();
    variables.extend(values::environment(&given.text).map_err(|error| {
        given.refuse(format!("{error}\nThe environment you specified was: '{}'", given.text))
    })?);
    job.set("Environment", values::join_variables(&variables), &given);
    Ok(())
}

/// `getenv` is a boolean, or a list of names in which `*` is a wildcard and `!` excludes.
fn import(job: &mut Draft) -> Outcome {
    let Some(given) = job.command(&["getenv", "get_env"])? else { return Ok(()) };
    let list = match job.macros.site.evaluate(&given.text)?.as_number() {
        Some(0.0) => return Ok(()),
        Some(_) => "*",
        None => &given.text,
    };
    let patterns = list.split([',', ';', ' ', '\t']).filter(|pattern| !pattern.is_empty());
    let (excluded, included): (Vec<_>, Vec<_>) = patterns.partition(|word| word.starts_with('!'));
    let site = &mut job.macros.site;
    site.spend(site.environment.len().saturating_mul(list.len()))?;
    let wanted = site.environment.iter().filter(|(name, value)| {
        (included.is_empty() || included.iter().any(|pattern| matches(pattern, name)))
            && !excluded.iter().any(|pattern| matches(&pattern[1..], name))
            && !name.is_empty()
            && !value.contains('\n')
    });
    let wanted = BTreeMap::from_iter(wanted.map(|(name, value)| (name.clone(), value.clone())));
    job.findings.imported.extend(wanted);
    Ok(())
}

/// Ignores ASCII case.
fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.to_ascii_lowercase(), name.to_ascii_lowercase());
    let Some((parts, last)) = pattern.rsplit_once('*') else { return pattern == name };
    let mut parts = parts.split('*');
    let start = parts.next().and_then(|first| strip_prefix(&name, first));
    let rest =
        start.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)));
    rest.is_some_and(|rest| rest.ends_with(last))
}
