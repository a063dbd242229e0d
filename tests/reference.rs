//! The steps' own declarations: each example runs, and the reference in the docs is the one that they give.

use serde_json::{Value, json};

use crate::project::Project;

fn cells(line: &str) -> Vec<&str> {
    line.split('|').map(str::trim).collect()
}

/// A step that gives the rows of an example.
fn grid(name: &str, rows: &str) -> String {
    let field = |heading: &str| {
        let (name, declared) = heading.split_once(": ").unwrap_or((heading, "String"));
        let (kind, mask) = declared.split_once(' ').map_or((declared, None), |(kind, mask)| (kind, Some(mask)));
        let kind = kind.replace("BigNumber", "big-number").to_lowercase();
        let mask: String = mask.map(|mask| format!(", mask = {}", json!(mask))).unwrap_or_default();
        format!("{{ name = {}, type = '{kind}'{mask} }}", json!(name))
    };
    let mut lines = rows.lines().map(cells);
    let fields: Vec<String> = lines.next().unwrap().into_iter().map(field).collect();
    format!(
        "[steps.{name}]\ntype = 'data-grid'\nfields = [{}]\nrows = {}\n",
        fields.join(", "),
        lines.collect::<Value>()
    )
}

fn pairs(list: &Value) -> impl Iterator<Item = (&str, &str)> {
    list.as_array().unwrap().iter().map(|pair| (pair[0].as_str().unwrap(), pair[1].as_str().unwrap()))
}

fn run_example(step_type: &str, example: &Value) {
    let mut pipeline = "[connections.db]\nurl = 'sqlite:example.db'\n".to_owned();
    pipeline.extend(pairs(&example["inputs"]).map(|(key, rows)| grid(&format!("for-{key}"), rows)));
    pipeline += &format!("[steps.it]\ntype = '{step_type}'\n");
    pipeline.extend(pairs(&example["inputs"]).map(|(key, _)| format!("{key} = 'for-{key}'\n")));
    pipeline += example["config"].as_str().unwrap();
    let project =
        pairs(&example["files"]).fold(Project::with(&pipeline), |project, (name, text)| project.file(name, text));

    project.run().succeeded();
    for (name, content) in pairs(&example["writes"]) {
        assert_eq!(project.read(name), content, "{pipeline}");
    }
    match example["output"].as_str() {
        Some(output) => {
            let (rows, tidy) =
                (project.rows("it"), |line: &str| cells(line).join("|").trim_end_matches('|').to_owned());
            let rows: Vec<String> = rows.iter().map(|line| tidy(line)).collect();
            assert_eq!(rows, output.lines().map(tidy).collect::<Vec<_>>(), "{pipeline}");
        }
        None => assert!(pairs(&example["writes"]).next().is_some(), "an example of {step_type} shows no result"),
    }
}

#[test]
fn every_step_has_examples_and_they_hold() {
    let steps: Value = serde_json::from_str(&Project::new().samovar(&["steps", "--json"]).succeeded().stdout).unwrap();
    for step in steps.as_array().unwrap() {
        let (step_type, examples) =
            (step["descriptor"]["type"].as_str().unwrap(), step["examples"].as_array().unwrap());
        assert!(!examples.is_empty(), "{step_type} has no example");
        examples.iter().for_each(|example| run_example(step_type, example));
    }
}

#[test]
fn the_reference_in_the_docs_is_current() {
    let printed = |args: &[&str]| Project::new().samovar(args).succeeded().stdout;
    assert!(include_str!("../docs/steps.md").ends_with(&printed(&["steps", "--all"])), "run scripts/write-reference");
    assert!(include_str!("../docs/functions.md").ends_with(&printed(&["functions"])), "run scripts/write-reference");
}
