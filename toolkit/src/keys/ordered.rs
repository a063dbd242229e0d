//! Keys as bytes that order as Kettle orders rows.
//!
//! Null is the byte 0, and so comes first. No value's bytes start with another's, so the fields of a key simply follow
//! each other, and a descending field is its bytes inverted.

use samovar_plugin_api::arrow::array::cast::AsArray;
use samovar_plugin_api::arrow::array::types::{Decimal128Type, Float64Type, Int64Type, TimestampMillisecondType};
use samovar_plugin_api::arrow::array::{Array, ArrayRef, BinaryViewArray, BooleanArray, StringViewArray};
use samovar_plugin_api::arrow::buffer::NullBuffer;
use samovar_plugin_api::{Error, Field, Result, SortMarks, Type};

use super::{INLINE, append_some, low_bytes};
use crate::values::fold_case;

/// One field of a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct KeyPart {
    pub kind: Type,
    pub marks: SortMarks,
}

impl KeyPart {
    /// Ascending, and minding case.
    pub fn exact(kind: Type) -> Self {
        Self { kind, marks: SortMarks::default() }
    }

    /// As the last sort on `field` left it.
    pub fn marked(field: &Field) -> Self {
        Self { kind: field.kind, marks: field.marks }
    }
}

/// The fields of a key, the most significant first.
#[derive(Clone, Debug, Default)]
pub struct KeyFormat(pub(super) Vec<KeyPart>);

impl FromIterator<KeyPart> for KeyFormat {
    fn from_iter<I: IntoIterator<Item = KeyPart>>(parts: I) -> Self {
        Self(parts.into_iter().collect())
    }
}

impl KeyFormat {
    pub fn parts(&self) -> &[KeyPart] {
        &self.0
    }

    /// Gets ready to write the keys of `columns`, of which there is one for each part.
    pub fn bind<'a>(&self, columns: &'a [ArrayRef]) -> Result<KeyColumns<'a>> {
        let bound = self.0.iter().zip(columns).map(|(part, column)| KeyColumn::new(*part, column));
        bound.collect::<Result<_>>().map(KeyColumns)
    }

    /// The keys of all `len` rows.
    pub fn keys(&self, columns: &[ArrayRef], len: usize) -> Result<Keys> {
        let columns = self.bind(columns)?;
        let mut keys = Keys { bytes: Vec::with_capacity(len * 16 + 16), ends: Vec::with_capacity(len) };
        (0..len).for_each(|row| keys.push_with(|out| columns.write(row, out)));
        Ok(keys)
    }
}

/// A list of keys in one allocation.
#[derive(Clone, Debug, Default)]
pub struct Keys {
    pub(super) bytes: Vec<u8>,
    pub(super) ends: Vec<usize>,
}

impl Keys {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    #[inline]
    pub fn get(&self, index: usize) -> &[u8] {
        &self.bytes[self.start(index)..self.ends[index]]
    }

    /// The keys from `index` on, one after the other.
    #[inline]
    pub fn joined_from(&self, index: usize) -> &[u8] {
        &self.bytes[self.start(index)..]
    }

    #[inline]
    fn start(&self, index: usize) -> usize {
        index.checked_sub(1).map_or(0, |before| self.ends[before])
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u8]> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub fn push(&mut self, key: &[u8]) {
        self.push_with(|out| out.extend_from_slice(key));
    }

    /// Adds the key that `write` appends.
    #[inline]
    pub fn push_with(&mut self, write: impl FnOnce(&mut Vec<u8>)) {
        write(&mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    pub fn pop(&mut self) {
        self.ends.pop();
        self.bytes.truncate(self.ends.last().copied().unwrap_or(0));
    }

    /// In a sorted list, how many keys are less than `key`.
    pub fn count_below(&self, key: &[u8]) -> usize {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low.midpoint(high);
            if self.get(middle) < key { low = middle + 1 } else { high = middle }
        }
        low
    }
}

/// The key columns of one batch.
pub struct KeyColumns<'a>(Vec<KeyColumn<'a>>);

struct KeyColumn<'a> {
    values: Values<'a>,
    nulls: Option<&'a NullBuffer>,
    descending: bool,
}

