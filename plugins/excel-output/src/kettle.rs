//! Kettle's Microsoft Excel output (`ExcelOutput`) and Microsoft Excel writer (`TypeExitExcelWriterStep`).

use samovar_plugin_api::kettle::{Element, unsupported};
use samovar_plugin_api::{Error, Result, Setting};
use samovar_toolkit::writing::Naming;

use crate::masks::cell_format;
use crate::placement::{End, IfFileExists, IfSheetExists, Placement};
use crate::step::{ExcelOutput, OutputField};
use crate::style::{Align, Color, Style, Underline};
use crate::workbook::FileFormat;

pub fn read(step: &Element) -> Result<ExcelOutput> {
    let protect = step.flag("file/protect_sheet");
    if protect && step.text("file/password").is_some_and(|password| password.trim_end() != "Encrypted") {
        return Err(unsupported("file/password").with_help("a sheet can be protected only without a password"));
    }
    let extension = step.text("file/extention").or(step.text("file/name")).unwrap_or_default().to_lowercase();
    let names_format = extension.contains(['$', '%']) || ["xls", "xlsx"].iter().any(|end| extension.ends_with(end));
    let shared = ExcelOutput {
        naming: Naming { add_to_result: step.flag_or("add_to_result_filenames", true), ..Naming::from_kettle(step)? },
        file_format: (!names_format).then_some(FileFormat::Xls),
        placement: Placement {
            sheet: step.optional("file/sheetname"),
            template: step.flag("template/enabled").then(|| step.required("template/filename")).transpose()?,
            forget_results: step.flag("forceFormulaRecalculation"),
            ..Placement::default()
        },
        header: step.flag("header"),
        footer: step.flag("footer"),
        fit_columns: Some(step.flag("file/autosizecolums")),
        round_decimals: true,
        protect,
        write_without_rows: !step.flag("file/do_not_open_newfile_init"),
        ..ExcelOutput::default()
    };
    if step.text("type") == Some("ExcelOutput") { output(step, shared) } else { writer(step, shared) }
}

fn output(step: &Element, mut config: ExcelOutput) -> Result<ExcelOutput> {
    refuse_filled(step, &["custom/header_image"])?;
    config.naming.create_folders = step.flag("file/create_parent_folder");
    let placement = &mut config.placement;
    if step.flag("append") {
        placement.if_file_exists = IfFileExists::Update;
        placement.if_sheet_exists = Some(IfSheetExists::Append);
        placement.take_sheet = Some(End::Last);
    }
    // This step puts each value under the last cell of its column, whatever <template/append> says.
    if placement.template.is_some() {
        placement.take_sheet = Some(End::First);
        placement.below_template = true;
    }
    let field = |field: &Element| {
        let is_formatted =
            field.field_type("type").ok().flatten().is_none_or(|kind| kind.is_numeric() || kind.is_instant());
        let format = field.text("format").filter(|_| is_formatted).map(cell_format).transpose()?;
        Ok(OutputField { name: field.required("name")?, format, ..OutputField::default() })
    };
    /// In twentieths of a point.
    const USUAL_HEIGHT: u32 = 255;
    let height = step.size("custom/header_row_height").filter(|height| ![0, USUAL_HEIGHT].contains(height));
    Ok(ExcelOutput {
        fields: step.each("fields/field", field)?,
        header_style: style(step, "header")?,
        header_height: height.map(|height| f64::from(height) / 20.0),
        row_style: style(step, "row")?,
        number_format: Some("#,###.00".into()),
        date_format: "m/d/yy h:mm".into(),
        booleans_as_text: true,
        ..config
    })
}

fn writer(step: &Element, config: ExcelOutput) -> Result<ExcelOutput> {
    let is_new = |path| step.text(path) == Some("new");
    let if_sheet_exists = match (is_new("file/if_sheet_exists"), step.flag("appendLines")) {
        (true, _) => IfSheetExists::Replace,
        (false, true) => IfSheetExists::Append,
        (false, false) => IfSheetExists::Overwrite,
    };
    let rows = |path| step.number::<i32>(path).map(Option::unwrap_or_default);
    let copies_sheet = step.flag("template/sheet_enabled");
    let placement = Placement {
        start_cell: step.optional("startingCell").unwrap_or_else(|| "A1".into()),
        if_file_exists: if is_new("file/if_file_exists") { IfFileExists::Replace } else { IfFileExists::Update },
        if_sheet_exists: Some(if_sheet_exists),
        row_offset: rows("appendOffset")?.saturating_add(rows("appendEmpty")?.max(0)),
        repeat_header: Some(!step.flag("appendOmitHeader")),
        guard_rows: step.text("rowWritingMethod") == Some("push"),
        template_sheet: copies_sheet.then(|| step.required("template/sheetname")).transpose()?,
        hide_template_sheet: copies_sheet && step.flag("template/hidden"),
        activate: step.flag("makeSheetActive"),
        ..config.placement
    };
    let field = |field: &Element| {
        refuse_filled(field, &["commentField", "hyperlinkField"])?;
        Ok(OutputField {
            name: field.required("name")?,
            title: field.optional("title").filter(|title: &String| Some(title.as_str()) != field.text("name")),
            format: field.optional("format").filter(|format: &String| !format.starts_with("Image")),
            width: None,
            formula: field.flag("formula"),
            style_cell: field.optional("styleCell"),
            title_style_cell: field.optional("titleStyleCell"),
        })
    };
    let mut naming = config.naming;
    if naming.rows_per_file.is_some() && step.flag("appendLines") {
        // Kettle numbers the first file, and then never begins another.
        naming.rows_per_file = Some(Setting::Value(u32::MAX.into()));
    }
    let keep_styles = step.flag("leaveExistingStylesUnchanged");
    Ok(ExcelOutput { naming, placement, fields: step.each("fields/field", field)?, keep_styles, ..config })
}

