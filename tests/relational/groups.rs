//! Sorts, groups and duplicates.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::*;
use crate::project::Outcome;

const SORT: &str =
    "type = 'sort'\nfrom = 'read'\nby = [{ field = 'customer' }, { field = 'units', descending = true }]\n";

#[test]
fn a_sort_is_stable_and_can_keep_the_first_of_each_key() {
    let mut orders = orders(120_000, 9_000);
    let (all, unique) = (project(&orders, SORT), project(&orders, &format!("{SORT}unique = true")));
    orders.sort_by_cached_key(|order| (order.customer.clone(), Reverse(order.units)));
    assert_rows(&written(&all), orders.iter().map(line));
    orders.dedup_by_key(|order| (order.customer.clone(), order.units));
    assert_rows(&written(&unique), orders.iter().map(line));
}

#[test]
fn a_temporary_folder_that_cannot_be_written_is_named() {
    let project = project(&orders(60_000, 100), SORT).file("blocked", "");
    let mut command = project.command(&["run", "p.toml", "--memory", "300KiB"]);
    Outcome::of(command.env("TMPDIR", project.path("blocked"))).failed_with(&["work", "blocked"]);
    assert_eq!(project.listing(), ["blocked", "in.csv", "p.toml"]);
}

const AGGREGATES: &str = "
    from = 'read'
    by = ['customer']
    aggregates = [
        { name = 'rows', function = 'count' },
        { name = 'total', function = 'sum', field = 'units' },
        { name = 'least', function = 'min', field = 'units' },
        { name = 'first', function = 'first', field = 'id' },
        { name = 'last', function = 'last', field = 'id' },
        { name = 'kinds', function = 'count-distinct', field = 'units' },
        { name = 'middle', function = 'median', field = 'units' },
        { name = 'all', function = 'concat', field = 'units', separator = '/' },
    ]
";

fn aggregated(group: Vec<&Order>) -> String {
    let mut units: Vec<i64> = group.iter().map(|order| order.units).collect();
    let all = units.iter().map(i64::to_string).collect::<Vec<_>>().join("/");
    units.sort_unstable();
    let (rows, total, kinds) = (units.len(), units.iter().sum::<i64>(), units.iter().collect::<BTreeSet<_>>().len());
    let middle = (units[(rows - 1) / 2] + units[rows / 2]) as f64 / 2.0;
    let (first, last) = (group[0], group[rows - 1]);
    format!("{},{rows},{total},{},{},{},{kinds},{middle:.1},{all}", first.customer, units[0], first.id, last.id)
}

#[test]
fn group_by_aggregates_runs_across_batches() {
    let orders = sorted(orders(100_000, 3_000));
    let rows = written(&project(&orders, &format!("type = 'group-by'{AGGREGATES}")));
    assert_rows(&rows, groups(&orders).into_iter().map(aggregated));
}

#[test]
fn memory_group_by_gives_few_groups_in_the_order_of_their_first_rows() {
    let orders = orders(80_000, 3_000);
    let rows = written(&project(&orders, &format!("type = 'memory-group-by'{AGGREGATES}")));
    assert_rows(&rows, groups(&orders).into_iter().map(aggregated));
}

#[test]
fn memory_group_by_gives_many_groups_once_each() {
    let orders = orders(80_000, 30_000);
    let mut rows = written(&project(&orders, &format!("type = 'memory-group-by'{AGGREGATES}")));
    rows.sort();
    assert_rows(&rows, groups(&orders).into_iter().map(aggregated).collect::<BTreeSet<_>>());
}

#[test]
fn numbers_are_added_in_order_by_group_by_and_exactly_by_memory_group_by() {
    let sum = |step: &str| {
        let pipeline = format!(
            "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\nfields = [{{ name = 'x', type = 'number' }}]\n\
             [steps.work]\ntype = '{step}'\nfrom = 'read'\naggregates = [{{ name = 'x', function = 'sum', field = 'x' }}]\n\
             [steps.write]\ntype = 'text-output'\nfrom = 'work'\npath = 'out.csv'"
        );
        written(&Project::with(&pipeline).file("in.csv", csv("x", (0..400_000).map(|_| "0.1".to_owned()))))
    };
    let in_order: f64 = (0..400_000).map(|_| 0.1).sum();
    assert_eq!(sum("group-by")[0].parse(), Ok(in_order));
    assert_eq!(sum("memory-group-by"), ["40000.0"]);
}

