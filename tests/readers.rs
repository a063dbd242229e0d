//! CSV input and Text input.

use std::io::Write;
use std::process::Stdio;

use crate::project::{Outcome, Project};

fn reading(step: &str, options: &str) -> Project {
    Project::with(&format!("[steps.read]\ntype = '{step}'\n{options}"))
}

fn csv(data: impl AsRef<[u8]>, options: &str) -> Project {
    reading("csv-input", &format!("path = 'in.csv'\n{options}")).file("in.csv", data)
}

fn text(data: impl AsRef<[u8]>, options: &str) -> Project {
    reading("text-input", &format!("path = 'in.csv'\n{options}")).file("in.csv", data)
}

const TOWN_AND_RAIN: &str = "fields = [{ name = 'town' }, { name = 'rain', type = 'integer' }]";

#[test]
fn with_no_fields_every_column_is_text_under_a_name_of_its_own() {
    assert_eq!(csv("\u{FEFF}id, ,ID,\r\n  \r\n007,x,y,\r\n\x1A", "").rows("read"), ["id|column_2|ID_1", "007|x|y"]);
}

#[test]
fn fields_go_by_name_below_a_title() {
    let project = csv("sep=;\nRain by town;;\n\nRAIN ;river;Town\n4;Lee;Cork\n", TOWN_AND_RAIN);
    assert_eq!(project.rows("read"), ["town|rain", "Cork|4"]);
    assert!(project.run().succeeded().stderr.contains("title"));
}

#[test]
fn a_missing_column_is_an_error_unless_it_is_optional() {
    csv("town,rainn\nCork,4\n", TOWN_AND_RAIN).run().failed_with(&["in.csv", "rain", "did you mean `rainn`"]);
    let optional = "fields = [{ name = 'town' }, { name = 'rain', optional = true }]";
    assert_eq!(csv("town,river\nCork,Lee\n", optional).rows("read"), ["town|rain", "Cork|"]);
}

#[test]
fn another_separator_is_named() {
    for fields in ["", TOWN_AND_RAIN] {
        csv("town;rain\nCork;4\n", fields).run().failed_with(&["in.csv", "separator = \";\""]);
    }
}

#[test]
fn a_bad_value_far_down_names_its_line_though_nothing_reads_the_field() {
    let rows = "\"Cork\nIreland\",4\n".repeat(100_000);
    let project = csv(format!("town,rain\n{rows}Bern,much\n{rows}"), TOWN_AND_RAIN);
    project.run().failed_with(&["in.csv", "200002", "rain", "much"]);
}

#[test]
fn a_value_past_the_last_column_rejects_its_row() {
    let data = "town,rain\nCork,4,\nBern,1,5\n";
    csv(data, TOWN_AND_RAIN).run().failed_with(&["in.csv", "column 3", "drop-extra-values"]);
    assert_eq!(csv(data, "drop-extra-values = true").rows("read"), ["town|rain", "Cork|4", "Bern|1"]);
}

#[test]
fn a_long_row_needs_a_higher_limit() {
    let data = format!("town,rain\n\"{}\",4\nBern,5\n", "x\n".repeat(1 << 20));
    let rain = "fields = [{ name = 'rain' }]";
    csv(&data, &format!("{rain}\nmax-row-mib = 1")).run().failed_with(&["in.csv", "1 MiB", "max-row-mib"]);
    assert_eq!(csv(&data, rain).rows("read"), ["rain", "4", "5"]);
}

#[test]
fn standard_input_is_read() {
    let write = "[steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = 'out.csv'";
    let project = reading("csv-input", &format!("path = '-'\n{TOWN_AND_RAIN}\n{write}"));
    let mut run = project.command(&["run", "p.toml"]).stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let data = format!("town,rain\n{}", "Cork,4\n".repeat(50_000));
    run.stdin.take().unwrap().write_all(data.as_bytes()).unwrap();
    assert!(run.wait().unwrap().success());
    assert_eq!(project.read("out.csv"), data);
    Outcome::of(&mut reading("csv-input", "path = '-'").command(&["run", "p.toml"])).failed_with(&["`fields`"]);
}

#[test]
fn rows_are_numbered_through_the_files_that_match() {
    let options = "files = [{ path = 'in', pattern = '.*\\.csv', exclude = 'old.*', subfolders = true }]\nlimit = 3\n\
                   add = [{ name = 'n', value = 'row-number' }, { name = 'm', value = 'row-number-in-file' }]";
    let project = reading("text-input", options).file("in/a.csv", "x\n1\n2\n").file("in/old.csv", "x\n0\n");
    assert_eq!(project.file("in/sub/b.csv", "x\n3\n4\n").rows("read"), ["x|n|m", "1|1|1", "2|2|2", "3|3|1"]);
    reading("csv-input", "path = '*.tsv'").run().failed_with(&["no file", "tsv"]);
}