fn refuse_filled(element: &Element, paths: &[&str]) -> Result<()> {
    let filled = paths.iter().filter(|path| element.text(path).is_some());
    Error::all(filled.map(|path| unsupported(path))).map_or(Ok(()), Err)
}

/// Kettle takes a code that it does not know for the default.
fn style(step: &Element, part: &str) -> Result<Style> {
    fn coded<T: Clone>(step: &Element, path: String, codes: &[(&str, T)]) -> Option<T> {
        step.choice(&path, codes).ok().flatten()
    }
    let tag = |name: &str| format!("custom/{part}_{name}");
    let fonts = [("courier", "Courier New"), ("tahoma", "Tahoma"), ("times", "Times New Roman")];
    let underlines = [
        ("single", Underline::Single),
        ("double", Underline::Double),
        ("single_accounting", Underline::SingleAccounting),
        ("double_accounting", Underline::DoubleAccounting),
    ];
    let aligns =
        [("right", Align::Right), ("center", Align::Center), ("fill", Align::Fill), ("justify", Align::Justify)];
    let turns =
        [("minus_45", -45), ("minus_90", -90), ("plus_45", 45), ("plus_90", 90), ("stacked", 255), ("vertical", 255)];
    Ok(Style {
        font: coded(step, tag("font_name"), &fonts).map(str::to_owned),
        size: step.number(&tag("font_size"))?.filter(|size| *size != 10.0),
        bold: step.flag(&tag("font_bold")),
        italic: step.flag(&tag("font_italic")),
        underline: coded(step, tag("font_underline"), &underlines),
        color: coded(step, tag("font_color"), COLORS).filter(|rgb| *rgb != 0).map(Color),
        background: coded(step, tag("background_color"), COLORS).map(Color),
        align: coded(step, tag("alignment"), &aligns),
        rotation: coded(step, tag("font_orientation"), &turns),
    })
}

#[rustfmt::skip]
const COLORS: &[(&str, u32)] = &[
    ("black", 0x000000), ("white", 0xFFFFFF), ("red", 0xFF0000), ("bright_green", 0x00FF00), ("blue", 0x0000FF),
    ("yellow", 0xFFFF00), ("pink", 0xFF00FF), ("turquoise", 0x00FFFF), ("dark_red", 0x800000), ("green", 0x008000),
    ("dark_blue", 0x000080), ("dark_yellow", 0x808000), ("violet", 0x800080), ("teal", 0x008080),
    ("grey_25pct", 0xC0C0C0), ("grey_50pct", 0x808080), ("periwinklepct", 0x9999FF), ("plum", 0x993366),
    ("ivory", 0xFFFFCC), ("light_turquoise", 0xCCFFFF), ("dark_purple", 0x660066), ("coral", 0xFF8080),
    ("ocean_blue", 0x0066CC), ("ice_blue", 0xCCCCFF), ("turqoise", 0x00FFFF), ("sky_blue", 0x00CCFF),
    ("light_green", 0xCCFFCC), ("very_light_yellow", 0xFFFF99), ("pale_blue", 0x99CCFF), ("rose", 0xFF99CC),
    ("lavender", 0xCC99FF), ("tan", 0xFFCC99), ("light_blue", 0x3366FF), ("aqua", 0x33CCCC), ("lime", 0x99CC00),
    ("gold", 0xFFCC00), ("light_orange", 0xFF9900), ("orange", 0xFF6600), ("blue_grey", 0x666699),
    ("grey_40pct", 0x969696), ("dark_teal", 0x003366), ("sea_green", 0x339966), ("dark_green", 0x003300),
    ("olive_green", 0x333300), ("brown", 0x993300), ("grey_80pct", 0x333333),
];
