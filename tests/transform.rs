//! The steps that make, convert and reshape rows.

use crate::project::Project;

/// A pipeline of a grid with the options `grid`, and then a step `step` of the type `kind`.
fn after_grid(grid: &str, kind: &str, options: &str) -> Project {
    Project::with(&format!(
        "[steps.grid]\ntype = 'data-grid'\n{grid}\n[steps.step]\ntype = '{kind}'\nfrom = 'grid'\n{options}"
    ))
}

#[test]
fn toml_numbers_in_a_grid_pass_over_the_mask_that_text_is_read_under() {
    let grid = "fields = [{ name = 'n', type = 'number', mask = '#,##0.0', decimal = ',', grouping = '.' }]
                rows = [[1234.5], ['1.234,5'], [7], []]";
    assert_eq!(after_grid(grid, "dummy", "").rows("step"), ["n", "1.234,5", "1.234,5", "7,0", ""]);
}

#[test]
fn bad_cells_of_a_grid_are_found_before_any_row_flows() {
    let grid = "fields = [{ name = 'cups', type = 'integer' }, { name = 'day', type = 'date', mask = 'yyyy-MM-dd' }]
                rows = [[2.5, ''], [1, '2021-02-30'], [1, '', 'extra']]";
    let outcome = after_grid(grid, "dummy", "").samovar(&["check", "p.toml"]);
    outcome.failed_with(&["cups", "2.5", "day", "2021-02-30", "row 3 has 3 cells"]);
}

#[test]
fn a_row_that_fails_to_convert_is_rejected_for_its_first_bad_field() {
    let grid = "fields = [{ name = 'a' }, { name = 'b' }]\nrows = [['1', '2'], ['x', 'y']]";
    let change = "change = [{ name = 'a', rename = 'cups', type = 'integer' }, { name = 'b', type = 'integer' }]";
    let outcome = after_grid(grid, "select-values", change).run().failed_with(&["cups", "x", "not an Integer"]);
    assert!(!outcome.stderr.contains("`b`"), "{}", outcome.stderr);
}

#[test]
fn text_is_converted_as_strictly_as_a_file_is_read_unless_kettles_way_is_asked_for() {
    let cases = [
        ("12,34", "type = 'number'", "1234.0"),
        ("04.02.24", "type = 'date', mask = 'dd.MM.yyyy'", "04.02.0024"),
        ("04.02.2024 10:30", "type = 'date', mask = 'dd.MM.yyyy'", "04.02.2024"),
        ("1.9", "type = 'integer'", "1"),
        ("maybe", "type = 'boolean'", "N"),
    ];
    for (text, target, in_kettle) in cases {
        let grid = format!("fields = [{{ name = 'a' }}]\nrows = [['{text}']]");
        for (step, list) in [
            ("select-values", "change"),
            ("script", "script = 'let a = a;'\noutputs"),
            ("split-fields", "field = 'a'\ndelimiter = ';'\ninto"),
            ("regex-eval", "field = 'a'\npattern = '(.*)'\nreplace = true\ngroups"),
        ] {
            let options = format!("{list} = [{{ name = 'a', {target} }}]");
            after_grid(&grid, step, &options).run().failed_with(&["`a`", text]);
            let as_kettle = after_grid(&grid, step, &format!("{options}\nconversions = 'kettle'"));
            assert_eq!(as_kettle.rows("step"), ["a", in_kettle]);
        }
        let typed = format!("fields = [{{ name = 'a', {target} }}]\nrows = [['{text}']]");
        after_grid(&typed, "dummy", "").run().failed_with(&["`a`", text]);
        assert_eq!(after_grid(&format!("{typed}\nconversions = 'kettle'"), "dummy", "").rows("step"), ["a", in_kettle]);
    }
}

#[test]
fn steps_that_need_a_number_refuse_doubtful_text_unless_kettles_way_is_asked_for() {
    let grid = "fields = [{ name = 'n', type = 'integer' }, { name = 'a' }]\nrows = [[1, '12,34']]";
    let constant = "fields = [{ name = 'b', type = 'number', value = '12,34' }]";
    for (step, options) in [
        ("calculator", "calculations = [{ name = 'b', op = 'add', a = 'n', b = 'a' }]"),
        ("calculator", "calculations = [{ name = 'b', op = 'copy', a = 'a', type = 'number' }]"),
        ("number-range", "field = 'a'\ninto = 'b'\nranges = [{ from = 1000, label = 'many' }]"),
        ("switch-case", "field = 'a'\ncompare-as = 'number'\ncases = [{ value = '1' }]"),
        ("row-normaliser", "label-field = 'of'\nfields = [{ name = 'n', into = 'b' }, { name = 'a', into = 'b' }]"),
        ("row-denormaliser", "key = 'n'\nfields = [{ name = 'b', when = '1', value = 'a', type = 'number' }]"),
        ("add-constants", constant),
        ("get-variables", constant),
    ] {
        after_grid(grid, step, options).run().failed_with(&["12,34"]);
        assert!(after_grid(grid, step, &format!("{options}\nconversions = 'kettle'")).rows("step").len() > 1);
    }
}

