//! The `csv-input` step.

use samovar_plugin_api::inference::{ANY_EXTENSION, Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, MainInput, Plan, Planner, Result, Step};
use samovar_reading::header::Matching;
use samovar_reading::{AddedField, Fact, Files, InputField};
use samovar_toolkit::declared::DeclaredField;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TextInput;
use super::options::Reading;
use super::plan::Request;

/// Reads a file of separated values, on all cores.
///
/// Fields find their columns by the names in the header. With no `fields`, every column is read as text.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct CsvInput {
    #[serde(flatten)]
    reading: Reading,
    /// Take a line break for data, even outside a quote, in any column but the last.
    bare_line_breaks: bool,
    /// Let each row come from one of the step's `copies`, not from each.
    shared_by_copies: bool,
    /// The columns to read, and their types. Other columns are dropped.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<InputField>,
}

impl Step for CsvInput {
    const TYPE: &'static str = "csv-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["CsvInput"];
    const HARMLESS: Harmless = &[
        ("buffer_size", "it only tunes speed"),
        ("format", "every kind of line end is read"),
        ("include_filename", "it counts only with `filename_field`"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["csv", "tsv", ANY_EXTENSION];

    fn examples() -> Vec<Example> {
        let typed = r#"
            path = "rain.csv"
            separator = ";"
            fields = [
                { name = "town" },
                { name = "mm", type = "number", mask = "0.0", decimal = ",", grouping = "." },
            ]"#;
        vec![
            Example::new("Every column, as text.", r#"path = "list.csv""#)
                .given_file("list.csv", "name,town\nAda,\"Cork, Ireland\"\n")
                .gives("name|town\nAda|Cork, Ireland"),
            Example::new("Two of the columns, with decimal commas.", typed)
                .given_file("rain.csv", "Day;MM;Town\nMonday;12,5;Bergen\n")
                .gives("town|mm\nBergen|12,5"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let path_field: Option<String> = step.optional("filename_field");
        let path = path_field.clone().filter(|_| step.flag("include_filename"));
        let added = [(path, Fact::GivenPath), (step.optional("rownum_field"), Fact::RowNumberInFile)];
        let files = Files {
            path: step.optional("filename"),
            path_field,
            add: added.into_iter().filter_map(|(name, fact)| Some(AddedField::new(name?, fact))).collect(),
            add_to_result: step.flag("add_filename_result"),
            ..Files::default()
        };
        let lazy = step.flag("lazy_conversion");
        let reading = Reading { files, lazy, ..Reading::from_kettle(step, Matching::NameThenPosition) };
        Ok(Self {
            reading,
            bare_line_breaks: step.flag_or("newline_possible", !step.flag("parallel")),
            shared_by_copies: step.flag("parallel"),
            fields: step.each("fields/field", |field| DeclaredField::from_kettle(field).map(InputField::from))?,
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        probe.config::<Self>()?.request().infer(probe, planner, Some(TextInput::TYPE))
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        self.request().plan(planner)
    }
}

impl CsvInput {
    fn request(self) -> Request {
        let Self { reading, bare_line_breaks, shared_by_copies, fields } = self;
        let fields = fields.into_iter().map(|field| (field, None)).collect();
        Request { reading, fields, bare_line_breaks, shared_by_copies, ..Request::default() }
    }
}
