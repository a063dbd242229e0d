//! The fonts, number formats and cell formats (`XF`) of a workbook. An entry is added only if no equal one is there.

use samovar_plugin_api::{Error, Result};

use super::records::*;
use crate::style::{Color, LAST_BUILT_IN, Look, Style, built_in_format};
use crate::workbook::{StyleId, damaged};

/// The format of a cell that has been given none. Those before it are named styles.
pub const PLAIN: u16 = 15;
const MAX_STYLES: usize = 4050;

/// The colours of a workbook that has no `PALETTE`.
#[rustfmt::skip]
const USUAL_PALETTE: [u32; 56] = [
    0x000000, 0xFFFFFF, 0xFF0000, 0x00FF00, 0x0000FF, 0xFFFF00, 0xFF00FF, 0x00FFFF, 0x800000, 0x008000, 0x000080,
    0x808000, 0x800080, 0x008080, 0xC0C0C0, 0x808080, 0x9999FF, 0x993366, 0xFFFFCC, 0xCCFFFF, 0x660066, 0xFF8080,
    0x0066CC, 0xCCCCFF, 0x000080, 0xFF00FF, 0xFFFF00, 0x00FFFF, 0x800080, 0x800000, 0x008080, 0x0000FF, 0x00CCFF,
    0xCCFFFF, 0xCCFFCC, 0xFFFF99, 0x99CCFF, 0xFF99CC, 0xCC99FF, 0xFFCC99, 0x3366FF, 0x33CCCC, 0x99CC00, 0xFFCC00,
    0xFF9900, 0xFF6600, 0x666699, 0x969696, 0x003366, 0x339966, 0x003300, 0x333300, 0x993300, 0x993366, 0x333399,
    0x333333,
];

/// The least that Excel expects.
pub fn blank() -> Vec<Record> {
    let font = Record::of(FONT, &[200, 0, 0x7FFF, 400, 0, 0, 0]).with_text(14, 1, "Arial");
    let format = |kind, unused| Record::of(XF, &[0, 0, kind, 0x20, unused, 0, 0, 0, 0, 0x20C0]);
    let mut records = vec![font; 4];
    records.extend((0..PLAIN).map(|index| format(0xFFF5, if index == 0 { 0 } else { 0xF400 })));
    records.extend([format(1, 0), Record::of(STYLE, &[0x8000, 0xFF00])]);
    records
}

pub fn derive(globals: &mut Vec<Record>, base: StyleId, look: &Look) -> Result<StyleId> {
    let mut entry = entry(globals, XF, base as usize)?;
    // LibreOffice defines `General` anew, under a number of its own.
    let defined = of_kind(globals, FORMAT).find(|format| format.word(0) == entry.word(2));
    let is_general = defined.map_or(Some(entry.word(2)), |format| built_in_format(&format.text(2, 2))) == Some(0);
    let (style, format) = (&look.style, look.format_over(is_general));
    if format.is_none() && *style == Style::default() {
        return Ok(base);
    }
    if let Some(format) = format {
        entry.set_word(2, format_id(globals, format));
    }
    if style.changes_font() {
        // No font has the number 4.
        let index = entry.word(0) - u16::from(entry.word(0) > 4);
        let font = font(self::entry(globals, FONT, index.into())?, style, globals);
        let index = add(globals, font) as u16;
        entry.set_word(0, index + u16::from(index >= 4));
    }
    if let Some(color) = style.background {
        entry.set_bits(16, 0xFC00, 1 << 10);
        entry.set_bits(18, 0x7F, nearest(globals, color));
    }
    if let Some(align) = style.align {
        entry.set_bits(6, 7, align as u16);
    }
    if let Some(rotation) = style.stored_rotation() {
        entry.set(7, &[rotation]);
    }
    // The entry's own settings count, and not those of its named style.
    entry.set_bits(8, 0xFC00, 0xFC00);
    match add(globals, entry) {
        MAX_STYLES.. => Err(Error::new(format!("an .xls workbook holds no more than {MAX_STYLES} cell formats"))),
        index => Ok(index as StyleId),
    }
}

fn entry(globals: &[Record], kind: u16, index: usize) -> Result<Record> {
    of_kind(globals, kind).nth(index).cloned().ok_or_else(|| damaged("a cell has a style that is not defined"))
}

/// Gives the position of `entry` among those of its kind.
fn add(globals: &mut Vec<Record>, entry: Record) -> usize {
    if let Some(index) = of_kind(globals, entry.kind).position(|other| *other == entry) {
        return index;
    }
    let count = of_kind(globals, entry.kind).count();
    let last = globals.iter().rposition(|other| other.kind == entry.kind);
    globals.insert(last.map_or_else(|| position(globals, &[XF]), |last| last + 1), entry);
    count
}

fn format_id(globals: &mut Vec<Record>, format: &str) -> u16 {
    let known = of_kind(globals, FORMAT).find(|entry| entry.text(2, 2) == format).map(|entry| entry.word(0));
    built_in_format(format).or(known).unwrap_or_else(|| {
        let id = of_kind(globals, FORMAT).map(|entry| entry.word(0)).fold(LAST_BUILT_IN, u16::max).saturating_add(1);
        add(globals, Record::of(FORMAT, &[id]).with_text(2, 2, format));
        id
    })
}

fn font(mut font: Record, style: &Style, globals: &[Record]) -> Record {
    let words = [
        (0, style.size.map(|points| (points * 20.0) as u16)),
        (2, style.italic.then(|| font.word(2) | 2)),
        (4, style.color.map(|color| nearest(globals, color))),
        (6, style.bold.then_some(700)),
        (10, style.underline.map(|line| font.word(10) & 0xFF00 | line as u16)),
    ];
    words.into_iter().filter_map(|(at, word)| Some((at, word?))).for_each(|(at, word)| font.set_word(at, word));
    match &style.font {
        Some(name) => font.with_text(14, 1, name),
        None => font,
    }
}

/// The number of the palette's colour that is most like `color`.
fn nearest(globals: &[Record], color: Color) -> u16 {
    const FIRST: u16 = 8;
    let palette = of_kind(globals, PALETTE).next();
    let distance = |index: &usize| {
        let rgb = palette.map_or(USUAL_PALETTE[*index], |palette| palette.long(2 + 4 * index).swap_bytes() >> 8);
        let channels = rgb.to_le_bytes().into_iter().zip(color.0.to_le_bytes());
        channels.map(|(one, other)| u32::from(one.abs_diff(other)).pow(2)).sum::<u32>()
    };
    FIRST + (0..USUAL_PALETTE.len()).min_by_key(distance).unwrap_or(0) as u16
}
