//! The table of cell formats. Entries are only added, and only if no equal one is there.

use samovar_plugin_api::Result;

use super::markup::Node;
use crate::style::{Color, LAST_BUILT_IN, Look, Style, built_in_format};
use crate::workbook::{StyleId, damaged};

pub const BLANK: &str = concat!(
    r#"<fonts count="1"><font><sz val="11"/><name val="Calibri"/><family val="2"/></font></fonts><fills count="2">"#,
    r#"<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>"#,
    r#"<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"#,
    r#"<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>"#,
    r#"<cellXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0" xfId="0"/></cellXfs>"#,
    r#"<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles>"#,
);
const ORDER: &[&str] = &["numFmts", "fonts", "fills", "borders", "cellStyleXfs", "cellXfs"];
const FONT_ORDER: &[&str] =
    &["b", "i", "strike", "condense", "extend", "outline", "shadow", "u", "vertAlign", "sz", "color", "name"];

pub fn derive(styles: &mut Node, base: StyleId, look: &Look) -> Result<StyleId> {
    let mut entry = entry(styles, "cellXfs", base)?;
    let is_general = is_general(styles, entry.number("numFmtId").unwrap_or(0))?;
    let (style, format) = (&look.style, look.format_over(is_general));
    if format.is_none() && *style == Style::default() {
        return Ok(base);
    }
    if let Some(format) = format {
        entry.set("numFmtId", format_id(styles, format)?).set("applyNumberFormat", 1);
    }
    if style.changes_font() {
        let font = font(self::entry(styles, "fonts", entry.number("fontId").unwrap_or(0))?, style)?;
        entry.set("fontId", add(styles, "fonts", font)?).set("applyFont", 1);
    }
    if let Some(color) = style.background {
        let mut fill = Node::new("fill");
        fill.ensure("patternFill", &[])?.set("patternType", "solid").ensure("fgColor", &[])?.set("rgb", argb(color));
        entry.set("fillId", add(styles, "fills", fill)?).set("applyFill", 1);
    }
    if let Some(align) = style.align {
        entry.set("applyAlignment", 1).ensure("alignment", &[])?.set("horizontal", camel_case(align));
    }
    if let Some(rotation) = style.stored_rotation() {
        entry.set("applyAlignment", 1).ensure("alignment", &[])?.set("textRotation", rotation);
    }
    add(styles, "cellXfs", entry)
}

/// LibreOffice defines `General` anew, under a number of its own.
fn is_general(styles: &mut Node, id: u32) -> Result<bool> {
    let Some(formats) = styles.find("numFmts")? else { return Ok(id == 0) };
    let defined = formats.children()?.iter().find(|entry| entry.number("numFmtId") == Some(id));
    Ok(defined.and_then(|entry| entry.get("formatCode")).map_or(id == 0, |code| built_in_format(&code) == Some(0)))
}

fn entry(styles: &mut Node, list: &str, index: u32) -> Result<Node> {
    let entry = styles.ensure(list, ORDER)?.children()?.get(index as usize).cloned();
    entry.ok_or_else(|| damaged(format!("its styles lack entry {index} of {list}")))
}

fn add(styles: &mut Node, list: &str, entry: Node) -> Result<u32> {
    let (list, bytes) = (styles.ensure(list, ORDER)?, entry.bytes());
    let entries = list.children()?;
    let index = entries.iter().position(|other| other.bytes() == bytes).unwrap_or_else(|| {
        entries.push(entry);
        entries.len() - 1
    });
    let count = entries.len();
    list.set("count", count);
    Ok(index as u32)
}

fn format_id(styles: &mut Node, format: &str) -> Result<u32> {
    if let Some(id) = built_in_format(format) {
        return Ok(id.into());
    }
    let formats = styles.ensure("numFmts", ORDER)?.children()?;
    let id_of = |entry: &Node| entry.number::<u16>("numFmtId").map(u32::from);
    if let Some(id) = formats.iter().find(|entry| entry.get("formatCode").as_deref() == Some(format)).and_then(id_of) {
        return Ok(id);
    }
    let id = formats.iter().filter_map(id_of).fold(LAST_BUILT_IN.into(), u32::max) + 1;
    add(styles, "numFmts", Node::new("numFmt").with("numFmtId", id).with("formatCode", format))?;
    Ok(id)
}

fn font(mut font: Node, style: &Style) -> Result<Node> {
    let settings = [
        ("b", "val", style.bold.then(|| "1".to_owned())),
        ("i", "val", style.italic.then(|| "1".to_owned())),
        ("u", "val", style.underline.map(camel_case)),
        ("sz", "val", style.size.map(|size| size.to_string())),
        ("color", "rgb", style.color.map(argb)),
        ("name", "val", style.font.clone()),
    ];
    for (name, attribute, value) in settings {
        if let Some(value) = value {
            *font.ensure(name, FONT_ORDER)? = Node::new(name).with(attribute, value);
        }
    }
    if style.font.is_some() {
        // The theme's font would win over the name.
        font.children()?.retain(|setting| setting.name() != "scheme");
    }
    Ok(font)
}

fn argb(color: Color) -> String {
    format!("FF{:06X}", color.0)
}

fn camel_case(variant: impl std::fmt::Debug) -> String {
    let mut name = format!("{variant:?}");
    name[..1].make_ascii_lowercase();
    name
}
