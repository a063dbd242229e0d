//! `samovar infer` writes a step that `preview` takes as it is.

use std::fs::File;

use crate::project::{Outcome, Project};

/// The project with what `infer` has written as `p.toml`, and what it said.
fn inferred(project: Project, args: &[&str]) -> (Project, String) {
    let outcome = project.samovar(&[&["infer"], args].concat()).succeeded();
    (project.file("p.toml", outcome.stdout), outcome.stderr)
}

#[test]
fn it_writes_types_and_masks_and_leaves_what_is_open_as_text() {
    let data =
        "Orders\ncode;day;paid;price;note\n00123;01/02/2020;2020-03-01;1.234,50;\"a;b\"\n00456;03/04/2020;NA;7,00;\n";
    let (project, said) = inferred(Project::new().file("orders.csv", data), &["orders.csv"]);
    let expected = r##"format = 1

# From all 2 rows.
# What stands above the header on line 2 is passed over.
[steps.orders]
type = "csv-input"
path = "orders.csv"
separator = ";"
fields = [
  # A number would lose the leading zeros.
  "code",
  # Does the day or the month come first in `day`?
  #   day first (`01/02/2020` is 1 February 2020): type = "date", mask = "dd/MM/yyyy"
  #   month first (`01/02/2020` is 2 January 2020): type = "date", mask = "MM/dd/yyyy"
  "day",
  { name = "paid", type = "date", mask = "yyyy-MM-dd", null-if = "NA" },
  { name = "price", type = "number", mask = "#,##0.00########", decimal = ",", grouping = "." },
  "note",
]
"##;
    assert_eq!(project.read("p.toml"), expected);
    assert!(said.contains("come first in `day`? It stays text"), "{said}");
    assert_eq!(project.rows("orders")[1..], ["00123|01/02/2020|2020-03-01|1.234,50|a;b", "00456|03/04/2020||7,00|"]);
}

#[test]
fn a_mask_does_not_round_the_values_past_the_sample() {
    let project = Project::new().file("n.csv", "n,share\n1.5,12%\n2.5,7%\n1.2345,12.25%\n");
    let (project, _) = inferred(project, &["n.csv", "--rows", "2"]);
    assert_eq!(project.rows("n")[1..], ["1.5|12%", "2.5|7%", "1.2345|12.25%"]);
}

#[test]
fn the_sample_has_a_size() {
    let data = crate::project::numbers((0..50).map(|n| n.to_string()).chain(["oops".into()]));
    let (project, _) = inferred(Project::new().file("n.csv", data), &["n.csv", "--rows", "50"]);
    assert!(project.read("p.toml").contains("integer"));
    let (project, _) = inferred(project, &["n.csv", "--rows", "all"]);
    assert!(project.read("p.toml").contains("`oops` on line 52"));
    assert_eq!(project.rows("n").len(), 52);
}

#[test]
fn lines_above_the_header_and_repeated_names_are_read_right() {
    let data = b"Stock\nMade by:,J\xF8rn\n\npart,n,n\nbolt,1,2\nnut,3,4\n";
    let (project, said) = inferred(Project::new().file("s.txt", data), &["s.txt", "--name", "stock"]);
    assert!(project.read("p.toml").contains("text-input") && said.contains("line 2 is not UTF-8"), "{said}");
    assert_eq!(project.rows("stock"), ["part|n|n_1", "bolt|1|2", "nut|3|4"]);
}

#[test]
fn options_can_be_set_and_the_data_piped_also_through_the_abi() {
    let project = Project::new().file("d", "a b\n1 2\n");
    let mut command = project.command(&["infer", "-", "--set", "separator= "]);
    command.env("SAMOVAR_FORCE_ABI", "1").stdin(File::open(project.path("d")).unwrap());
    let toml = Outcome::of(&mut command).succeeded().stdout;
    assert!(toml.contains("path = \"-\"") && toml.contains(r#"{ name = "b", type = "integer" }"#), "{toml}");
    assert_eq!(project.samovar(&["infer", "d", "--set", "seperator=;"]).code, Some(2));
}

#[test]
fn what_holds_no_rows_of_text_is_refused() {
    let project = Project::new().file("empty.csv", "\n").file("image.png", [0, 1, 2, 3, 4].repeat(9));
    project.samovar(&["infer", "empty.csv"]).failed_with(&["empty.csv is empty"]);
    project.samovar(&["infer", "image.png"]).failed_with(&["not a text file"]);
    project.samovar(&["infer", "gone.csv"]).failed_with(&["gone.csv"]);
}
