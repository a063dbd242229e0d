//! Calculator, Filter rows and Number range, and the functions that they share with scripts.

use crate::project::Project;

/// A step `it` with these options, after the rows of a CSV file whose `fields` are typed.
fn step(fields: &str, rows: &str, options: &str) -> Project {
    let source = format!("[steps.rows]\ntype = 'csv-input'\npath = 'rows.csv'\nfields = [{fields}]");
    Project::with(&format!("{source}\n[steps.it]\nfrom = 'rows'\n{options}")).file("rows.csv", rows)
}

/// A further step `name` that takes the rows of `from`.
fn sink(name: &str, from: &str) -> String {
    format!("\n[steps.{name}]\ntype = 'dummy'\nfrom = '{from}'\n")
}

const INTEGERS: &str = "{ name = 'a', type = 'integer' }, { name = 'b', type = 'integer' }";

#[test]
fn a_failed_calculation_names_its_field_and_shows_no_rhai() {
    let options = "type = 'calculator'\ncalculations = [{ name = 'share', op = 'percent', a = 'a', b = 'b' }]";
    let outcome = step(INTEGERS, "a,b\n1,4\n1,0\n", options).run().failed_with(&["share", "zero", "rows.csv"]);
    assert!(!outcome.stderr.contains("100 *"), "{}", outcome.stderr);
}

#[test]
fn check_reports_each_faulty_calculation_and_none_that_only_follows_one() {
    let options = "type = 'calculator'
        calculations = [
          { name = 'sum', op = 'add', a = 'a', b = 'bb' },
          { name = 'twice', op = 'add', a = 'sum', b = 'sum' },
          { name = 'rate', op = 'constant', a = 'high', type = 'number' },
        ]";
    let outcome = step(INTEGERS, "a,b\n", options).samovar(&["check", "p.toml"]).failed_with(&["bb", "rate", "high"]);
    assert_eq!(outcome.stderr.matches("no such field").count(), 1, "{}", outcome.stderr);
}

#[test]
fn each_row_leaves_a_filter_by_one_output() {
    let sinks = sink("yes", "it") + &sink("no", "it.false") + &sink("bad", "it.errors");
    let project =
        step(INTEGERS, "a,b\n6,2\n1,2\n,2\n1,0\n", &format!("type = 'filter'\ncondition = 'a / b > 1'{sinks}"));
    assert_eq!(project.rows("yes"), ["a|b", "6|2"]);
    assert_eq!(project.rows("no"), ["a|b", "1|2", "|2"]);
    assert!(matches!(&project.rows("bad")[..], [_, row] if row.starts_with("1|0")));
}

#[test]
fn a_failed_rule_names_the_field_and_shows_no_rhai() {
    let fields = "{ name = 'a', type = 'integer' }, { name = 'code' }";
    for (rule, words) in [
        ("{ field = 'a', other-field = 'code' }", ["code", "x7"]),
        ("{ field = 'code', test = 'matches', value = '(x' }", ["regular expression", "(x"]),
    ] {
        let outcome =
            step(fields, "a,code\n7,x7\n", &format!("type = 'filter'\nrule = {rule}")).run().failed_with(&words);
        assert!(!outcome.stderr.contains("code."), "{}", outcome.stderr);
    }
}

#[test]
fn a_rule_may_have_hundreds_of_alternatives() {
    let tests: Vec<_> = (0..400).map(|n| format!("{{ join = 'or', field = 'a', value = '{}' }}", 2 * n)).collect();
    let options = format!("type = 'filter'\nrule.group = [{}]", tests.join(", "));
    assert_eq!(step(INTEGERS, "a,b\n798,1\n7,2\n", &options).rows("it"), ["a|b", "798|1"]);
}

#[test]
fn a_range_reads_text_as_a_number() {
    let options = "type = 'number-range'\nfield = 'n'\ninto = 'size'
        ranges = [{ below = 10, label = 'small' }, { from = 5, label = 'large enough to matter' }]";
    let rows = step("{ name = 'n' }", "n\n4.5\n5\n10\n", options).rows("it");
    assert_eq!(rows, ["n|size", "4.5|small", "5|small,large enough to matter", "10|large enough to matter"]);
    step("{ name = 'n' }", "n\nfew\n", options).run().failed_with(&["few"]);
}

#[test]
fn functions_give_what_their_reference_says() {
    let calls = [
        (r#"text.trim().substring(-4, 3).upper().pad_start(5, "*")"#, "**ÖRL"),
        (r#"text.part(" ", 1) + text.char_at(0) + text.index_of("l", 4)"#, "wörldh9"),
        (r#"text.extract("(\\w)ö", 1) + text.replace_matches("[^l]", "")"#, "wlll"),
        (r#"" 1.234,5 ".parse_number("0,000.0", ",", ".").to_text("0.00")"#, "1234.50"),
        (r#"parse_date("31 janv. 2024", "d MMM yyyy", "fr").add_months(1).to_text("EEEE d", "de")"#, "Donnerstag 29"),
        (r#"years_between(date(2000, 6, 15), parse_date("2020-06-14T12:00"))"#, "19"),
        (r#"round(2.675, 2) + round(25, -1, "half-even") + max(1, 2.5)"#, "25.18"),
        ("text.left(0).md5()", "d41d8cd98f00b204e9800998ecf8427e"),
        (r#""rows.csv".file_crc32() == crc32("text\nhello wörld\n") && "none".file_md5().is_null()"#, "Y"),
    ];
    for (call, expected) in calls {
        let options = format!("type = 'script'\nscript = '''let result = {call};'''");
        let rows = step("{ name = 'text' }", "text\nhello wörld\n", &options).rows("it");
        assert_eq!(rows[1], format!("hello wörld|{expected}"), "{call}");
    }
}

#[test]
fn files_are_found_by_name_or_url_and_missing_ones_give_null() {
    let options = "type = 'calculator'\ncalculations = [{ name = 'crc', op = 'file-crc32', a = 'name' }]";
    let project = step("{ name = 'name' }", "", options).file("digits.txt", "123456789");
    let url = format!("file://{}", project.path("digits.txt").display());
    let rows = project.file("rows.csv", format!("name\ndigits.txt\n{url}\nmissing.txt\n.\n")).rows("it");
    assert_eq!(rows[1..], ["digits.txt|3421780262", &format!("{url}|3421780262"), "missing.txt|", ".|"]);
}

#[test]
fn a_time_is_read_under_the_mask_of_its_row() {
    let fields = "{ name = 'day', type = 'timestamp', mask = 'yyyy-MM-dd' }, { name = 'time' }, { name = 'mask' }";
    let options = "type = 'calculator'
        calculations = [{ name = 'at', op = 'at-time', a = 'day', b = 'time', c = 'mask', mask = 'dd HH:mm' }]";
    let rows = step(fields, "day,time,mask\n2024-05-06,0730,HHmm\n2024-05-06,08:15:00,\n", options).rows("it");
    assert_eq!(rows[1..], ["2024-05-06|0730|HHmm|06 07:30", "2024-05-06|08:15:00||06 08:15"]);
}
