//! The `text-input` step.

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring, unsupported};
use samovar_plugin_api::{Category, Error, Example, MainInput, Plan, Planner, Result, Step};
use samovar_reading::header::Matching;
use samovar_reading::{AddedField, Fact, Files, InputField, Notes, Taking};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::filter::LineFilter;
use super::options::{LineLayout, Lines, Pages, Reading};
use super::plan::Request;

/// Reads reports, logs and other text files, delimited or of fixed width.
///
/// It is as fast as `csv-input`, and also takes longer headers, footers, line filters, pages and wrapped rows.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct TextInput {
    #[serde(flatten)]
    reading: Reading,
    #[serde(flatten)]
    lines: Lines,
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
    const HARMLESS: Harmless = &[
        (
            "accept_field accept_stepname",
            "they count only with `accept_filenames`, and the hop says where the names come from",
        ),
        (
            "error_line_files_extension line_number_files_extension",
            "they count only with their folders, under `error_ignored`",
        ),
        ("bad_line_files_destination_directory bad_line_files_extension", "Samovar puts such warnings in its log"),
        ("include_field rownum_field", "each counts only with its flag"),
        (
            "file/name file/filemask file/exclude_filemask file/file_required file/include_subfolders \
             passing_through_fields",
            "`accept_filenames` says which of these count",
        ),
        (
            "error_count_field error_fields_field error_text_field skip_bad_files",
            "they count only with `error_ignored`",
        ),
        ("nr_headerlines nr_footerlines nr_wraps nr_lines_per_page", "each counts only with its flag"),
        ("date_format_lenient date_format_locale", "they count only for a date"),
        ("format", "every kind of line end is read"),
        ("enclosure_breaks", "Kettle does not use it"),
    ];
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
        let mut files = Files {
            pass_fields: names_come_in && step.flag("passing_through_fields"),
            add: added_fields(step),
            add_to_result: step.flag_or("add_to_result_filenames", true),
            ..Files::from_kettle(step, names_come_in.then(|| step.required("accept_field")).transpose()?)
        };
        files.files.iter_mut().for_each(|choice| choice.optional |= step.flag("error_ignored"));
        let escape = step.optional("escapechar");
        let reading = Reading { files, escape, ..Reading::from_kettle(step, Matching::NameOrPosition) };
        Ok(Self { reading, lines: lines(step, fields.len())?, fields })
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
        let Self { reading, lines, fields } = self;
        let fields = fields.into_iter().map(|field| (field.field, field.position)).collect();
        Request { reading, lines, fields, ..Request::default() }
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
    let compression = step.choice("file/compression", &[("None", ()), ("GZip", ()), ("Zip", ())]);
    // These name the fields of a row about a bad file, which Kettle sends down the error hop.
    let named = ["file_error_field", "file_error_message_field"].into_iter().filter(|tag| step.text(tag).is_some());
    let skipping = Error::all(named.filter(|_| skips_bad_files(step)).map(unsupported)).map_or(Ok(()), Err);
    Error::both(compression, skipping).map(drop)
}

fn skips_bad_files(step: &Element) -> bool {
    step.flag("error_ignored") && step.flag("skip_bad_files")
}

fn lines(step: &Element, fields: usize) -> Result<Lines> {
    let count = |flag, tag| step.flag(flag).then(|| step.size(tag).unwrap_or(1) as usize);
    let taking = Taking::from_kettle(step)?;
    let lines_before = step.size("nr_lines_doc_header").unwrap_or(1) as usize;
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
        wraps: count("line_wrapped", "nr_wraps").unwrap_or(0),
        pages: count("layout_paged", "nr_lines_per_page").map(|rows| Pages { rows, lines_before }),
        taking,
        limit_counts_header: taking.limit.is_some(),
        blank_is_null: true,
        bad_lines: Notes::from_kettle(step, "line_number_files"),
        missing_files: Notes::from_kettle(step, "error_line_files"),
        skip_bad_files: skips_bad_files(step),
    })
}

fn added_fields(step: &Element) -> Vec<AddedField> {
    let errors = [
        ("error_count_field", Fact::ErrorCount, None),
        ("error_fields_field", Fact::ErrorFields, None),
        ("error_text_field", Fact::ErrorText, None),
    ];
    let errors = AddedField::named_in(step, errors.into_iter().filter(|_| step.flag("error_ignored")));
    let number = if step.flag("rownumByFile") { Fact::RowNumberInFile } else { Fact::RowNumber };
    [errors, AddedField::path_and_number(step, number), AddedField::file_facts(step, Fact::SizeAsText)].concat()
}
