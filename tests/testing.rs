//! `samovar test`.

use insta::assert_snapshot;

use crate::migration::{chain, connection, loader, reader};
use crate::project::{Outcome, Project};

/// None of what it names exists, and its password is not set.
const ORDERS: &str = r#"
connections.db = { url = "postgres://etl@127.0.0.1:1/shop", password = { env = "NO_SUCH_PASSWORD" } }
params.least = 10
[steps]
first = { type = "execute-sql", connection = "db", sql = "DELETE FROM totals" }
orders = { type = "table-input", connection = "db", sql = "SELECT * FROM orders" }
large = { type = "filter", from = "orders", condition = 'price >= parse_float(param("least"))' }
names = { type = "database-lookup", from = "large.true", connection = "db", table = "people", keys = ["id"], fields = ["name"] }
load = { type = "table-output", from = "names", connection = "db", table = "totals" }
small = { type = "text-output", from = "large.false", path = "small.csv" }
"#;

const GIVEN: &str = "
given.orders = '''
| id: integer | price: number | day: date  |
| 1           | 12.50         | 2024-03-05 |
| 2           | 3             |            |
| 3           | 99            | 2024-03-06 14:30:00.5 |
'''
";

fn orders(test: &str) -> Project {
    Project::with(ORDERS).file("p.test.toml", format!("# Orders.\n\n[[tests]]\nname = 'a <test>'\n{GIVEN}{test}\n"))
}

#[track_caller]
fn failure(project: &Project) -> String {
    project.samovar(&["test"]).failed_with(&[]).stdout
}

