//! Emitting rows, and keeping state between `start` and `end`.

use samovar_plugin_api::{Kind, Type};
use samovar_toolkit::values::Value;

use super::language::orders;
use super::{Table, line, lines};
use crate::{Program, Script, ScriptOutput};

fn script(start: &str, script: &str, end: &str) -> Script {
    let given = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    Script { start: given(start), end: given(end), ..Script::new(script) }
}

fn numbers(rows: i64) -> Table {
    Table::default().with("n", Type::Integer, (1..=rows).map(Value::Integer))
}

impl Table {
    #[track_caller]
    fn plan(&self, script: &Script) -> Program {
        script.compile(&mut self.planner()).unwrap_or_else(|error| panic!("{}", line(&error)))
    }

    #[track_caller]
    fn run_all(&self, script: &Script) -> Vec<String> {
        lines(self.both_ways(&format!("{script:?}"), || Ok(self.plan(script))).unwrap())
    }
}

#[test]
fn a_script_that_emits_gives_only_that_with_the_variables_in_reach() {
    let emitting =
        "let a = 0; for i in 1..n { a += i; emit(); } if n == 3 { let last = true; let a = 0.5; n = 0; emit(); }";
    assert_eq!(
        numbers(3).run(emitting),
        ["skipped", "n=2 a=1 i=1 last=()", "n=3 a=1 i=1 last=() / n=3 a=3 i=2 last=() / n=0 a=0.5 i=() last=true"]
    );
    assert!(numbers(3).compile(emitting).unwrap().is_compiled());
}

#[test]
fn skip_and_return_keep_what_was_emitted_and_a_reject_drops_it() {
    let ends = r#"let k = 1; emit(); switch n { 1 => skip(), 2 => { return; }, 3 => reject("no") } k = 2; emit();"#;
    assert_eq!(numbers(4).run(ends), ["k=1", "k=1", "no at `reject`", "k=1 / k=2"]);
}

#[test]
fn a_chunk_that_emits_much_is_taken_in_smaller_ones() {
    let table = numbers(1100);
    let fates =
        lines(table.fates(table.compile("{ let i = 0; while i < 1000 { i += 1; emit(); } }").unwrap()).unwrap());
    let all = (1..=1000).map(|i| format!("i={i}")).collect::<Vec<_>>().join(" / ");
    assert!(fates.iter().all(|fate| *fate == all));
}

#[test]
fn scalar_state_is_compiled_and_widened() {
    let running = script(
        "let total = 0; let last = ();",
        "let before = last; total += n / 2.0; last = `row ${n}`; if n == 2 { throw; } let sum = total;",
        "n = 0; let sum = total * 10; emit();",
    );
    assert_eq!(
        numbers(3).run_all(&running),
        [
            "n=1 before=() sum=0.5",
            "the script rejects the row at `throw`",
            "n=3 before=row 2 sum=3",
            "n=0 before=() sum=30"
        ]
    );
    assert!(numbers(3).plan(&running).is_compiled());
}

#[test]
fn state_can_be_listed_as_a_field() {
    let outputs = Some(vec![ScriptOutput { name: "total".into(), ..ScriptOutput::default() }]);
    let listed = Script { outputs, ..script("let total = 0;", "if n == 2 { return; } total += n;", "") };
    assert_eq!(numbers(3).run_all(&listed), ["total=1", "total=1", "total=4"]);
}

