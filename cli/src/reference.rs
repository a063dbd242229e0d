//! The reference of a step or a job entry, as Markdown that also reads well as plain text. All of it comes from the
//! type's declaration.

use std::fmt::Write;
use std::sync::LazyLock;

use samovar_engine::schema::Schema;
use samovar_plugin_api::entry::{EntryExample, EntryType};
use samovar_plugin_api::{Example, Format, MainInput, Result, StepType};
use serde_json::{Map, Value};

use crate::table::aligned;

/// Options nested deeper than this, which only one that holds itself is, are not listed again.
const MAX_NESTING: usize = 3;
const FORMAT_LINE: &str = "- `mask`, `decimal`, `trim` and the other options of a format.";

/// The options of a field's format, which many steps share and which are listed once.
static FORMAT: LazyLock<Schema> = LazyLock::new(Schema::of::<Format>);

/// The pages of `steps` and `entries`, and then that of a format if any of them has one.
pub fn pages(steps: &[&dyn StepType], entries: &[&dyn EntryType]) -> Result<String> {
    // A step and an entry may have one name.
    let label = if steps.is_empty() { "" } else { " (job entry)" };
    let pages = steps.iter().map(|step| page(*step)).chain(entries.iter().map(|entry| entry_page(*entry, label)));
    let mut pages = pages.collect::<Result<Vec<_>>>()?;
    if pages.iter().any(|page| page.contains(FORMAT_LINE)) {
        let mut page = format!("## The options of a format\n\n{}\n\n", description(&FORMAT.0));
        for (name, option) in FORMAT.0["properties"].as_object().into_iter().flatten() {
            page += &option_line(&FORMAT, name, option, false);
        }
        pages.push(page);
    }
    Ok(pages.join("\n"))
}

fn opening(title: &str, schema: &Schema, kettle: &[String]) -> String {
    let kettle = if kettle.is_empty() { String::new() } else { format!("\nIn Kettle: {}.\n", kettle.join(", ")) };
    format!("## {title}\n\n{}\n{kettle}", description(&schema.0))
}

fn entry_page(entry: &dyn EntryType, label: &str) -> Result<String> {
    let (descriptor, schema, mut listed) = (entry.descriptor(), Schema(entry.schema()?), String::new());
    let mut page = opening(&format!("{}{label}", descriptor.name), &schema, &descriptor.kettle);
    options(&schema, &schema.0, 0, &mut listed);
    page.extend((!listed.is_empty()).then(|| format!("\n{listed}")));
    page.extend(entry.examples()?.iter().map(|example| entry_example_text(&descriptor.name, example)));
    Ok(page)
}

fn page(step: &dyn StepType) -> Result<String> {
    let (descriptor, schema) = (step.descriptor(), Schema(step.schema()?));
    let mut page = opening(&descriptor.name, &schema, &descriptor.kettle);
    page += match descriptor.main_input {
        MainInput::None => "\n",
        MainInput::Optional => "\n- `from` (steps): Where its rows come from, if anywhere.\n",
        MainInput::Required | MainInput::Separate => "\n- `from` (steps, required): Where its rows come from.\n",
    };
    let required = if descriptor.inputs_optional { "" } else { ", required" };
    for input in &descriptor.inputs {
        page += &format!("- `{input}` (step{required}): The step that feeds this input.\n");
    }
    options(&schema, &schema.0, 0, &mut page);
    for example in step.examples()? {
        page += &example_text(&descriptor.name, &example);
    }
    Ok(page)
}

fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// A line for each option of the tables that `schema` allows, with their own options below.
fn options(root: &Schema, schema: &Value, depth: usize, page: &mut String) {
    let indent = "  ".repeat(depth);
    for table in root.alternatives(schema).into_iter().filter(|_| depth <= MAX_NESTING) {
        if let Some(items) = table.get("items") {
            options(root, items, depth, page);
        }
        if has_described_choices(root, schema) {
            page.extend(table["enum"].as_array().into_iter().flatten().map(|name| format!("{indent}- `{name}`\n")));
        }
        if let (Some(name), Some(about)) = (table["const"].as_str(), table["description"].as_str()) {
            let _ = writeln!(page, "{indent}- `\"{name}\"`: {}", one_line(about));
        }
        let listed = || table["properties"].as_object().into_iter().flatten();
        let is_format =
            |(name, option): &(&String, &Value)| FORMAT.0["properties"][name]["description"] == option["description"];
        let has_format = listed().filter(is_format).count() == FORMAT.0["properties"].as_object().map_or(0, Map::len);
        for (name, option) in listed().filter(|option| !(has_format && is_format(option))) {
            let required = table["required"].as_array().is_some_and(|names| names.iter().any(|known| known == name));
            *page += &format!("{indent}{}", option_line(root, name, option, required));
            // The values of a field's type would otherwise be spelt out under every step.
            if option.get("$ref").is_none() && option["items"].get("$ref").is_none() && !is_field_type(root, option) {
                options(root, option, depth + 1, page);
            }
        }
        if has_format {
            let _ = writeln!(page, "{indent}{FORMAT_LINE}");
        }
    }
}

