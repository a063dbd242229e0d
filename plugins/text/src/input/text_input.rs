//! The `text-input` step.

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Wiring, unsupported};
use samovar_plugin_api::{Category, Error, Example, MainInput, Plan, Planner, Result, Step};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::added::{AddedField, Fact};
use super::files::FileChoice;
use super::filter::LineFilter;
use super::options::{BadValues, InputField, LineLayout, Lines, Matching, Reading};
use super::plan::Request;

/// Reads reports, logs and other text files, delimited or of fixed width.
///
/// It is as fast as `csv-input`, and also takes lists of files, longer headers, footers and line filters.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct TextInput {
    #[serde(flatten)]
    reading: Reading,
    #[serde(flatten)]
    lines: Lines,
    /// With `path-field`, put the fields of the incoming row before those of its file.
    pass_fields: bool,
    /// Files and folders to read, after `path`.
    files: Vec<FileChoice>,
    /// The columns to read, and their types. Other columns are dropped. With none, every column is read as text.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<TextField>,
}

/// A field that is read from a column.
#[derive(Serialize, Deserialize, JsonSchema)]
struct TextField {
    #[serde(flatten)]
    field: InputField,
    /// In a fixed layout, where it starts, from 0, if not at the end of the field before.
    #[serde(default)]
    position: Option<u32>,
}

impl Step for TextInput {
    const TYPE: &'static str = "text-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["TextFileInput", "OldTextFileInput"];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["log"];

