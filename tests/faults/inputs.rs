//! Inputs that go away while they are read.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use super::{copying, ended, recovers, start};
use crate::project::{Outcome, numbers};

#[test]
fn an_input_that_shrinks_fails_the_run() {
    let lines = |line: fn(usize) -> String| (1..=600_000).map(line).collect::<String>();
    let readers = [
        ("csv-input'\nfields = ['n']", numbers(1..=600_000).into_bytes()),
        (
            "csv-input'\nfields = ['n']\nencoding = 'UTF-16LE'",
            numbers(1..=600_000).bytes().flat_map(|b| [b, 0]).collect(),
        ),
        ("fixed-input'\nfields = [{ name = 'n', width = 7 }]", lines(|n| format!("{n:07}\n")).into_bytes()),
        ("json-input'\nlines = true\nfields = ['n']", lines(|n| format!("{{\"n\":{n}}}\n")).into_bytes()),
    ];
    for (reader, data) in readers {
        let steps = format!(
            "[steps.read]\npath = 'big'\ntype = '{reader}\n\
             [steps.write]\ntype = 'text-output'\nfrom = 'read'\npath = 'out.csv'\n\
             [steps.show]\ntype = 'text-output'\nfrom = 'read'\npath = '-'"
        );
        let project = copying("").file("big.toml", steps).file("big", &data);
        // The run stands still while nobody reads what it shows.
        let mut run = start(&mut project.command(&["run", "big.toml", "--threads", "1"]));
        run.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
        // At the end of a line, so that what is left is a good file.
        let end = data[..data.len() - 1000].iter().rposition(|byte| *byte == b'\n').unwrap() + 1;
        let end = end + usize::from(data[end] == 0);
        std::fs::File::options().write(true).open(project.path("big")).unwrap().set_len(end as u64).unwrap();
        ended(run).failed_with(&["big", "cut short"]);
        recovers(&project, &["big", "big.toml"]);
    }
}

/// The port of a server that breaks off each answer.
fn failing_server(answer: &'static str) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            BufReader::new(&client).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            _ = client.write_all(answer.as_bytes());
        }
    });
    port
}

#[test]
fn a_web_server_that_goes_away_fails_the_run() {
    let answers = [
        "",
        "HTTP/1.1 200 OK\r\nContent-Length: 100\r\n\r\nn\n1\n",
        "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nn\n1\n\r\n",
    ];
    for answer in answers {
        let url = format!("http://127.0.0.1:{}/a.csv", failing_server(answer));
        let call =
            format!("[steps.call]\ntype = 'http'\nfrom = 'read'\nurl = '{url}'\ninto = 'body'\nrequest-retries = 0");
        let get = format!("[entries.get]\ntype = 'download'\nurl = '{url}'\npath = 'out.csv'");
        let project = copying("").file("call.toml", copying(&call).read("p.toml")).file("get.toml", get);
        for args in [&["run", "p.toml", "-p", &format!("in={url}")][..], &["run", "call.toml"], &["run", "get.toml"]] {
            Outcome::of(project.command(args).env("NO_PROXY", "*")).failed_with(&["127.0.0.1"]);
        }
        recovers(&project, &["call.toml", "get.toml"]);
    }
}
