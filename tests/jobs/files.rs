//! The entries that copy, move, delete and zip files, and above all that they lose nothing.

use std::fs::{self, File, Permissions};
use std::io::{Cursor, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

use crate::project::{Outcome, Project};

/// A project with these files, each of which holds its own path.
fn holding(paths: &[&str]) -> Project {
    paths.iter().fold(Project::new(), |project, path| project.file(path, path))
}

/// Runs a job of these entries, one after the other. Its home is in the project, and the variable `NONE` is empty.
fn run(project: &Project, entries: &[&str]) -> Outcome {
    let mut job = "[params]\nNONE = ''\n[entries]\n".to_owned();
    for (index, entry) in entries.iter().enumerate() {
        let hop = if index + 1 < entries.len() { format!(", on-success = 'e{}'", index + 1) } else { String::new() };
        job += &format!("e{index} = {{ {entry}{hop} }}\n");
    }
    fs::write(project.path("p.toml"), job).unwrap();
    Outcome::of(project.command(&["run", "p.toml"]).env("HOME", project.path("users/ada")))
}

/// The files below a folder, hidden ones too, as `path=content`.
fn tree(project: &Project, folder: &str) -> Vec<String> {
    let (root, mut files) = (project.path(folder), Vec::new());
    let mut folders = vec![root.clone()];
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            match fs::read(&path) {
                Ok(bytes) => {
                    files.push(format!("{}={}", path.strip_prefix(&root).unwrap().display(), bytes.escape_ascii()))
                }
                Err(_) => folders.push(path),
            }
        }
    }
    files.sort();
    files
}

fn archive(members: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in members {
        match content.strip_prefix("-> ") {
            Some(target) => zip.add_symlink(name, target, options).unwrap(),
            None => zip.start_file(name, options).map(|()| zip.write_all(content.as_bytes()).unwrap()).unwrap(),
        }
    }
    zip.finish().unwrap().into_inner()
}

fn mode_and_time(path: &Path) -> (u32, SystemTime) {
    let file = path.metadata().unwrap();
    (file.permissions().mode() & 0o7777, file.modified().unwrap())
}

#[test]
fn a_file_that_is_its_own_target_stays_whole() {
    let project = holding(&["in/a"]);
    symlink("in", project.path("same")).unwrap();
    let entries = [
        "type = 'copy-files', path = 'in/a', to = 'same/a', to-file = true, if-exists = 'overwrite'",
        "type = 'copy-files', path = 'in', to = 'same', if-exists = 'overwrite', remove-sources = true",
        "type = 'move-files', path = 'in', to = 'same', if-exists = 'skip', skipped = { delete = true }",
    ];
    run(&project, &entries).succeeded();
    assert_eq!(tree(&project, "in"), ["a=in/a"]);
}

#[test]
fn a_folder_is_copied_into_itself_once() {
    let project = holding(&["in/a", "in/sub/b"]);
    let copy = "type = 'copy-files', path = 'in', to = 'in/old', subfolders = true, if-exists = 'overwrite'";
    run(&project, &[copy, copy]).succeeded();
    assert_eq!(tree(&project, "in"), ["a=in/a", "old/a=in/a", "old/sub/b=in/sub/b", "sub/b=in/sub/b"]);
}

#[test]
fn two_sources_with_one_name_both_survive() {
    let project = holding(&["in/x/a", "in/y/a", "in/z/a"]);
    let flat = |rest| format!("path = 'in', subfolders = true, flatten = true, {rest}");
    let copied = run(&project, &[&flat("type = 'copy-files', to = 'copy', if-exists = 'overwrite'")]).succeeded();
    assert!(copied.stderr.contains("in/x/a and "), "{}", copied.stderr);

    run(&project, &[&flat("type = 'move-files', to = 'out', if-exists = 'overwrite'")])
        .failed_with(&["in/x/a", "in/y/a"]);
    assert_eq!(tree(&project, "out"), ["a=in/x/a"]);
    assert_eq!(tree(&project, "in"), ["y/a=in/y/a", "z/a=in/z/a"]);

    run(&project, &[&flat("type = 'move-files', to = 'out', if-exists = 'rename'")]).succeeded();
    assert_eq!((tree(&project, "out").len(), tree(&project, "in").len()), (3, 0));
}

