//! How cells look, apart from any file format.

use samovar_plugin_api::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What is not given stays as it is in the workbook.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Style {
    /// The name of the font.
    pub font: Option<String>,
    /// Its size in points.
    pub size: Option<f64>,
    /// Make the text bold.
    pub bold: bool,
    /// Make the text italic.
    pub italic: bool,
    /// How to underline the text.
    pub underline: Option<Underline>,
    /// The colour of the text, as `#RRGGBB`.
    pub color: Option<Color>,
    /// The colour of the cell, as `#RRGGBB`.
    pub background: Option<Color>,
    /// Where the text stands in the cell.
    pub align: Option<Align>,
    /// Turn the text by -90 to 90 degrees. 255 stacks its letters.
    pub rotation: Option<i32>,
}

// The numbers of these two are those of `.xls`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Underline {
    Single = 1,
    Double = 2,
    SingleAccounting = 0x21,
    DoubleAccounting = 0x22,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Align {
    Left = 1,
    Center,
    Right,
    Fill,
    Justify,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub struct Color(pub u32);

impl TryFrom<String> for Color {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits = text.strip_prefix('#').filter(|digits| digits.len() == 6 && !digits.starts_with('+'));
        let rgb = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
        rgb.map(Self).ok_or_else(|| format!("`{text}` is not a colour such as `#1F4E79`"))
    }
}

impl From<Color> for String {
    fn from(color: Color) -> Self {
        format!("#{:06X}", color.0)
    }
}

impl Style {
    pub fn check(&self) -> Result<()> {
        let fault = if self.font.as_deref().is_some_and(|name| !is_printable(name, 31)) {
            "the name of a font must have from 1 to 31 printable characters"
        } else if self.size.is_some_and(|size| !(1.0..=409.0).contains(&size)) {
            "the size of a font must be from 1 to 409"
        } else if self.rotation.is_some_and(|degrees| !(-90..=90).contains(&degrees) && degrees != 255) {
            "the rotation must be from -90 to 90, or 255"
        } else {
            return Ok(());
        };
        Err(Error::new(fault))
    }

    pub fn changes_font(&self) -> bool {
        *self != Self { background: self.background, align: self.align, rotation: self.rotation, ..Self::default() }
    }

    /// Both formats store a turn downwards as 90 plus its degrees.
    pub fn stored_rotation(&self) -> Option<u8> {
        self.rotation.map(|degrees| if degrees < 0 { 90 - degrees } else { degrees } as u8)
    }
}

pub fn is_printable(text: &str, max_length: usize) -> bool {
    (1..=max_length).contains(&text.encode_utf16().count()) && !text.contains(char::is_control)
}

/// A change to the style of a cell.
#[derive(Clone, Debug, Default)]
pub struct Look {
    pub style: Style,
    pub format: Option<String>,
    /// The format for a cell that has none, such as the one without which a date would show as a number.
    pub fallback: Option<String>,
}

impl Look {
    /// The format to give a cell that has the format `General`, or another.
    pub fn format_over(&self, is_general: bool) -> Option<&str> {
        self.format.as_deref().or(self.fallback.as_deref().filter(|_| is_general))
    }
}

/// The formats that a workbook defines are numbered after this.
pub const LAST_BUILT_IN: u16 = 163;

/// The number of a format that every workbook has, and that shows the same in all countries.
pub fn built_in_format(format: &str) -> Option<u16> {
    let formats = [("General", 0), ("0", 1), ("0.00", 2), ("#,##0", 3), ("#,##0.00", 4), ("0%", 9), ("@", 49)];
    formats.into_iter().find(|(known, _)| known.eq_ignore_ascii_case(format)).map(|(_, id)| id)
}
