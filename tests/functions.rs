//! The functions of scripts: what their reference says is run, and bad arguments fail the row.

use crate::project::Project;

/// All that Kettle 8 adds to JavaScript.
const KETTLE: &str = "abs Alert appendToFile ceil copyFile createFolder createRowCopy date2str dateAdd dateDiff decode \
    deleteFile escapeHtml escapeSQL escapeXml execProcess fileExists fillString fireToDB floor getDayNumber \
    getDigitsOnly getEnvironmentVar getFileExtension getFileSize getFiscalDate getInputRowMeta getLastModifiedTime \
    getNextWorkingDay getOcuranceString getOutputRowMeta getParentFoldername getProcessCount getShortFilename \
    getTransformationName getVariable indexOf initCap isCodepage isDate isEmpty isFile isFolder isMailValid isNum \
    isRegExp isWorkingDay loadFileContent LoadScriptFile LoadScriptFromTab lower lpad ltrim LuhnCheck month moveFile \
    num2str print println protectXMLCDATA putRow quarter removeCRLF removeDigits replace resolveIP rpad rtrim sendMail \
    setEnvironmentVar setVariable str2date str2num str2RegExp substr touch trans_Status trim trunc truncDate \
    unEscapeHtml unEscapeXml upper week writeToLog year";

/// What real transformations call in the Formula step.
const FORMULA: &str = "ABS AND CONCATENATE DATE DATEDIF DAY EXACT FIND IF INT ISBLANK ISNA LEFT LEN LOWER MAX MID MIN \
    MOD MONTH NA NOT OR REPLACE REPT RIGHT SUBSTITUTE TEXT TODAY TRIM UPPER URLENCODE WEEKDAY YEAR";

#[derive(Debug)]
struct Example {
    expression: String,
    result: String,
    needs_interpreter: bool,
}

/// The sections of the reference whose headings start in this way.
fn reference(heading: &str) -> String {
    let printed = Project::new().samovar(&["functions"]).succeeded().stdout;
    printed.split("\n## ").filter(|section| section.starts_with(heading)).collect()
}

fn without_backticks(code: &str) -> String {
    code.trim_matches('`').trim().to_owned()
}

fn examples() -> Vec<Example> {
    let mut examples = Vec::new();
    for entry in reference("").split("\n- `").skip(1) {
        let signatures = entry.lines().nth(1).unwrap();
        let is_scalar = |signature: &str| !["Array", "Map", "any"].iter().any(|kind| signature.contains(kind));
        let before = examples.len();
        for (expression, result) in entry.lines().filter_map(|line| line.strip_prefix("  - ")?.split_once(" → ")) {
            let needs_interpreter =
                !signatures.split("`, `").any(is_scalar) || !is_scalar(signatures) && expression.contains(['[', '#']);
            let [expression, result] = [expression, result].map(without_backticks);
            examples.push(Example { expression, result, needs_interpreter });
        }
        assert!(examples.len() > before || !entry.starts_with(char::is_alphabetic), "no example: {entry}");
    }
    examples
}

/// A step `it` that runs `script` on one row.
fn project(script: &str) -> Project {
    let pipeline = "[params]\ncity = 'Bergen'
        [steps.rows]\ntype = 'csv-input'\npath = 'rows.csv'\nfields = [{ name = 'text' }]
        [steps.it]\ntype = 'script'\nfrom = 'rows'\nfile = 'it.rhai'";
    Project::with(pipeline).file("rows.csv", "text\nx\n").file("it.rhai", script).file("hello.txt", "hello")
}

