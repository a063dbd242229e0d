//! The manual's examples run, and its links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use crate::project::{Outcome, Project};

const REPOSITORY: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/..");
/// Their examples run as the tests of their steps and functions.
const GENERATED: [&str; 4] = ["steps.md", "entries.md", "functions.md", "flags.md"];

fn pages() -> Vec<(PathBuf, String)> {
    let folders = ["", "docs", "docs/databases"].map(|folder| Path::new(REPOSITORY).join(folder));
    let files = folders.into_iter().flat_map(|folder| folder.read_dir().unwrap()).map(|entry| entry.unwrap().path());
    let pages = files.filter(|path| path.extension().is_some_and(|extension| extension == "md"));
    pages.map(|path| (path.clone(), fs::read_to_string(path).unwrap())).collect()
}

/// The text before each block, its language and its content.
fn blocks(page: &str) -> Vec<(&str, &str, &str)> {
    let parts: Vec<&str> = page.split("```").collect();
    let blocks = parts.as_chunks().0.iter().map(|[before, block]| (*before, block.split_once('\n').unwrap()));
    blocks.map(|(before, (language, content))| (before, language, content)).collect()
}

/// Without what differs from run to run, which is the times.
fn timeless(text: &str) -> String {
    let is_time =
        |word: &str, next: Option<&&str>| word.contains('.') && next.is_some_and(|next| ["s", "s,"].contains(next));
    let line = |line: &str| {
        let words: Vec<&str> = line.trim_end().split(' ').collect();
        words
            .iter()
            .enumerate()
            .filter(|(at, word)| !is_time(word, words.get(at + 1)))
            .map(|(_, word)| *word)
            .collect::<Vec<_>>()
            .join(" ")
    };
    text.trim_end().lines().map(line).collect::<Vec<_>>().join("\n")
}

/// Follows a page in an empty folder, and gives the count of its commands. A block is the file that the text before it
/// names last, or commands with what they print, or else a piece of a file that is there.
fn follow(page: &str) -> usize {
    let (mut project, mut commands) = (Project::new(), 0);
    let program = Path::new(env!("CARGO_BIN_EXE_samovar")).parent().unwrap();
    let path = format!("{}:{}", program.display(), std::env::var("PATH").unwrap());
    for (before, language, content) in blocks(page) {
        if let Some(named) = before.trim_end().strip_suffix("`:") {
            project = project.file(named.rsplit('`').next().unwrap(), content);
        } else if language == "console" {
            for call in format!("\n{content}").split("\n$ ").skip(1) {
                let (command, expected) = call.split_once('\n').unwrap_or((call, ""));
                let outcome =
                    Outcome::of(project.program("sh").args(["-c", &format!("{command} 2>&1")]).env("PATH", &path));
                assert_eq!(timeless(&outcome.stdout), timeless(expected), "{command}");
                assert_eq!(outcome.code, Some(i32::from(expected.contains("error: "))), "{command}");
                commands += 1;
            }
        } else if language == "toml" && project.path("samples").exists() {
            let files = project
                .path("samples")
                .read_dir()
                .unwrap()
                .flat_map(|sample| sample.unwrap().path().read_dir().unwrap());
            let mut texts = files.filter_map(|file| fs::read_to_string(file.unwrap().path()).ok());
            assert!(texts.any(|text| text.contains(content)), "no sample has:\n{content}");
        }
    }
    commands
}

#[test]
fn the_tutorial_works_word_for_word() {
    assert!(follow(include_str!("../docs/tutorial.md")) > 15);
}

#[test]
fn the_page_on_scripts_works_word_for_word() {
    assert_eq!(follow(include_str!("../docs/scripting.md")), 4);
}

/// A block may leave out the steps and connections that it names, but nothing in it may be unknown or of the wrong kind.
#[test]
fn each_toml_block_has_only_what_exists() {
    let left_out = [
        "there is no step `",
        "there is no entry `",
        "there is no connection",
        "does not exist",
        "has no value",
        "cannot read",
        "not checked",
        "has no `type`",
        "is no Kettle file here",
    ];
    let (mut checked, mut faults) = (0, Vec::new());
    for (path, page) in pages().iter().filter(|(path, _)| !GENERATED.iter().any(|name| path.ends_with(name))) {
        for (_, _, content) in blocks(page).into_iter().filter(|(_, language, _)| *language == "toml") {
            let table: toml_edit::DocumentMut =
                content.parse().unwrap_or_else(|cause| panic!("{}: {cause}", path.display()));
            let has = |keys: &[&str]| keys.iter().any(|key| table.contains_key(key));
            let name = match () {
                _ if has(&["tests"]) || table.is_empty() || !content.contains('[') => continue,
                _ if has(&["environments", "settings", "run-configurations", "paths", "replace", "variables"]) => {
                    "samovar.toml"
                }
                _ => "p.toml",
            };
            let content = match () {
                _ if has(&["fields"]) => format!("[steps.read]\ntype = 'csv-input'\npath = 'in.csv'\n{content}"),
                _ if has(&["schedule"]) && !has(&["entries"]) => format!("{content}\n[entries.stop]\ntype = 'abort'"),
                _ => content.to_owned(),
            };
            let outcome = Project::new().file(name, content).samovar(&["check", "--offline", name]);
            let mut errors = outcome.stderr.lines().filter(|line| line.starts_with("error"));
            let fault = errors.find(|line| !left_out.iter().any(|words| line.contains(words)));
            faults.extend(fault.map(|fault| format!("{}: {fault}", path.display())));
            checked += 1;
        }
    }
    assert!(faults.is_empty() && checked > 30, "of {checked}:\n{}", faults.join("\n"));
}

#[test]
fn each_link_leads_to_a_file_and_a_heading() {
    let anchor = |heading: &str| {
        let kept =
            heading.trim_start_matches('#').trim().chars().filter(|it| it.is_alphanumeric() || " -_".contains(*it));
        kept.collect::<String>().to_lowercase().replace(' ', "-")
    };
    let (mut links, mut broken) = (0, Vec::new());
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        for link in
            prose.split("](").skip(1).filter_map(|rest| rest.split(')').next()).filter(|link| !link.contains("://"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { path.clone() } else { path.with_file_name(file) };
            let has_heading = |text: String| text.lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            let is_there =
                target.exists() && (heading.is_empty() || fs::read_to_string(&target).is_ok_and(has_heading));
            broken.extend((!is_there).then(|| format!("{}: {link}", path.display())));
            links += 1;
        }
    }
    assert!(broken.is_empty() && links > 100, "of {links}:\n{}", broken.join("\n"));
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    let project = Project::new();
    let script = project.samovar(&["completions", "bash"]).succeeded().stdout;
    let ask = "COMP_WORDS=(samovar run --eng); COMP_CWORD=2; _samovar samovar --eng run; echo \"${COMPREPLY[@]}\"";
    let project = project.file("complete.bash", format!("{script}\n{ask}"));
    assert_eq!(Outcome::of(project.program("bash").arg("complete.bash")).succeeded().stdout, "--engine\n");
    project.samovar(&["manual", "--man", "man"]).succeeded();
    assert!(project.read("man/samovar-run.1").contains("engine") && !project.path("man/samovar-worker.1").exists());
}
