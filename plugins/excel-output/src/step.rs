//! The options of `excel-output`.

use samovar_plugin_api::prelude::*;
use samovar_plugin_api::{Column, MAIN, Type};
use samovar_toolkit::writing::Naming;

use crate::address::Reference;
use crate::cells::{Reader, Rules};
use crate::placement::Placement;
use crate::sheet::{Dress, Table, TableColumn};
use crate::style::{Look, Style, is_printable};
use crate::workbook::FileFormat;
use crate::writer::Writer;

/// Writes rows to a sheet of an Excel workbook, `.xlsx` or `.xls`, and passes them on.
///
/// It can add to a workbook or fill a template, and keeps all that it does not write. Text stays text, even if it
/// starts with `=`. A number or date that no cell can hold is written as text, with a warning.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct ExcelOutput {
    #[serde(flatten)]
    pub naming: Naming,
    /// The format of the file. Without it, a name that ends in `.xls` means that format, and any other `xlsx`.
    pub file_format: Option<FileFormat>,
    #[serde(flatten)]
    pub placement: Placement,
    /// The fields to write. Without any, all of them.
    pub fields: Vec<OutputField>,
    /// Write a row of titles first.
    pub header: bool,
    /// Write a row of titles last.
    pub footer: bool,
    /// How the titles look.
    pub header_style: Style,
    /// The height of the header, in points.
    pub header_height: Option<f64>,
    /// How the other cells look.
    pub row_style: Style,
    /// Cells that are written over keep their style. Otherwise the step's formats and styles are laid over it.
    pub keep_styles: bool,
    /// The cell format of numbers that get none from their field or their cell.
    pub number_format: Option<String>,
    /// The cell format of dates that get none from their field or their cell.
    pub date_format: String,
    /// Widen the columns to fit their values. Without it, this is done on a sheet that starts empty.
    pub fit_columns: Option<bool>,
    /// Write Booleans as text, such as `Y` and `N`.
    pub booleans_as_text: bool,
    /// Round the decimals of a BigNumber that has more than 15 digits, instead of writing it as text.
    pub round_decimals: bool,
    /// Lock the sheet against edits, with no password.
    pub protect: bool,
    /// Write the file even if no row comes.
    pub write_without_rows: bool,
}

/// A field, and how its column looks.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct OutputField {
    /// The incoming field.
    #[schemars(extend("format" = "field"))]
    pub name: String,
    /// Its title, if that is not its name.
    pub title: Option<String>,
    /// An Excel cell format, such as `#,##0.00` or `dd/mm/yyyy`.
    pub format: Option<String>,
    /// The width of the column, in characters.
    pub width: Option<f64>,
    /// The values are formulas, such as `SUM(B2:B9)`. This needs `.xlsx`.
    #[serde(default)]
    pub formula: bool,
    /// A cell whose style the values take, such as `B2` or `Styles!B2`.
    pub style_cell: Option<String>,
    /// A cell whose style the title takes.
    pub title_style_cell: Option<String>,
}

impl Default for ExcelOutput {
    fn default() -> Self {
        Self {
            naming: Naming::default(),
            file_format: None,
            placement: Placement::default(),
            fields: Vec::new(),
            header: true,
            footer: false,
            header_style: Style::default(),
            header_height: None,
            row_style: Style::default(),
            keep_styles: true,
            number_format: None,
            date_format: "yyyy-mm-dd hh:mm:ss".into(),
            fit_columns: None,
            booleans_as_text: false,
            round_decimals: false,
            protect: false,
            write_without_rows: true,
        }
    }
}

