//! What Select values can do to one field.

use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Field, Format, Result, Trim, Type};
use samovar_toolkit::values::default_mask;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A field, with a new name or size.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Relabel {
    /// The field.
    #[schemars(extend("format" = "field"))]
    pub name: String,
    /// Its new name.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    rename: Option<String>,
    /// Its new length, or -1 for none. It applies after any conversion, and cuts no value.
    #[serde(default)]
    length: Option<i32>,
    /// Its new precision, or -1 for none. It applies after any conversion, and rounds no value.
    #[serde(default)]
    precision: Option<i32>,
}

impl Relabel {
    pub fn from_kettle(field: &Element) -> Result<Self> {
        const UNCHANGED: i32 = -2;
        let name: String = field.required("name")?;
        let size = |tag| field.number(tag).ok().flatten().filter(|size| *size != UNCHANGED);
        let rename = field.optional("rename").filter(|rename| *rename != name);
        Ok(Self { name, rename, length: size("length"), precision: size("precision") })
    }

    pub fn apply(&self, field: &mut Field) {
        if let Some(name) = &self.rename {
            field.name.clone_from(name);
        }
        let resized = |new: Option<i32>, old| new.map_or(old, |size| u32::try_from(size).ok());
        field.format.length = resized(self.length, field.format.length);
        field.format.precision = resized(self.precision, field.format.precision);
    }
}

/// A field with what is to change. The settings that are given replace the field's own, and then it is converted.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Change {
    #[serde(flatten)]
    relabel: Relabel,
    /// The type to convert it to.
    #[serde(default, rename = "type")]
    kind: Option<Type>,
    /// The number mask or date mask. An empty one stands for the type's default.
    #[serde(default)]
    #[schemars(extend("format" = "mask"))]
    mask: Option<String>,
    /// The decimal symbol.
    #[serde(default)]
    decimal: Option<String>,
    /// The symbol between groups of digits.
    #[serde(default)]
    grouping: Option<String>,
    /// The text for `¤` in the mask.
    #[serde(default)]
    currency: Option<String>,
    /// The sides from which whitespace is taken off before text is converted.
    #[serde(default)]
    trim: Option<Trim>,
    /// The language of month and weekday names.
    #[serde(default)]
    locale: Option<String>,
    /// The time zone of dates as text.
    #[serde(default)]
    #[schemars(extend("format" = "time-zone"))]
    time_zone: Option<String>,
    /// Carry over a time that is out of range, in place of refusing it. Under Kettle's `conversions`, also a day or month.
    #[serde(default)]
    lenient_dates: Option<bool>,
    /// Ignore text that follows the end of a date mask, such as a time, in place of refusing it.
    #[serde(default)]
    ignore_after_date: Option<bool>,
    /// Ignore text that follows a number, in place of refusing it.
    #[serde(default)]
    lenient_numbers: Option<bool>,
    /// The encoding between a String and a Binary.
    #[serde(default)]
    #[schemars(extend("format" = "encoding"))]
    encoding: Option<String>,
    /// If the field is still the text of a lazy input, parse it in this step.
    #[serde(default)]
    pub parse_now: bool,
}

impl Change {
    pub fn from_kettle(meta: &Element) -> Result<Self> {
        Ok(Self {
            relabel: Relabel::from_kettle(meta)?,
            kind: meta.field_type("type")?,
            mask: meta.optional("conversion_mask"),
            decimal: meta.optional("decimal_symbol"),
            grouping: meta.optional("grouping_symbol"),
            currency: meta.optional("currency_symbol"),
            trim: None,
            locale: meta.optional("date_format_locale"),
            time_zone: meta.optional("date_format_timezone"),
            lenient_dates: meta.flag("date_format_lenient").then_some(true),
            ignore_after_date: None,
            lenient_numbers: meta.flag("lenient_string_to_number").then_some(true),
            encoding: meta.optional("encoding"),
            parse_now: meta.text("storage_type") == Some("normal"),
        })
    }

    pub fn name(&self) -> &str {
        &self.relabel.name
    }

    /// The field as it is converted from, already under its new name, and the field as it leaves the step.
    pub fn fields(&self, old: &Field, kettle_formats: bool) -> (Field, Field) {
        let mut format = old.format.clone();
        if kettle_formats {
            format = Format { locale: None, time_zone: None, lenient_dates: false, lenient_numbers: false, ..format };
        }
        self.overwrite(&mut format);
        let mut target = Field { kind: self.kind.unwrap_or(old.kind), format: format.clone(), ..old.clone() };
        self.relabel.apply(&mut target);

        let (from, to) = (old.kind, target.kind);
        let unrelated = (from.is_numeric() && to.is_instant()) || (from.is_instant() && to.is_numeric());
        if kettle_formats && from != to && format.mask.is_none() {
            // A number that Kettle did not declare with an empty format has its type's default as its own mask.
            if from.is_numeric() && !format.zero_pad && to.is_numeric() {
                target.format.mask = Some(default_mask(from).to_owned());
            }
            target.format.zero_pad |= !from.is_numeric();
        } else if !kettle_formats && unrelated && self.mask.is_none() {
            target.format.mask = None;
        }
        (Field { name: target.name.clone(), format, ..old.clone() }, target)
    }

    fn overwrite(&self, format: &mut Format) {
        let texts = [
            (&self.mask, &mut format.mask),
            (&self.decimal, &mut format.decimal),
            (&self.grouping, &mut format.grouping),
            (&self.currency, &mut format.currency),
            (&self.locale, &mut format.locale),
            (&self.time_zone, &mut format.time_zone),
            (&self.encoding, &mut format.encoding),
        ];
        for (given, setting) in texts.into_iter().filter(|(given, _)| given.is_some()) {
            *setting = given.clone().filter(|text| !text.is_empty());
        }
        format.trim = self.trim.unwrap_or(format.trim);
        format.lenient_dates = self.lenient_dates.unwrap_or(format.lenient_dates);
        format.ignore_after_date = self.ignore_after_date.unwrap_or(format.ignore_after_date);
        format.lenient_numbers = self.lenient_numbers.unwrap_or(format.lenient_numbers);
    }
}
