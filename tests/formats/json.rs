//! JSON files.

use crate::project::Project;

fn reading(file: &str, content: impl AsRef<[u8]>, options: &str) -> Project {
    Project::with(&format!("[steps.read]\ntype = 'json-input'\npath = '{file}'\n{options}")).file(file, content)
}

/// Items enough for several parts, one on each line from the second.
fn orders(count: usize) -> String {
    let item = |n| format!(r#"{{"n": {n}, "note": "a \"quoted\" ], {{", "lines": [{{"k": 1}}, {{"k": 2}}]}}"#);
    format!(
        "{{\"meta\": {{\"orders\": []}}, \"orders\": [\n{}\n], \"end\": 1}}",
        (0..count).map(item).collect::<Vec<_>>().join(",\n")
    )
}

#[test]
fn an_array_streams_past_the_limit_of_a_document() {
    let last_row = |options: &str| {
        let rows = reading("a.json", orders(20_000), &format!("max-document-mib = 1\n{options}")).rows("read");
        (rows.len() - 1, rows[rows.len() - 1].clone())
    };
    let nested = "rows = '$.orders[*].lines[*]'\nfields = [{ name = 'n', path = '^.n' }, 'k']";
    assert_eq!(last_row(nested), (40_000, "19999|2".into()));
    let paired = "paired = true\nfields = [{ name = 'n', path = '$.orders[?(@.n < 7)].n' }]";
    assert_eq!(last_row(paired), (7, "6".into()));

    let whole = reading("a.json", orders(20_000), "max-document-mib = 1\nrows = '$..lines[*]'\nfields = ['k']");
    whole.run().failed_with(&["a.json", "raise `max-document-mib`"]);
}

#[test]
fn a_large_document_that_is_cut_off_or_damaged_fails_with_its_line() {
    let (text, options) = (orders(10_000), "rows = 'orders'\nfields = ['n']");
    let cut = &text[..text.len() - 1];
    reading("a.json", cut, options).run().failed_with(&["line 10002", "the JSON ends"]);
    let damaged = text.replace("\"n\": 9000,", "\"n\": 9000");
    reading("a.json", damaged, options).run().failed_with(&["line 9002", "`,` or `}`"]);
    reading("a.json", "[".repeat(100_000), "fields = ['n']").run().failed_with(&["max-depth"]);
}

#[test]
fn bad_lines_are_rejected_and_the_others_read() {
    let lines = b"{\"n\": 1}\r\n\n{\"n\": \n{\"n\": \"\xe9\"}\n7\n{\"n\": 2.5}\n{\"n\": 1e2}";
    let options = "fields = [{ name = 'n', type = 'integer' }]";
    reading("a.jsonl", lines, options).run().failed_with(&["line 3", "the JSON ends"]);
    assert_eq!(reading("a.jsonl", lines, &format!("bad-values = 'skip'\n{options}")).rows("read"), ["n", "1", "100"]);
}

#[test]
fn nothing_is_lost_in_silence() {
    let late = "{\"n\": 1}\n".repeat(10_000) + "{\"n\": 1, \"late\": 2}";
    reading("a.jsonl", &late, "").run().failed_with(&["line 10001", "`late`"]);
    reading("a.json", &late, "").run().failed_with(&["line 2", "lines = true"]);
    reading("a.jsonl", &late, "fields = ['N']").run().failed_with(&["no row has a value at `N`"]);
    reading("a.json", orders(1), "rows = '$.order[*]'\nfields = ['n']").run().failed_with(&["`rows`"]);
    reading("a.json", orders(1), "rows = 'orders'\nfields = [{ name = 'k', path = 'lines[*].k' }]")
        .run()
        .failed_with(&["matches 2 values"]);
}

#[test]
fn what_is_nearly_json_is_read_on_request() {
    let text = "[{a: 'it\\'s', \"b\": {c: [1,,2,], 'd': 'e'},} {a: 2},]";
    reading("a.json", text, "").run().failed_with(&["a key in double quotes"]);
    assert_eq!(reading("a.json", text, "lenient = true").rows("read"), ["a|b", r#"it's|{"c":[1,2],"d":"e"}"#, "2|"]);
}

#[test]
fn infer_finds_the_rows_and_flattens_them() {
    let text =
        r#"{"page": 1, "data": [{"id": 123456789012345678901, "at": {"zip code": "0150", "x": 1.5}}, {"id": 2}]}"#;
    let project = Project::new().file("a.json", text);
    let step = project.samovar(&["infer", "a.json"]).succeeded().stdout;
    let name = step.lines().find_map(|line| line.strip_prefix("[steps.")?.strip_suffix(']')).unwrap();
    assert_eq!(
        project.file("p.toml", &step).rows(name),
        ["id|at_zip code|at_x", "123456789012345678901.0|0150|1.5", "2.0||"]
    );
}

#[test]
fn each_file_that_is_written_is_a_whole_array() {
    let writer = "[steps.write]\ntype = 'json-output'\nfrom = 'read'\npath = 'out.json'\nrows-per-block = 2";
    let options = format!("fields = ['a', {{ name = 'b', type = 'boolean' }}]\n{writer}");
    let project = reading("a.json", r#"[{"a": "\u0001\"/", "b": true}, {}, {"a": "é"}]"#, &options);
    project.run().succeeded();
    assert_eq!(project.read("out_0.json"), "[\n{\"a\":\"\\u0001\\\"/\",\"b\":true},\n{\"a\":null,\"b\":null}\n]\n");
    assert_eq!(project.read("out_1.json"), "[\n{\"a\":\"é\",\"b\":null}\n]\n");
}

#[test]
fn a_date_with_no_mask_is_read_as_it_is_written() {
    let line = "{\"d\":\"2024-01-02T03:04:05.006Z\",\"t\":\"1969-12-31T23:59:59.999999000Z\"}\n";
    let options = "fields = [{ name = 'd', type = 'date', time-zone = 'UTC' }, { name = 't', type = 'timestamp', time-zone = 'UTC' }]
        [steps.write]\ntype = 'json-output'\nfrom = 'read'\npath = 'b.jsonl'";
    let project = reading("a.jsonl", line, options);
    project.run().succeeded();
    assert_eq!(project.read("b.jsonl"), line);
}

#[test]
fn infer_places_a_second_document_that_is_no_line() {
    let project = Project::new().file("a.json", "{\n\"a\": 1\n}\n{\n\"a\": 2\n}\n");
    project.samovar(&["infer", "a.json"]).failed_with(&["a.json, line 4"]);
}