enum Values<'a> {
    Integers(&'a [i64]),
    Numbers(&'a [f64]),
    Text(&'a StringViewArray),
    FoldedText(&'a StringViewArray),
    Decimals(&'a StringViewArray),
    Booleans(&'a BooleanArray),
    Timestamps(&'a [i128]),
    Bytes(&'a BinaryViewArray),
}

impl<'a> KeyColumn<'a> {
    fn new(part: KeyPart, column: &'a ArrayRef) -> Result<Self> {
        if *column.data_type() != part.kind.storage() {
            return Err(Error::new(format!("a {} key has a column of {}", part.kind, column.data_type())));
        }
        let values = match part.kind {
            Type::Integer => Values::Integers(column.as_primitive::<Int64Type>().values()),
            Type::Date => Values::Integers(column.as_primitive::<TimestampMillisecondType>().values()),
            Type::Number => Values::Numbers(column.as_primitive::<Float64Type>().values()),
            Type::String if part.marks.ignore_case => Values::FoldedText(column.as_string_view()),
            Type::String => Values::Text(column.as_string_view()),
            Type::BigNumber => Values::Decimals(column.as_string_view()),
            Type::Boolean => Values::Booleans(column.as_boolean()),
            Type::Timestamp => Values::Timestamps(column.as_primitive::<Decimal128Type>().values()),
            Type::Binary => Values::Bytes(column.as_binary_view()),
        };
        let nulls = column.nulls().filter(|nulls| nulls.null_count() > 0);
        Ok(Self { values, nulls, descending: part.marks.descending })
    }
}

impl KeyColumns<'_> {
    /// Appends the key of `row`.
    #[inline]
    pub fn write(&self, row: usize, out: &mut Vec<u8>) {
        for column in &self.0 {
            let flip = if column.descending { u128::MAX } else { 0 };
            // Most values fit a word, in which they are made and inverted without a loop.
            let (word, len) = match column.values {
                _ if column.nulls.is_some_and(|nulls| nulls.is_null(row)) => (0, 1),
                Values::Integers(values) => integer_word(values[row]),
                Values::Numbers(values) => (1 | u128::from(number_rank(values[row]).swap_bytes()) << 8, 9),
                Values::Text(texts) if is_short_ascii(texts.views()[row]) => {
                    let (view, len) = (texts.views()[row], texts.views()[row] as u8 as usize);
                    ((view >> 32) + (u128::from_le_bytes([1; 16]) & low_bytes(len)), len + 1)
                }
                _ => {
                    column.write_wide(row, out);
                    continue;
                }
            };
            append_some(out, (word ^ flip).to_le_bytes(), len);
        }
    }
}

impl KeyColumn<'_> {
    #[inline(never)]
    fn write_wide(&self, row: usize, out: &mut Vec<u8>) {
        let start = out.len();
        match self.values {
            Values::Text(texts) => write_text(texts.value(row), out),
            Values::FoldedText(texts) => write_folded(texts.value(row), out),
            Values::Decimals(texts) => write_decimal(texts.value(row), out),
            Values::Booleans(flags) => out.push(1 + u8::from(flags.value(row))),
            Values::Timestamps(values) => {
                write_integer((values[row] >> 64) as i64, out);
                out.extend_from_slice(&(values[row] as u64).to_be_bytes());
            }
            Values::Bytes(values) => {
                out.push(1);
                for &byte in values.value(row) {
                    append_some(out, [byte, 1], 1 + usize::from(byte == 0));
                }
                out.extend([0, 0]);
            }
            Values::Integers(_) | Values::Numbers(_) => unreachable!("they fit a word"),
        }
        if self.descending {
            invert(&mut out[start..]);
        }
    }
}

fn invert(bytes: &mut [u8]) {
    bytes.iter_mut().for_each(|byte| *byte = !*byte);
}

#[inline]
fn is_short_ascii(view: u128) -> bool {
    view as u32 as usize <= INLINE && view & u128::from_le_bytes([0x80; 16]) == 0
}

/// Appends an Integer's key.
#[inline]
pub fn write_integer(value: i64, out: &mut Vec<u8>) {
    let (word, len) = integer_word(value);
    append_some(out, word.to_le_bytes(), len);
}

/// A byte for the sign and the size, then only the bytes that the value needs: short keys sort and hash faster.
#[inline]
fn integer_word(value: i64) -> (u128, usize) {
    let sign = value >> 63;
    let size = (71 - (value ^ sign).leading_zeros()) / 8;
    let digits = (value as u64).wrapping_shl(64 - 8 * size).swap_bytes();
    (u128::from((0x80 + size as u8) ^ sign as u8) | u128::from(digits) << 8, 1 + size as usize)
}

/// Orders as Java's `Double.compare`: -0.0 is below 0.0, and every NaN is the same value, above all others.
#[inline]
pub fn number_rank(value: f64) -> u64 {
    let bits = if value.is_nan() { 0x7FF8 << 48 } else { value.to_bits() };
    bits ^ ((bits as i64 >> 63) as u64 | 1 << 63)
}

/// Frees 0 to end a text. UTF-16 puts U+E000 to U+FFFF, which start with 0xEE and 0xEF, after all four-byte characters.
#[inline]
fn text_byte(byte: u8) -> u8 {
    byte + if byte | 1 == 0xEF { 8 } else { 1 }
}

fn write_text(text: &str, out: &mut Vec<u8>) {
    out.extend(text.bytes().map(text_byte));
    out.push(0);
}

fn write_folded(text: &str, out: &mut Vec<u8>) {
    if text.is_ascii() {
        out.extend(text.bytes().map(|byte| byte.to_ascii_lowercase() + 1));
    } else {
        text.chars().for_each(|letter| out.extend(fold_case(letter).encode_utf8(&mut [0; 4]).bytes().map(text_byte)));
    }
    out.push(0);
}

/// The sign, the place of the first digit that is not zero, and the digits from there to the last such.
fn write_decimal(text: &str, out: &mut Vec<u8>) {
    let size = text.trim_start_matches(['-', '+']);
    let significant = |digit: char| digit != '0' && digit != '.';
    let (Some(first), Some(last)) = (size.find(significant), size.rfind(significant)) else { return out.push(2) };
    let point = size.find('.').unwrap_or(size.len());
    let negative = text.starts_with('-');
    out.push(if negative { 1 } else { 3 });
    let start = out.len();
    write_integer(point as i64 - first as i64 + i64::from(first > point), out);
    out.extend(size.as_bytes()[first..=last].iter().filter(|digit| **digit != b'.'));
    out.push(0);
    if negative {
        invert(&mut out[start..]);
    }
}
