//! Lookups, joins and merges.

use std::collections::{BTreeMap, HashSet};

use super::*;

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

/// A project that also reads `others`, with the same fields, as `other`.
fn with_others(orders: &[Order], others: &[Order], work: &str) -> Project {
    let other = READ.replace("steps.read", "steps.other").replace("in.csv", "other.csv");
    project(orders, &format!("{work}\n{other}")).file("other.csv", csv("id,customer,units", others.iter().map(line)))
}

/// Orders with no frequent customer, of whom some are not among those of `orders(_, customers)`.
fn others(count: usize, customers: usize) -> Vec<Order> {
    let order = |id: usize| Order { id, customer: customer(scatter(id * 7, customers * 5 / 4)), units: id as i64 % 3 };
    (0..count).map(order).collect()
}

fn by_customer(orders: &[Order]) -> HashMap<&str, Vec<&Order>> {
    groups(orders).into_iter().map(|group| (&*group[0].customer, group)).collect()
}

#[test]
fn each_kind_of_hash_join_keeps_the_order_and_matches_no_null() {
    for (count, customers) in [(300, 200), (40_000, 25_000)] {
        let (orders, others) = (orders(30_000, customers), others(count, customers));
        let (known, sought) = (by_customer(&others), by_customer(&orders));
        for kind in ["inner", "left", "right", "full", "semi", "anti"] {
            let mut expected = Vec::new();
            for order in &orders {
                match (known.get(&*order.customer).filter(|_| !order.customer.is_empty()), kind) {
                    (Some(_), "semi") | (None, "anti") => expected.push(line(order)),
                    (None, "left" | "full") => expected.push(format!("{},,", line(order))),
                    (None, _) | (_, "anti") => {}
                    (Some(all), _) => {
                        expected.extend(all.iter().map(|it| format!("{},{},{}", line(order), it.id, it.units)))
                    }
                }
            }
            let is_alone = |it: &&Order| it.customer.is_empty() || !sought.contains_key(&*it.customer);
            let alone = others.iter().filter(|_| matches!(kind, "right" | "full")).filter(is_alone);
            expected.extend(alone.map(|it| format!(",{},,{},{}", it.customer, it.id, it.units)));
            let step = format!("type = 'join'\nfrom = 'read'\nright = 'other'\nkeys = ['customer']\njoin = '{kind}'");
            assert_rows(&written(&with_others(&orders, &others, &step)), expected);
        }
    }
}

#[test]
fn a_join_can_refuse_a_second_match() {
    let step = "type = 'join'\nfrom = 'read'\nright = 'other'\nkeys = ['customer']\nat-most-one = true";
    with_others(&orders(1, 1), &orders(6, 1), step).run().failed_with(&["2 right rows", "C7", "line 2"]);
}

#[test]
fn merge_rows_pairs_off_the_rows_of_each_key() {
    let (old, new) = (sorted(others(60_000, 30_000)), sorted(others(70_000, 25_000)));
    let step = "type = 'merge-rows'\nreference = 'read'\ncompare = 'other'\nkeys = ['customer']\nvalues = ['units']\nflag = 'is'";
    let (before, after) = (by_customer(&old), by_customer(&new));
    let mut names: Vec<_> = before.keys().chain(after.keys()).collect::<HashSet<_>>().into_iter().collect();
    names.sort();
    let mut expected = Vec::new();
    for name in names {
        let row = |at: usize| match [&before, &after].map(|side| side.get(name).and_then(|rows| rows.get(at))) {
            [Some(old), Some(new)] if old.units == new.units => Some(line(new) + ",identical"),
            [Some(_), Some(new)] => Some(line(new) + ",changed"),
            [Some(old), None] => Some(line(old) + ",deleted"),
            [None, new] => new.map(|new| line(new) + ",new"),
        };
        expected.extend((0..).map_while(row));
    }
    assert_rows(&written(&with_others(&old, &new, step)), expected);
}

#[test]
fn a_sorted_merge_is_a_stable_sort_and_notices_a_late_fault() {
    let (mut orders, others) = (sorted(orders(70_000, 9_000)), sorted(others(50_000, 9_000)));
    let step = "type = 'sorted-merge'\nfrom = ['read', 'other']\nby = ['customer']";
    let all = sorted([orders.clone(), others.clone()].concat());
    assert_rows(&written(&with_others(&orders, &others, step)), all.iter().map(line));

    orders.push(Order { id: 0, customer: "C1".into(), units: 0 });
    with_others(&orders, &others[..9], step).run().failed_with(&["`read` are not sorted", "C1"]);
}

#[test]
fn join_rows_tries_every_pair_of_inputs_that_outgrow_a_batch() {
    let step = "type = 'join-rows'\nfrom = ['read', 'other']\ncondition = 'id % 3 == units_1'";
    for (orders, others) in [(orders(4, 9), others(70_000, 9)), (orders(70_000, 9), others(4, 9))] {
        let pairs = orders.iter().flat_map(|left| others.iter().map(move |right| (left, right)));
        let expected = pairs.filter(|(left, right)| left.id as i64 % 3 == right.units);
        let rows = written(&with_others(&orders, &others, step));
        assert_rows(&rows, expected.map(|(left, right)| format!("{},{}", line(left), line(right))));
    }
}

#[test]
fn a_multiway_join_gives_each_combination_with_the_first_input_fastest() {
    let (left, right) = (sorted(others(30_000, 20_000)), sorted(others(40_000, 15_000)));
    let step = "type = 'multiway-merge-join'\nfrom = ['read', 'other', 'again']
        keys = [{ fields = ['customer'] }, { fields = ['customer'] }, { fields = ['customer'] }]
        [steps.again]\ntype = 'dummy'\nfrom = 'read'";
    let (known, mut expected) = (by_customer(&right), Vec::new());
    for group in groups(&left) {
        for third in &group {
            for second in known.get(&*third.customer).into_iter().flatten() {
                expected.extend(group.iter().map(|first| [first, second, third].map(|it| line(it)).join(",")));
            }
        }
    }
    assert_rows(&written(&with_others(&left, &right, step)), expected);
}
