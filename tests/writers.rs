//! Text output, XML output and Table output.

use std::fs;
use std::io::Read;

use crate::project::Project;

/// A project in which the step `write`, with these options, takes the rows of `data`.
fn writing(data: &str, declared: &str, options: &str) -> Project {
    let pipeline = format!(
        "[connections.db]\nurl = 'sqlite:out.db'\n\
         [steps.read]\ntype = 'csv-input'\npath = 'in.csv'\n{declared}\n\
         [steps.write]\nfrom = 'read'\n{options}"
    );
    Project::with(&pipeline).file("in.csv", data)
}

fn text_output(data: &str, options: &str) -> Project {
    writing(data, "", &format!("type = 'text-output'\n{options}"))
}

fn table_output(data: &str, options: &str) -> Project {
    writing(data, "", &format!("type = 'table-output'\nconnection = 'db'\ntable = 't'\n{options}"))
}

const KEEP_REJECTS: &str =
    "\n[steps.bad]\ntype = 'text-output'\nfrom = 'write.errors'\npath = 'bad.csv'\nfields = ['a']";

/// Enough rows for many batches.
fn many_rows() -> String {
    (0..120_000).fold("a,b\n".to_owned(), |rows, row| rows + &format!("{},\"text, {row}\"\n", row % 300))
}

fn database(project: &Project) -> rusqlite::Connection {
    rusqlite::Connection::open(project.path("out.db")).unwrap()
}