#[test]
fn only_the_final_sum_of_integers_must_fit() {
    let step = "type = 'memory-group-by'\nfrom = 'read'\naggregates = [
        { name = 'sum', function = 'sum', field = 'units' }, { name = 'mean', function = 'average', field = 'units' }]";
    let of = |units: &[i64]| {
        let orders: Vec<_> = units.iter().map(|&units| Order { id: 0, customer: String::new(), units }).collect();
        project(&orders, step)
    };
    assert_rows(&written(&of(&[i64::MAX, i64::MAX, -i64::MAX, -i64::MAX, -7])), ["-7,-1".to_owned()]);
    of(&[i64::MAX, 1]).run().failed_with(&["units", "does not fit"]);
}

#[test]
fn big_numbers_group_by_value_and_add_exactly() {
    let pipeline = "
        [steps.read]
        type = 'csv-input'
        path = 'in.csv'
        fields = [{ name = 'key', type = 'big-number' }, { name = 'x', type = 'big-number', mask = '0.####################' }]
        [steps.work]
        type = 'memory-group-by'
        from = 'read'
        by = ['key']
        aggregates = [
            { name = 'sum', function = 'sum', field = 'x' },
            { name = 'mean', function = 'average', field = 'x' },
            { name = 'most', function = 'max', field = 'x' },
        ]";
    let rows = "key,x\n1.5,0.1\n2,12345678901234567890.5\n1.50,0.2\n2,0.25\n1.5,0.7\n3,\n";
    let expected = [
        "key|sum|mean|most",
        "1.5|1|0.3333333333333333|0.7",
        "2.0|12345678901234567890.75|6172839450617284000|12345678901234567890.5",
        "3.0|||",
    ];
    assert_eq!(Project::with(pipeline).file("in.csv", rows).rows("work"), expected);
}

#[test]
fn all_rows_wait_for_the_end_of_their_group() {
    let mut orders = sorted(orders(30_000, 500));
    orders.extend((0..120_000).map(|id| Order { id, customer: "Z".into(), units: 1 }));
    let step = "type = 'group-by'\nfrom = 'read'\nby = ['customer']\nall-rows = true\nrow-number = 'n'\naggregates = [
        { name = 'so far', function = 'running-sum', field = 'units' }, { name = 'total', function = 'sum', field = 'units' }]";
    let mut expected = Vec::new();
    for group in groups(&orders) {
        let (mut so_far, total) = (0, group.iter().map(|order| order.units).sum::<i64>());
        for (order, number) in group.iter().zip(1..) {
            so_far += order.units;
            expected.push(format!("{},{so_far},{total},{number}", line(order)));
        }
    }
    assert_rows(&written(&project(&orders, step)), expected);
}

const UNIQUE: &str = "type = 'unique'\nfrom = 'read'\nby = [{ field = 'customer' }]\n";

#[test]
fn unique_keeps_and_counts_the_first_row_of_each_run() {
    let orders = sorted(orders(100_000, 20_000));
    assert_rows(&written(&project(&orders, UNIQUE)), groups(&orders).iter().map(|group| line(group[0])));
    let counted = groups(&orders).into_iter().map(|group| format!("{},{}", line(group[0]), group.len()));
    assert_rows(&written(&project(&orders, &format!("{UNIQUE}count = 'rows'"))), counted);
}

#[test]
fn a_key_that_comes_back_is_found_with_any_budget() {
    let distinct: Vec<_> = (1..60_000).map(|id| Order { id, customer: customer(id), units: 1 }).collect();
    assert_eq!(written(&project(&distinct, UNIQUE)).len(), distinct.len());
    for mut orders in [distinct.clone(), sorted(distinct)] {
        orders.extend([31, 32].map(|id| Order { id, customer: customer(id), units: 1 }));
        for memory in ["1GiB", "300KiB"] {
            project(&orders, UNIQUE)
                .samovar(&["run", "p.toml", "--memory", memory])
                .failed_with(&["comes back", "C31"]);
        }
    }
}