#[test]
fn nulls_are_named_filled_and_repeated() {
    let fields =
        "fields = [{ name = 'a', null-if = 'N/É', repeat = true }, { name = 'b', if-empty = 'none', trim = 'both' }]";
    assert_eq!(text("a,b\nx, y \nn/é ,\n", fields).rows("read"), ["a|b", "x|y", "x|none"]);
}

#[test]
fn filters_at_a_position_ignore_case() {
    let filters = "filters = [{ text = 'é', position = 1, action = 'keep' }, { text = 'x' }, { text = 'end', position = 0, action = 'stop' }]";
    assert_eq!(text("a\nöÉ\nöéx\néa\nbéX\nEND\nbé\n", filters).rows("read"), ["a", "öÉ", "béX"]);
}

#[test]
fn a_header_of_too_many_columns_is_refused() {
    csv(",".repeat(1_000_000), "").run().failed_with(&["in.csv", "65536 columns"]);
}

#[test]
fn bad_values_can_become_null_or_skip_their_rows() {
    let data = "town,rain\nCork,much\nBern,5\n";
    let counted = format!("{TOWN_AND_RAIN}\nbad-values = 'null'\nadd = [{{ name = 'bad', value = 'error-fields' }}]");
    assert_eq!(text(data, &counted).rows("read"), ["town|rain|bad", "Cork||rain", "Bern|5|"]);
    assert_eq!(text(data, &format!("{TOWN_AND_RAIN}\nbad-values = 'skip'")).rows("read"), ["town|rain", "Bern|5"]);
}

#[test]
fn lines_of_prose_are_rows_whatever_quotes_they_hold() {
    let options = "layout = 'lines'\nheader = false\nfields = [{ name = 'line' }]";
    let rows = text("\"Stop,\" she said\n\"and then.\nplain, or not\n", options).rows("read");
    assert_eq!(rows, ["line", "Stop,", "and then", "plain"]);
}

#[test]
fn a_fixed_field_must_not_cut_a_character() {
    let fields = "header = false\nfields = [{ name = 'a', length = 2 }, { name = 'b', length = 2 }]";
    assert_eq!(text("aébc\n", &format!("layout = 'fixed'\n{fields}")).rows("read"), ["a|b", "aé|bc"]);
    text("aébc\n", &format!("layout = 'fixed-bytes'\n{fields}")).run().failed_with(&["cuts a character"]);
}

#[test]
fn a_pattern_for_file_names_may_look_ahead() {
    let step = "[steps.read]\ntype = 'text-input'\nfiles = [{ path = '.', pattern = '(?!old).*csv' }]";
    let project = Project::with(step).file("new.csv", "n\n1\n").file("old.csv", "n\n2\n");
    assert_eq!(project.rows("read"), ["n", "1"]);
}

#[test]
fn the_single_filter_of_an_early_kettle_file_drops_lines() {
    let file = "<transformation><step>
          <name>read</name><type>TextFileInput</type><GUI><draw>Y</draw></GUI><file><name>in.txt</name></file>
          <filter>Y</filter><filter_position>0</filter_position><filter_string>#</filter_string>
          <fields><field><name>line</name></field></fields>
        </step></transformation>";
    let project = Project::new().file("x.ktr", file).file("in.txt", "# remark\ntea\n");
    assert_eq!(project.samovar(&["preview", "x.ktr", "read", "--plain"]).succeeded().stdout, "line\ntea\n");
}

#[test]
fn a_boolean_in_a_file_must_mean_true_or_false() {
    let reading = |options: &str, data: &str| {
        let fields = format!("fields = [{{ name = 'paid', type = 'boolean'{options} }}]");
        Project::with(&format!("[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\n{fields}")).file("in.csv", data)
    };
    assert_eq!(reading("", "paid,n\nT,1\nno,2\n,3\n Yes,4\n").rows("read"), ["paid", "Y", "N", "", "Y"]);
    reading("", "paid\nT\nmaybe\n").run().failed_with(&["line 3", "`paid`", "maybe"]);
    assert_eq!(reading(", lenient-booleans = true", "paid\nT\nmaybe\nY\n").rows("read"), ["paid", "N", "N", "Y"]);
}

#[test]
fn a_date_in_a_file_must_end_where_its_mask_does() {
    let reading = |text: &str, options: &str| {
        let field = format!("{{ name = 'at', type = 'date', mask = 'yyyy-MM-dd HH:mm'{options} }}");
        csv(format!("at\n{text}\n"), &format!("fields = [{field}]"))
    };
    reading("2024-03-01 02:00 PM", "").run().failed_with(&["line 2", "`PM` is left over", "`ignore-after-date`"]);
    reading("2024-3-1 2:00+05:00 ", ", trim = 'both'").run().failed_with(&["`+05:00` is left over"]);
    assert_eq!(reading("2024-03-01 02:00  ", "").rows("read"), ["at", "2024-03-01 02:00"]);
    assert_eq!(reading("2024-03-01 02:00:59", ", ignore-after-date = true").rows("read"), ["at", "2024-03-01 02:00"]);
}