impl Step for ExcelOutput {
    const TYPE: &'static str = "excel-output";
    const CATEGORY: Category = Category::Output;
    const KETTLE: &'static [&'static str] = &["ExcelOutput", "TypeExitExcelWriterStep"];
    const HARMLESS: Harmless = &[
        ("fields/field/type", "a cell has the type of its field"),
        ("fields/field/commentAuthorField", "it counts only with a comment, which is refused"),
        ("file/password file/protected_by", "they count only with `protect_sheet`, which is refused"),
        ("file/stream_data", "it only tunes speed"),
        ("template/filename template/sheetname template/hidden", "each counts only with its template's flag"),
        ("file/SpecifyFormat", "it counts only with a `date_time_format`"),
        ("encoding", "a workbook holds Unicode"),
        ("file/nullisblank", "a null is an empty cell, which reads as an empty text does"),
        ("file/usetempfiles file/tempdirectory", "Samovar spills by its own memory budget"),
        ("template/append", "it counts only with `template/enabled`"),
    ];

    fn examples() -> Vec<Example> {
        let report = r##"
            path = "teas.xlsx"
            sheet = "Prices"
            header-style = { bold = true, background = "#DDEBF7" }
            fields = [{ name = "tea" }, { name = "price", title = "Price", format = "#,##0.00" }]
        "##;
        let log = r#"
            path = "orders.xlsx"
            if-file-exists = "update"
            if-sheet-exists = "append"
        "#;
        let teas = "tea|price: Integer\nAssam|4\nSencha|6";
        vec![
            Example::new("Writes a sheet with a styled header.", report)
                .given(teas)
                .gives("tea|price\nAssam|4\nSencha|6"),
            Example::new("Adds rows below those of earlier runs.", log).given("tea\nAssam").gives("tea\nAssam"),
        ]
    }

    fn from_kettle(step: &Element, _: &mut Wiring) -> Result<Self> {
        crate::kettle::read(step)
    }

    fn plan(self, planner: &mut Planner) -> Result<Plan> {
        let series = self.naming.plan(planner)?;
        let host = planner.host().clone();
        let is_xls = series.file(&*host, 0)?.extension().is_some_and(|name| name.eq_ignore_ascii_case("xls"));
        let format = self.file_format.unwrap_or(if is_xls { FileFormat::Xls } else { FileFormat::Xlsx });
        planner.note(self.header_style.check().map_err(|error| error.with_key("header-style")));
        planner.note(self.row_style.check().map_err(|error| error.with_key("row-style")));
        if self.header_height.is_some_and(|height| !(0.0..=409.0).contains(&height)) {
            return Err(Error::new("a row is from 0 to 409 points high").with_key("header-height"));
        }
        let (columns, place) =
            Error::both(self.columns(format, planner), self.placement.clone().plan(format, planner))?;
        let (needed, room) = (place.start.column as usize + columns.len(), format.size().1);
        if needed > room as usize {
            let extension = format.extension();
            return Err(Error::new(format!("the fields need {needed} columns, and an {extension} sheet has {room}")));
        }
        let table = Table {
            place,
            columns,
            header: self.header,
            footer: self.footer,
            header_height: self.header_height,
            keep_styles: self.keep_styles,
            fit_columns: self.fit_columns,
            protect: self.protect,
        };
        let turn = series.turn(&*host)?;
        let start = move |start: Start| Writer::start(start.host, series, table, self.write_without_rows);
        Ok(Plan::ordered(planner.carried(), start).with_hosted_effects().sharing(turn))
    }
}

impl ExcelOutput {
    fn columns(&self, format: FileFormat, planner: &mut Planner) -> Result<Vec<TableColumn>> {
        if self.fields.is_empty() {
            return planner.each(0..planner.fields().len(), |planner, index| {
                self.column(&OutputField::default(), planner.read_at(MAIN, index), format)
            });
        }
        planner.each(self.fields.iter().enumerate(), |planner, (index, field)| {
            let column = planner.read(&field.name).and_then(|column| self.column(field, column, format));
            column.map_err(|error| error.with_field(&field.name).with_key(format!("fields[{index}]")))
        })
    }

    fn column(&self, field: &OutputField, column: Column, format: FileFormat) -> Result<TableColumn> {
        if field.formula && format == FileFormat::Xls {
            return Err(Error::new("formulas cannot be written to an .xls file").with_help("write .xlsx"));
        }
        if field.width.is_some_and(|width| !(0.0..=255.0).contains(&width)) {
            return Err(Error::new("a column is from 0 to 255 characters wide"));
        }
        let name = if field.name.is_empty() { &column.field.name } else { &field.name };
        let title = field.title.as_ref().unwrap_or(name).clone();
        if title.encode_utf16().count() > crate::cells::MAX_TEXT {
            return Err(Error::new("the title is longer than a cell can hold"));
        }
        let (booleans_as_text, round_decimals) = (self.booleans_as_text, self.round_decimals);
        let reader = Reader::new(column, Rules { formula: field.formula, booleans_as_text, round_decimals })?;
        let fallback = match reader.kind() {
            Type::Date | Type::Timestamp => Some(self.date_format.clone()),
            // `General` shows a number of 12 digits with an exponent.
            Type::Integer => self.number_format.clone().or_else(|| Some("0".into())),
            Type::Number | Type::BigNumber => self.number_format.clone(),
            _ => None,
        };
        if let Some(invalid) = field.format.iter().chain(&fallback).find(|format| !is_printable(format, 255)) {
            return Err(Error::new("a cell format must have from 1 to 255 printable characters").with_value(invalid));
        }
        let dress = |look, cell: &Option<String>| {
            Ok::<_, Error>(Dress { look, like: cell.as_deref().map(Reference::parse).transpose()? })
        };
        let title_look = Look { style: self.header_style.clone(), ..Look::default() };
        let look = Look { style: self.row_style.clone(), format: field.format.clone(), fallback };
        let dresses = [dress(title_look, &field.title_style_cell)?, dress(look, &field.style_cell)?];
        Ok(TableColumn { reader, title, width: field.width, dresses })
    }
}
