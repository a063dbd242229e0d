//! What Kettle's languages do with a function, and a Rhai script in another way or not at all. The rest are noted where
//! their counterparts are declared.

use super::reference::Language::{Formula, Java, Kettle};
use super::reference::{Counterpart, Instead, Language};

const fn rhai(language: Language, call: &'static str, expression: &'static str) -> Counterpart {
    Counterpart { language, call, instead: Instead::Rhai(expression) }
}

const fn advice(call: &'static str, advice: &'static str) -> Counterpart {
    Counterpart { language: Kettle, call, instead: Instead::Advice(advice) }
}

const CHANGES_NO_FILES: &str = "none, since a script changes no files";
const SHARES_FILES: &str = "put the functions in a `.rhai` file, and list it in `include`";
const SETS_NO_VARIABLES: &str = "none; keep the value in a variable of `start`, or pass it on in a field";
const STAYS_INSIDE: &str = "none, since a script reaches no network and starts no programs";
const FIELDS_ARE_PLANNED: &str = "not needed, since fields go by name and are known before the run";

pub(super) const WITHOUT_FUNCTION: &[Counterpart] = &[
    rhai(Kettle, r#"decode(s, "a", 1, "b", 2, 0)"#, r#"switch s { "a" => 1, "b" => 2, _ => 0 }"#),
    rhai(Kettle, "getVariable(s, t)", "param(s) ?? t"),
    rhai(Kettle, "getEnvironmentVar(s)", r#"param(s) ?? """#),
    rhai(Kettle, "getTransformationName()", r#"param("Internal.Transformation.Name")"#),
    rhai(Kettle, "writeToLog(s)", "print(s)"),
    rhai(Kettle, "print(s)", "print(s)"),
    rhai(Kettle, "println(s)", "print(s)"),
    rhai(Kettle, "Alert(s)", "print(s)"),
    advice("trans_Status", "`skip()` drops the row, and `throw` or `reject` fails it"),
    advice("putRow(row)", "set the fields, and call `emit()`"),
    advice("createRowCopy(n)", "not needed, since `emit()` copies the row"),
    advice("getInputRowMeta()", FIELDS_ARE_PLANNED),
    advice("getOutputRowMeta()", FIELDS_ARE_PLANNED),
    advice("getProcessCount(s)", "count in a variable that `start` declares"),
    advice("LoadScriptFile(s)", SHARES_FILES),
    advice("LoadScriptFromTab(s)", SHARES_FILES),
    advice("setVariable(s, t, u)", SETS_NO_VARIABLES),
    advice("setEnvironmentVar(s, t)", SETS_NO_VARIABLES),
    advice("fireToDB(s, t)", "none; read the table in a step of its own, and join it or look it up"),
    advice("appendToFile(s, t)", "none; send the rows to a `text-output` step"),
    advice("copyFile(s, t, b)", CHANGES_NO_FILES),
    advice("createFolder(s)", CHANGES_NO_FILES),
    advice("deleteFile(s)", CHANGES_NO_FILES),
    advice("moveFile(s, t, b)", CHANGES_NO_FILES),
    advice("touch(s)", CHANGES_NO_FILES),
    advice("execProcess(s)", STAYS_INSIDE),
    advice("resolveIP(s, t)", STAYS_INSIDE),
    advice("sendMail(...)", STAYS_INSIDE),
    rhai(Formula, "IF(b; x; y)", "if b { x } else { y }"),
    rhai(Formula, "AND(b; c)", "b && c"),
    rhai(Formula, "OR(b; c)", "b || c"),
    rhai(Formula, "NOT(b)", "!b"),
    rhai(Formula, "NA()", "()"),
    rhai(Formula, "EXACT(s; t)", "s == t"),
    rhai(Formula, "CONCATENATE(s; t)", "s + t"),
    rhai(Java, "s.equals(t)", "s == t"),
    rhai(Java, "s.concat(t)", "s + t"),
    rhai(Java, "s.compareTo(t) < 0", "s < t"),
    rhai(Java, "d.before(e)", "d < e"),
    rhai(Java, "d.after(e)", "d > e"),
    rhai(Java, "x.add(y)", "x + y"),
    rhai(Java, "x.subtract(y)", "x - y"),
    rhai(Java, "x.multiply(y)", "x * y"),
    rhai(Java, "x.toString()", "x.to_string()"),
    rhai(Java, "String.valueOf(x)", "x.to_string()"),
    rhai(Java, "b.booleanValue()", "b"),
    Counterpart { language: Java, call: "array.push(x)", instead: Instead::Advice("the same") },
];
