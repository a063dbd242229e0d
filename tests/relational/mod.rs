//! Sorting, grouping, looking up and joining, on enough rows for many batches, held against plain versions.

mod groups;
mod joins;

use std::collections::HashMap;

use crate::project::Project;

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