    fn examples() -> Vec<Example> {
        let reports = r##"
            path = "stock-*.txt"
            footer-lines = 1
            filters = [{ text = "#", position = 0 }]
            add = [{ name = "file", value = "file-name" }]"##;
        let fixed = r#"
            path = "parts.txt"
            layout = "fixed"
            header = false
            fields = [{ name = "code", length = 3 }, { name = "part", length = 8, trim = "right" }]"#;
        vec![
            Example::new("Several reports, less their remarks and totals.", reports)
                .given_file("stock-1.txt", "part,count\nbolt,4\n# recounted\nTotal,4\n")
                .given_file("stock-2.txt", "part,count\nnut,9\nTotal,9\n")
                .gives("part|count|file\nbolt|4|stock-1.txt\nnut|9|stock-2.txt"),
            Example::new("Columns of fixed width.", fixed)
                .given_file("parts.txt", "B01bolt    \nW17washer  \n")
                .gives("code|part\nB01|bolt\nW17|washer"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        refuse_unsupported(step)?;
        let names_come_in = step.flag("accept_filenames");
        let fields = step.each("fields/field", |field| TextField::from_kettle(field, step))?;
        let reading = Reading {
            path_field: names_come_in.then(|| step.required("accept_field")).transpose()?,
            escape: step.optional("escapechar"),
            add: added_fields(step),
            add_to_result: step.flag_or("add_to_result_filenames", true),
            ..Reading::from_kettle(step, Matching::NameOrPosition)
        };
        Ok(Self {
            reading,
            lines: lines(step, fields.len())?,
            pass_fields: names_come_in && step.flag("passing_through_fields"),
            files: if names_come_in { Vec::new() } else { FileChoice::from_kettle(step) },
            fields,
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        probe.config::<Self>()?.request().infer(probe, planner, None)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        self.request().plan(planner)
    }
}

impl TextInput {
    pub(super) fn request(self) -> Request {
        let Self { reading, lines, pass_fields, files, fields } = self;
        let fields = fields.into_iter().map(|field| (field.field, field.position)).collect();
        Request { reading, lines, pass_fields, files, fields, ..Request::default() }
    }
}

impl TextField {
    fn from_kettle(element: &Element, step: &Element) -> Result<Self> {
        let mut field = InputField::from_kettle(element)?;
        if field.declared.kind.is_instant() {
            field.declared.format.lenient_dates = step.flag_or("date_format_lenient", true);
            field.declared.format.locale = step.optional("date_format_locale").filter(|locale| locale != "en_US");
        }
        Ok(Self { field, position: element.size("position").filter(|_| is_fixed(step)) })
    }
}

fn is_fixed(step: &Element) -> bool {
    step.text("file/type").is_some_and(|kind| kind.eq_ignore_ascii_case("Fixed"))
}

fn refuse_unsupported(step: &Element) -> Result<()> {
    let mut errors = Vec::from_iter(step.refuse(&["line_wrapped", "layout_paged"]).err());
    errors.extend(step.choice("file/compression", &[("None", ()), ("GZip", ()), ("Zip", ())]).err());
    if step.flag("error_ignored") {
        errors.extend(step.refuse(&["skip_bad_files"]).err());
        let folders =
            ["bad_line", "error_line", "line_number"].map(|kind| format!("{kind}_files_destination_directory"));
        errors.extend(folders.iter().filter(|tag| step.text(tag).is_some()).map(|tag| unsupported(tag)));
    }
    Error::all(errors).map_or(Ok(()), Err)
}

fn lines(step: &Element, fields: usize) -> Result<Lines> {
    let count = |flag, tag| step.flag(flag).then(|| step.size(tag).unwrap_or(1) as usize);
    let limit = step.number("limit")?.filter(|limit: &i64| *limit > 0).map(|limit| limit as u64);
    // Early files have one filter, among the step's own settings.
    let filters = match step.text("filter") {
        Some(_) => vec![LineFilter::from_kettle(step)?],
        None => step.each("filters/filter", LineFilter::from_kettle)?,
    };
    Ok(Lines {
        layout: match (is_fixed(step), step.text("length")) {
            (true, Some("Bytes")) => LineLayout::FixedBytes,
            (true, _) => LineLayout::Fixed,
            (false, _) if fields == 1 => LineLayout::Lines,
            (false, _) => LineLayout::Delimited,
        },
        header_lines: count("header", "nr_headerlines").unwrap_or(1),
        footer_lines: count("footer", "nr_footerlines").unwrap_or(0),
        filters: filters.into_iter().flatten().collect(),
        limit,
        limit_counts_header: limit.is_some(),
        blank_is_null: true,
        bad_values: match (step.flag("error_ignored"), step.flag("error_line_skipped")) {
            (false, _) => BadValues::Reject,
            (true, false) => BadValues::Null,
            (true, true) => BadValues::Skip,
        },
    })
}

fn added_fields(step: &Element) -> Vec<AddedField> {
    let row_number = if step.flag("rownumByFile") { Fact::RowNumberInFile } else { Fact::RowNumber };
    let columns = [
        (Some("error_ignored"), "error_count_field", Fact::ErrorCount, None),
        (Some("error_ignored"), "error_fields_field", Fact::ErrorFields, None),
        (Some("error_ignored"), "error_text_field", Fact::ErrorText, None),
        (Some("include"), "include_field", Fact::Path, Some(250)),
        (Some("rownum"), "rownum_field", row_number, None),
        (None, "shortFileFieldName", Fact::FileName, Some(100)),
        (None, "extensionFieldName", Fact::Extension, Some(100)),
        (None, "pathFieldName", Fact::Folder, Some(100)),
        (None, "sizeFieldName", Fact::SizeAsText, None),
        (None, "hiddenFieldName", Fact::Hidden, None),
        (None, "lastModificationTimeFieldName", Fact::Modified, None),
        (None, "uriNameFieldName", Fact::Uri, Some(100)),
        (None, "rootUriNameFieldName", Fact::RootUri, Some(100)),
    ];
    let switched_on = columns.into_iter().filter(|(flag, ..)| flag.is_none_or(|flag| step.flag(flag)));
    switched_on
        .filter_map(|(_, tag, value, length)| Some(AddedField { name: step.optional(tag)?, value, length }))
        .collect()
}
