//! An array of values in one of ODBC's C types, as drivers read and write it.

use odbc_api::sys::{CDataType, NULL_DATA};

/// Cells of one width, each with the length of its value.
pub struct Buffer {
    pub kind: CDataType,
    /// In bytes, with the zero that ends a text.
    pub width: usize,
    /// Words, so that each C type is aligned.
    pub words: Vec<u64>,
    pub lengths: Vec<isize>,
}

impl Buffer {
    /// Nulls, with room for values of `longest` bytes where the type has no fixed size.
    pub fn new(kind: CDataType, longest: usize, rows: usize) -> Self {
        let width = match kind {
            CDataType::Bit => 1,
            CDataType::SBigInt | CDataType::Double => 8,
            CDataType::TypeTimestamp => 16,
            _ => longest.max(2).next_multiple_of(2) + terminator(kind),
        };
        Self { kind, width, words: vec![0; (width * rows).div_ceil(8)], lengths: vec![NULL_DATA; rows] }
    }

    /// The most bytes that a cell holds.
    pub fn room(&self) -> usize {
        self.width - terminator(self.kind)
    }

    pub fn has_fixed_size(&self) -> bool {
        !matches!(self.kind, CDataType::Char | CDataType::WChar | CDataType::Binary)
    }

    pub fn is_null(&self, row: usize) -> bool {
        self.lengths[row] == NULL_DATA
    }

    /// Whether the value is longer than its cell. A negative length says that the driver does not know by how much.
    pub fn is_cut(&self, row: usize) -> bool {
        !self.has_fixed_size() && !self.is_null(row) && self.lengths[row] as usize > self.room()
    }

    /// As much of a value as the cell holds.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        let len = if self.has_fixed_size() { self.width } else { (self.lengths[row] as usize).min(self.room()) };
        &bytemuck::cast_slice(&self.words)[row * self.width..][..len]
    }

    #[inline]
    pub fn set(&mut self, row: usize, value: &[u8]) {
        self.cell(row)[..value.len()].copy_from_slice(value);
        self.lengths[row] = value.len() as isize;
    }

    /// In UTF-16, for which the cell has twice the bytes that the text has in UTF-8.
    pub fn set_wide(&mut self, row: usize, text: &str) {
        let units = self.cell(row).as_chunks_mut().0.iter_mut().zip(text.encode_utf16());
        self.lengths[row] = 2 * units.map(|(cell, unit)| *cell = unit.to_ne_bytes()).count() as isize;
    }

    fn cell(&mut self, row: usize) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.words)[row * self.width..][..self.width]
    }
}

fn terminator(kind: CDataType) -> usize {
    match kind {
        CDataType::Char => 1,
        CDataType::WChar => 2,
        _ => 0,
    }
}