fn option_line(root: &Schema, name: &str, option: &Value, required: bool) -> String {
    let usage = match &option["default"] {
        _ if required => ", required".to_owned(),
        Value::String(text) if !text.is_empty() => format!(", default `{}`", option["default"]),
        default @ (Value::Number(_) | Value::Bool(true)) => format!(", default `{default}`"),
        _ => String::new(),
    };
    format!("- `{name}` ({}{usage}): {}\n", shape(root, option, 0), one_line(description(option)))
}

fn description(schema: &Value) -> &str {
    schema["description"].as_str().unwrap_or_default()
}

/// Whether the values that an option can take are listed below it, as some have a description.
fn has_described_choices(root: &Schema, option: &Value) -> bool {
    root.alternatives(option).iter().any(|choice| choice.get("const").is_some())
}

fn is_field_type(root: &Schema, option: &Value) -> bool {
    root.alternatives(option).iter().any(|choice| choice["const"] == "big-number")
}

/// What kind of value an option takes.
fn shape(root: &Schema, schema: &Value, depth: usize) -> String {
    if is_field_type(root, schema) {
        return "type".to_owned();
    }
    let mut shapes: Vec<String> = Vec::new();
    for choice in root.alternatives(schema) {
        if let Some(names) = choice["enum"].as_array().filter(|_| !has_described_choices(root, schema)) {
            shapes.extend(names.iter().filter(|name| !name.is_null()).map(|name| format!("`{name}`")));
            continue;
        }
        let kinds = choice["type"].as_array().map_or(std::slice::from_ref(&choice["type"]), Vec::as_slice);
        shapes.extend(kinds.iter().filter_map(|kind| match kind.as_str()? {
            "string" if choice.get("const").or(choice.get("enum")).is_some() => Some("choice".to_owned()),
            "string" => Some("text".to_owned()),
            "boolean" => Some("flag".to_owned()),
            "object" => Some("table".to_owned()),
            "array" if let Some(key) = root.short_key(&[&choice["items"]]) => Some(format!("list of table or `{key}`")),
            "array" if depth < MAX_NESTING => Some(format!("list of {}", shape(root, &choice["items"], depth + 1))),
            "null" => None,
            other => Some(other.to_owned()),
        }));
    }
    let distinct: Vec<_> =
        shapes.iter().enumerate().filter(|(index, shape)| !shapes[..*index].contains(shape)).collect();
    let distinct: Vec<&str> = distinct.into_iter().map(|(_, shape)| shape.as_str()).collect();
    if distinct.is_empty() { "any".to_owned() } else { distinct.join(" or ") }
}

fn block(title: String, text: &str) -> String {
    format!("\n{title}:\n\n```text\n{}\n```\n", text.trim_end())
}

/// An example's options, and the files and tables that it starts with.
fn setting(type_name: &str, about: &str, config: &str, files: &[(String, String)], sql: Option<&str>) -> String {
    let config = format!("type = \"{type_name}\"\n{config}");
    let mut text = format!("\n**Example.** {about}\n\n```toml\n{}\n```\n", config.trim_end());
    text.extend(files.iter().map(|(name, content)| match content {
        _ if content.is_empty() => format!("\nWith the empty file `{name}`.\n"),
        _ if content.contains('\0') => format!("\nWith the binary file `{name}`.\n"),
        _ => block(format!("With the file `{name}`"), content),
    }));
    text.extend(sql.map(|script| block("With this in the database `db`".to_owned(), script)));
    text
}

fn entry_example_text(entry_type: &str, example: &EntryExample) -> String {
    let mut text = setting(entry_type, &example.about, &example.config, &example.files, example.sql.as_deref());
    let mut facts: Vec<_> = example.variables.iter().map(|(name, to)| format!("Before, `{name}` is `{to}`.")).collect();
    facts.push(match &example.fails_with {
        Some(words) => format!("It fails with an error that says \"{words}\"."),
        None => format!("The outcome is {}.", !example.is_false),
    });
    facts.extend(example.sets.iter().map(|(name, value)| format!("It sets `{name}` to `{value}`.")));
    facts.extend(example.removes.iter().map(|name| format!("It removes `{name}`.")));
    text += &format!("\n{}\n", facts.join(" "));
    text.extend(example.leaves.iter().map(|(name, content)| match content.as_deref() {
        None | Some("") => format!("\nIt leaves `{name}`.\n"),
        Some(content) => block(format!("It leaves `{name}`"), content),
    }));
    text
}

fn example_text(step_type: &str, example: &Example) -> String {
    let rows = |text: &str| {
        let cells = |line: &str| line.split('|').map(|cell| cell.trim().to_owned()).collect();
        aligned(&text.lines().map(cells).collect::<Vec<_>>(), |_| false)
    };
    let mut text = setting(step_type, &example.about, &example.config, &example.files, example.sql.as_deref());
    text.extend(example.inputs.iter().map(|(key, input)| block(format!("With these rows in `{key}`"), &rows(input))));
    text.extend(example.output.iter().map(|output| block("It gives".to_owned(), &rows(output))));
    text.extend(example.writes.iter().map(|(name, content)| block(format!("It writes `{name}`"), content)));
    text
}
