//! Fields as the page takes them.

use samovar_designer_api::{self as api, Options};
use samovar_engine::Change;
use samovar_plugin_api::{Field, Format};
use serde_json::{Value, json};

/// How many formats are remembered. The same few pass through all steps of a pipeline.
const REMEMBERED: usize = 64;

#[derive(Default)]
pub struct Speller {
    formats: Vec<(Format, Options)>,
}

impl Speller {
    pub fn fields(&mut self, fields: &[(&Field, Change)]) -> Vec<api::Field> {
        fields.iter().map(|(field, change)| self.field(field, *change)).collect()
    }

    pub fn field(&mut self, field: &Field, change: Change) -> api::Field {
        api::Field {
            name: field.name.clone(),
            r#type: json!(field.kind).as_str().unwrap_or_default().to_owned(),
            format: self.format(&field.format),
            change: match change {
                Change::Kept => api::Change::Kept,
                Change::Changed => api::Change::Changed,
                Change::New => api::Change::New,
            },
        }
    }

    /// The settings that are not the default.
    fn format(&mut self, format: &Format) -> Options {
        if let Some((_, known)) = self.formats.iter().find(|(known, _)| known == format) {
            return known.clone();
        }
        let (Value::Object(mut settings), default) = (json!(format), json!(Format::default())) else {
            return Options::new();
        };
        settings.retain(|key, value| default[key] != *value);
        self.formats.truncate(REMEMBERED - 1);
        self.formats.push((format.clone(), settings.clone()));
        settings
    }
}
