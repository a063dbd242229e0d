use super::{ENCRYPTED, PASSWORD, Servers};
use crate::migration::{chain, grid, kjb};
use crate::project::Project;

/// Calls the server for each of `paths`, and writes the rows to `out.csv`.
fn calling(paths: &[impl AsRef<str>], options: &str) -> Servers {
    let pipeline = format!(
        r#"
        [steps.read]
        type = "csv-input"
        path = "paths.csv"
        [steps.address]
        type = "script"
        from = "read"
        script = 'let url = "http://127.0.0.1:" + param("http") + path;'
        [steps.call]
        type = "http"
        from = "address"
        url = {{ field = "url" }}
        into = "body"
        {options}
        [steps.write]
        type = "text-output"
        from = "call"
        path = "out.csv"
        fields = ["body"]"#
    );
    let paths: Vec<&str> = paths.iter().map(AsRef::as_ref).collect();
    Servers::of(Project::with(&pipeline).file("paths.csv", format!("path\n{}\n", paths.join("\n"))))
}

#[test]
fn calls_overlap_up_to_the_limit_and_rows_keep_their_order() {
    let paths: Vec<String> = (0..12).map(|row| format!("/slow/{}?{row}", 400 - row * 20)).collect();
    let servers = calling(&paths, "parallel = 3");
    servers.samovar(&["run", "p.toml"]).succeeded();
    assert_eq!(servers.project.read("out.csv"), format!("body\n{}\n", paths.join("\n")));
    assert_eq!(servers.noted("requests").iter().filter_map(|it| it["together"].as_u64()).max(), Some(3));
}

#[test]
fn only_what_changes_nothing_is_tried_again() {
    let servers = calling(&["/flaky/a", "/latin"], "");
    servers.samovar(&["run", "p.toml"]).succeeded();
    assert_eq!(servers.project.read("out.csv"), "body\n/flaky/a\né\n");

    let servers = calling(&["/flaky/a", "/never"], "method = 'POST'");
    servers.samovar(&["run", "p.toml"]).failed_with(&["call", "/flaky/a answers 503", "paths.csv"]);
    assert_eq!(servers.noted("requests").len(), 1);
}

#[test]
fn a_bad_status_is_an_error_unless_a_field_takes_it() {
    calling(&["/status/404"], "").samovar(&["run", "p.toml"]).failed_with(&["404"]);
    let servers = calling(&["/status/404"], "status-field = 'status'");
    assert!(servers.samovar(&["preview", "p.toml", "call", "--plain"]).succeeded().stdout.ends_with("|404\n"));
}

#[test]
fn a_silent_server_is_given_up() {
    calling(&["/slow/3000"], "timeout-ms = 100\nrequest-retries = 0")
        .samovar(&["run", "p.toml"])
        .failed_with(&["timed out"]);
}

#[test]
fn headers_stay_headers_and_stay_with_their_host() {
    let header = r#"headers = [{ name = "X-Key", value = "a$[0D,0A]Evil: 1" }]"#;
    calling(&["/a"], header).samovar(&["run", "p.toml"]).failed_with(&["X-Key", "line break"]);
    calling(&["/away"], r#"headers = [{ name = "X-Key", value = "k" }]"#)
        .samovar(&["run", "p.toml"])
        .failed_with(&["302"]);
    let servers = calling(&["/away"], "");
    servers.samovar(&["run", "p.toml"]).succeeded();
    assert_eq!(servers.project.read("out.csv"), "body\n/arrived\n");
}

#[test]
fn a_preview_and_a_dry_run_post_nothing() {
    let servers = calling(&["/a"], "method = 'POST'");
    servers.samovar(&["preview", "p.toml", "call"]).succeeded();
    servers.samovar(&["run", "p.toml", "--dry-run", "dry"]).succeeded();
    assert!(servers.noted("requests").is_empty() && servers.project.read("dry/steps/call.csv").contains("/a"));
}

#[test]
fn kettles_three_steps_send_what_they_list_and_check_the_certificate() {
    let rest = format!(
        "<applicationType>JSON</applicationType><method>PUT</method><url>https://${{host}}:${{https}}/rest?a=1</url>
         <bodyField>text</bodyField><httpLogin>ann</httpLogin><httpPassword>{ENCRYPTED}</httpPassword>
         <parameters><parameter><field>text</field><name>q</name></parameter></parameters><result><name>r</name></result>"
    );
    let get = "<url>http://127.0.0.1:${http}/get</url><lookup><header><name>r</name><parameter>X-Before</parameter></header></lookup>";
    let post = "<url>http://127.0.0.1:${http}/post</url>
                <lookup><arg><name>text</name><parameter>f</parameter><header>N</header></arg></lookup>";
    let steps = [
        grid(&["text"], &[&["a&amp;b c"]]),
        ("rest", "Rest", rest),
        ("get", "HTTP", get.into()),
        ("post", "HTTPPOST", post.into()),
    ];
    let servers = Servers::of(Project::new().file("t.ktr", chain("", &steps)));
    let refused = servers.samovar(&["run", "t.ktr", "-p", "host=127.0.0.1"]).failed_with(&["certificate"]);
    assert!(servers.noted("requests").is_empty() && !refused.stderr.contains(PASSWORD));

    servers.samovar(&["run", "t.ktr", "-p", "host=localhost"]).succeeded();
    let [rest, get, post] = &servers.noted("requests")[..] else { panic!("three requests are due") };
    assert_eq!([&rest["method"], &rest["path"], &rest["body"]], ["PUT", "/rest?a=1&q=a%26b%20c", "a&b c"]);
    assert_eq!(
        [&rest["headers"]["Content-Type"], &rest["headers"]["Authorization"]],
        ["application/json", "Basic YW5uOnMzY3JldC05"]
    );
    assert_eq!(get["headers"]["X-Before"], rest["path"]);
    assert_eq!([&post["method"], &post["body"]], ["POST", "f=a%26b%20c"]);
}

#[test]
fn a_download_replaces_its_file_only_with_a_good_answer() {
    let entry = "<url>http://127.0.0.1:${http}/status/${status}</url><targetfilename>got.txt</targetfilename>";
    let servers =
        Servers::of(Project::new().file("j.kjb", kjb("", &[("get", "HTTP", entry.into())])).file("got.txt", "old"));
    servers.samovar(&["run", "j.kjb", "-p", "status=500"]).failed_with(&["500"]);
    assert_eq!(servers.project.read("got.txt"), "old");
    servers.samovar(&["run", "j.kjb", "-p", "status=200"]).succeeded();
    assert_eq!(servers.project.read("got.txt"), "/status/200");
}
