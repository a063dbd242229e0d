//! JavaScript and Java expressions give what their own languages give, or are refused.

mod both_ways;
mod quickjs;

use crate::project::{Outcome, Project};

/// The step `code` with these options, on three rows, of which the second is all null.
fn project(options: &str) -> Project {
    let pipeline = format!(
        r#"
        [steps.read]
        type = "csv-input"
        path = "in.csv"
        fields = [{{ name = "s" }}, {{ name = "n", type = "integer" }}, {{ name = "x", type = "number" }}]

        [steps.code]
        from = "read"
        {options}

        [steps.failed]
        type = "dummy"
        from = "code.errors"
        "#
    );
    Project::with(&pipeline).file("in.csv", "s,n,x\n18,7,2.5\n,,\né😀z,-3,10000000\n")
}

fn javascript(script: &str) -> Project {
    project(&format!("type = 'javascript'\nscript = '''{script}'''\noutputs = [{{ name = 'r' }}]"))
}

fn java(expression: &str) -> Project {
    project(&format!("type = 'java-expression'\nfields = [{{ name = 'r', expression = '''{expression} ''' }}]"))
}

fn check(project: &Project) -> Outcome {
    project.samovar(&["check", "p.toml"])
}

/// The field `r` of the rows that were not rejected. The step must run compiled.
#[track_caller]
fn results(project: Project) -> Vec<String> {
    let checked = check(&project).succeeded();
    assert!(format!("{}{}", checked.stdout, checked.stderr).contains("code: compiled"), "{checked:?}");
    both_ways::compare(&project);
    last_field(&project)
}

#[track_caller]
fn last_field(project: &Project) -> Vec<String> {
    project.rows("code")[1..].iter().map(|row| row.splitn(4, '|').last().unwrap().to_owned()).collect()
}

#[test]
fn javascript_keeps_its_rules_for_null_and_numbers() {
    let cases = [
        ("r = 'Hi ' + s + n + x", ["Hi 1872.5", "Hi nullnullnull", "Hi é😀z-310000000"]),
        ("r = s + s", ["1818", "0", "é😀zé😀z"]),
        ("r = n / 2 + ' ' + n % 2 + ' ' + 1 / (n * 0)", ["3.5 1 Infinity", "0 0 Infinity", "-1.5 -1 -Infinity"]),
        ("r = (s || 'none') + (n ? '!' : '?')", ["18!", "none?", "é😀z!"]),
        (
            "r = (s == 18) + ' ' + (n >= 0) + ' ' + (n == 0)",
            ["true true false", "false true false", "false false false"],
        ),
        ("var e = ''; r = (e == null) + ' ' + (e == s)", ["false false"; 3]),
        ("r = Math.round(-x) + ' ' + (x * 1e14).toFixed(1)", ["-2 250000000000000.0", "0 0.0", "-10000000 1e+21"]),
        ("r = lpad(upper(s), '*', 5) + indexOf(s, 'z')", ["***18-1", "-1", "*É😀Z3"]),
    ];
    for (script, expected) in cases {
        assert_eq!(results(javascript(script)), expected, "{script}");
    }
}

#[test]
fn loops_and_branches_follow_their_variables() {
    let digits = "var r = 0; for (var i = 0; i < String(n).length; i++) r += parseInt(String(n).charAt(i), 10);";
    let cases = [
        (digits, ["7", "NaN", "NaN"]),
        ("for (var i = 0; i < n; i++) { if (i == 4) break; } r = i;", ["4", "0", "0"]),
        ("var end = 3, r = ''; for (var i = 0; i < end; i++) { end = 2; r += i; }", ["01"; 3]),
        ("r = 1; for (k = 70; k > 0; k--) { if (k > 60) continue; r *= 3; }", ["4.23911582752162e+28"; 3]),
        (
            "switch (n) { case 1: case 7: r = 'lucky'; break; case null: r = 0; break; default: r = n; }",
            ["lucky", "0", "-3"],
        ),
        ("if (s == null) s = 'none'; var $loop = s.length; r = $loop;", ["2", "4", "4"]),
    ];
    for (script, expected) in cases {
        assert_eq!(results(javascript(script)), expected, "{script}");
    }
}

#[test]
fn a_row_can_fail_or_be_skipped() {
    assert_eq!(results(javascript("r = s.charAt(1)")), ["8"], "a null, and half of an emoji");
    assert_eq!(results(javascript("if (n < 0) throw 'negative'; r = 'ok'")), ["ok", "ok"]);
    let skipping = "r = s; trans_Status = n > 0 ? CONTINUE_TRANSFORMATION : SKIP_TRANSFORMATION";
    assert_eq!(results(javascript(skipping)), ["18"]);
}

