//! Writing workbooks.

use crate::project::{Project, numbers};

const SOURCE: &str = "[steps.read]\ntype = 'csv-input'\npath = 'n.csv'\n";

fn writer(name: &str, options: &str) -> String {
    format!("[steps.{name}]\ntype = 'excel-output'\nfrom = 'read'\n{options}\n")
}

fn sheet_of(project: Project, path: &str, sheet: &str) -> (Vec<String>, Project) {
    let reader = format!("[steps.back]\ntype = 'excel-input'\npath = '{path}'\nsheets = ['{sheet}']\nfields = ['n']");
    let project = project.file("p.toml", reader);
    (project.rows("back"), project)
}

#[test]
fn two_steps_write_two_sheets_of_one_workbook() {
    for path in ["book.xlsx", "book.xls"] {
        let sheet = |name| writer(name, &format!("path = '{path}'\nsheet = '{name}'\nif-file-exists = 'update'"));
        let project = Project::with(&[SOURCE, &sheet("a"), &sheet("b")].concat()).file("n.csv", numbers(1..3));
        project.run().succeeded();
        let (first, project) = sheet_of(project, path, "a");
        assert_eq!(first, ["n", "1", "2"]);
        assert_eq!(sheet_of(project, path, "b").0, first);
    }
}

#[test]
fn rows_are_split_among_files() {
    let pipeline = [SOURCE, &writer("write", "path = 'part.xlsx'\nrows-per-file = 2")].concat();
    let project = Project::with(&pipeline).file("n.csv", numbers(1..5));
    project.run().succeeded();
    assert_eq!(project.listing(), ["n.csv", "p.toml", "part_0.xlsx", "part_1.xlsx"]);
    assert_eq!(sheet_of(project, "part_1.xlsx", "Sheet1").0, ["n", "3", "4"]);
}
