//! Rows packed as bytes, for steps that keep them: all of a row lies together, so moving or finding it costs one cache
//! miss, it holds no read buffer alive, and it goes to a temporary file as it is.
//!
//! A row is its cells, one after the other. A cell is a byte that is 0 for null and otherwise the length plus one, and
//! then the value. From [`LONG`] up the length takes four more bytes.

mod pack;
#[cfg(test)]
mod tests;
mod unpack;

pub use pack::Packer;
use samovar_plugin_api::Rows;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::schema::DataType;
use samovar_toolkit::keys::{HashKeys, INLINE, append_some, first_block, low_bytes};
pub use unpack::{Unpacker, unpack, unpack_keys};

const LONG: u8 = u8::MAX;

/// Appends the first `len` of `bytes`, with no call if they are few and more follow.
#[inline(always)]
pub fn append_prefix(bytes: &[u8], len: usize, out: &mut Vec<u8>) {
    match bytes.first_chunk::<64>() {
        Some(block) if len <= 64 => append_some(out, *block, len),
        _ => out.extend_from_slice(&bytes[..len]),
    }
}

/// Appends a cell that holds `bytes`.
#[inline]
pub fn write_cell(bytes: &[u8], out: &mut Vec<u8>) {
    match u8::try_from(bytes.len() + 1) {
        Ok(tag) if tag < LONG => out.push(tag),
        _ => {
            out.push(LONG);
            out.extend_from_slice(&(bytes.len() as u32).to_le_bytes());
        }
    }
    out.extend_from_slice(bytes);
}

/// Appends a cell that holds the bytes inside an Arrow view.
#[inline]
pub fn write_inline_cell(view: u128, out: &mut Vec<u8>) {
    let len = view as u8;
    debug_assert!(usize::from(len) <= INLINE);
    append_some(out, (view >> 32 << 8 | u128::from(len + 1)).to_le_bytes(), usize::from(len) + 1);
}

/// Appends a cell that holds the key of `row`.
#[inline]
pub fn write_key(keys: &HashKeys, row: usize, out: &mut Vec<u8>) {
    match keys.words()[row] {
        word if HashKeys::is_long(word) => write_cell(keys.long(row), out),
        word => write_inline_cell(word, out),
    }
}

/// Appends a cell that holds the lowest `len` bytes of `word`.
#[inline(always)]
fn write_word(word: u64, len: usize, out: &mut Vec<u8>) {
    append_some(out, (u128::from(word) << 8 | (len as u128 + 1)).to_le_bytes(), len + 1);
}

/// The word whose lowest bytes are the first `len` of `bytes`.
#[inline(always)]
fn word_at(bytes: &[u8], len: usize) -> u64 {
    u128::from_le_bytes(first_block(bytes)) as u64 & low_bytes(len) as u64
}

/// Appends a cell that holds an integer. With the sign in the lowest bit, small values of either sign are short.
#[inline(always)]
pub fn write_integer(value: i64, out: &mut Vec<u8>) {
    let folded = (value << 1 ^ value >> 63) as u64;
    write_word(folded, (71 - folded.leading_zeros() as usize) / 8, out);
}

#[inline(always)]
fn integer_at(bytes: &[u8], len: usize) -> i64 {
    let folded = word_at(bytes, len);
    (folded >> 1) as i64 ^ -((folded & 1) as i64)
}

/// Appends a cell that holds a Number: as a count of hundredths if it is exactly one, as most in files are.
#[inline(always)]
fn write_number(value: f64, out: &mut Vec<u8>) {
    let hundredths = (value * 100.0 + 0.5f64.copysign(value)) as i32;
    if (f64::from(hundredths) / 100.0).to_bits() == value.to_bits() {
        write_integer(hundredths.into(), out);
    } else {
        write_word(value.to_bits(), 8, out);
    }
}

#[inline(always)]
fn number_at(bytes: &[u8], len: usize) -> f64 {
    if len == 8 { f64::from_bits(word_at(bytes, len)) } else { integer_at(bytes, len) as f64 / 100.0 }
}

/// Moves past a cell that holds an integer.
#[inline(always)]
pub fn read_integer(row: &mut &[u8]) -> i64 {
    let len = read_length(row).unwrap_or(0);
    let value = integer_at(row, len);
    *row = &row[len..];
    value
}

/// Moves past the start of a cell, and gives the length of its value unless it is null.
#[inline(always)]
pub fn read_length(row: &mut &[u8]) -> Option<usize> {
    match read_array(row) {
        [0] => None,
        [LONG] => Some(u32::from_le_bytes(read_array(row)) as usize),
        [tag] => Some(usize::from(tag) - 1),
    }
}

/// Moves past a cell and gives its value, which is empty for null.
#[inline]
pub fn read_cell<'a>(row: &mut &'a [u8]) -> &'a [u8] {
    let len = read_length(row).unwrap_or(0);
    let (value, rest) = row.split_at(len);
    *row = rest;
    value
}

/// The size of the row of so many cells that `bytes` start with.
#[inline]
pub fn row_size(bytes: &[u8], cells: usize) -> usize {
    let mut rest = bytes;
    for _ in 0..cells {
        read_cell(&mut rest);
    }
    bytes.len() - rest.len()
}

/// Moves past `N` bytes and gives them.
#[inline(always)]
pub fn read_array<const N: usize>(bytes: &mut &[u8]) -> [u8; N] {
    let (array, rest) = bytes.split_first_chunk().expect("what is read was written");
    *bytes = rest;
    *array
}

pub fn types_of(arrays: &[ArrayRef]) -> Vec<DataType> {
    arrays.iter().map(|array| array.data_type().clone()).collect()
}

/// `len` new rows, with each array at its position among the output's fields.
pub fn new_rows(len: usize, columns: impl IntoIterator<Item = (usize, ArrayRef)>) -> Rows {
    columns.into_iter().fold(Rows::new(len), |rows, (index, column)| rows.with(index, column))
}
