//! Values to text, under a field's format.

use std::borrow::Cow;
use std::sync::Arc;

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, Int64Array};
use samovar_plugin_api::{Error, Field, Format, Result, Type};

use super::{DateMask, NumberMask, Value, stored_text};
use crate::columns::{SharedText, TextViews};
use crate::encoding::Encoding;

/// The most digits that `zero_pad` pads to.
const MAX_PADDING: u32 = 10_000;

/// The mask under which a type is written if its field has none. It is empty for the types that take no mask.
pub fn default_mask(kind: Type) -> &'static str {
    match kind {
        Type::Integer => "0",
        Type::Number => "0.0#########",
        Type::BigNumber => "0.0###################",
        Type::Date => "yyyy/MM/dd HH:mm:ss.SSS",
        Type::Timestamp => "yyyy/MM/dd HH:mm:ss.SSSSSSSSS",
        Type::String | Type::Boolean | Type::Binary => "",
    }
}

/// Writes a field's values as UTF-8 text. It neither pads, cuts nor trims a String.
///
/// To write value by value in a loop of one's own, match on it once and call the mask.
#[derive(Clone, Debug)]
pub enum Formatter {
    String,
    Integer(NumberMask),
    Number(NumberMask),
    BigNumber(NumberMask),
    /// The texts of false and true.
    Boolean([&'static str; 2]),
    Date(DateMask),
    Timestamp(DateMask),
    /// Bytes that are no text in the encoding give U+FFFD. A [`Conversion`](super::Conversion) refuses them.
    Binary(Encoding),
}

impl Formatter {
    pub fn new(field: &Field) -> Result<Self> {
        let (kind, format) = (field.kind, &field.format);
        let number = || NumberMask::new(&mask_of(kind, format)?, format);
        let date = || DateMask::for_type(kind, &mask_of(kind, format)?, format);
        let formatter = match kind {
            Type::String => Ok(Self::String),
            Type::Integer => number().map(Self::Integer),
            Type::Number => number().map(Self::Number),
            Type::BigNumber => number().map(Self::BigNumber),
            Type::Boolean => Ok(Self::Boolean(if format.length >= Some(3) { ["false", "true"] } else { ["N", "Y"] })),
            Type::Date => date().map(Self::Date),
            Type::Timestamp => date().map(Self::Timestamp),
            Type::Binary => Encoding::named_or_utf8(format.encoding.as_deref()).map(Self::Binary),
        };
        formatter.map_err(|error| error.with_field(&field.name))
    }

    /// Appends one value. Null appends nothing, and so does a value of a type that the mask cannot write.
    pub fn value(&self, value: &Value, out: &mut Vec<u8>) {
        match (self, value) {
            (_, Value::String(text)) => out.extend_from_slice(text.as_bytes()),
            (Self::Integer(mask) | Self::Number(mask) | Self::BigNumber(mask), _) => match value {
                Value::Integer(value) => mask.format_integer(*value, out),
                Value::Number(value) => mask.format_number(*value, out),
                Value::BigNumber(value) => mask.format_big_number(&stored_text(value), out),
                _ => {}
            },
            (Self::Date(mask) | Self::Timestamp(mask), Value::Date(millis)) => mask.format_date(*millis, out),
            (Self::Date(mask) | Self::Timestamp(mask), Value::Timestamp(nanos)) => mask.format_timestamp(*nanos, out),
            (Self::Boolean(texts), Value::Boolean(value)) => {
                out.extend_from_slice(texts[usize::from(*value)].as_bytes())
            }
            (Self::Binary(encoding), Value::Binary(bytes)) => write_binary(encoding, bytes, out),
            _ => {}
        }
    }

    /// One value as text, which is empty for null.
    pub fn text(&self, value: &Value) -> String {
        let mut bytes = Vec::new();
        self.value(value, &mut bytes);
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Appends the value at `row` of a column, and nothing for a null. [`each`](Self::each) is faster for all rows.
    pub fn at(&self, column: &dyn Array, row: usize, out: &mut Vec<u8>) {
        self.rows(column, row..row + 1, out, |_, _| {});
    }

    /// Appends each value of a column, nothing for a null, and calls `after` with the row once it is written.
    #[inline]
    pub fn each(&self, column: &dyn Array, out: &mut Vec<u8>, after: impl FnMut(usize, &mut Vec<u8>)) {
        self.rows(column, 0..column.len(), out, after);
    }

    /// The String column of a column's values. Null stays null.
    pub fn column(&self, column: &ArrayRef) -> ArrayRef {
        let spelt = match self {
            Self::String => return column.clone(),
            Self::BigNumber(mask)
                if column.as_string_view().iter().flatten().all(|text| mask.keeps(text.as_bytes())) =>
            {
                return column.clone();
            }
            Self::Integer(_) if let Some(texts) = self.small_integers(column.as_primitive()) => return texts,
            Self::Integer(mask) => mask.integer_column(column.as_primitive::<Int64Type>().values()),
            Self::Number(mask) => mask.number_column(column.as_primitive::<Float64Type>().values()),
            Self::Date(mask) => mask.date_column(column.as_primitive::<TimestampMillisecondType>().values()),
            _ => None,
        };
        if let Some(texts) = spelt {
            return texts.finish_with(column.nulls().cloned());
        }
        let (mut bytes, mut ends) = (Vec::with_capacity(16 * (column.len() + 2)), Vec::with_capacity(column.len() + 1));
        ends.push(0);
        self.each(column, &mut bytes, |_, bytes| ends.push(bytes.len()));
        let text = SharedText::validate(bytes).expect("masks write only UTF-8");
        let mut views = TextViews::new(&text, column.len());
        views.extend(ends.windows(2).map(|pair| pair[0]..pair[1]));
        views.into_builder().finish_with(column.nulls().cloned())
    }

    /// Counts and codes repeat: where a column has far more rows than its largest value, each number is written once.
    fn small_integers(&self, column: &Int64Array) -> Option<ArrayRef> {
        let bound = column.values().iter().fold(0, |bits, value| bits | value.cast_unsigned());
        let numbers = (bound < column.len() as u64 / 4).then(|| Int64Array::from_iter_values(0..=bound as i64))?;
        arrow_select::take::take(&self.column(&(Arc::new(numbers) as ArrayRef)), column, None).ok()
    }

    #[inline(always)]
    fn rows(
        &self,
        column: &dyn Array,
        rows: std::ops::Range<usize>,
        out: &mut Vec<u8>,
        mut after: impl FnMut(usize, &mut Vec<u8>),
    ) {
        let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0);
        // A macro, so that each type has a loop of its own with the mask's kernel inlined.
        macro_rules! write_rows {
            ($array:expr, |$value:ident| $write:expr) => {{
                let array = $array;
                for row in rows {
                    if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                        let $value = array.value(row);
                        $write;
                    }
                    after(row, out);
                }
            }};
        }
        match self {
            Self::String => write_rows!(column.as_string_view(), |text| out.extend_from_slice(text.as_bytes())),
            Self::Integer(mask) => write_rows!(column.as_primitive::<Int64Type>(), |n| mask.format_integer(n, out)),
            Self::Number(mask) => write_rows!(column.as_primitive::<Float64Type>(), |n| mask.format_number(n, out)),
            Self::BigNumber(mask) => write_rows!(column.as_string_view(), |text| mask.format_big_number(text, out)),
            Self::Boolean(texts) => {
                write_rows!(column.as_boolean(), |flag| out.extend(texts[usize::from(flag)].bytes()))
            }
            Self::Date(mask) => {
                write_rows!(column.as_primitive::<TimestampMillisecondType>(), |millis| mask.format_date(millis, out));
            }
            Self::Timestamp(mask) => {
                write_rows!(column.as_primitive::<Decimal128Type>(), |nanos| mask.format_timestamp(nanos, out));
            }
            Self::Binary(encoding) => write_rows!(column.as_binary_view(), |bytes| write_binary(encoding, bytes, out)),
        }
    }
}

fn mask_of(kind: Type, format: &Format) -> Result<Cow<'_, str>> {
    if let Some(mask) = format.mask.as_deref().filter(|mask| !mask.is_empty()) {
        return Ok(mask.into());
    }
    let Some(length) = format.length.filter(|length| *length > 0 && format.zero_pad && kind.is_numeric()) else {
        return Ok(default_mask(kind).into());
    };
    if length > MAX_PADDING {
        let error = Error::new(format!("a number cannot be padded to more than {MAX_PADDING} digits"));
        return Err(error.with_value(length).with_help("give the field a `mask` or a smaller `length`"));
    }
    let zeros = |count: u32| "0".repeat(count as usize);
    let digits = match format.precision {
        _ if kind == Type::Integer => zeros(length),
        None => zeros(length) + ".00",
        Some(precision) if precision > length => zeros(length + 1),
        Some(precision) => format!("{}.{}", zeros(length - precision), zeros(precision)),
    };
    Ok(format!(" {digits};-{digits}").into())
}

fn write_binary(encoding: &Encoding, mut bytes: &[u8], out: &mut Vec<u8>) {
    let mut text = String::new();
    while let Err(fault) = encoding.decode_into(bytes, &mut text) {
        text.push(char::REPLACEMENT_CHARACTER);
        bytes = &bytes[fault.offset + 1..];
    }
    out.extend_from_slice(text.as_bytes());
}

/// Appends a Number as Java's `Double.toString` writes it: `3.0`, or `1.0E-4` outside 0.001 to 10^7.
pub fn java_double(value: f64, out: &mut Vec<u8>) {
    if value.is_infinite() {
        out.extend_from_slice(if value < 0.0 { b"-Infinity" } else { b"Infinity" });
    } else if value.is_nan() || value == 0.0 || (1e-3..1e7).contains(&value.abs()) {
        out.extend_from_slice(ryu::Buffer::new().format(value).as_bytes());
    } else {
        let text = format!("{value:E}");
        out.extend(if text.contains('.') { text } else { text.replace('E', ".0E") }.bytes());
    }
}
