//! The `dbase-input` step.

mod column;
mod format;
mod header;
mod memos;

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Example, MainInput, Plan, Planner, Result, Step, Template};
use samovar_reading::header::Matching;
use samovar_reading::inference::{after_declared, config_with, from_format, subject};
use samovar_reading::{AddedField, Fact, Files, InputField, ReadField, Taking};
use samovar_toolkit::encoding::Encoding;
use samovar_toolkit::values::Rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::format::Dbase;
use self::header::{Encodings, Table};

/// Reads a dBase, FoxPro or Clipper table, such as the `.dbf` of a shapefile.
///
/// Memos come from the `.dbt` or `.fpt` file beside it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct DbaseInput {
    #[serde(flatten)]
    files: Files,
    /// The encoding, if it is not the one that a `.cpg` file beside the table or its header names, or else the run's.
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<Template>,
    /// Read the records that are marked as deleted too.
    keep_deleted: bool,
    /// With no `fields`, make a Number of each numeric column, even if it has no decimals.
    only_numbers: bool,
    /// How fields find their columns.
    #[serde(rename = "match")]
    matching: Matching,
    /// The length of the longest memo, in MiB.
    max_memo_mib: u32,
    #[serde(flatten)]
    taking: Taking,
    /// The columns to read. With none, they are those of the first table, or with `path-field` those of `path`.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<InputField>,
}

impl Default for DbaseInput {
    fn default() -> Self {
        Self {
            files: Files::default(),
            encoding: None,
            keep_deleted: false,
            only_numbers: false,
            matching: Matching::Name,
            max_memo_mib: 64,
            taking: Taking::default(),
            fields: Vec::new(),
        }
    }
}

impl Step for DbaseInput {
    const TYPE: &'static str = "dbase-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["XBaseInput"];
    const HARMLESS: Harmless = &[
        (
            "accept_field accept_stepname",
            "they count only with `accept_filenames`, and the hop says where the names come from",
        ),
        ("field_rownr include_field", "each counts only with its flag"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["dbf"];

    fn examples() -> Vec<Example> {
        let header = format!("{:\0<32}", "\x03\x7e\x01\x01\x03\0\0\0\x61\0\x0a");
        let columns = format!("{:\0<11}{:\0<21}{:\0<11}{:\0<21}", "PART", "C\0\0\0\0\x06", "COUNT", "N\0\0\0\0\x03");
        vec![
            Example::new("Every column, with its own type. A deleted record is left out.", r#"path = "parts.dbf""#)
                .given_file("parts.dbf", &format!("{header}{columns}\r bolt    4*nut     9 washer120\x1a"))
                .gives("PART|COUNT\nbolt|4\nwasher|120"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let added =
            [("add_rownr", "field_rownr", Fact::RowNumber, None), ("include", "include_field", Fact::Uri, Some(100))];
        let added = added.into_iter().filter(|(flag, ..)| step.flag(flag)).map(|(_, tag, fact, len)| (tag, fact, len));
        let files = Files {
            path: step.optional("file_dbf"),
            path_field: step.flag("accept_filenames").then(|| step.required("accept_field")).transpose()?,
            add: AddedField::named_in(step, added),
            add_to_result: true,
            ..Files::default()
        };
        Ok(Self {
            files,
            encoding: step.optional("charset_name").or(Some("ISO-8859-1".into())),
            only_numbers: true,
            matching: Matching::NameOrPosition,
            taking: Taking::from_kettle(step)?,
            ..Self::default()
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        let (step, mut inference) = (probe.config::<Self>()?, Inference::default());
        let files = step.files.to_sample(planner)?;
        let table = Table::open(&files[0], &step.encodings(planner)?)?;
        inference.findings.push(("Encoding".into(), table.form.encoding.name().into()));
        let found = table.columns.iter().map(|it| subject(&it.name, Some(it.declared(step.only_numbers).kind)));
        let subjects = after_declared(probe, "name", found.collect());
        let format = config_with::<Self>(probe, &inference, &subjects)?.format(planner)?;
        from_format((probe, planner), &files, format, subjects, inference)
    }

    fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        let inputs = self.files.plan(planner)?;
        if self.fields.is_empty() {
            let model = match (&self.files.path_field, &self.files.path) {
                (Some(_), Some(_)) => {
                    Files { path_field: None, ..self.files.clone() }.plan(planner)?.first(planner.host())
                }
                _ => inputs.first(planner.host()),
            };
            let columns = Table::open(&model?, &self.encodings(planner)?)?.columns;
            self.fields = columns.iter().map(|column| column.declared(self.only_numbers).into()).collect();
        }
        Ok(inputs.read_as(self.format(planner)?, self.taking))
    }
}

impl DbaseInput {
    fn encodings(&self, planner: &Planner) -> Result<Encodings> {
        let fallback = Encoding::of_step(planner.host().as_ref(), self.encoding.as_ref())?;
        Ok(Encodings { named: self.encoding.is_some().then(|| fallback.clone()), fallback })
    }

    fn format(&self, planner: &Planner) -> Result<Dbase> {
        let (fields, encodings) = (ReadField::plan_all(&self.fields, Rules::TextFile)?, self.encodings(planner)?);
        let Self { matching, keep_deleted, max_memo_mib, .. } = *self;
        Ok(Dbase { fields, matching, encodings, keep_deleted, max_memo_mib })
    }
}
