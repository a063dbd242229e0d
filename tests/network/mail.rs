use serde_json::json;

use super::{ENCRYPTED, PASSWORD, Servers};
use crate::migration::{chain, grid, kjb, writer};
use crate::project::Project;

/// A job that writes a file with a log, and mails both.
fn reporting() -> Servers {
    let run = "<filename>t.ktr</filename><set_logfile>Y</set_logfile><logfile>run</logfile><logext>log</logext><loglevel>Basic</loglevel>";
    let mail = "<server>${host}</server><port>${port}</port><destination>a@example.com b@example.com</destination>
        <destinationBCc>c@example.com</destinationBCc><replyto>etl@example.com</replyto><replytoname>Größe</replytoname>
        <subject>Done: ${Internal.Job.Name}</subject><comment>All is well.</comment><include_files>Y</include_files>
        <filetypes><filetype>GENERAL</filetype><filetype>LOG</filetype></filetypes><use_auth>Y</use_auth>
        <use_secure_auth>Y</use_secure_auth><secureconnectiontype>TLS</secureconnectiontype><auth_user>ann</auth_user>
        <auth_password>${password}</auth_password>";
    let project = Project::new().file("t.ktr", chain("", &[grid(&["tea"], &[&["Assam"]]), writer("out")]));
    Servers::of(project.file("j.kjb", kjb("", &[("run", "TRANS", run.into()), ("mail", "MAIL", mail.into())])))
}

fn run(servers: &Servers, host: &str, port: &str, password: &str) -> crate::project::Outcome {
    let values = [format!("host={host}"), format!("port=${{{port}}}"), format!("password={password}")];
    servers.samovar(&["run", "j.kjb", "-p", &values[0], "-p", &values[1], "-p", &values[2]])
}

#[test]
fn the_entry_logs_in_after_starttls_and_attaches_the_result_and_the_log() {
    let servers = reporting();
    run(&servers, "localhost", "starttls", ENCRYPTED).succeeded();
    let [mail] = &servers.noted("mails")[..] else { panic!("one mail is due") };
    assert_eq!(mail["to"], json!(["a@example.com", "b@example.com", "c@example.com"]));
    assert_eq!([&mail["headers"]["Subject"], &mail["headers"]["From"]], ["Done: job", "Größe <etl@example.com>"]);
    assert!(mail["headers"]["Bcc"].is_null() && mail["encrypted"] == true && mail["logged_in"] == true);
    assert!(
        mail["body"].as_str().is_some_and(|body| body.starts_with("All is well.") && body.contains("result: true"))
    );
    assert_eq!(mail["files"]["out.csv"], "tea\nAssam\n");
    assert!(mail["files"]["run.log"].as_str().unwrap().contains("finished"));
}

#[test]
fn nothing_goes_to_a_server_that_is_not_proven_or_refuses_the_login() {
    let servers = reporting();
    run(&servers, "127.0.0.1", "starttls", PASSWORD).failed_with(&["certificate"]);
    run(&servers, "localhost", "smtp", PASSWORD).failed_with(&["STARTTLS"]);
    assert!(!run(&servers, "localhost", "starttls", "wrong-one").failed_with(&["535"]).stderr.contains("wrong-one"));
    assert!(servers.noted("mails").is_empty());
}

#[test]
fn the_step_takes_all_from_fields_and_a_subject_stays_one_line() {
    let mail = "<server>host</server><port>port</port><destination>to</destination><replyto>to</replyto><subject>subject</subject>
        <comment>subject</comment><attachContentFromField>Y</attachContentFromField>
        <attachContentField>to</attachContentField><attachContentFileNameField>host</attachContentFileNameField>";
    let port = "<fields><field><name>port</name><variable>${smtp}</variable></field></fields>";
    let rows = grid(
        &["host", "to", "subject"],
        &[&["127.0.0.1", "a@example.com", "Hi\nBcc: x@example.com"], &["127.0.0.1", "nobody", "Hi"]],
    );
    let servers = Servers::of(
        Project::new()
            .file("t.ktr", chain("", &[rows, ("port", "GetVariable", port.into()), ("mail", "Mail", mail.into())])),
    );
    servers.samovar(&["run", "t.ktr", "--dry-run", "dry"]).succeeded();
    servers.samovar(&["run", "t.ktr"]).failed_with(&["nobody", "no valid mail address"]);
    let [mail] = &servers.noted("mails")[..] else { panic!("one mail is due") };
    assert_eq!(
        (&mail["to"], &mail["headers"]["Subject"]),
        (&json!(["a@example.com"]), &json!("Hi Bcc: x@example.com"))
    );
    assert_eq!(mail["files"]["127.0.0.1"], "a@example.com");
}
