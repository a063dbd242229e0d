//! The files of jobs: loading, checking, converting and describing them.

use serde_json::{Value, json};

use crate::project::Project;

const GRID: &str = "[steps.rows]\ntype = 'generate-rows'\nrows = '${N}'\n";
const HELLO: &str = include_str!("../kettle/cases/tutorials/hello-world/hello_world.ktr");

fn entry(name: &str, id: &str, settings: &str) -> String {
    format!("<entry><name>{name}</name><type>{id}</type>{settings}</entry>")
}

fn says(name: &str, settings: &str) -> String {
    entry(name, "WRITE_TO_LOG", &format!("<logmessage>said {name}</logmessage>{settings}"))
}

fn runs(name: &str, id: &str, file: &str) -> String {
    entry(name, id, &format!("<filename>${{Internal.Entry.Current.Directory}}/{file}</filename>"))
}

fn hop(from: &str, to: &str, settings: &str) -> String {
    format!("<hop><from>{from}</from><to>{to}</to>{settings}</hop>")
}

fn kjb(start: &str, entries: &[String], hops: &[String]) -> String {
    let start = entry("Start", "SPECIAL", &format!("<start>Y</start>{start}"));
    format!("<job><entries>{start}{}</entries><hops>{}</hops></job>", entries.concat(), hops.concat())
}

fn converted(job: &str) -> String {
    Project::new().file("j.kjb", job).samovar(&["convert", "j.kjb", "-o", "-"]).succeeded().stdout
}

#[test]
fn all_faults_of_a_job_are_reported_at_their_lines() {
    let job = "start = 'frist'\nschedule = { cron = '61 * * * *' }\n\
        [entries.first]\ntype = 'file-exists'\npaht = 'a'\non-success = ['last', 'lats']\n\
        [entries.middle]\ntype = 'sucess'\n\
        [entries.slow]\ntype = 'success'\ntimeout = 'soon'\n\
        [entries.last]\ntype = 'write-to-log'\n";
    Project::with(job).run().failed_with(&[
        "did you mean `first`?",
        "p.toml:2:",
        "entry `first`: there is no option `paht`",
        "did you mean `last`?",
        "p.toml:6:23",
        "did you mean `success`?",
        "`soon` is no length of time",
        "entry `last`: missing option `message`",
    ]);
}

#[test]
fn kettles_hops_keep_their_order_and_find_copies_in_any_letter_case() {
    let entries = [says("a", ""), says("b", ""), says("c", ""), entry("B", "WRITE_TO_LOG", "<nr>1</nr>")];
    let always = "<unconditional>Y</unconditional>";
    let hops = [
        hop("START", "a", always),
        hop("a", "c", always),
        hop("a", "b", ""),
        hop("a", "gone", always),
        hop("a", "B", &format!("<to_nr>1</to_nr>{always}")),
        hop("b", "a", "<enabled>N</enabled><evaluation>N</evaluation>"),
        hop("b", "c", "<from_nr>1</from_nr>"),
    ];
    let job = kjb("", &entries, &hops);
    let toml = converted(&job);
    assert!(toml.contains("on-success = [\"c\", \"b\"]\non-failure = \"c\"\nalways = \"b (2)\"\n"), "{toml}");
    assert!(toml.contains("disabled-hops = { on-failure = \"a\" }"), "{toml}");
    let project = Project::with(&toml).file("j.kjb", job);
    for file in ["j.kjb", "p.toml"] {
        let log = project.samovar(&["run", file]).succeeded().stderr;
        assert_eq!(log.split("said ").skip(1).map(|rest| &rest[..1]).collect::<String>(), "acbbc", "{log}");
    }
}

#[test]
fn an_unknown_kettle_entry_is_refused_only_if_it_is_reached() {
    let run = |enabled: &str| {
        let hops = [hop("Start", "a", ""), hop("a", "call", &format!("<enabled>{enabled}</enabled>"))];
        let job = kjb("", &[says("a", ""), entry("call", "TELEPHONE", "")], &hops);
        Project::new().file("j.kjb", job).samovar(&["run", "j.kjb"])
    };
    assert!(run("N").succeeded().stderr.contains("said a"));
    assert!(!run("Y").failed_with(&["entry `call`", "`TELEPHONE` is not supported"]).stderr.contains("said a"));
}

#[test]
fn the_start_entry_gives_the_schedule() {
    let times = "<hour>2</hour><minutes>5</minutes><weekDay>0</weekDay><DayOfMonth>28</DayOfMonth>\
        <intervalMinutes>61</intervalMinutes><intervalSeconds>30</intervalSeconds>";
    for (kind, repeat, expected) in [
        (0, "N", None),
        (0, "Y", Some("{ every = \"0s\" }")),
        (1, "Y", Some("{ every = \"1h 1m 30s\" }")),
        (2, "N", Some("{ cron = \"5 2 * * *\", once = true }")),
        (3, "Y", Some("{ cron = \"5 2 * * 0\" }")),
        (4, "Y", Some("{ cron = \"5 2 28 * *\" }")),
    ] {
        let toml = converted(&kjb(
            &format!("<schedulerType>{kind}</schedulerType><repeat>{repeat}</repeat>{times}"),
            &[],
            &[],
        ));
        assert_eq!(toml.lines().find_map(|line| line.strip_prefix("schedule = ")), expected);
        Project::with(&toml).samovar(&["check", "p.toml"]).succeeded();
    }
}