#[test]
fn a_script_converts_text_strictly_unless_it_calls_kettles_function() {
    for (text, function, in_kettle) in
        [("1.9", "to_integer", "1"), ("12,34", "to_number", "1234.0"), ("maybe", "to_boolean", "N")]
    {
        let grid = format!("fields = [{{ name = 'a' }}]\nrows = [['{text}']]");
        let calling = |prefix| after_grid(&grid, "script", &format!("script = 'let b = a.{prefix}{function}();'"));
        calling("").run().failed_with(&[text]);
        assert_eq!(calling("kettle_").rows("step"), ["a|b", &format!("{text}|{in_kettle}")]);
    }
}

#[test]
fn a_date_that_becomes_a_number_leaves_its_mask_behind() {
    let grid = "fields = [{ name = 'day', type = 'date', mask = 'yyyy-MM-dd' }]\nrows = [['1970-01-02']]";
    let project = after_grid(grid, "select-values", "change = [{ name = 'day', type = 'integer', length = 12 }]");
    assert_eq!(project.rows("step"), ["day", "86400000"]);
}

#[test]
fn long_values_split_as_short_ones_do() {
    let grid = "fields = [{ name = 'v' }]\nrows = [['a;1'], ['a much longer first part;1234567890123'], ['  ;']]";
    let options =
        "field = 'v'\ndelimiter = ';'\ninto = [{ name = 'a' }, { name = 'n', type = 'integer', if-null = '0' }]";
    let expected = ["a|n", "a|1", "a much longer first part|1234567890123", "|0"];
    assert_eq!(after_grid(grid, "split-fields", options).rows("step"), expected);
}

#[test]
fn steps_on_one_counter_go_on_from_each_other_across_batches() {
    let project = Project::with(
        "[steps.rows]\ntype = 'generate-rows'\nrows = 20000
         [steps.first]\ntype = 'add-sequence'\nfrom = 'rows'\nfield = 'a'\ncounter = 'ids'
         [steps.second]\ntype = 'add-sequence'\nfrom = 'first'\nfield = 'b'\ncounter = 'ids'",
    );
    let expected: Vec<_> = (1..=20000).map(|row| format!("{row}|{}", row + 20000)).collect();
    assert_eq!(project.rows("second")[1..], expected);
}

#[test]
fn a_sequence_stops_at_the_end_of_the_integers() {
    let grid = "fields = [{ name = 'v' }]\nrows = [['a'], ['b']]";
    after_grid(grid, "add-sequence", "field = 'id'\nstart = 9223372036854775807").run().failed_with(&["id", "range"]);
}

#[test]
fn the_normaliser_converts_to_the_first_type_and_fills_gaps_with_null() {
    let grid = "fields = [{ name = 'a', type = 'number' }, { name = 'b', type = 'integer' }, { name = 'c' }]
                rows = [[1.5, 2, 'x']]";
    let options = "label-field = 'of'
        fields = [{ name = 'a', into = 'n' }, { name = 'b', into = 'n' }, { name = 'c', label = 'b', into = 'note' }]";
    assert_eq!(after_grid(grid, "row-normaliser", options).rows("step"), ["of|n|note", "a|1.5|", "b|2.0|x"]);
}

#[test]
fn a_logged_value_stays_on_its_line() {
    let grid = r#"fields = [{ name = 'v' }, { name = 'w' }]
                  rows = [["a\nb\u001b[2J"], ["second"]]"#;
    let log = after_grid(grid, "write-to-log", "message = 'Seen'\nlimit = 1").run().succeeded().stderr;
    assert!(log.contains(r"Seen: v=a\nb\u{1b}[2J, w=null") && !log.contains("second"), "{log}");
}

#[test]
fn variables_make_one_row_alone_and_none_after_a_step_without_rows() {
    let options =
        "fields = [{ name = 'cups', type = 'integer', trim = 'both', value = '${Cups}0 ' }]\n[params]\nCups = 4";
    assert_eq!(Project::with(&format!("[steps.step]\ntype = 'get-variables'\n{options}")).rows("step"), ["cups", "40"]);
    let project = after_grid("fields = [{ name = 'tea' }]", "get-variables", options);
    assert_eq!(project.rows("step"), ["tea|cups"]);
    project.samovar(&["check", "p.toml", "-p", "Cups=many"]).failed_with(&["cups", "many0"]);
}
