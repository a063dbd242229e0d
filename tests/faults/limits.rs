//! Input far past a limit is refused by name, in a process that may have 1 GiB.

use super::shell;
use crate::project::{Outcome, Project};

const DEEP: usize = 9000;

fn capped(project: &Project, command: &str) -> Outcome {
    capped_at(1, project, command)
}

fn capped_at(gibibytes: usize, project: &Project, command: &str) -> Outcome {
    shell(project, &format!("ulimit -v {}; export SAMOVAR_THREADS=2; {command}", gibibytes << 20))
}

fn nested(open: &str, middle: &str, close: &str) -> String {
    open.repeat(DEEP) + middle + &close.repeat(DEEP)
}

#[test]
fn deep_expressions_are_refused() {
    let steps = [
        ("script'\nscript = 'let b = @;'", "complexity"),
        ("filter'\ncondition = '@ == 1'", "complexity"),
        ("java-filter'\ncondition = '@ == 1'", "200 levels"),
        ("formula'\nfields = [{ name = 'b', formula = '@' }]", "200 levels"),
        ("javascript'\nscript = 'var b = @;'\noutputs = ['b']", "stack size"),
    ];
    for (step, cause) in steps {
        for expression in [nested("(", "1", ")"), nested("f(", "1", ")"), nested("1+(", "1", ")")] {
            let rows = "[steps.rows]\ntype = 'generate-rows'\nrows = 1\nfields = []\n[steps.deep]\nfrom = 'rows'\n";
            let project = Project::with(&format!("{rows}type = '{}", step.replace('@', &expression)));
            // A build without optimisation sets 1 GiB of addresses aside for the parser's stack.
            capped_at(if cfg!(debug_assertions) { 3 } else { 1 }, &project, "$0 run p.toml")
                .failed_with(&["step `deep`", cause]);
        }
    }
}

#[test]
fn deep_files_are_refused() {
    let reading = |step: &str, data| Project::with(&format!("[steps.read]\npath = 'data'\n{step}")).file("data", data);
    let (xml, json) = (nested("<a>", "", "</a>"), nested("[", "", "]"));
    let projects = [
        (reading("type = 'json-input'\nfields = [{ name = 'a', path = '$..a' }]", &json), "max-depth"),
        (reading("type = 'xml-input'\nrows = '/a'\nfields = ['a']", &xml), "1000 deep"),
        (reading("type = 'xml-events'", &xml), "1000 deep"),
        (Project::with(&format!("a = {json}")), "recursion depth"),
    ];
    projects.iter().for_each(|(project, cause)| drop(capped(project, "$0 run p.toml").failed_with(&[cause])));

    let condition = nested("<condition><conditions>", "", "</conditions></condition>");
    let project = Project::new().file("p.ktr", format!("<transformation><step>{condition}</step></transformation>"));
    capped(&project, "$0 run p.ktr").failed_with(&["limit of 256"]);
}

#[test]
fn a_line_of_two_gigabytes_is_refused() {
    let readers = [
        ("csv-input'\nfields = ['a']", "", "16 MiB"),
        ("text-input'\nfields = ['a']", "\"", "16 MiB"),
        ("json-input'\nfields = ['a']\nmax-document-mib = 16", "{\"a\":\"", "16 MiB"),
        ("xml-events'\nmax-document-mib = 16", "<a>", "16 MiB"),
    ];
    for (reader, start, cause) in readers {
        let project = Project::with(&format!("[steps.read]\npath = '-'\ntype = '{reader}"));
        let line = format!("printf %s '{start}'; head -c 2G /dev/zero | tr '\\0' a");
        capped(&project, &format!("$0 run p.toml < <({line})")).failed_with(&[cause]);
    }
}

#[test]
fn a_hundred_thousand_steps_are_refused() {
    let each = |part: fn(usize) -> String| (0..100_000).map(part).collect::<String>();
    let steps = each(|n| format!("<step><name>s{n}</name><type>Dummy</type></step>"));
    let project = Project::with(&each(|n| format!("[steps.s{n}]\ntype = 'dummy'\n")))
        .file("p.ktr", format!("<transformation>{steps}</transformation>"))
        .file("job.toml", each(|n| format!("[entries.s{n}]\ntype = 'dummy'\n")));
    for file in ["p.toml", "p.ktr", "job.toml"] {
        capped(&project, &format!("$0 run {file}")).failed_with(&["100000 steps or entries", "limit is 10000"]);
    }
}

#[test]
fn fields_and_copies_that_multiply_are_refused() {
    let chain = |count, step: fn(usize) -> String| {
        let steps = (1..count).map(|n| format!("[steps.s{n}]\nfrom = 's{}'\n{}\n", n - 1, step(n)));
        Project::with(&format!(
            "[steps.s0]\ntype = 'generate-rows'\nrows = 1\nfields = []\n{}",
            steps.collect::<String>()
        ))
    };
    let copies = chain(50, |n| format!("type = 'dummy'\ncopies = {}", 1000 + n % 2));
    capped(&copies, "$0 run p.toml").failed_with(&["step `s2`", "30000 hops"]);
    let widening = chain(3000, |n| format!("type = 'add-sequence'\nfield = 'f{n}'"));
    capped(&widening, "$0 run p.toml").failed_with(&["500000 fields"]);
}
