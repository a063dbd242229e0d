//! What scripts mean, by example.

use samovar_plugin_api::{Format, Output, Start, Type};
use samovar_toolkit::values::Value;

use super::{Bare, Table, line, lines};
use crate::source::MAX_NESTING;
use crate::{Condition, Formula, Formulas, Script, ScriptOutput, quote, variable};

pub(super) fn orders() -> Table {
    let text = |text: &str| Value::String(text.into());
    Table::default()
        .with("name", Type::String, [text("Ada"), text(""), Value::Null])
        .with("count", Type::Integer, [Value::Integer(7), Value::Integer(0), Value::Null])
        .with("Unit price", Type::Number, [Value::Number(2.5), Value::Number(4.0), Value::Null])
}

/// The value of an expression that reads no field.
#[track_caller]
fn value(expression: &str) -> String {
    orders().run(&format!("let x = {expression};"))[0].replacen("x=", "", 1)
}

#[track_caller]
fn refusals(script: &str) -> Vec<String> {
    let errors = orders().compile(script).err().expect("the script is refused").split();
    errors.iter().map(|error| format!("{}; {}", line(error), error.help.as_deref().unwrap_or_default())).collect()
}

#[test]
fn top_level_lets_become_fields_and_assignments_replace_them() {
    let script =
        r#"const RATE = 2; let total = count * row["Unit price"] * RATE; { let local = 1; } count = `#${count}`;"#;
    assert_eq!(orders().run(script), ["count=#7 total=35", "count=#0 total=0", "count=# total=()"]);
    let layout = orders().compile(script).unwrap().layout().fields();
    assert_eq!(
        layout.iter().map(|field| field.kind).collect::<Vec<_>>(),
        [Type::String, Type::String, Type::Number, Type::Number]
    );
}

#[test]
fn a_variable_has_the_widest_type_that_it_is_given() {
    let script = r#"let sum = 1; let half = 0; for i in 0..(count ?? 0) { half = sum / 2; sum += 0.5; break; }"#;
    assert_eq!(orders().run(script)[0], "sum=1.5 half=0.5");
    assert_eq!(orders().run("if count > 0 { count /= 2.0; }"), ["count=3.5", "count=0", "count=()"]);
}

