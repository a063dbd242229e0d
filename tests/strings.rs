//! The steps that clean text, and those that set, map and check values.

use crate::project::{Project, numbers};

/// A step `it` with these options, after a grid with these fields and rows.
fn step(fields: &str, rows: &str, options: &str) -> Project {
    let grid = format!("[steps.rows]\ntype = 'data-grid'\nfields = [{fields}]\nrows = [{rows}]");
    Project::with(&format!("{grid}\n[steps.it]\nfrom = 'rows'\n{options}"))
}

/// The rows, with no header, that a Kettle step gives for values of the field `s`.
fn kettle(values: &[&str], kind: &str, settings: &str) -> Project {
    let lines: String = values.iter().map(|value| format!("<line><item>{value}</item></line>")).collect();
    let grid = format!("<fields><field><name>s</name><type>String</type></field></fields><data>{lines}</data>");
    let steps = format!(
        "<step><name>rows</name><type>DataGrid</type>{grid}</step><step><name>it</name><type>{kind}</type>{settings}</step>"
    );
    let hop = "<order><hop><from>rows</from><to>it</to></hop></order>";
    Project::new().file("p.ktr", format!("<transformation>{hop}{steps}</transformation>"))
}

fn kettle_rows(values: &[&str], kind: &str, settings: &str) -> Vec<String> {
    let preview = kettle(values, kind, settings).samovar(&["preview", "p.ktr", "it", "--plain"]).succeeded();
    preview.stdout.lines().skip(1).map(str::to_owned).collect()
}

fn rules(rules: &[&str]) -> String {
    let rules: String =
        rules.iter().map(|rule| format!("<field><in_stream_name>s</in_stream_name>{rule}</field>")).collect();
    format!("<fields>{rules}</fields>")
}

#[test]
fn cuts_agree_with_slices_of_characters() {
    let pairs: Vec<(i32, i32)> =
        [-9, -3, -1, 0, 2, 9].iter().flat_map(|a| [-9, -2, 0, 1, 4, 9].map(|b| (*a, b))).collect();
    let cut = |(n, (start, end)): (usize, &(i32, i32))| {
        format!("{{ field = 's', into = 'c{n}', start = {start}, end = {end} }}")
    };
    let cuts: Vec<String> = pairs.iter().enumerate().map(cut).collect();
    let rows = step("'s'", "['añb😀c']", &format!("type = 'string-cut'\nfields = [{}]", cuts.join(","))).rows("it");
    let place = |position: i32| if position < 0 { (5 + position).max(0) } else { position } as usize;
    let slice = |(start, end): &(i32, i32)| "añb😀c".chars().take(place(*end)).skip(place(*start)).collect::<String>();
    assert_eq!(rows[1].split('|').skip(1).collect::<Vec<_>>(), pairs.iter().map(slice).collect::<Vec<_>>());
}

#[test]
fn kettle_rules_read_the_row_as_it_came_in() {
    let rules = rules(&[
        "<lower_upper>upper</lower_upper>",
        "<padding_type>left</padding_type><pad_char>xy</pad_char><pad_len>5</pad_len>",
        "<out_stream_name>t</out_stream_name><mask_xml>cdata</mask_xml>",
    ]);
    assert_eq!(kettle_rows(&["ab", " "], "StringOperations", &rules), ["yxyab|<![CDATA[ab]]>", "|"]);
}