#[test]
fn rows_and_answers_stand_in_for_a_database() {
    let project = orders(
        r#"answers.names = """
           id | name
           1  | "A | B"
           1  | Ann"""
           expect.load = """
           name    | price | day
           "A | B" | 12.5  | 2024-03-05T00:00
           Ann     | 12.5  | 2024/03/05
                   | 99.0  | 2024-03-06 14:30:00.500"""
           expect.small = "id\n2""#,
    );
    assert_eq!(project.samovar(&["test", "p.toml"]).succeeded().stdout, "passed  p.test.toml: a <test>\n\n1 passed\n");
    assert_eq!(project.listing(), ["p.test.toml", "p.toml"]);
    project.samovar(&["run", "p.test.toml"]).failed_with(&["samovar test"]);
}

#[test]
fn a_difference_is_shown_and_update_writes_it_in() {
    let project =
        orders("params.least = 50\nexpect.small = '''id | price\n2 | 3\n4 | 1''' # Cheap.\nexpect.'large.true' = ''");
    assert_snapshot!(failure(&project));
    assert!(project.samovar(&["test", "--update"]).succeeded().stdout.ends_with("1 updated\n"));
    assert_snapshot!(project.read("p.test.toml"));
    project.samovar(&["test"]).succeeded();
}

#[test]
fn order_counts_unless_the_test_says_otherwise() {
    let expect = r#"expect."large.true" = "id\n3\n1""#;
    assert!(failure(&orders(expect)).contains("differ"));
    orders(&format!("any-order = true\n{expect}")).samovar(&["test"]).succeeded();
}

#[test]
fn a_mistake_in_a_test_is_shown_where_it_stands() {
    let mistakes = [
        ("expect.load = 'id'", "`names` cannot run: the step reads a database"),
        ("expect.smal = 'id'", "did you mean `small`?"),
        ("expect.small = 'prize'", "did you mean `price`?"),
        ("expect.small = \"price\\n1,5\"", "in row 1, this is no Number"),
        ("expect.small = \"id\\n1 | 2\"", "2 values for 1 columns"),
        ("expect.small = 'id'\ngiven.order = 'id'", "did you mean `orders`?"),
        ("expect.'large.errors' = 'id'", "no hop takes this output"),
        ("expects.small = 'id'", "did you mean `expect`?"),
        ("", "either `expect` or `fails`"),
    ];
    for (test, message) in mistakes {
        let shown = failure(&orders(test));
        assert!(shown.contains(message) && shown.contains("--> p.test.toml:") && shown.contains("1 broken"), "{shown}");
    }
    Project::new().samovar(&["test"]).failed_with(&["no test was found"]);
}

#[test]
fn a_test_can_ask_for_a_failure() {
    let abort = "stop = { type = 'abort', from = 'large.false', message = 'too cheap' }";
    let with_abort = |test| orders(test).file("p.toml", format!("{ORDERS}{abort}"));
    with_abort("fails = 'too cheap'").samovar(&["test"]).succeeded();
    assert!(failure(&with_abort("fails = 'too dear'")).contains("too cheap"));
    assert!(failure(&with_abort("expect.small = \"id\\n2\"")).contains("too cheap"));
    assert!(failure(&with_abort("fails = 'too cheap'\nparams.least = 0")).contains("the run succeeded"));
}

#[test]
fn a_real_file_is_never_read() {
    let readers = [
        "path = 'in.csv'",
        "path = 'in.csv'\nfields = ['n']",
        "files = [{ path = '.', pattern = 'in.*' }]\nfields = ['n']",
    ];
    for options in readers {
        let test = "[[tests]]\nname = 't'\nexpect.read = \"n\\n1\"";
        let project = Project::with(&format!("[steps.read]\ntype = 'csv-input'\n{options}"));
        let shown = failure(&project.file("in.csv", "n\n1\n").file("p.test.toml", test));
        assert!(shown.contains("a test touches nothing real"), "{shown}");
    }
}

#[test]
fn a_kettle_file_needs_no_driver_and_no_path_map() {
    let oracle = connection("ORACLE", "<server>127.0.0.1</server><port>1</port><database>x</database>");
    let tests = r#"
        [[tests]]
        name = "rows"
        given.read = "tea\nAssam"
        expect.load = "tea\nAssam"
        [[tests]]
        name = "a file"
        files."teas.csv" = "tea\nSencha"
        expect.load = "tea\nSencha""#;
    let pipeline = chain(&oracle, &[reader(r"C:\etl\teas.csv"), loader("teas")]);
    let project = Project::new().file("etl/load.ktr", pipeline).file("etl/load.test.toml", tests);
    assert!(project.samovar(&["test"]).succeeded().stdout.ends_with("2 passed\n"));
    assert!(project.samovar(&["test", "--filter", "file"]).succeeded().stdout.ends_with("1 passed\n"));
}

#[test]
fn the_junit_report_is_xml_whatever_the_rows_hold() {
    let project = orders(r#"expect.small = "id\n7""#).file("q.test.toml", "tests = '\u{ffff}]]>'");
    project.samovar(&["test", "--junit", "out.xml"]).failed_with(&[]);
    let script = "import xml.etree.ElementTree as x; r = x.parse('out.xml').getroot(); c = r.find('*/testcase')\n\
                  print(r.get('tests'), r.get('failures'), r.get('errors'), c.get('name'), c[0].text.splitlines()[-1])";
    assert_eq!(
        Outcome::of(project.program("python3").args(["-c", script])).succeeded().stdout,
        "2 1 1 a <test> + | 2  |\n"
    );
}

#[test]
fn a_wildcard_finds_the_files_of_a_test_and_no_others() {
    let tests = r#"
        [[tests]]
        name = "two of four"
        files."in/orders-2.csv" = "tea\nSencha"
        files."orders-1.csv" = "tea\nAssam"
        files."old/orders-3.csv" = "tea\nOolong"
        files."stock.csv" = "tea\nMate"
        expect.read = "tea\nAssam\nSencha"
        [[tests]]
        name = "none"
        files."stock.csv" = "tea\nMate"
        expect.read = "tea""#;
    let project = Project::with("steps.read = { type = 'csv-input', path = 'in/orders-*.csv' }");
    let project = project.file("p.test.toml", tests).file("in/orders-0.csv", "tea\nreal");
    project.samovar(&["test", "--filter", "two"]).succeeded();
    let none = project.samovar(&["test", "--filter", "none"]).failed_with(&[]);
    assert!(none.stdout.contains("matches `orders-*.csv`"), "{none:?}");
}