fn stored(project: &Project, query: &str) -> Vec<String> {
    database(project).prepare(query).unwrap().query_map((), |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn the_default_csv_is_what_was_read_on_any_count_of_threads() {
    let data = many_rows() + ",\"say \"\"hi\"\"\r\nand go\"\n";
    let project = text_output(&data, "path = 'out.csv'");
    for threads in ["1", "8"] {
        project.samovar(&["run", "p.toml", "--threads", threads]).succeeded();
        assert!(project.read("out.csv") == data);
    }
}

#[test]
fn numbers_with_no_mask_keep_all_digits() {
    let data = "a,b\n0.000000000000125,1.123456789012345678901234567890\n";
    let declared = "fields = [{ name = 'a', type = 'number' }, { name = 'b', type = 'big-number' }]";
    let project = writing(data, declared, "type = 'text-output'\npath = '-'");
    assert_eq!(project.run().succeeded().stdout, data);
}

#[test]
fn no_rows_leave_a_header_and_appending_adds_no_second() {
    let project = text_output("a,b\n", "path = 'out.csv'\nappend = true\nencoding = 'UTF-16'");
    project.run().succeeded();
    let project = project.file("in.csv", "a,b\n1,é\n");
    project.run().succeeded();
    let expected: Vec<u8> = "\u{FEFF}a,b\n1,é\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
    assert_eq!(fs::read(project.path("out.csv")).unwrap(), expected);
}

#[test]
fn a_compressed_file_is_one_gzip_stream() {
    let data = many_rows();
    let project = text_output(&data, "path = 'out.csv.gz'");
    project.run().succeeded();
    let mut text = String::new();
    flate2::read::GzDecoder::new(fs::File::open(project.path("out.csv.gz")).unwrap())
        .read_to_string(&mut text)
        .unwrap();
    assert!(text == data);
}

#[test]
fn rows_can_name_more_files_than_stay_open() {
    let project = text_output(&many_rows(), "path-field = 'a'\nextension = 'txt'\nfields = ['b']");
    project.run().succeeded();
    let expected = (7..120_000).step_by(300).fold("b\n".to_owned(), |rows, row| rows + &format!("\"text, {row}\"\n"));
    assert_eq!(project.read("7.txt"), expected);
}

#[test]
fn a_rejected_row_is_neither_written_nor_counted() {
    let options = "path = 'out.csv'\nencoding = 'US-ASCII'\nrows-per-file = 2";
    let project = text_output("a\nx\né\ny\nz\n", &format!("{options}{KEEP_REJECTS}"));
    project.run().succeeded();
    assert_eq!(["out_0.csv", "out_1.csv", "bad.csv"].map(|name| project.read(name)), ["a\nx\ny\n", "a\nz\n", "a\né\n"]);
}

#[test]
fn two_steps_that_append_to_one_file_take_turns() {
    let options = "path = 'out.csv'\nappend = true";
    let data = many_rows();
    let project =
        text_output(&data, &format!("{options}\n[steps.again]\ntype = 'text-output'\nfrom = 'read'\n{options}"));
    project.run().succeeded();
    assert!(project.read("out.csv") == format!("{data}{}", &data["a,b\n".len()..]));
}

#[test]
fn xml_refuses_names_when_planning_and_characters_by_the_row() {
    let xml = "type = 'xml-output'\npath = 'out.xml'";
    let project = writing("first name\nAda\n", "", &format!("{xml}\nroot = '1st'"));
    project.samovar(&["check", "p.toml"]).failed_with(&["`first name` is no XML name", "`1st` is no XML name"]);

    let options = "encoding = 'ISO-8859-1'\nfields = ['a', { name = 'b', attribute = true }]";
    let project = writing("a,b\nbell\x07,\n<猫>,\"\"\"\n\"\nx,\n", "", &format!("{xml}\n{options}{KEEP_REJECTS}"));
    project.run().succeeded();
    let rows = "<Row b=\"&quot;&#10;\"><a>&lt;&#29483;&gt;</a></Row>\n<Row><a>x</a></Row>\n";
    assert_eq!(
        project.read("out.xml"),
        format!("<?xml version=\"1.0\" encoding=\"ISO-8859-1\"?>\n<Rows>\n{rows}</Rows>\n")
    );
    assert_eq!(project.read("bad.csv"), "a\nbell\x07\n");
}

#[test]
fn a_missing_table_points_to_the_command_that_makes_it() {
    let project = table_output("\"a\"\"; drop\"\nit's\n", "");
    project.samovar(&["check", "p.toml"]).succeeded();
    project.run().failed_with(&["no table `t`", "samovar sql"]);
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);

    project.samovar(&["sql", "p.toml", "--execute"]).succeeded();
    project.run().succeeded();
    assert_eq!(stored(&project, "SELECT \"a\"\"; drop\" FROM t"), ["it's"]);
}

#[test]
fn a_misspelt_column_is_found_by_check() {
    let project = table_output("adress\nx\n", "");
    database(&project).execute_batch("CREATE TABLE t (address)").unwrap();
    project.samovar(&["check", "p.toml"]).failed_with(&["no column `adress`", "did you mean `address`?"]);
}

#[test]
fn a_refused_row_undoes_the_run_unless_errors_are_taken() {
    for (errors, expected) in [("", &["old"][..]), (KEEP_REJECTS, &["x", "y"]), ("\nignore-errors = true", &["x", "y"])]
    {
        let project = table_output("a\nx\nx\ny\n", &format!("truncate = true{errors}"));
        database(&project).execute_batch("CREATE TABLE t (a UNIQUE); INSERT INTO t VALUES ('old')").unwrap();
        let outcome = project.run();
        let _ = if errors.is_empty() { outcome.failed_with(&["UNIQUE", "in.csv"]) } else { outcome.succeeded() };
        assert_eq!(stored(&project, "SELECT a FROM t"), expected);
    }
}

#[test]
fn dates_are_stored_as_text_and_a_failed_first_run_leaves_no_file() {
    let declared = "fields = [{ name = 'a', type = 'date', mask = 'd.M.yyyy S' }]";
    let options = "type = 'table-output'\nconnection = 'db'\ntable = 't'\ncreate = true";
    let project = writing("a\nnever\n", declared, options);
    project.run().failed_with(&["never"]);
    assert_eq!(project.listing(), ["in.csv", "p.toml"]);

    let project = project.file("in.csv", "a\n1.3.2024 0\n31.12.9999 50\n");
    project.run().succeeded();
    assert_eq!(stored(&project, "SELECT a FROM t"), ["2024-03-01 00:00:00", "9999-12-31 00:00:00.050"]);
}

#[test]
fn listed_strings_are_trimmed_then_padded_or_cut() {
    let fields = "fields = [{ name = 'a', trim = 'both', length = 3 }, { name = 'b', trim = 'left', if-null = '-' }]";
    let project = text_output("a,b\n é ,  longer than a view \nBérénice,\n,x\n", &format!("path = '-'\n{fields}"));
    assert_eq!(project.run().succeeded().stdout, "a,b\né  ,longer than a view \nBér,-\n   ,x\n");
}

#[test]
fn a_kettle_file_stores_values_as_kettle_does() {
    let transformation = r#"<transformation><info><name>t</name></info>
        <connection><name>db</name><type>SQLITE</type><access>Native</access>
            <database>${Internal.Transformation.Filename.Directory}/out.db</database></connection>
        <order><hop><from>rows</from><to>store</to><enabled>Y</enabled></hop></order>
        <step><name>rows</name><type>DataGrid</type>
            <fields>
                <field><name>day</name><type>Date</type><format>yyyy-MM-dd</format></field>
                <field><name>ok</name><type>Boolean</type></field>
                <field><name>price</name><type>Number</type><precision>2</precision></field>
                <field><name>note</name><type>String</type><set_empty_string>Y</set_empty_string></field>
            </fields>
            <data><line><item>1970-01-02</item><item>Y</item><item>2.675</item><item/></line></data></step>
        <step><name>store</name><type>TableOutput</type><connection>db</connection><table>t</table></step>
    </transformation>"#;
    let project = Project::new().file("t.ktr", transformation);
    database(&project).execute_batch("CREATE TABLE t (day, ok, price, note)").unwrap();
    project.samovar(&["run", "t.ktr"]).succeeded();
    assert_eq!(stored(&project, "SELECT json_array(day, ok, price, note) FROM t"), [r#"[86400000,"Y",2.68,null]"#]);
}

#[test]
fn two_steps_that_write_one_table_empty_it_once() {
    let options = "create = true\ntruncate = true";
    let again = "[steps.again]\ntype = 'table-output'\nfrom = 'read'\nconnection = 'db'\ntable = 'T'";
    let project = table_output("a\nx\ny\n", &format!("{options}\n{again}\n{options}"));
    project.run().succeeded();
    project.run().succeeded();
    assert_eq!(stored(&project, "SELECT a FROM t"), ["x", "y", "x", "y"]);
}

#[test]
fn appended_rows_start_on_a_line_of_their_own() {
    for (before, options, after) in
        [("a\n0", "", "a\n0\n1\n"), ("a\r0\r", "", "a\r0\r1\n"), ("a\n0", "end-open-line = false", "a\n01\n")]
    {
        let project = text_output("a\n1\n", &format!("path = 'out.csv'\nappend = true\n{options}"));
        let project = project.file("out.csv", before);
        project.run().succeeded();
        assert_eq!(project.read("out.csv"), after);
    }
}

#[test]
fn kettle_names_a_zip_file_and_its_entry_and_cannot_append_to_it() {
    let file = "<transformation><order><hop><from>read</from><to>write</to><enabled>Y</enabled></hop></order>
        <step><name>read</name><type>CsvInput</type><filename>in.csv</filename><fields><field><name>a</name></field></fields></step>
        <step><name>write</name><type>TextFileOutput</type><compression>Zip</compression>
          <file><name>out</name><extention>txt</extention><haspartno>Y</haspartno><append>Y</append></file></step>
        </transformation>";
    let project = Project::new().file("x.ktr", file).file("in.csv", "tea\n");
    project.samovar(&["run", "x.ktr"]).succeeded();
    assert_eq!(&fs::read(project.path("out_null.zip")).unwrap()[30..42], b"out_null.txt");
    project.samovar(&["run", "x.ktr"]).failed_with(&["cannot append to the zip file"]);
}
