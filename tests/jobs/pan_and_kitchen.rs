//! Kettle's flags, log lines and exit codes.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::project::{Outcome, Project, numbers};

const COPY: &str = "
    [params]
    IN = { default = 'in.csv', description = 'What to copy' }
    KETTLE_TRANS_PAN_JVM_EXIT_CODE = ''
    [steps.read]
    type = 'csv-input'
    path = '${IN}'
    fields = [{ name = 'n', type = 'integer' }]
    [steps.write]
    type = 'text-output'
    from = 'read'
    path = 'out.csv'";

/// A Kettle job with the parameters `DAY` and `DB_PASS`, whose Start entry leads to one named `work`.
fn job(start: &str, work: &str) -> String {
    let parameter = |name| format!("<parameter><name>{name}</name><default_value>none</default_value></parameter>");
    format!(
        "<job><name>nightly</name><parameters>{}{}</parameters><entries>
           <entry><name>START</name><type>SPECIAL</type><start>Y</start>{start}</entry>
           <entry><name>work</name>{work}</entry></entries>
         <hops><hop><from>START</from><to>work</to><enabled>Y</enabled><unconditional>Y</unconditional></hop></hops></job>",
        parameter("DAY"),
        parameter("DB_PASS"),
    )
}

fn saying(message: &str) -> String {
    format!("<type>WRITE_TO_LOG</type><loglevel>Basic</loglevel><logmessage>{message}</logmessage>")
}

fn call(project: &Project, line: &str) -> Outcome {
    project.samovar(&line.split(' ').collect::<Vec<_>>())
}

#[track_caller]
fn assert_ends(outcome: &Outcome, code: i32, texts: &[&str]) {
    assert_eq!(outcome.code, Some(code), "{}{}", outcome.stdout, outcome.stderr);
    let mut rest = outcome.stdout.as_str();
    for text in texts {
        rest =
            rest.split_once(text).unwrap_or_else(|| panic!("{text:?} is not in its place in:\n{}", outcome.stdout)).1;
    }
}

#[test]
fn a_job_logs_its_entries_and_the_counts_of_its_steps() {
    let load = job("", "<type>TRANS</type><filename>p.toml</filename>");
    let project = Project::with(COPY).file("in.csv", numbers(1..=3)).file("j.kjb", load);
    let outcome = call(&project, "kitchen /file:j.kjb -logfile logs/j.log");
    let lines = [
        " - Kitchen - Start of run.\n",
        " - nightly - Starting entry [work]\n",
        " - read.0 - Finished processing (I=3, O=0, R=0, W=3, U=0, E=0)\n",
        " - write.0 - Finished processing (I=0, O=3, R=3, W=3, U=0, E=0)\n",
        " - nightly - Finished job entry [work] (result=[true])\n",
        " - Kitchen - Finished!\n",
    ];
    assert_ends(&outcome, 0, &lines);
    assert!(!outcome.stdout.contains("[START]"));
    for line in outcome.stdout.lines() {
        assert_eq!(line[..22].replace(char::is_numeric, "9"), "9999/99/99 99:99:99 - ");
    }
    assert_eq!(call(&project, "kitchen -file=j.kjb -log=logs/j.log -level=Error").stdout, "");
    assert_eq!(project.read("logs/j.log"), outcome.stdout);
    assert!(call(&project, "history").succeeded().stdout.contains("succeeded"));

    let project = project.file("in.csv", "n\nx\n");
    let lines = [" - read.0 - ERROR (version ", "E=1)", "[work] (result=[false])", "Finished with errors"];
    assert_ends(&call(&project, "kitchen -file=j.kjb"), 1, &lines);
}

#[test]
fn the_exit_codes_of_pan() {
    let project =
        Project::with(COPY).file("in.csv", numbers([1])).file("bad.csv", "n\nx\n").file("j.kjb", job("", &saying("a")));
    for (line, code, text) in [
        ("-file=p.toml -param:OTHER=1", 0, "no parameter `OTHER`"),
        ("-file=p.toml -version -safemode", 0, "-safemode has no effect"),
        ("-file=p.toml -param:IN=bad.csv", 1, "read.0 - ERROR"),
        ("-file=p.toml -param:IN=bad.csv -param:KETTLE_TRANS_PAN_JVM_EXIT_CODE=42", 42, "ERROR"),
        ("-file=missing.ktr", 1, "missing.ktr"),
        ("-file=j.kjb", 1, "Kitchen"),
        ("-file=p.toml -logfile=in.csv/log", 2, "in.csv/log"),
        ("-file=p.toml -param:IN=missing.csv", 3, "missing.csv"),
        ("-version", 6, env!("CARGO_PKG_VERSION")),
        ("-level=Basic", 7, "-file"),
        ("-file=p.toml -listparam -param IN=a.csv", 7, "Parameter: IN=a.csv, default=in.csv : What to copy\n"),
        ("-jarfile=a.ktr", 9, "-jarfile is not supported"),
        ("--help", 9, "-listparam"),
    ] {
        assert_ends(&call(&project, &format!("pan {line}")), code, &[text]);
    }
    assert_ends(&call(&project, "pan"), 9, &["Options:"]);
    let broken_plugin = Outcome::of(project.command(&["pan", "-file=p.toml"]).env("SAMOVAR_PLUGINS", "in.csv"));
    assert_ends(&broken_plugin, 8, &["ERROR", "in.csv"]);
}