/// The reference writes text and null as JSON does, but for `()`.
fn run(examples: &[Example], way: &str) {
    let line = |(index, example): (usize, &Example)| {
        let write = if example.result.starts_with('"') || example.result == "()" { "to_json" } else { "to_string" };
        format!("let r{index} = {write}({});\n", example.expression)
    };
    let project = project(&examples.iter().enumerate().map(line).collect::<String>());
    let checked = project.samovar(&["check", "p.toml"]).succeeded();
    assert!(format!("{}{}", checked.stdout, checked.stderr).contains(way), "{checked:?}");
    let rows = project.rows("it");
    let results: Vec<&str> = rows[1].split('|').skip(1).map(|it| if it == "null" { "()" } else { it }).collect();
    assert_eq!(results.len(), examples.len());
    let wrong: Vec<_> = examples.iter().zip(results).filter(|(example, result)| example.result != *result).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn the_examples_hold_when_compiled() {
    run(&examples().into_iter().filter(|example| !example.needs_interpreter).collect::<Vec<_>>(), "compiled to");
}

#[test]
fn the_examples_hold_when_interpreted() {
    run(&examples(), "on the interpreter");
}

#[test]
fn all_of_kettles_functions_are_accounted_for() {
    for (heading, names) in [("From Kettle's JavaScript", KETTLE), ("From Kettle's Formula", FORMULA)] {
        let table = reference(heading);
        let known: Vec<&str> =
            table.lines().filter_map(|row| row.strip_prefix("| `")?.split(['(', '`']).next()).collect();
        assert_eq!(names.split(' ').filter(|name| !known.contains(name)).collect::<Vec<_>>(), [""; 0]);
    }
}

#[test]
fn what_is_to_be_written_in_their_place_is_sound() {
    let tables = reference("From ");
    let expressions = tables.lines().filter_map(|row| row.split_once("` | `")?.1.strip_suffix("` |"));
    let uses: Vec<String> = expressions.map(|it| format!("{{ let result = {}; }}\n", it.replace("\\|", "|"))).collect();
    assert!(uses.len() > 150, "{tables}");
    let variables = "let s = text; let t = text; let u = text; let n = 1; let m = 2; let x = 1.5; let y = 2.5;
        let b = true; let c = false; let d = now(); let e = now();";
    project(&format!("{variables}\n{}", uses.concat())).samovar(&["check", "p.toml"]).succeeded();
}

#[test]
fn a_name_from_elsewhere_leads_to_ours() {
    let script = "date2str(now(), 'y'); putRow(1); nvl(text, 'x'); split(text);";
    let words = ["did you mean `to_text`?", "`d.to_text(t)`", "`emit()`", "`coalesce`", "it takes (String, String)"];
    project(script).samovar(&["check", "p.toml"]).failed_with(&words);
    let found = Project::new().samovar(&["functions", "DATE2STR"]).succeeded().stdout;
    assert!(found.contains("- `to_text`") && found.contains("| `date2str(d, t)` | `d.to_text(t)` |"), "{found}");
}

#[test]
fn bad_arguments_fail_the_row_and_say_why() {
    for (call, why) in [
        (r#"text.json_text("a")"#, "no JSON"),
        (r#"json_integer("[1.5]", "[0]")"#, "the JSON number at `[0]` is no Integer"),
        (r#"parse_json("[".repeat(100000) + "]".repeat(100000))"#, "more than 64 deep"),
        (r#"parse_json("1".repeat(200000))"#, "too many digits"),
        (r#"",".repeat(2000000).split(",")"#, "items"),
        (r#"text.find_all("(")"#, "not valid"),
        (r#"[1, "a"].order()"#, "mixes the types"),
        (r#"text.parse_date_any("yyyy", "MM")"#, "any of the masks"),
        (r#"text.split_part(",", 0)"#, "counts from 1"),
        ("divide(1, 3, 9223372036854775807)", "places"),
        ("now().add_working_days(9223372036854775807)", "range of dates"),
        ("clamp(1, 3, 2)", "lower bound"),
    ] {
        project(&format!("let result = to_string({call});")).run().failed_with(&[why]);
    }
}

#[test]
fn json_keeps_its_digits_on_the_way_through() {
    let json = r#"{"a":[0.10,123456789012345678901234567890,-7],"b":{"é\n":null}}"#;
    assert_eq!(project(&format!("let same = parse_json(`{json}`).to_json();")).rows("it")[1], format!("x|{json}"));
}

#[test]
fn now_is_one_moment_for_a_whole_run() {
    let pipeline = "[steps.rows]\ntype = 'generate-rows'\nrows = 200000
        [steps.first]\ntype = 'script'\nfrom = 'rows'\nscript = 'let first = now();'
        [steps.second]\ntype = 'script'\nfrom = 'first'\nscript = 'if now() != first { throw \"it moved\"; }'";
    Project::with(pipeline).run().succeeded();
}
