//! A batch's jobs as a function of their index, so that none is made before it is needed.

use kondor_protocol::{
    limits::MAX_BATCH_JOBS,
    v1::{Items, Variable},
};

use super::Refusal;

/// `table_rows` counts only if there is a table.
pub fn job_count(items: &Items, table_rows: u32) -> Result<u32, Refusal> {
    let kinds = [!items.rows.is_empty(), !items.axes.is_empty(), items.table.is_some()];
    if kinds.into_iter().filter(|is_used| *is_used).count() > 1 {
        return Err(Refusal::SeveralKindsOfItems);
    }
    let total = items
        .axes
        .iter()
        .map(|axis| axis.values.len())
        .chain([items.rows.len().max(1)])
        .chain(items.table.as_ref().map(|_| table_rows as usize))
        .fold(u64::from(items.count), |total, factor| total.saturating_mul(factor as u64));
    match u32::try_from(total) {
        Ok(0) => Err(Refusal::NoJobs),
        Ok(total @ ..=MAX_BATCH_JOBS) => Ok(total),
        _ => Err(Refusal::TooManyJobs),
    }
}

/// The names of the items' variables, some maybe several times.
pub fn names(items: &Items) -> impl Iterator<Item = &String> {
    (items.rows.iter().flat_map(|row| &row.variables).map(|variable| &variable.name))
        .chain(items.axes.iter().map(|axis| &axis.name))
        .chain(items.table.iter().flat_map(|table| &table.names))
}

pub fn item_of(items: &Items, index: u32) -> u32 {
    index / items.count.max(1)
}

/// The variables of the item that this job belongs to. A table's are empty until the store fills them.
pub fn variables(items: &Items, index: u32) -> Vec<Variable> {
    if let Some(table) = &items.table {
        return table.names.iter().map(|name| Variable::new(name, "")).collect();
    }
    let mut item = item_of(items, index) as usize;
    if let Some(row) = items.rows.get(item) {
        return row.variables.clone();
    }
    let mut variables = Vec::with_capacity(items.axes.len());
    for axis in items.axes.iter().rev().filter(|axis| !axis.values.is_empty()) {
        variables.push(Variable::new(&axis.name, &axis.values[item % axis.values.len()]));
        item /= axis.values.len();
    }
    variables.reverse();
    variables
}

#[cfg(test)]
mod tests {
    use kondor_protocol::v1::{Axis, Row};

    use super::*;

    fn axis(name: &str, values: &[&str]) -> Axis {
        Axis { name: name.into(), values: values.iter().map(|it| it.to_string()).collect() }
    }

    fn every_job(items: &Items) -> Vec<String> {
        (0..job_count(items, 0).unwrap())
            .map(|index| variables(items, index).into_iter().map(|it| it.value).collect())
            .collect()
    }

    #[test]
    fn each_item_is_repeated_before_the_next() {
        let row = |value| Row { variables: vec![Variable::new("x", value)] };
        let items = Items { count: 2, rows: vec![row("a"), row("b")], ..Items::default() };
        assert_eq!(every_job(&items), ["a", "a", "b", "b"]);
    }

    #[test]
    fn the_last_axis_varies_fastest() {
        let axes = vec![axis("x", &["a", "b"]), axis("y", &["1", "2", "3"])];
        let items = Items { count: 1, axes, ..Items::default() };
        assert_eq!(every_job(&items), ["a1", "a2", "a3", "b1", "b2", "b3"]);
    }

    #[test]
    fn a_product_that_overflows_is_refused() {
        let items = Items { count: 1, axes: vec![axis("x", &["a", "b"]); 70], ..Items::default() };
        assert_eq!(job_count(&items, 0), Err(Refusal::TooManyJobs));
    }

    #[test]
    fn an_empty_axis_is_refused() {
        let items = Items { count: 1, axes: vec![axis("x", &[])], ..Items::default() };
        assert_eq!(job_count(&items, 0), Err(Refusal::NoJobs));
    }
}
