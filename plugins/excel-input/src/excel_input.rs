//! The `excel-input` step.

use samovar_plugin_api::inference::{Inference, Probe};
use samovar_plugin_api::kettle::{Element, Harmless, Wiring};
use samovar_plugin_api::{Category, Error, Example, MainInput, Plan, Planner, Result, Step, Template};
use samovar_reading::header::{Matcher, Matching};
use samovar_reading::{
    AddedField, BadValues, Conversions, Fact, Files, InputField, NoteFiles, Notes, ReadField, Taking,
};
use samovar_toolkit::values::Rules;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::cells::Address;
use crate::reader::{Choice, Tables};
use crate::table::{Bounds, Layout};
use crate::values::{Converter, Manner};
use crate::workbook::{Limits, Workbook};

/// Reads the sheets of a workbook: `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods`.
///
/// Fields find their columns by the names in the header. With no `fields`, every column is read as text.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ExcelInput {
    #[serde(flatten)]
    pub(crate) files: Files,
    /// The sheets to read, in this order. By default it is the first visible one that holds something.
    #[schemars(extend("x-everyday" = true))]
    sheets: Vec<Sheet>,
    /// Read every sheet, hidden ones too, in place of `sheets`.
    all_sheets: bool,
    /// Pass over any of `sheets` that a workbook lacks.
    skip_missing_sheets: bool,
    #[serde(flatten)]
    area: Area,
    /// The table's first row names its columns.
    header: bool,
    /// How fields find their columns under a header.
    matching: Matching,
    /// Leave out the rows in which every cell is empty.
    skip_empty_rows: bool,
    /// End each sheet at its first empty row, such as one above totals or notes.
    stop_at_empty_row: bool,
    /// How a cell becomes a value of another type.
    conversions: Conversions,
    /// Take a cell of another type than its field for a bad value, such as the text `42` in an Integer.
    strict_types: bool,
    /// Read an error such as `#DIV/0!` as null and not as a bad value.
    errors_as_null: bool,
    #[serde(flatten)]
    taking: Taking,
    /// Where to list the rows that have bad values, in a file for each sheet.
    bad_lines: Option<Notes>,
    /// Where to leave a note for each of `files` that is optional and not there.
    missing_files: Option<Notes>,
    #[serde(flatten)]
    limits: Limits,
    /// The columns to read, and their types. Other columns are dropped.
    #[schemars(extend("format" = "inferred"))]
    fields: Vec<InputField>,
}

/// A sheet, and where its table is if that differs from the other sheets.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Sheet {
    /// The name of the sheet, in any letter case.
    name: Template,
    #[serde(flatten)]
    area: Area,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
struct Area {
    /// The table's top left cell, such as `B4`. By default the table starts at the first row that holds something.
    start: Option<Template>,
    /// End the step after this row of a sheet, from 1. The first row of data is always read.
    last_row: Option<u64>,
}

impl Default for ExcelInput {
    fn default() -> Self {
        Self {
            files: Files::default(),
            sheets: Vec::new(),
            all_sheets: false,
            skip_missing_sheets: false,
            area: Area::default(),
            header: true,
            matching: Matching::Name,
            skip_empty_rows: true,
            stop_at_empty_row: false,
            conversions: Conversions::Exact,
            strict_types: false,
            errors_as_null: false,
            taking: Taking::default(),
            bad_lines: None,
            missing_files: None,
            limits: Limits::default(),
            fields: Vec::new(),
        }
    }
}