#[test]
fn kitchen_fails_for_errors_and_not_for_a_false_outcome() {
    let project = Project::with(COPY)
        .file("false.kjb", job("", "<type>FILE_EXISTS</type><filename>nothing.csv</filename>"))
        .file("abort.kjb", job("", "<type>ABORT</type><message>no sales</message>"));
    assert_ends(&call(&project, "kitchen -file=false.kjb"), 0, &["(result=[false])"]);
    assert_eq!(call(&project, "run false.kjb").code, Some(1));
    assert_ends(&call(&project, "kitchen -file=abort.kjb"), 1, &["work - ERROR", "no sales"]);
    assert_ends(&call(&project, "kitchen -file=missing.kjb"), 7, &["ERROR", "missing.kjb"]);
    assert_ends(&call(&project, "kitchen -file=p.toml"), 7, &["ERROR", "Pan"]);
}

#[cfg(unix)]
#[test]
fn a_cron_line_works_through_a_link() {
    let project = Project::new()
        .file("etl/j.kjb", job("", &saying("${DAY} ${A} ${B} ${C} ${D} ${user.timezone}")))
        .file("etl/samovar.toml", "[environments.prod.variables]\nD = 'prod'")
        .file(".kettle/kettle.properties", "A=file\nB=file\nDAY=file");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_samovar"), project.path("kitchen.sh")).unwrap();
    let mut command = project.program(project.path("kitchen.sh").to_str().unwrap());
    command.args(["-initialDir", "etl/", "-file", "j.kjb", "-param:C=ignored"]).env("SAMOVAR_ENV", "prod");
    command
        .env("OPT", "-DB=opt -DDAY=opt")
        .env("PENTAHO_DI_JAVA_OPTIONS", "-Xmx1g -DB=java -Duser.timezone=Asia/Tokyo");
    assert_ends(&Outcome::of(&mut command), 0, &["none file java ${C} prod Asia/Tokyo\n"]);
}

#[test]
fn passwords_reach_no_log() {
    let project = Project::new().file("j.kjb", job("", &saying("${DB_PASS} and ${DAY}")));
    let flags = "kitchen -file=j.kjb -level=Rowlevel -pass=tiger9 -param:DB_PASS=k9z -param:DAY=tiger9";
    let (run, listing) = (call(&project, flags), call(&project, &format!("{flags} -listparam")));
    assert_ends(&run, 0, &["*** and ***"]);
    assert_ends(&listing, 7, &["Parameter: DB_PASS=***"]);
    let shown = [run.stdout, listing.stdout, call(&project, "history last --json").succeeded().stdout].concat();
    assert!(!shown.contains("tiger9") && !shown.contains("k9z"), "{shown}");
}

#[test]
fn a_file_repository_is_listed_and_run() {
    let project =
        Project::new().file("base/etl/nightly.kjb", job("", &saying("in ${Internal.Entry.Current.Directory}")));
    let base = project.path("base");
    let listed = format!(
        "<repositories><repository><id>KettleFileRepository</id><name>prod</name><description>Files</description>
         <base_directory>{}</base_directory></repository></repositories>",
        base.display()
    );
    let project = project.file(".kettle/repositories.xml", listed);
    assert_ends(&call(&project, "pan -listrep"), 0, &["#1 : prod [Files]  id=KettleFileRepository\n"]);
    assert_ends(&call(&project, "kitchen -rep=prod -listdir"), 7, &["\netl\n"]);
    assert_ends(&call(&project, "kitchen -rep=prod -dir=/etl -listjobs"), 7, &["\nnightly\n"]);
    assert_ends(&call(&project, "kitchen -rep=prod -job=nightly"), 7, &["ERROR", "no job `nightly`"]);
    let run = |words: &[&str]| Outcome::of(project.command(words).env("KETTLE_REPOSITORY", "prod"));
    assert_ends(&run(&["kitchen", "-dir=/etl", "-job=nightly"]), 0, &["in /etl\n"]);
    assert_ends(&run(&["kitchen", "-norep", "-file=base/etl/nightly.kjb"]), 0, &["in file://"]);
}

#[cfg(unix)]
#[test]
fn a_start_entry_repeats_under_kitchen_alone() {
    let project = Project::new().file("j.kjb", job("<repeat>Y</repeat>", &saying("again")));
    assert_eq!(call(&project, "run j.kjb").succeeded().stderr.matches("again").count(), 1);

    let mut kitchen = project.command(&["kitchen", "-file=j.kjb"]).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(kitchen.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.by_ref().filter(|line| line.ends_with("again")).nth(2).is_some());
    crate::project::signal(&kitchen, "TERM");
    assert!(lines.any(|line| line.ends_with("Finished!")));
    kitchen.wait().unwrap();
}

#[test]
fn kitchen_waits_for_the_time_of_a_schedule() {
    let project = Project::with("schedule = { every = '100ms', once = true }\n[entries.done]\ntype = 'success'");
    assert_ends(&call(&project, "kitchen -file=p.toml"), 0, &["Sleeping until", "Starting entry [done]"]);
}