#[test]
fn permissions_and_times_last_through_copy_zip_and_another_file_system() {
    let project = holding(&["in/a"]);
    let elsewhere = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    let kept = (0o700, UNIX_EPOCH + Duration::from_secs(1_700_000_000));
    let file = File::open(project.path("in/a")).unwrap();
    file.set_permissions(Permissions::from_mode(kept.0)).and_then(|()| file.set_modified(kept.1)).unwrap();
    let entries = [
        "type = 'copy-files', path = 'in', to = 'copy'",
        "type = 'zip', path = 'copy', to = 'a.zip'",
        "type = 'unzip', path = 'a.zip', to = 'out', own-folder = true",
        &format!("type = 'move-files', path = 'out/a', to = '{}'", elsewhere.path().display()),
    ];
    run(&project, &entries).succeeded();
    assert_eq!(mode_and_time(&elsewhere.path().join("a")), kept);
    assert_eq!(fs::read(elsewhere.path().join("a")).unwrap(), b"in/a");
    assert!(tree(&project, "out").is_empty());
}

#[test]
fn a_zip_that_fails_leaves_its_sources_and_the_old_archive() {
    let old = archive(&[("b", "old")]);
    let project = holding(&["in/a", "in/b"]).file("out/all.zip", &old);
    let zip = "type = 'zip', path = 'in', to = 'out/all.zip', append = true, afterwards = { delete = true }";
    run(&project, &[zip]).failed_with(&["in/b"]);
    assert_eq!(tree(&project, "in"), ["a=in/a", "b=in/b"]);
    assert_eq!(tree(&project, "out"), [format!("all.zip={}", old.escape_ascii())]);
}

#[test]
fn a_zip_that_is_stopped_leaves_nothing_behind() {
    let project = holding(&["in/a", "out/b"]);
    File::create(project.path("in/sparse")).and_then(|file| file.set_len(2 << 30)).unwrap();
    let zip = "type = 'zip', path = 'in', to = 'out/all.zip', afterwards = { delete = true }, timeout = '50ms'";
    run(&project, &[zip]).failed_with(&[]);
    assert_eq!(tree(&project, "out"), ["b=out/b"]);
    assert!(project.path("in/a").exists());
}

#[test]
fn an_archive_among_its_sources_is_neither_packed_nor_deleted() {
    let project = holding(&["in/sub/a"]).file("in/all.zip", archive(&[("b", "old")]));
    let entries = [
        "type = 'zip', path = 'in', to = 'in/all.zip', subfolders = true, append = true, afterwards = { delete = true }",
        "type = 'unzip', path = 'in/*.zip', to = 'out', afterwards = { delete = true }",
    ];
    run(&project, &entries).succeeded();
    assert_eq!(tree(&project, "out"), ["b=old", "sub/a=in/sub/a"]);
    assert!(tree(&project, "in").is_empty());
}

#[test]
fn deleting_follows_no_link() {
    let project = holding(&["keep/a", "one/b", "two/c"]);
    for link in ["one/folder", "two/folder", "three"] {
        symlink(project.path("keep"), project.path(link)).unwrap();
    }
    symlink(project.path("keep/a"), project.path("one/file")).unwrap();
    let entries = [
        "type = 'delete-files', path = 'one', subfolders = true",
        "type = 'delete-folders', list = [{ path = 'two' }, { path = 'three/' }]",
    ];
    run(&project, &entries).succeeded();
    assert_eq!(tree(&project, "keep"), ["a=keep/a"]);
    assert!(["one/b", "one/file", "two", "three"].iter().all(|gone| !project.path(gone).exists()));
}

#[test]
fn an_empty_variable_never_widens_a_removal() {
    let project = holding(&["a", "data/b", "users/ada/c"]);
    for (entry, reason) in [
        ("type = 'delete-folders', path = 'data/${NONE}'", "variable is empty"),
        ("type = 'delete-files', path = './${NONE}*'", "variable is empty"),
        ("type = 'delete-files', path = 'users/ada', pattern = '${NONE}.*'", "variable is empty"),
        ("type = 'move-files', path = 'data/${NONE}/*', to = 'out'", "variable is empty"),
        ("type = 'delete-folders', path = 'data/${UNSET}'", "`UNSET` has no value"),
        ("type = 'delete-folders', path = 'users'", "home folder"),
        ("type = 'delete-files', path = 'data/..'", "working folder"),
    ] {
        run(&project, &[entry]).failed_with(&[reason]);
    }
    run(&project, &["type = 'delete-files', path = '${NONE}'"]).succeeded();
    assert!(["a", "data/b", "users/ada/c"].iter().all(|kept| project.path(kept).exists()));
}