#[test]
fn check_follows_calls_and_says_what_only_a_run_can_tell() {
    let job = "connections.later.url = 'sqlite:${DB}'\n\
        [entries.rows]\ntype = 'transformation'\nfile = 'rows'\nalways = ['again', 'unknown', 'ask']\n\
        [entries.again]\ntype = 'job'\nfile = 'p.toml'\n\
        [entries.unknown]\ntype = 'transformation'\nfile = '${NEXT}.toml'\n\
        [entries.ask]\ntype = 'table-exists'\nconnection = 'later'\ntable = 't'\n\
        [entries.astray]\ntype = 'transformation'\nfile = 'missing.toml'\n";
    let project = Project::with(job).file("rows.toml", GRID);
    let listing = project.samovar(&["check", "p.toml"]).succeeded().stdout;
    for remark in ["unknown: its file is not checked, as `NEXT`", "ask: its connection is not tested", "astray: no hop"]
    {
        assert!(listing.contains(remark), "{listing}");
    }

    let job = job.replace("'ask']", "'ask', 'astray', 'script']").replace("= 'later'", "= 'latter'");
    let project = project
        .file("p.toml", job + "[entries.script]\ntype = 'evaluate'\nscript = '1 +* 2'\n")
        .file("rows.toml", format!("{GRID}[steps.sort]\ntype = 'dummy'\nfrom = 'rowz'\n"));
    let words = ["missing.toml does not exist", "did you mean `later`?", "entry `script`", "rows.toml:6:"];
    project.samovar(&["check", "p.toml"]).failed_with(&words);
}

#[test]
fn check_tests_the_connections_that_are_used_unless_offline() {
    let job = "connections.used.url = 'sqlite:junk.db'\nconnections.spare.url = 'nonsense:'\n\
        [entries.ask]\ntype = 'table-exists'\nconnection = 'used'\ntable = 't'\n";
    let project = Project::with(job).file("junk.db", "this is no database, though it is long enough to be one");
    assert!(!project.samovar(&["check", "p.toml"]).failed_with(&["connection `used`"]).stderr.contains("`spare`"));
    project.samovar(&["check", "p.toml", "--offline"]).succeeded();
}

#[test]
fn convert_writes_twins_under_names_of_their_own_and_no_password() {
    let variable = "<fields><field><variable_name>FTP_PASSWORD</variable_name>\
        <variable_value>open sesame</variable_value></field></fields>";
    let main =
        [runs("sub", "JOB", "load.kjb"), entry("set", "SET_VARIABLES", variable), runs("any", "TRANS", "${X}.ktr")];
    let project = Project::new()
        .file(
            "main.kjb",
            kjb(
                "",
                &main,
                &[hop("Start", "sub", ""), hop("sub", "set", ""), hop("sub", "any", "<evaluation>N</evaluation>")],
            ),
        )
        .file("load.kjb", kjb("", &[runs("load", "TRANS", "load.ktr")], &[hop("Start", "load", "")]))
        .file("load.ktr", HELLO);
    let done = project.samovar(&["convert", "main.kjb"]).succeeded();
    let written: Vec<_> = done.stdout.lines().filter_map(|path| path.rsplit('/').next()).collect();
    assert_eq!(written, ["main.toml", "load.job.toml", "load.toml"]);
    assert!(done.stderr.contains("the entry `any` still runs") && done.stderr.contains("FTP_PASSWORD_VALUE"));
    assert!(!project.read("main.toml").contains("sesame"));

    let project = project.file("load.kjb", "").file("load.ktr", "");
    let mut run = project.command(&["run", "main.toml"]);
    crate::project::Outcome::of(run.env("FTP_PASSWORD_VALUE", "open sesame")).succeeded();
}

#[test]
fn preview_and_sql_point_at_the_files_of_a_job() {
    let project = Project::with("[entries.load]\ntype = 'transformation'\nfile = 'sales.toml'\n");
    project.samovar(&["preview", "p.toml", "load"]).failed_with(&["this is a job", "names: sales.toml"]);
    project.samovar(&["sql", "p.toml"]).failed_with(&["this is a job", "names: sales.toml"]);
}

#[test]
fn entries_are_listed_and_described_beside_steps() {
    let output = |args: &[&str]| Project::new().samovar(args).succeeded().stdout;
    assert!(output(&["steps"]).contains("Job entries: Conditions"));
    assert!(output(&["plugin", "list"]).contains("  entries: "));
    let both = output(&["steps", "abort"]);
    assert!(both.contains("## abort\n") && both.contains("## abort (job entry)\n"), "{both}");
    assert!(Project::new().samovar(&["steps", "file-exits"]).stderr.contains("did you mean `file-exists`?"));

    let schema: Value = serde_json::from_str(&output(&["steps", "--schema"])).unwrap();
    let choices = schema["properties"]["entries"]["additionalProperties"]["anyOf"].as_array().unwrap();
    let log = choices.iter().find(|choice| choice["title"] == "write-to-log").unwrap();
    assert_eq!(log["required"], json!(["type", "message"]));
    assert_eq!(log["properties"]["retries"]["$ref"], "#/$defs/entry/properties/retries");
}
