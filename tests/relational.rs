//! Sorting, grouping, looking up and joining, on enough rows for many batches, held against plain versions.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::project::{Outcome, Project};

#[derive(Clone)]
struct Order {
    id: usize,
    customer: String,
    units: i64,
}

const READ: &str = "
    [steps.read]
    type = 'csv-input'
    path = 'in.csv'
    fields = [{ name = 'id', type = 'integer' }, { name = 'customer' }, { name = 'units', type = 'integer' }]
";

fn scatter(number: usize, below: usize) -> usize {
    ((number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 33) as usize % below
}

/// Short and long names, and one that is null.
fn customer(number: usize) -> String {
    match number {
        0 => String::new(),
        _ if number.is_multiple_of(3) => format!("A name that many customers share the start of {number}"),
        _ => format!("C{number}"),
    }
}

/// A fifth of the orders are of one customer.
fn orders(count: usize, customers: usize) -> Vec<Order> {
    let order = |id: usize| Order {
        id,
        customer: customer(if id.is_multiple_of(5) { 7 } else { scatter(id, customers) }),
        units: scatter(id * id, 100) as i64 - 20,
    };
    (0..count).map(order).collect()
}

fn sorted(mut orders: Vec<Order>) -> Vec<Order> {
    orders.sort_by(|left, right| left.customer.cmp(&right.customer));
    orders
}

fn line(order: &Order) -> String {
    format!("{},{},{}", order.id, order.customer, order.units)
}

fn csv(header: &str, lines: impl Iterator<Item = String>) -> String {
    std::iter::once(header.to_owned()).chain(lines).map(|line| line + "\n").collect()
}

/// A project that reads `orders` as `read`, and writes the rows of the step `work`.
fn project(orders: &[Order], work: &str) -> Project {
    let pipeline =
        format!("{READ}[steps.write]\ntype = 'text-output'\nfrom = 'work'\npath = 'out.csv'\n[steps.work]\n{work}");
    Project::with(&pipeline).file("in.csv", csv("id,customer,units", orders.iter().map(line)))
}

/// The written rows, which must be the same on one thread, on many, and with next to no memory.
#[track_caller]
fn written(project: &Project) -> Vec<String> {
    let run = |options: &[&str]| {
        project.samovar(&[&["run", "p.toml"], options].concat()).succeeded();
        project.read("out.csv")
    };
    let rows = run(&["--threads", "1"]);
    assert!(run(&["--threads", "5"]) == rows, "threads change the rows");
    assert!(run(&["--threads", "2", "--memory", "300KiB"]) == rows, "spilling changes the rows");
    rows.lines().skip(1).map(str::to_owned).collect()
}

#[track_caller]
fn assert_rows(rows: &[String], expected: impl IntoIterator<Item = String>) {
    let expected: Vec<String> = expected.into_iter().collect();
    assert_eq!(rows.iter().zip(&expected).find(|(row, expected)| row != expected), None);
    assert_eq!(rows.len(), expected.len());
}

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

/// The orders of each customer, in the order of their first.
fn groups(orders: &[Order]) -> Vec<Vec<&Order>> {
    let (mut numbers, mut groups) = (HashMap::new(), Vec::new());
    for order in orders {
        let number = *numbers.entry(&order.customer).or_insert(groups.len());
        groups.resize_with(groups.len().max(number + 1), Vec::new);
        groups[number].push(order);
    }
    groups
}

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

const OTHER: &str = "\n[steps.other]\ntype = 'csv-input'\npath = 'other.csv'";

#[test]
fn a_lookup_finds_the_last_row_of_a_key_in_small_and_large_tables() {
    for count in [500, 60_000] {
        let note = |row: usize| "n".repeat(if row.is_multiple_of(50) { 300 + row % 400 } else { row % 20 });
        let known: Vec<_> = (0..count).map(|row| (customer(scatter(row, count)), note(row))).collect();
        let step = "type = 'stream-lookup'\nfrom = 'read'\nlookup = 'other'\nkeys = [{ field = 'customer' }]\n\
                    fields = [{ field = 'note', default = '?' }]";
        let orders = orders(40_000, count + 100);
        let other = csv("customer,note", known.iter().map(|(customer, note)| format!("{customer},{note}")));
        let rows = written(&project(&orders, &format!("{step}{OTHER}")).file("other.csv", other));
        let notes: HashMap<_, _> = known.into_iter().collect();
        let found =
            |order: &Order| format!("{},{}", line(order), notes.get(&order.customer).map_or("?", String::as_str));
        assert_rows(&rows, orders.iter().map(found));
    }
}

#[test]
fn a_merge_join_pairs_the_rows_of_keys_that_span_batches() {
    let orders = sorted(orders(60_000, 20_000));
    let mut keys: BTreeMap<String, (Vec<String>, Vec<String>)> = BTreeMap::new();
    orders.iter().for_each(|order| keys.entry(order.customer.clone()).or_default().0.push(line(order)));
    let long_run = keys.iter().find(|(_, (left, _))| left.len() == 2).unwrap().0.clone();
    let others = (0..40_000).map(|row| customer(scatter(row + 9, 25_000))).chain(vec![long_run; 50_000]);
    for (row, name) in others.chain([customer(7)]).enumerate() {
        keys.entry(name.clone()).or_default().1.push(format!("{name},row {row}"));
    }
    let other = csv("name,row", keys.values().flat_map(|(_, right)| right.iter().cloned()));
    let step = "type = 'merge-join'\nleft = 'read'\nright = 'other'\njoin = 'full'\nkeys = [{ left = 'customer', right = 'name' }]";
    let rows = written(&project(&orders, &format!("{step}{OTHER}")).file("other.csv", other));

    let mut expected = Vec::new();
    for (mut left, mut right) in keys.into_values() {
        left.resize(left.len().max(1), ",,".into());
        right.resize(right.len().max(1), ",".into());
        expected.extend(left.iter().flat_map(|left| right.iter().map(move |right| format!("{left},{right}"))));
    }
    assert_rows(&rows, expected);
}

#[test]
fn planning_reports_every_fault_of_the_aggregates() {
    let step = "type = 'memory-group-by'\nfrom = 'read'\nby = ['custmer']\naggregates = [{ name = 'a', function = 'sum' },
        { name = 'b', function = 'percentile', field = 'units' }, { name = 'c', function = 'running-sum', field = 'units' }]";
    let words = ["did you mean `customer`", "needs a `field`", "needs a `percent`", "all-rows"];
    project(&[], step).samovar(&["check", "p.toml"]).failed_with(&words);
}