#[test]
fn the_denormaliser_fills_fields_from_runs_across_batches() {
    let orders = sorted(orders(100_000, 300));
    let step = "type = 'row-denormaliser'\nfrom = 'read'\nby = ['customer']\nkey = 'units'\nfields = [
        { name = 'last', when = '3', value = 'id' }, { name = 'rows', when = '-4', value = 'id', function = 'count' }]";
    let pivoted = |group: Vec<&Order>| {
        let last = group.iter().rfind(|order| order.units == 3).map(|order| order.id.to_string()).unwrap_or_default();
        format!("{},{last},{}", group[0].customer, group.iter().filter(|order| order.units == -4).count())
    };
    assert_rows(&written(&project(&orders, step)), groups(&orders).into_iter().map(pivoted));
}

#[test]
fn planning_reports_every_fault_of_the_aggregates() {
    let step = "type = 'memory-group-by'\nfrom = 'read'\nby = ['custmer']\naggregates = [{ name = 'a', function = 'sum' },
        { name = 'b', function = 'percentile', field = 'units' }, { name = 'c', function = 'running-sum', field = 'units' }]";
    let words = ["did you mean `customer`", "needs a `field`", "needs a `percent`", "all-rows"];
    project(&[], step).samovar(&["check", "p.toml"]).failed_with(&words);
}

#[test]
fn distinct_keeps_the_first_row_of_each_key_in_any_order() {
    let orders = orders(150_000, 200_000);
    let rows = written(&project(&orders, "type = 'distinct'\nfrom = 'read'\nby = ['customer']"));
    assert_rows(&rows, groups(&orders).iter().map(|group| line(group[0])));
}

#[test]
fn runs_of_a_key_that_returns_can_stand_alone() {
    let orders = orders(50_000, 3);
    let runs = orders.chunk_by(|left, right| left.customer == right.customer);
    let rows = written(&project(&orders, &format!("{UNIQUE}count = 'rows'\nkeys-may-return = true")));
    assert_rows(&rows, runs.clone().map(|run| format!("{},{}", line(&run[0]), run.len())));

    let rows =
        written(&project(&orders, "type = 'fields-change-sequence'\nfrom = 'read'\nby = ['customer']\nname = 'n'"));
    assert_rows(&rows, runs.flat_map(|run| run.iter().zip(1..).map(|(order, n)| format!("{},{n}", line(order)))));
}

#[test]
fn lag_and_lead_reach_across_batches_but_not_groups() {
    let orders = sorted(orders(200_000, 5_000));
    let step = "type = 'analytic-query'\nfrom = 'read'\nby = ['customer']\nfields = [
        { name = 'a', function = 'lag', field = 'id', distance = 2 }, { name = 'b', function = 'lead', field = 'id' },
        { name = 'c', function = 'lead', field = 'id', distance = 30000 }]";
    let mut expected = Vec::new();
    for group in groups(&orders) {
        let id = |at: usize| group.get(at).map(|order| order.id.to_string()).unwrap_or_default();
        let row =
            |at: usize| format!("{},{},{},{}", line(group[at]), id(at.wrapping_sub(2)), id(at + 1), id(at + 30_000));
        expected.extend((0..group.len()).map(row));
    }
    assert_rows(&written(&project(&orders, step)), expected);
}

#[test]
fn the_flattener_joins_rows_of_different_batches() {
    let orders = orders(100_000, 50);
    let rows = written(&project(&orders, "type = 'flattener'\nfrom = 'read'\nfield = 'id'\ninto = ['a', 'b', 'c']"));
    let flat = |three: &[Order]| {
        let ids = [0, 1, 2].map(|at| three.get(at).map(|order| order.id.to_string()).unwrap_or_default());
        let last = &three[three.len() - 1];
        format!("{},{},{}", last.customer, last.units, ids.join(","))
    };
    assert_rows(&rows, orders.chunks(3).map(flat));
}
