//! The targets of `scripts/fuzz`. Each may refuse its bytes, but must not panic, hang or eat the memory. None can reach
//! a database, a server or any file but its own.

#[path = "../../cli/src/plugins/built_in.rs"]
mod built_in;
mod masks;

use std::num::NonZero;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use samovar_engine::{AnyFile, Goal, Loaded, Planned, Reach, Registry, Report, Settings, job};
use serde_json::{Value, json};

pub fn target(name: &str) -> fn(&[u8]) {
    match name {
        "scanner" => scanner,
        "masks" => masks::both_ways,
        "rhai" => |bytes| on_rows(json!({ "type": "script", "script": text(bytes) })),
        "javascript" => |bytes| {
            let outputs = [json!({ "name": "out" })];
            on_rows(json!({ "type": "javascript", "script": text(bytes), "outputs": outputs, "max-seconds": 1 }));
        },
        "java" => |bytes| {
            on_rows(json!({ "type": "java-expression", "fields": [{ "name": "out", "expression": text(bytes) }] }));
        },
        "formula" => {
            |bytes| on_rows(json!({ "type": "formula", "fields": [{ "name": "out", "formula": text(bytes) }] }))
        }
        "kettle" | "toml" => pipeline,
        _ => panic!("there is no target `{name}`"),
    }
}

static REGISTRY: LazyLock<Arc<Registry>> = LazyLock::new(|| {
    let mut registry = Registry::default();
    built_in::built_in().into_iter().for_each(|plugin| registry.add(plugin).expect("the names differ"));
    Arc::new(registry)
});

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

fn settings(folder: Option<&Path>) -> Settings {
    let reach = Reach::new(Arc::default(), Vec::from_iter(folder.map(Into::into)), false);
    Settings { offline: true, reach: Some(reach), threads: NonZero::new(1), ..Settings::default() }
}

/// The engine turns the panic of a step into an error.
fn refused(report: Report) {
    let shown = report.render(false);
    assert!(!report.problems.iter().any(|problem| problem.error.message.starts_with("the step crashed")), "{shown}");
}

/// Shows the first rows of the step `tried`, which gets these options on top of those in `toml`.
fn preview(toml: &Loaded, options: Value, folder: Option<&Path>) {
    let mut loaded = toml.clone();
    let (step, Value::Object(mut options)) = (&mut loaded.pipeline.steps["tried"], options) else { return };
    step.step_type = options.remove("type").and_then(|name| Some(name.as_str()?.to_owned())).unwrap_or_default();
    step.config = options;
    let goal = Goal::Preview { output: "tried".into(), rows: 1000 };
    Planned::new(&loaded, &REGISTRY, settings(folder), &goal).and_then(Planned::run).map_or_else(refused, drop);
}

fn loaded(toml: &str) -> Loaded {
    Loaded::from_toml(Path::new("fuzz.toml"), toml.to_owned(), &REGISTRY).expect("the pipeline is valid")
}

fn on_rows(options: Value) {
    static ROWS: LazyLock<Loaded> = LazyLock::new(|| {
        loaded(
            r#"steps.tried = { type = "dummy", from = "rows" }
            [steps.rows]
            type = "data-grid"
            fields = [
              "s", { name = "n", type = "integer" }, { name = "x", type = "number" }, { name = "b", type = "boolean" },
              { name = "d", type = "date", mask = "yyyy-MM-dd" }, { name = "m", type = "big-number" },
            ]
            rows = [["Čaj, 12 é😀", 3, 2.5, true, "2024-02-29", "1.10"], [], ["a", -9223372036854775808, 1e308, false, "0001-01-01", "0"]]"#,
        )
    });
    preview(&ROWS, options, None);
}

/// The first byte chooses the options.
fn scanner(bytes: &[u8]) {
    static BARE: LazyLock<Loaded> = LazyLock::new(|| loaded("steps.tried = { type = 'csv-input', path = 'a' }"));
    let [choice, content @ ..] = bytes else { return };
    let file = tempfile::NamedTempFile::new().expect("a file can be made");
    std::fs::write(&file, content).expect("the file can be written");
    let has = |bit: u8| choice >> bit & 1 == 1;
    let mut options = json!({
        "type": if has(0) { "text-input" } else { "csv-input" },
        "path": file.path(),
        "separator": if has(1) { "||" } else { "," },
        "encoding": if has(2) { "windows-1252" } else { "UTF-8" },
        "header": has(3),
        "drop-extra-values": has(4),
    });
    if has(5) {
        options["escape"] = "\\".into();
    }
    if has(6) {
        options["bare-line-breaks"] = true.into();
    }
    if has(7) || !has(3) {
        let typed = |name, kind| json!({ "name": name, "type": kind });
        options["fields"] = json!([typed("a", "string"), typed("b", "string"), typed("c", "number")]);
    }
    preview(&BARE, options, file.path().canonicalize().ok().as_deref());
}

/// Loads, plans and converts a transformation or a job.
fn pipeline(bytes: &[u8]) {
    let file = match AnyFile::from_text(Path::new("fuzz.ktr"), text(bytes), &REGISTRY) {
        Ok(file) => file,
        Err(report) => return refused(report),
    };
    match &file {
        AnyFile::Transformation(loaded) => {
            Planned::new(loaded, &REGISTRY, settings(None), &Goal::Run).map_or_else(refused, drop);
        }
        AnyFile::Job(loaded) => {
            job::check(loaded, &REGISTRY, settings(None)).err().into_iter().flatten().for_each(refused)
        }
    }
    if let Ok(toml) = samovar_engine::save::to_toml(&file, &REGISTRY) {
        assert!(samovar_engine::parse_toml(&toml).is_ok(), "it is saved as broken TOML:\n{toml}");
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_kept_input_breaks_its_target() {
        let folders = Vec::from_iter(std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/inputs")).unwrap());
        assert_eq!(folders.len(), 8, "each target has a folder");
        for folder in folders.into_iter().flatten() {
            for input in folder.path().read_dir().unwrap().flatten() {
                eprintln!("{}", input.path().display());
                super::target(folder.file_name().to_str().unwrap())(&std::fs::read(input.path()).unwrap());
            }
        }
    }
}