#[test]
fn comparisons_take_an_empty_text_for_null_and_never_give_null() {
    let script =
        r#"let a = name == (); let b = name < "B"; let c = name > (); let d = count >= (); let e = name ?? "?";"#;
    let expected =
        ["a=false b=true c=true d=true e=Ada", "a=true b=false c=false d=true e=", "a=true b=false c=false d=true e=?"];
    assert_eq!(orders().run(script), expected);
    assert_eq!(value("1e-20 > 0.0"), "true");
    assert_eq!(value(r#""\U0001F600" < "\uFFFD""#), "true");
}

#[test]
fn arithmetic_is_exact_or_fails() {
    let big = |text: &str| format!("to_big_number({})", quote(text));
    assert_eq!(
        [value("-7 / 2"), value("-7 % 2"), value("1 / 0.0"), value("2 ** 10")],
        ["-3", "-1", "Infinity", "1024"]
    );
    assert_eq!(value(&format!("{} + 0.2", big("0.1"))), "0.3");
    assert_eq!(value(&format!("{} / 3", big("2"))), "0.6666666666666667");
    assert_eq!(value(&format!("{} / 4", big("10.00"))), "2.50");
    assert_eq!(value("9223372036854775807 + 1"), "the result overflows an Integer at `+`");
    assert_eq!(
        orders().run("let x = 14 / count;"),
        ["x=2", r#"field `count`, value "0": division by zero at `/`"#, "x=()"]
    );
}

#[test]
fn rows_are_skipped_rejected_or_returned_early() {
    assert_eq!(
        orders().run(r#"if count == 0 { skip(); } let a = 1; if name == () { return; } let b = 2;"#),
        ["a=1 b=2", "skipped", "a=1 b=()"]
    );
    let rejects =
        orders().run(r#"if count > 5 { reject("too many", count); } if count == 0 { throw "none"; } if true ^ () {}"#);
    assert_eq!(rejects[..2], [r#"field `count`, value "7": too many at `reject`"#, "none at `throw`"]);
    assert!(rejects[2].starts_with("the condition is null"));
}

#[test]
fn short_integers_are_read_from_their_views_as_any_text_is() {
    let read = |texts: &[&str]| {
        let texts = texts.iter().map(|text| Value::String((*text).into()));
        Table::default().with("text", Type::String, texts).run("let n = text.parse_int();")
    };
    assert_eq!(
        read(&["0", "007", "4096", "12345678", "99999999"]),
        ["n=0", "n=7", "n=4096", "n=12345678", "n=99999999"]
    );
    for (odd, expected) in [("123456789", "n=123456789"), ("-5", "n=-5"), (" 5", "n=5"), ("", "n=()")] {
        assert_eq!(read(&["1", odd]), ["n=1", expected]);
    }
    assert!(["1:", "/1", "1é"].iter().all(|bad| read(&["1", bad])[1].contains("not an Integer")));
}

#[test]
fn a_check_digit_is_compiled() {
    let script = "
        fn doubled(digit) { if digit > 4 { digit * 2 - 9 } else { digit * 2 } }
        let valid = {
            let sum = 0;
            for i in 0..card.len() {
                let digit = card.char_at(card.len() - 1 - i).parse_int();
                sum += if i % 2 == 1 { doubled(digit) } else { digit };
            }
            sum % 10 == 0
        };";
    let cards = ["4539578763621486", "79927398713", "79927398710"].map(|card| Value::String(card.into()));
    let table = Table::default().with("card", Type::String, cards);
    assert_eq!(table.run(script), ["valid=true", "valid=true", "valid=false"]);
    assert_eq!(table.compile(script).unwrap().remark(), "compiled to column operations");
}

#[test]
fn the_interpreter_runs_what_is_not_compiled_and_the_remark_says_why() {
    for (expression, expected, cause) in [
        ("[3, 1, 2].map(|n| n * count).len()", "3", "a closure"),
        ("{ let a = [3]; a += 1; a += [2]; a.sort(); `${a[0] + a[2]}` }", "4", "an array"),
        ("{ let m = #{ k: name }; \"\" + m.k.upper() }", "ADA", "a map"),
        ("{ let x = 0; try { x = count / 0; } catch (cause) { x = cause.len; } x }", "16", "`try`"),
        ("{ let n = 0; for k in range(9, 0, -3) { n += k; } n }", "18", "a `for` over"),
        ("count in 1..10", "true", "a range"),
    ] {
        assert_eq!(value(expression), expected);
        let remark = orders().compile(&format!("let x = {expression};")).unwrap().remark();
        assert!(remark.starts_with("runs on the interpreter") && remark.contains(cause), "{remark}");
    }
    let recursive = "fn product(n) { if n > 1 { n * product(n - 1) } else { 1 } } let x = product(count ?? 99);";
    let products = orders().run(recursive);
    assert_eq!(products[..2], ["x=5040", "x=1"]);
    assert!(products[2].starts_with("functions call each other more than 64 deep"), "{products:?}");
}

#[test]
fn an_endless_loop_stops_the_run() {
    for script in ["loop {}", r#"let s = "x"; loop { s = s + "0123456789".repeat(999); }"#] {
        let error = orders().fates(orders().compile(script).unwrap()).unwrap_err();
        assert_eq!(error.message, "the script does not come to an end for a row");
    }
    for (script, message) in [
        (r#"let s = "x"; loop { s += s; }"#, "a text grows past 64 MiB"),
        (r#"let s = "x"; loop { s = `${s}${s}`; }"#, "a text grows past 64 MiB"),
        ("{ let a = [1]; loop { a += a; } }", "the script stores more than 10000000 items at a time"),
        ("{ let a = [1]; a.pad(1 << 40, 0); }", "the script stores more than 10000000 items at a time"),
        ("{ let a = [1]; loop { a = [a]; } }", "arrays or maps nest more than 300 deep"),
        ("{ let m = #{}; loop { m.inner = m; } }", "arrays or maps nest more than 300 deep"),
    ] {
        assert_eq!(orders().fates(orders().compile(script).unwrap()).unwrap_err().message, message);
    }
    assert!(value(r#""x".repeat(99000000)"#).contains("grows past 64 MiB"));
}

#[test]
fn rows_with_much_text_are_taken_a_few_at_a_time() {
    let table = Table::default().with("n", Type::Integer, (0..200).map(Value::Integer));
    let fates = table.fates(table.compile(r#"let size = ("x".repeat(400000) + n).len();"#).unwrap()).unwrap();
    assert_eq!(lines(fates), (0..200).map(|n| format!("size={}", 400_000 + n.to_string().len())).collect::<Vec<_>>());
}

#[test]
fn planning_finds_all_mistakes_at_once() {
    let script =
        r#"let a = cuont + 1; let b = uper(name); let c = name - 1; if count {} row["Unit Price"]; name.matches("(")"#;
    let errors = refusals(script);
    assert_eq!(errors[0], "there is no field or variable `cuont` at `cuont`; did you mean `count`?");
    assert_eq!(errors[1], "there is no function `uper` at `uper`; did you mean `upper`?");
    assert!(errors[2].starts_with("`-` does not take (String, Integer) at `-`"));
    assert!(errors[3].starts_with("a condition must be true or false, and this is of type Integer at `count`"));
    assert!(errors[4].ends_with(r#"at `row["Unit Price"]`; did you mean `row["Unit price"]`?"#));
    assert!(errors[5].contains("at `matches`"));
    assert!(refusals("name.pop()")[0].starts_with("`pop` does not take these arguments"));
    assert!(refusals("let x = ;")[0].contains("at `;`"));
    assert!(refusals(r#"let x = if count > 0 { 1 } else { "none" };"#)[0].contains("cannot be told"));
    assert!(refusals(r#"import "other" as other;"#)[0].contains("cannot import"));
    assert!(refusals(r#"eval("1")"#)[0].contains("at `eval`"));
}

#[test]
fn nesting_is_bounded() {
    let ladder = |steps| format!("let x = {} {{ 1 }};", "if count == 1 { 0 } else ".repeat(steps));
    assert_eq!(orders().run(&ladder(MAX_NESTING - 20))[0], "x=1");
    assert!(refusals(&format!("let x = {}1;", "(".repeat(20_000)))[0].contains("complexity"));
    assert!(refusals(&format!("let x = {}1;", "(".repeat(390)))[0].contains("complexity"));
}

#[test]
fn listed_outputs_are_converted_and_the_rest_stay_local() {
    let output = |name: &str, kind, mask: Option<&str>| ScriptOutput {
        name: name.into(),
        kind,
        format: Format { mask: mask.map(Into::into), ..Format::default() },
    };
    let script = Script {
        outputs: Some(vec![
            output("price", Some(Type::String), Some("0.00")),
            output("Home town", None, None),
            output("n", Some(Type::Integer), None),
        ]),
        ..Script::new(
            r#"let local = param("city"); row["Home town"] = local; let price = row["Unit price"]; let n = name;"#,
        )
    };
    let rows = lines(orders().both_ways("", || script.compile(&mut orders().planner())).unwrap());
    assert!(rows[0].starts_with(r#"field `n`, value "Ada""#));
    assert_eq!(rows[1], "price=4.00 Home town=Bergen n=()");
    let misspelt =
        Script { outputs: Some(vec![output("prise", None, None), output("Home town", None, None)]), ..script };
    assert_eq!(misspelt.compile(&mut orders().planner()).err().unwrap().help.as_deref(), Some("did you mean `price`?"));
}

#[test]
fn formulas_see_earlier_results_and_their_errors_name_them() {
    let compile = || {
        let planner = &mut orders().planner();
        let mut formulas = Formulas::new(planner);
        let price = variable(&formulas.field("unit PRICE")?.name);
        formulas.add(Formula::new("if", format!("{price} + 1")).of_type(Type::Integer).temporary())?;
        formulas.add(Formula::new("name", format!("{} * 7 / count", variable("if"))))?;
        formulas.add(Formula::new("count", "name_1 + \"!\"").replacing("COUNT"))?;
        formulas.compile()
    };
    let expected = ["count=4! name_1=4", r#"field `name`, value "0": division by zero at `/`"#, "count=() name_1=()"];
    assert_eq!(lines(orders().both_ways("", compile).unwrap()), expected);
}

#[test]
fn a_row_that_fails_a_condition_is_neither_true_nor_false() {
    let (table, mut out) = (orders(), Output::default());
    let condition = Condition::compile(&mut table.planner(), "if 7 / count == 1 { true }").unwrap();
    let selector = condition.start(&Start { host: std::sync::Arc::new(Bare), wanted: Vec::new() });
    assert_eq!(selector.split(&table.batch, &mut out).unwrap(), (vec![0], vec![2]));
    assert_eq!(out.rejects[0].row, 1);
}

#[test]
fn any_name_and_text_can_be_spelt() {
    for name in ["plain", "row", "let", "print", "a b", "é", "x\"\\\n\u{1}${y}`", "1st", "_"] {
        let table = Table::default().with(name, Type::String, [Value::String(name.into())]);
        assert_eq!(
            table.run(&format!("let same = {0} == {1} && {0}.len() > 0;", variable(name), quote(name))),
            ["same=true"]
        );
    }
}

#[test]
fn a_switch_tells_null_from_empty_and_is_compiled() {
    let script = r#"
        let a = switch name { "Ada" | "Bo" => 1, "" => 2, () => 3 };
        let b = switch count { -1 => "debt", 0 if name != () => "named", 0..5 => "few", _ => "other" };"#;
    assert_eq!(orders().run(script), ["a=1 b=other", "a=2 b=few", "a=3 b=other"]);
    assert_eq!(orders().compile(script).unwrap().remark(), "compiled to column operations");
}
