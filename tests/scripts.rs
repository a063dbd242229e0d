//! The script step as its users meet it. The language itself is tested in `samovar-expr`.

use crate::project::{Project, numbers};

/// The step `it` with this script, after rows with the Integer `n`.
fn script(script: &str, values: impl IntoIterator<Item = i64>) -> Project {
    let rows = "[steps.rows]\ntype = 'csv-input'\npath = 'n.csv'\nfields = [{ name = 'n', type = 'integer' }]";
    let step = format!("[steps.it]\ntype = 'script'\nfrom = 'rows'\nscript = '''{script}'''");
    Project::with(&format!("[params]\nunit = 'kg'\n{rows}\n{step}")).file("n.csv", numbers(values))
}

#[test]
fn a_script_makes_fields_skips_rows_and_reads_parameters() {
    let project = script(r#"if n % 2 == 0 { skip(); } let weight = `${n * 10} ${param("unit")}`;"#, 1..=3);
    assert_eq!(project.rows("it"), ["n|weight", "1|10 kg", "3|30 kg"]);
}

#[test]
fn a_failed_row_shows_its_place_its_value_and_the_line_of_the_script() {
    script("let share = 100 / n;", [4, 0]).run().failed_with(&["division by zero", "n.csv", "`n`", "100 / n"]);
}

#[test]
fn check_finds_a_misspelt_name() {
    script("let a = n.to_strng();", [1]).samovar(&["check", "p.toml"]).failed_with(&["did you mean `to_string`?"]);
}

#[test]
fn check_says_why_a_script_is_interpreted() {
    let outcome = script("let a = [n].len();", [1]).samovar(&["check", "p.toml"]).succeeded();
    assert!(format!("{}{}", outcome.stdout, outcome.stderr).contains("because of an array in line 1"));
}