#[test]
fn outputs_are_read_before_any_is_set() {
    let options = r#"
        type = "javascript"
        script = "var a = 1, b = 2; x = 9; n = 'seven';"
        outputs = [
          { name = "a", rename = "b", type = "integer" },
          { name = "b", rename = "Order no", type = "integer" },
          { name = "n", replace = true },
          { name = "a", rename = "s" },
        ]
    "#;
    both_ways::compare(&project(options));
    assert_eq!(project(options).rows("code")[..2], ["s|n|x|b|Order no|s_1", "18|seven|2.5|1|2|1"]);
}

#[test]
fn java_that_cannot_be_proven_is_refused_where_it_stands() {
    check(&java("n + 1")).failed_with(&["of type `long`, and the field of type String"]);
    check(&java("System.getenv(s)")).failed_with(&["`getenv` on `System`"]);
    check(&java("s); (s")).failed_with(&["not a valid Java expression"]);
}

#[test]
fn the_rewritten_script_keeps_its_comments() {
    let script = "// The greeting.\nvar msg = name || 'none'; // never empty\n\n/* Only\n * once. */\nif (msg == 'x') {\n  // Rare.\n  msg = '';\n}";
    let ktr = include_str!("kettle/cases/tutorials/greetings/greetings.ktr");
    let (head, rest) = ktr.split_once("<jsScript_script>").unwrap();
    let tail = &rest[rest.find("</jsScript_script>").unwrap()..];
    let project = Project::new().file("g.ktr", format!("{head}<jsScript_script>{script}{tail}"));
    project.samovar(&["convert", "g.ktr"]).succeeded();
    let rhai = "// The greeting.\nlet msg = js_or(name, \"none\"); // never empty\n\n// Only\n// once.\nif msg == \"x\" {\n    // Rare.\n";
    assert!(project.read("g.toml").contains(rhai), "{}", project.read("g.toml"));
}

#[test]
fn java_keeps_its_types() {
    let cases: [(&str, &[&str]); 6] = [
        (r#"s + n + " " + x"#, &["187 2.5", "nullnull null", "é😀z-3 1.0E7"]),
        (r#"n == null ? "none" : n / 2 + " " + n / 2.0"#, &["3 3.5", "none", "-1 -1.5"]),
        (r#""" + (n > 0 ? 1 : x)"#, &["1.0", "1.0E7"]),
        (r#""" + x.intValue() * 1000"#, &["2000"]),
        (r#"s.substring(s.length() - 1) + s.indexOf('z') + '\u0021'"#, &["8-1!", "z3!"]),
        (r#""" + Long.parseLong(s)"#, &["18"]),
    ];
    for (expression, expected) in cases {
        assert_eq!(results(java(expression)), expected, "{expression}");
    }
    assert_eq!(project("type = 'java-filter'\ncondition = 's != null && n > 0'").rows("code"), ["s|n|x", "18|7|2.5"]);
}

#[test]
fn no_source_overflows_the_stack() {
    for piece in ["(", "!", "(')',", "[']',", "{'}';", "r=", "n?n:", "n+", "new ", "if(n)", "`${`}`+"] {
        let source = format!("{}n", piece.repeat(60_000 / piece.len()));
        assert!(matches!(check(&javascript(&source)).code, Some(0 | 1)), "{piece}");
        check(&java(&source)).failed_with(&["code"]);
    }
    assert_eq!(last_field(&javascript(&format!("{}r = n", " ".repeat(70_000)))), ["7", "", "-3"]);
}

#[test]
fn a_null_fails_a_java_expression_only_where_java_would_unbox_it() {
    let rows = |expressions: &str| {
        Project::with(&format!(
            "[steps.rows]\ntype = 'data-grid'\nfields = [{{ name = 'a', type = 'integer' }}, {{ name = 'b', type = 'integer' }}]
            rows = [['1', '2'], ['', '3'], ['0', '']]
            [steps.it]\ntype = 'java-expression'\nfrom = 'rows'\nfields = [{expressions}]
            [steps.bad]\ntype = 'dummy'\nfrom = 'it.errors'"
        ))
        .rows("it")
        .split_off(1)
    };
    let field = |name: &str, java: &str| format!("{{ name = '{name}', type = 'integer', expression = '{java}' }},");
    assert_eq!(rows(&field("c", "a > 0 && b > 0 ? a + b : 0")), ["1|2|3", "0||0"]);
    assert_eq!(rows(&(field("c", "a + a") + &field("d", "a * b"))), ["1|2|2|2"]);
    let emptied = "{ name = 'a', replace = 'a', type = 'integer', expression = 'a > 0 ? null : b' },";
    assert_eq!(rows(&(emptied.to_owned() + &field("c", "a + 1"))), [""; 0]);
}