#[test]
fn unzip_writes_nothing_outside_its_target() {
    for (name, content) in [("../keep/a", "new"), ("link", "-> ../keep"), ("door/a", "new")] {
        let project = holding(&["keep/a", "out/b"]).file("a.zip", archive(&[(name, content)]));
        symlink("../keep", project.path("out/door")).unwrap();
        let unzip =
            "type = 'unzip', path = 'a.zip', to = 'out', if-exists = 'overwrite', afterwards = { delete = true }";
        run(&project, &[unzip]).failed_with(&[name.trim_end_matches("/a")]);
        assert_eq!(tree(&project, "keep"), ["a=keep/a"]);
        assert!(project.path("a.zip").exists());
    }

    let project = holding(&["keep/a", "out/b"]).file("a.zip", archive(&[("a", "new")]));
    symlink("../keep/a", project.path("out/a")).unwrap();
    run(&project, &["type = 'unzip', path = 'a.zip', to = 'out', if-exists = 'overwrite'"]).succeeded();
    assert_eq!((project.read("keep/a"), project.read("out/a")), ("keep/a".into(), "new".into()));
}

#[test]
fn unzip_refuses_what_is_too_large_or_damaged() {
    let mut damaged = archive(&[("a", "~~~~")]);
    let content = damaged.windows(4).position(|bytes| bytes == b"~~~~").unwrap();
    damaged[content] = b'!';
    let large = archive(&[("b", &"x".repeat(1 << 20)), ("c", "x")]);
    let project = holding(&["out/a"]).file("damaged.zip", damaged).file("large.zip", large);
    run(&project, &["type = 'unzip', path = 'large.zip', to = 'out', max-mib = 1"]).failed_with(&["max-mib"]);
    run(&project, &["type = 'unzip', path = 'damaged.zip', to = 'out', if-exists = 'overwrite'"]).failed_with(&["`a`"]);
    assert_eq!(tree(&project, "out"), ["a=out/a"]);
}

#[test]
fn failures_can_be_tolerated() {
    let project = holding(&["in/a", "in/b", "in/c", "out/a"]);
    let moving = |rest| format!("type = 'move-files', path = 'in', to = 'out'{rest}");
    run(&project, &[&moving("")]).failed_with(&["out/a is there already"]);
    assert_eq!(tree(&project, "in").len(), 3);
    run(&project, &[&moving(", max-failures = 1")]).succeeded();
    assert_eq!(tree(&project, "out"), ["a=out/a", "b=in/b", "c=in/c"]);
    run(&project, &[&moving(", min-successes = 1")]).failed_with(&[]);
}

#[test]
fn a_transformation_hands_on_its_files_and_rows_that_name_more() {
    let pipeline = r#"
        [steps]
        read = { type = "csv-input", path = "list.csv", add-to-result = true }
        write = { type = "text-output", from = "read", path = "report.csv", add-to-result = true }
        keep = { type = "rows-to-result", from = "write" }
    "#;
    let list = "path,pattern\nin,[ab]\nin/*,\n";
    let project = holding(&["in/a", "in/b", "in/c"]).file("t.toml", pipeline).file("list.csv", list);
    let entries = [
        "type = 'transformation', file = 't.toml'",
        "type = 'forget-result-files', pattern = 'report.*'",
        "type = 'process-result-files', action = 'copy', to = 'read'",
        "type = 'transformation', file = 't.toml'",
        "type = 'process-result-files', action = 'move', to = 'written', exclude = 'list.*'",
        "type = 'delete-files', from-rows = true",
    ];
    run(&project, &entries).succeeded();
    assert_eq!((tree(&project, "read").len(), project.read("read/list.csv")), (1, list.into()));
    assert_eq!((tree(&project, "written").len(), project.read("written/report.csv")), (1, list.into()));
    assert_eq!(tree(&project, "in"), ["c=in/c"]);
}

#[test]
fn any_file_that_matches_a_wildcard_is_there() {
    let project = holding(&["in/a.csv", "in/b.csv", "in/c.txt"]);
    for kind in ["type = 'file-exists'", "type = 'wait-for-file', max-seconds = 0.01"] {
        run(&project, &[&format!("{kind}, path = 'in/*.csv'")]).succeeded();
        for none in ["path = 'in/*.xml'", "path = 'gone/*.csv'", "path = 'in/*.csv', literal = true"] {
            run(&project, &[&format!("{kind}, {none}")]).failed_with(&[]);
        }
    }
    let wait =
        "type = 'wait-for-file', path = 'in/*.csv', until-steady = true, every-seconds = 0.01, add-to-result = true";
    run(&project, &[wait, "type = 'process-result-files', action = 'copy', to = 'out'"]).succeeded();
    assert_eq!(tree(&project, "out"), ["a.csv=in/a.csv", "b.csv=in/b.csv"]);
}

#[test]
fn failures_of_one_kind_share_their_snippet() {
    let project = holding(&["in/a", "in/b", "out/a", "out/b"]);
    let said = run(&project, &["type = 'copy-files', path = 'in', to = 'out'"])
        .failed_with(&["error: e0: out/a is there already\nerror: e0: out/b is there already\n"]);
    assert_eq!(said.stderr.matches("help:").count(), 1, "{}", said.stderr);
}