impl Step for ExcelInput {
    const TYPE: &'static str = "excel-input";
    const CATEGORY: Category = Category::Input;
    const KETTLE: &'static [&'static str] = &["ExcelInput"];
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
        (
            "file/name file/filemask file/exclude_filemask file/file_required file/include_subfolders",
            "they count only if no field names the files",
        ),
        ("spreadsheet_type encoding", "the file itself says what it is"),
    ];
    const MAIN_INPUT: MainInput = MainInput::Optional;
    const INFERS: &'static [&'static str] = &["xlsx", "xlsm", "xlsb", "xls", "ods"];

    fn examples() -> Vec<Example> {
        let optional = r#"
            files = [{ path = "returns.xlsx", optional = true }]
            sheets = [{ name = "March", start = "B4" }]
            fields = ["item", { name = "count", type = "integer" }]
            add = [{ name = "row", value = "line" }]"#;
        vec![
            Example::new("A table that starts at B4, in a workbook that may not have arrived.", optional)
                .gives("item|count|row"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        let Taking { limit, bad_values } = Taking::from_kettle(step)?;
        let area = |sheet: &Element| {
            let start =
                Address { row: sheet.size("startrow").unwrap_or(0), column: sheet.size("startcol").unwrap_or(0) };
            Area {
                start: Some(start.to_string().into()),
                last_row: limit.map(|limit| limit + u64::from(start.row > 0)),
            }
        };
        let sheet = |sheet: &Element| Some(Sheet { name: sheet.optional("name")?, area: area(sheet) });
        let sheets: Vec<Sheet> = step.all("sheets/sheet").filter_map(sheet).collect();
        let all_sheets = sheets.is_empty();
        let added = [
            ("filefield", Fact::Path, Some(250)),
            ("sheetfield", Fact::Part, Some(250)),
            ("sheetrownumfield", Fact::Line, Some(10)),
            ("rownumfield", Fact::RowNumber, Some(10)),
        ];
        let path_field = step.flag("accept_filenames").then(|| step.required("accept_field")).transpose()?;
        let mut files = Files {
            add: [AddedField::named_in(step, added), AddedField::file_facts(step, Fact::Size)].concat(),
            add_to_result: step.flag_or("add_to_result_filenames", true),
            ..Files::from_kettle(step, path_field)
        };
        files.files.iter_mut().for_each(|choice| choice.optional |= step.flag("error_ignored"));
        Ok(Self {
            files,
            sheets,
            all_sheets,
            skip_missing_sheets: !all_sheets,
            area: if all_sheets {
                area(step.child("sheets/sheet").unwrap_or(&Element::default()))
            } else {
                Area::default()
            },
            header: step.flag("header"),
            matching: Matching::NameOrPosition,
            skip_empty_rows: step.flag_or("noempty", true),
            stop_at_empty_row: step.flag("stoponempty") || step.text("noempty").is_none(),
            conversions: Conversions::Kettle,
            // Where Kettle keeps the row of a cell of the wrong type, it converts that cell after all.
            strict_types: step.flag("strict_types") && bad_values != BadValues::Null,
            errors_as_null: true,
            taking: Taking { limit: None, bad_values },
            // Kettle also asks for a folder of warning files, and never writes to it.
            bad_lines: Notes::from_kettle(step, "line_number_files"),
            missing_files: Notes::from_kettle(step, "error_line_files"),
            limits: Limits::default(),
            fields: step.each("fields/field", InputField::from_kettle)?,
        })
    }

    fn infer(probe: &Probe, planner: &Planner) -> Result<Inference> {
        crate::inference::infer(probe, planner)
    }

    fn plan(mut self, planner: &mut Planner) -> Result<Plan> {
        let (mut inputs, mut tables) = Error::both(self.files.plan(planner), self.tables(planner))?;
        let reads_all = self.fields.is_empty();
        if reads_all {
            let mut book = Workbook::open(&inputs.first(planner.host())?, self.limits)?;
            let (_, bounds, top) = tables.top(&mut book)?;
            let names = tables.layout.heading(&top, bounds.start)?.map_or(Vec::new(), |heading| heading.all_names());
            self.fields = names.into_iter().map(InputField::named).collect();
            tables = self.tables(planner)?;
        }
        inputs.note_missing(self.missing_files.as_ref(), planner)?;
        let bad_lines = NoteFiles::plan(self.bad_lines.as_ref(), planner)?;
        let writes_notes = bad_lines.is_some();
        let tables = Tables { reads_all, bad_lines, host: Some(planner.host().clone()), ..tables };
        let plan = inputs.read_as(tables, self.taking);
        Ok(if writes_notes { plan.spreading(samovar_plugin_api::spread::Spread::Here) } else { plan })
    }
}

impl ExcelInput {
    pub(crate) fn tables(&self, planner: &Planner) -> Result<Tables> {
        // Text in a cell is held to the rules of text in a file, however the other cells are converted.
        let fields = ReadField::plan_all(&self.fields, Rules::TextFile)?;
        let Self { conversions, strict_types, errors_as_null, .. } = *self;
        let manner = Manner { conversions, strict_types, errors_as_null };
        let layout = Layout {
            has_header: self.header,
            skips_empty_rows: self.skip_empty_rows,
            stops_at_empty_row: self.stop_at_empty_row,
            matcher: Matcher::of(&fields, self.matching),
        };
        let converters = fields.iter().map(|read| Converter::new(read, manner)).collect::<Result<_>>()?;
        Ok(Tables {
            choice: self.choice(planner)?,
            layout,
            limits: self.limits,
            fields,
            converters,
            reads_all: false,
            bad_lines: None,
            host: None,
        })
    }

    fn choice(&self, planner: &Planner) -> Result<Choice> {
        let common = self.area.bounds(planner, Bounds::default()).map_err(|error| error.with_key("start"))?;
        let named = |(index, sheet): (usize, &Sheet)| {
            let bounds =
                sheet.area.bounds(planner, common).map_err(|error| error.with_key(format!("sheets[{index}].start")));
            Error::both(planner.text(&sheet.name), bounds)
        };
        match (self.sheets.is_empty(), self.all_sheets) {
            (true, false) => Ok(Choice::First(common)),
            (true, true) => Ok(Choice::All(common)),
            (false, true) => Err(Error::new("a step reads either `sheets` or `all-sheets`").with_key("all-sheets")),
            (false, false) => {
                let sheets = self.sheets.iter().enumerate().map(named).collect::<Result<_>>()?;
                Ok(Choice::Named { sheets, may_be_missing: self.skip_missing_sheets })
            }
        }
    }
}

impl Area {
    fn bounds(&self, planner: &Planner, common: Bounds) -> Result<Bounds> {
        let address = |template| Address::parse(&planner.text(template)?);
        let start = self.start.as_ref().map(address).transpose()?;
        Ok(Bounds { start: start.or(common.start), last_row: self.last_row.or(common.last_row) })
    }
}