#[test]
fn a_kettle_file_cuts_a_time_off_with_a_short_mask() {
    let file = "<transformation><step>
          <name>read</name><type>TextFileInput</type><GUI><draw>Y</draw></GUI><file><name>in.txt</name></file>
          <fields><field><name>day</name><type>Date</type><format>yyyy-MM-dd</format></field></fields>
        </step></transformation>";
    let project = Project::new().file("x.ktr", file).file("in.txt", "2024-03-01 14:00\n");
    assert_eq!(project.samovar(&["preview", "x.ktr", "read", "--plain"]).succeeded().stdout, "day\n2024-03-01\n");
}

#[test]
fn a_number_with_an_unknown_symbol_between_its_digits_points_to_grouping() {
    let reading = |options: &str| {
        csv("price\n\"1.234,50\"\n", &format!("fields = [{{ name = 'price', type = 'number'{options} }}]"))
    };
    reading("").run().failed_with(&["`decimal` and `grouping`"]);
    reading(", decimal = ','").run().failed_with(&[r#"`grouping = "."`"#]);
    reading(", decimal = ',', grouping = '.', mask = '0.00'").run().failed_with(&["a `mask` with groups"]);
    assert_eq!(reading(", decimal = ',', grouping = '.'").rows("read"), ["price", "1234,5"]);
}

#[test]
fn each_page_of_a_report_has_its_header_and_footer() {
    let report = "STOCK\ntown,rain\nOslo,1\n# checked\nRome,2\npage 1\n\x0ctown,rain\nBern,x\n";
    let options = format!(
        "{TOWN_AND_RAIN}\npages = {{ rows = 2, lines-before = 1 }}\nfooter-lines = 1\nfilters = [{{ text = '#', position = 0 }}]"
    );
    assert_eq!(text(report.replace('x', "3"), &options).rows("read"), ["town|rain", "Oslo|1", "Rome|2", "Bern|3"]);
    text(report, &options).run().failed_with(&["in.csv, line 8"]);
}

#[test]
fn wrapped_rows_are_joined_whatever_ends_their_lines() {
    for line_end in ["\n", "\r\n", "\r"] {
        let data = "town,rain\nOs\nlo,1\nRome\n,2\nTotal,3\n\x1a".replace('\n', line_end);
        assert_eq!(text(data, "wraps = 1\nfooter-lines = 1").rows("read"), ["town|rain", "Oslo|1", "Rome|2"]);
    }
}

#[test]
fn bad_lines_and_missing_files_are_noted_and_bad_files_passed_over() {
    let options = format!(
        "{TOWN_AND_RAIN}\nbad-values = 'skip'\nskip-bad-files = true\n\
         files = [{{ path = 'gone.csv', optional = true }}, {{ path = 'broken.zip' }}]\n\
         bad-lines = {{ folder = 'notes', extension = 'line' }}\nmissing-files = {{ folder = 'notes' }}"
    );
    let data = format!("town,rain\nOslo,x\n{}Bern,y\n", "Rome,2\n".repeat(50_000));
    let project = text(data, &options).file("broken.zip", "PK\x03\x04");
    assert_eq!(project.rows("read").len(), 50_001);
    assert!(!project.path("notes").exists(), "a preview writes nothing");
    assert!(project.run().succeeded().stderr.contains("broken.zip"));
    let notes = std::fs::read_dir(project.path("notes")).unwrap();
    let mut notes: Vec<_> = notes.map(|note| std::fs::read_to_string(note.unwrap().path()).unwrap()).collect();
    notes.sort();
    assert_eq!(notes, ["2\n50003\n", "The file is missing.\n"]);
}

#[test]
fn a_packed_file_may_unpack_only_so_far() {
    for name in ["out.csv.gz", "out.csv.zip"] {
        let writing = format!("[steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = '{name}'");
        let project = csv(format!("town\n{}", "Bodø\n".repeat(400_000)), &writing);
        project.run().succeeded();
        let packed = std::fs::read(project.path(name)).unwrap();
        assert_eq!(csv(&packed, "").rows("read").len(), 400_001);
        csv(&packed, "max-unpacked-mib = 1").run().failed_with(&["more than 1 MiB", "max-unpacked-mib"]);
    }
}

#[test]
fn dos_code_pages_are_read() {
    for (encoding, town) in [("IBM437", "¢ü"), ("Cp850", "øü"), ("IBM866", "ЫБ")] {
        assert_eq!(csv(b"town\r\n\x9b\x81\r\n\x1a", &format!("encoding = '{encoding}'")).rows("read"), ["town", town]);
    }
}
