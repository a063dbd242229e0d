//! The `json-input` step.

mod brackets;
mod parts;
mod plan;
mod reader;
mod selection;
mod spelling;
mod survey;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, MainInput, Plan, Planner, Result, Step, Template};
use samovar_reading::{AddedField, Conversions, Files, InputField, Taking};
use samovar_toolkit::encoding::EncodingCheck;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Reads JSON documents or JSON Lines, from files or from a field.
///
/// A row is an item of an array or a line, and each field is found in it by a JSONPath. With no `fields`, the keys of
/// the first rows are read as text. An array or an object in a field is its JSON.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct JsonInput {
    #[serde(flatten)]
    files: Files,
    /// A field of the incoming rows that holds the documents, in place of files.
    #[schemars(extend("format" = "field"))]
    text_field: Option<String>,
    /// Do not pass on the `text-field` or the `path-field`.
    #[schemars(extend("x-everyday" = false))]
    remove_source: bool,
    /// Each line is a document. By default that is so if `path` ends in `.jsonl` or `.ndjson`.
    lines: Option<bool>,
    /// The path of the rows, such as `$.orders[*]`. By default they are the lines, or the items of a document that is an
    /// array, or else the document.
    #[schemars(extend("x-everyday" = true))]
    rows: Option<Template>,
    /// In place of `rows`, as in Kettle: each field's path starts at the document and gives a list, and row n has the
    /// n-th item of each.
    #[schemars(extend("x-everyday" = false))]
    paired: bool,
    /// With `paired`, an object that lacks the last key of a path adds a null to its list.
    pad_lists: bool,
    /// The character encoding, if it is not UTF-8.
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    #[serde(flatten)]
    encoding_check: EncodingCheck,
    /// Also read what is nearly JSON: surplus commas, no comma between objects, single quotes, and keys with no quotes.
    lenient: bool,
    /// How values become those of their fields.
    conversions: Conversions,
    #[serde(flatten)]
    taking: Taking,
    /// The most arrays and objects that may be inside one another.
    max_depth: u32,
    /// The largest text that is held whole, in MiB: a line, an item of an array, or a document that cannot stream.
    max_document_mib: u32,
    /// The values to read, and their types. A key that some rows lack is null there.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<JsonField>,
}

/// A value of each row.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct JsonField {
    #[serde(flatten)]
    field: InputField,
    /// Its path from the row, such as `address.city`, if it is not the key with its name. `^` is the object around.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    path: Option<Template>,
}

impl Default for JsonInput {
    fn default() -> Self {
        Self {
            files: Files::default(),
            text_field: None,
            remove_source: false,
            lines: None,
            rows: None,
            paired: false,
            pad_lists: true,
            encoding: None,
            encoding_check: EncodingCheck::default(),
            lenient: false,
            conversions: Conversions::Exact,
            taking: Taking::default(),
            max_depth: 1000,
            max_document_mib: 128,
            fields: Vec::new(),
        }
    }
}

impl Step for JsonInput {
    const TYPE: &'static str = "json-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["JsonInput"];
    const HARMLESS: Harmless = &[
        (
            "file/name file/filemask file/exclude_filemask file/file_required file/include_subfolders \
             IsIgnoreEmptyFile doNotFailIfNoFile",
            "they count only for files that are listed",
        ),
        ("include_field rownum_field", "each counts only with its flag"),
        ("valueField", "it counts only with `IsInFields`"),
        ("ignoreMissingPath", "it counts only if there are fields"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["json", "jsonl", "ndjson", "geojson"];

    fn examples() -> Vec<Example> {
        let nested = r#"
            path = "orders.json"
            rows = "$.orders[*].lines[*]"
            fields = [{ name = "order", path = "^.no" }, "item", { name = "grams", path = "box.g", type = "integer" }]"#;
        let orders = r#"{"orders": [{"no": "A1", "lines": [{"item": "Assam", "box": {"g": 250}}, {"item": "Pot"}]}]}"#;
        let paired = r#"
            text-field = "reply"
            remove-source = true
            paired = true
            fields = [{ name = "day", path = "$.days[*]" }, { name = "mm", path = "$.rain[*]", type = "integer" }]"#;
        vec![
            Example::new("Every key of JSON Lines, as text.", r#"path = "teas.jsonl""#)
                .given_file("teas.jsonl", "{\"tea\": \"Assam\"}\n{\"tea\": \"Sencha\", \"tags\": [1, 2]}\n")
                .gives("tea|tags\nAssam|\nSencha|[1,2]"),
            Example::new("A row for each item of an inner array.", nested)
                .given_file("orders.json", orders)
                .gives("order|item|grams\nA1|Assam|250\nA1|Pot|"),
            Example::new("Two lists of a field's document, side by side.", paired)
                .given("town|reply\nBergen|{\"days\": [\"Mon\", \"Tue\"], \"rain\": [12, 30]}")
                .gives("town|day|mm\nBergen|Mon|12\nBergen|Tue|30"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let source: Option<String> = step.flag("IsInFields").then(|| step.required("valueField")).transpose()?;
        let names_files = step.flag("IsAFile") || step.flag("readurl");
        let (path_field, text_field) = if names_files { (source, None) } else { (None, source) };
        let files = Files {
            pass_fields: path_field.is_some(),
            require_files: !step.flag("IsInFields") && !step.flag("doNotFailIfNoFile"),
            add: AddedField::from_kettle(step),
            add_to_result: step.flag("addresultfile"),
            ..if text_field.is_some() { Files::default() } else { Files::from_kettle(step, path_field) }
        };
        let field = |field: &Element| {
            let (optional, repeat) = (step.flag("ignoreMissingPath"), field.flag_or("repeat", true));
            let path = Some(field.required("path")?);
            Ok(JsonField { field: InputField { optional, repeat, ..InputField::from_kettle(field)? }, path })
        };
        Ok(Self {
            files,
            text_field,
            remove_source: step.flag("IsInFields") && step.flag("removeSourceField"),
            paired: true,
            lenient: true,
            pad_lists: step.flag_or("defaultPathLeafToNull", true),
            conversions: Conversions::Kettle,
            taking: Taking::from_kettle(step)?,
            fields: step.each("fields/field", field)?,
            ..Self::default()
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        probe.config::<Self>()?.proposed(probe, planner)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        self.planned(planner)
    }
}
