//! The step that reads one side.

use std::path::Path;
use std::sync::Arc;

use samovar_engine::inference::SAMPLE_ROWS;
use samovar_engine::model::{Connection, Step};
use samovar_engine::{AnyFile, Loaded, Registry, Settings, keep_if_secret, spelt_path};
use samovar_plugin_api::inference::{ANY_EXTENSION, Options, Probe};
use samovar_plugin_api::{Error, Result};
use samovar_toolkit::paths::is_remote;
use serde_json::Value;

/// What a column of a text file needs in order to be read as it stands.
const OF_TEXT: [&str; 4] = ["name", "position", "length", "column"];

/// Adds the step `side`, which reads the file or the table that `text` names.
pub fn add(loaded: &mut Loaded, side: &str, text: &str, registry: &Arc<Registry>, settings: &Settings) -> Result<()> {
    let step = match text.rsplit_once('#').filter(|_| !Path::new(text).exists() && !is_remote(text)) {
        Some((url, table)) if url.contains(':') => {
            keep_if_secret("", url);
            loaded
                .pipeline
                .header
                .connections
                .insert(side.to_owned(), Connection { url: Some(url.to_owned().into()), ..Connection::default() });
            of_table(side, table)
        }
        Some((connection, table)) => of_table(connection, table),
        None => of_file(loaded, text, registry, settings)?,
    };
    loaded.pipeline.steps.insert(side.to_owned(), step);
    Ok(())
}

fn of_table(connection: &str, table: &str) -> Step {
    let config = Options::from_iter([("connection".into(), connection.into()), ("table".into(), table.into())]);
    Step { step_type: "table-input".into(), config, ..Step::default() }
}

fn of_file(loaded: &Loaded, text: &str, registry: &Arc<Registry>, settings: &Settings) -> Result<Step> {
    let path = match is_remote(text) {
        true => text.to_owned(),
        false => spelt_path(
            &std::path::absolute(text).map_err(|cause| Error::io("find", Path::new(text), &cause))?.to_string_lossy(),
        ),
    };
    let reader = registry.reader_of(Path::new(text))?.descriptor();
    let is_text = reader.infers.iter().any(|extension| extension == ANY_EXTENSION);
    let mut options = Options::from_iter([("path".into(), path.into())]);
    options.extend(is_text.then(|| ("header".into(), true.into())));
    let probe = Probe { options, rows: is_text.then_some(SAMPLE_ROWS) };
    let mut proposed =
        AnyFile::Transformation(loaded.clone()).infer(&reader.name, probe, registry, settings.clone())?;
    // A guessed type could hide a difference, such as that of `007` and `7`.
    let fields = proposed.options.get_mut("fields").and_then(Value::as_array_mut).filter(|_| is_text);
    for field in fields.into_iter().flatten().filter_map(Value::as_object_mut) {
        field.retain(|key, _| OF_TEXT.contains(&key.as_str()));
    }
    Ok(Step { step_type: proposed.step_type, config: proposed.options, ..Step::default() })
}