#[test]
fn a_replacement_is_plain_text_unless_it_follows_a_pattern() {
    let options = r"type = 'replace-string'
        replacements = [
          { field = 's', into = 'a', find = 'A.', by = '$1\', ignore-case = true },
          { field = 's', into = 'b', find = 'a.', by-field = 'by' },
          { field = 's', into = 'c', find = '(a)\.', by-field = 'by', regex = true },
        ]";
    let rows = step("'s', 'by'", "['a.ab', '$1'], ['a.ab', ''], ['a.', '']", options).rows("it");
    assert_eq!(rows[1..], [r"a.ab|$1|$1\ab|$1ab|aab", r"a.ab||$1\ab|a.ab|a.ab", r"a.||$1\||"]);
}

#[test]
fn faults_of_all_rules_are_told_before_the_run_and_show_no_rhai() {
    let options = "type = 'replace-string'
        replacements = [{ field = 'n', find = 'a' }, { field = 's', find = '(a', regex = true }]";
    let project = step("'s', { name = 'n', type = 'integer' }", "", options);
    let outcome = project.samovar(&["check", "p.toml"]).failed_with(&["Integer", "(a", "not valid"]);
    assert!(!outcome.stderr.contains("replace_matches"), "{}", outcome.stderr);
}

#[test]
fn joined_strings_are_cut_padded_and_quoted() {
    let options = r#"type = 'concat-fields'
        into = 'all'
        separator = ';'
        quote = '"'
        remove-fields = true
        fields = [{ name = 'a', length = 3 }, 'b']"#;
    let rows = step("'a', 'b'", r#"['é', 'x;y'], ['long', '5"'], ['', 'z']"#, options).rows("it");
    assert_eq!(rows, ["all", r#"é  ;"x;y""#, r#"lon;"5""""#, "   ;z"]);
}

#[test]
fn a_group_with_no_match_keeps_the_value_that_it_would_replace() {
    let options = r"type = 'regex-eval'
        field = 's'
        pattern = '(\w)=(\d+)?'
        replace = true
        groups = [{ name = 'key', if-null = '?' }, { name = 'n', type = 'integer' }]";
    let rows =
        step("'s', { name = 'n', type = 'integer' }", "['a=1', '7'], ['b=', '8'], ['no', '9'], ['', '5']", options);
    assert_eq!(rows.rows("it")[1..], ["a=1|1|a", "b=|8|b", "no|9|?", "|5|"]);
}

#[test]
fn groups_and_their_fields_must_be_as_many() {
    let options = "type = 'regex-eval'\nfield = 's'\npattern = '(a)(b)'\ngroups = ['a']";
    step("'s'", "", options).run().failed_with(&["(a)(b)", "groups"]);
}

#[test]
fn parts_are_numbered_across_batches_and_threads() {
    let pipeline = "[steps.rows]\ntype = 'csv-input'\npath = 'n.csv'
        [steps.it]\ntype = 'split-field-to-rows'\nfrom = 'rows'
        field = 'n'\ndelimiter = '--'\ninto = 'part'\nnumber-into = 'at'\ncount-across-rows = true";
    let rows = Project::with(pipeline).file("n.csv", numbers((0..100_000).map(|n| format!("{n}--x")))).rows("it");
    assert_eq!(rows[199_999..], ["99999--x|99999|199999", "99999--x|x|200000"]);
}

#[test]
fn an_empty_match_splits_as_in_java() {
    let settings = "<splitfield>s</splitfield><newfield>p</newfield><delimiter>(?=[A-Z])</delimiter>
        <delimiter_is_regex>Y</delimiter_is_regex>";
    assert_eq!(kettle_rows(&["AbCd", ""], "SplitFieldToRows3", settings), ["AbCd|Ab", "AbCd|Cd", "|"]);
}

#[test]
fn a_checksum_tells_where_one_value_ends() {
    let rows = step("'a', 'b'", "['ab', 'c'], ['a', 'bc']", "type = 'checksum'\ninto = 'sum'").rows("it");
    assert_ne!(rows[1].rsplit('|').next(), rows[2].rsplit('|').next());
}

#[test]
fn options_that_are_not_supported_are_refused_by_name() {
    let mail = "<emailfield>s</emailfield><resultfieldname>ok</resultfieldname><smtpCheck>Y</smtpCheck>";
    kettle(&[], "MailValidator", mail).samovar(&["check", "p.ktr"]).failed_with(&["smtpCheck"]);
    kettle(&[], "ConcatFields", "<header>Y</header>").samovar(&["check", "p.ktr"]).failed_with(&["header"]);
}

#[test]
fn a_large_table_maps_values_in_their_place_and_type() {
    let entries: Vec<String> = (0..20_000).map(|n| format!("{{ from = '{n}', to = '{}' }}", n * 2)).collect();
    let options = format!("type = 'value-mapper'\nfield = 'n'\nvalues = [{}, {{ from = '3' }}]", entries.join(","));
    let rows =
        step("'s', { name = 'n', type = 'integer' }", "['a', '19999'], ['b', '-4'], ['c', '3'], ['d', '']", &options);
    assert_eq!(rows.rows("it")[1..], ["a|39998", "b|-4", "c|", "d|"]);
}

#[test]
fn a_value_for_null_of_the_wrong_type_fails_only_a_row_that_needs_it() {
    let (fields, options) = ("'s', { name = 'n', type = 'integer' }", "type = 'if-null'\nall = { value = 'N/A' }");
    assert_eq!(step(fields, "['', '1']", options).rows("it")[1], "N/A|1");
    step(fields, "['a', '']", options).run().failed_with(&["`n`", "N/A"]);
}

fn error_rows(report: &str) -> Vec<String> {
    let options = format!(
        "type = 'validator'
        report = '{report}'
        separator = '+'
        errors = {{ add = {{ count = 'count', message = 'why', field = 'where', code = 'code' }} }}
        rules = [
          {{ field = 's', max-length = 2, message = 'long' }},
          {{ field = 'n', min = '1.5', type = 'number', code = 'LOW', message = 'low' }},
        ]
        [steps.bad]\ntype = 'dummy'\nfrom = 'it.errors'"
    );
    step("'s', { name = 'n', type = 'integer' }", "['abc', '1'], ['ab', '2'], ['', '']", &options)
        .rows("bad")
        .split_off(1)
}

#[test]
fn a_row_with_several_faults_is_reported_as_asked() {
    assert_eq!(error_rows("first"), ["abc|1|1|long|s|KVD002"]);
    assert_eq!(error_rows("each"), ["abc|1|1|long|s|KVD002", "abc|1|1|low|n|LOW"]);
    assert_eq!(error_rows("all"), ["abc|1|2|long+low|s+n|KVD002+LOW"]);
}

#[test]
fn rules_take_allowed_values_from_several_steps() {
    let rules = "type = 'validator'
        rules = [{ field = 's', one-of-field = 'code' }, { field = 'n', one-of-field = 'id', one-of-input = 'lookup-2' }]";
    let lookups = "lookup = 'codes'\nlookup-2 = 'ids'
        [steps.codes]\ntype = 'data-grid'\nfields = ['code']\nrows = [['no'], ['fr']]
        [steps.ids]\ntype = 'data-grid'\nfields = ['id']\nrows = [['07']]
        [steps.bad]\ntype = 'dummy'\nfrom = 'it.errors'";
    let (fields, rows) = ("'s', { name = 'n', type = 'integer' }", "['no', '7'], ['xx', '7'], ['fr', '8']");
    assert_eq!(step(fields, rows, &format!("{rules}\n{lookups}")).rows("it")[1..], ["no|7"]);
    step(fields, rows, rules).run().failed_with(&["no step feeds", "lookup-2"]);
}
