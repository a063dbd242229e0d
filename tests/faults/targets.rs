//! Targets that cannot be written, and those that are no plain files.

use std::os::unix::fs::{FileTypeExt, MetadataExt};

use super::{copying, recovers, shell};
use crate::project::numbers;

const SECOND: &str = "[steps.second]\ntype = 'text-output'\nfrom = 'read'\npath = '${second}'";

#[test]
fn a_full_disk_leaves_the_earlier_file_of_each_format() {
    for writer in ["text-output", "json-output", "xml-output", "excel-output", "parquet-output", "arrow-output"] {
        let project = copying("").file("in.csv", numbers((1..=20_000).map(|n: u64| n.pow(4))));
        let pipeline = project.read("p.toml").replace("text-output", writer).replace("out.csv", "out.xlsx");
        let pipeline = if writer == "excel-output" { pipeline } else { pipeline.replace("xlsx", "dat") };
        let target = if writer == "excel-output" { "out.xlsx" } else { "out.dat" };
        let project = project.file("p.toml", pipeline).file(target, "old");
        let before = project.listing();
        // Past this limit a write fails as on a full disk, and no rights are needed to set it.
        shell(&project, "ulimit -f 50; SAMOVAR_HISTORY=off $0 run p.toml").failed_with(&["step `write`", "too large"]);
        assert_eq!((project.read(target), project.listing()), ("old".into(), before.clone()), "{writer}");
        project.run().succeeded();
        assert_eq!(project.listing(), before);
    }
}

#[test]
fn a_device_with_no_space_keeps_the_other_targets_from_changing() {
    let project = copying("").file("both.toml", copying(SECOND).read("p.toml"));
    project.samovar(&["run", "both.toml", "-p", "second=/dev/full"]).failed_with(&["/dev/full", "space"]);
    recovers(&project, &["both.toml"]);
}

#[test]
fn a_read_only_folder_or_file_is_named() {
    let project = copying("");
    // Root may write anywhere, unless it gives up that right.
    let user = "$([ $EUID = 0 ] && echo setpriv --bounding-set -dac_override)";
    for locked in [".", "out.csv"] {
        let script = format!("chmod a-w {locked}; {user} $0 run p.toml; code=$?; chmod u+w {locked}; exit $code");
        shell(&project, &script).failed_with(&["cannot write", "out.csv", "ermission denied"]);
    }
    recovers(&project, &[]);
}

#[test]
fn a_closed_pipe_fails_the_run() {
    let project = copying("").file("both.toml", copying(SECOND).read("p.toml")).file("in.csv", numbers(1..=200_000));
    let outcome = shell(&project, "$0 run both.toml -p second=- | head -2").failed_with(&["standard output", "pipe"]);
    assert_eq!(outcome.stdout, "n\n1\n");
    recovers(&project, &["both.toml"]);
}

#[test]
fn a_named_pipe_and_a_device_take_rows_and_stay_what_they_are() {
    let project = copying("");
    let outcome = shell(&project, "mkfifo pipe; cat pipe & $0 run p.toml -p out=pipe && wait").succeeded();
    assert_eq!(outcome.stdout, numbers(1..=3));
    assert!(project.path("pipe").metadata().unwrap().file_type().is_fifo());
    std::os::unix::fs::symlink("/dev/null", project.path("null")).unwrap();
    project.samovar(&["run", "p.toml", "-p", "out=null"]).succeeded();
    assert!(project.path("null").metadata().unwrap().file_type().is_char_device());
}

#[test]
fn each_name_of_a_replaced_file_has_the_new_rows() {
    for (options, old) in [("", "short"), ("", "much longer than the new rows"), ("append = true", "n\n0\n")] {
        let project = copying(options).file("out.csv", old);
        std::fs::hard_link(project.path("out.csv"), project.path("twin.csv")).unwrap();
        project.run().succeeded();
        assert_eq!(project.read("twin.csv"), numbers(usize::from(options.is_empty())..=3));
        assert_eq!(project.path("out.csv").metadata().unwrap().nlink(), 2);
        assert_eq!(project.listing(), ["in.csv", "out.csv", "p.toml", "twin.csv"]);
    }
}

#[test]
fn a_replaced_file_keeps_its_access_list_and_takes_none_from_its_folder() {
    for setup in ["chmod 600 out.csv; setfacl -m u:12345:rw out.csv", "chmod 640 out.csv; setfacl -d -m u:12345:rw ."] {
        let project = copying("");
        let before = shell(&project, &format!("{setup} && getfacl -n out.csv")).succeeded().stdout;
        project.run().succeeded();
        assert_eq!(shell(&project, "getfacl -n out.csv").stdout, before);
    }
}

#[test]
fn files_in_more_folders_than_can_be_open_are_written() {
    let steps = "[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\n\
                 [steps.write]\ntype = 'text-output'\nfrom = 'read'\npath-field = 'n'";
    let project = copying("").file("p.toml", steps).file("in.csv", numbers((1..=400).map(|n| format!("{n}/a.csv"))));
    let listed = shell(&project, "mkdir {1..400}; ulimit -n 200; $0 run p.toml && find */ -type f | wc -l").succeeded();
    assert_eq!(listed.stdout, "400\n");
}