#[test]
fn a_chunk_that_is_done_anew_changes_the_state_once() {
    let long =
        script("let rows = 0;", "rows += 1; if n == 70 { for i in 0..250000 {} } skip();", "let all = rows; emit();");
    assert_eq!(lines(numbers(200).fates(numbers(200).plan(&long)).unwrap())[200], "all=200");
    let text = script(r#"let text = "";"#, r#"text += "0123456789"; skip();"#, "let all = text.len(); emit();");
    assert_eq!(numbers(3000).run_all(&text)[3000], "all=30000");
}

/// With a copy or a count of a map for each row, this takes a hundred times as long.
#[test]
fn a_large_map_is_not_gone_through_for_each_row() {
    let seen = script(
        "let seen = #{}; let order = []; const TABLE = { let t = #{}; for i in 0..5000 { t[`${i}`] = i; } t };",
        "fn known(key) { key in TABLE && TABLE[key] >= 0 }
         { let key = `${n % 10000}`; if key !in seen && known(key) == (key in TABLE) { seen[key] = [n]; order.push(key); } }
         skip();",
        "let keys = seen.len() + order.len(); emit();",
    );
    assert_eq!(lines(numbers(15_000).fates(numbers(1).plan(&seen)).unwrap())[15_000], "keys=20000");
}

#[test]
fn only_state_that_rows_change_makes_the_step_ordered() {
    let start = r#"let rate = 2; let names = #{ a: "x" }; let list = [1]; fn bump() { this += 1; } const TOP = 3;"#;
    let kind = |rows: &str| numbers(1).plan(&script(start, rows, "")).into_plan().outline.kind;
    for rows in
        ["let x = n * rate + TOP;", r#"let x = "a" in names && names.a.len() > list.filter(|i| i > rate).len();"#]
    {
        assert_eq!(kind(rows), Kind::RowWise, "{rows}");
    }
    for rows in [
        "if n > 0 { rate = 1; }",
        "names.b = 1;",
        "list.push(n);",
        "push(list, n);",
        "rate.bump();",
        "[1].map(|i| list.pop());",
        "list.map(|| this += 1);",
    ] {
        assert_eq!(kind(rows), Kind::Ordered, "{rows}");
    }
}

#[test]
fn functions_see_the_constants_of_start() {
    let start = "const RATE = 2; fn scaled(x) { x * RATE } const BIG = scaled(50); const LIST = [1, 2];";
    let compiled = script(start, "fn more(x) { scaled(x) + BIG } let x = more(n);", "");
    assert_eq!(numbers(2).run_all(&compiled), ["x=102", "x=104"]);
    assert!(numbers(2).plan(&compiled).is_compiled());
    let nested = script(start, "fn each(x) { LIST.map(|i| i * RATE * x).len() } let x = each(n);", "");
    assert_eq!(numbers(1).run_all(&nested), ["x=2"]);
}

#[test]
fn an_endless_loop_is_the_one_that_is_marked() {
    let marked = |script: Script| line(&numbers(1).fates(numbers(1).plan(&script)).unwrap_err());
    let inner = "fn spin(x) { while x > 0 { for k in 0..3 {} } } for i in 0..2 { spin(n); }";
    assert_eq!(marked(Script::new(inner)), "the script does not come to an end for a row at `while`");
    assert_eq!(marked(script("do {} while true;", "", "")), "the script does not come to an end at `do`");
    assert_eq!(
        marked(script("", "", "loop { emit(); }")),
        "the script emits more than 1000000 rows at a time at `emit`"
    );
}

#[test]
fn what_makes_no_sense_before_or_after_the_rows_is_refused() {
    for (start, rows, end, expected) in [
        ("emit();", "", "", "there is no row to emit before the first at `emit`"),
        ("let a = count;", "", "", "there is no field or variable `count` at `count`"),
        ("let count = 0;", "", "", "`count` is the name of an input field at `count`"),
        ("let a = 0;", "let a = 1;", "", "`a` is already declared in `start` or `include` at `a`"),
        ("const A = [0];", "A[0] = 1;", "", "`A` is a constant at `A`"),
        ("", "", "print(name);", "there is no row in `end`, so `name` has no value at `name`"),
        ("fn f() {}", "fn f() { 1 }", "", "the function `f` is defined twice at `{`"),
        ("", "emit(name);", "", "`emit` takes no values at `emit`"),
        ("", "[1].map(|x| emit());", "", "a function or closure cannot call `emit()`"),
    ] {
        let error = script(start, rows, end).compile(&mut orders().planner()).err().expect("it is refused");
        assert!(line(&error).starts_with(expected), "{}", line(&error));
    }
}
