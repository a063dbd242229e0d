//! The records of BIFF8: a kind, a length and up to 8,224 bytes. The names are those of [MS-XLS].

use samovar_plugin_api::Result;

use crate::workbook::damaged;

pub const MAX_LENGTH: usize = 8224;

pub const FORMULA: u16 = 0x06;
pub const EOF: u16 = 0x0A;
pub const PROTECT: u16 = 0x12;
pub const DATE_1904: u16 = 0x22;
pub const FILE_PASS: u16 = 0x2F;
pub const FONT: u16 = 0x31;
pub const CONTINUE: u16 = 0x3C;
pub const WINDOW_1: u16 = 0x3D;
pub const CODE_PAGE: u16 = 0x42;
pub const DEF_COL_WIDTH: u16 = 0x55;
pub const WRITE_ACCESS: u16 = 0x5C;
pub const OBJ: u16 = 0x5D;
pub const UNCALCED: u16 = 0x5E;
pub const COL_INFO: u16 = 0x7D;
pub const WS_BOOL: u16 = 0x81;
pub const BOUND_SHEET: u16 = 0x85;
pub const PALETTE: u16 = 0x92;
pub const SX_VIEW: u16 = 0xB0;
pub const MUL_RK: u16 = 0xBD;
pub const MUL_BLANK: u16 = 0xBE;
pub const MMS: u16 = 0xC1;
pub const R_STRING: u16 = 0xD6;
pub const DB_CELL: u16 = 0xD7;
pub const XF: u16 = 0xE0;
pub const INTERFACE_HDR: u16 = 0xE1;
pub const INTERFACE_END: u16 = 0xE2;
pub const SST: u16 = 0xFC;
pub const LABEL_SST: u16 = 0xFD;
pub const EXT_SST: u16 = 0xFF;
pub const RR_TAB_ID: u16 = 0x13D;
pub const SUP_BOOK: u16 = 0x1AE;
pub const CODE_NAME: u16 = 0x1BA;
pub const RECALC_ID: u16 = 0x1C1;
pub const DIMENSIONS: u16 = 0x200;
pub const BLANK: u16 = 0x201;
pub const NUMBER: u16 = 0x203;
pub const LABEL: u16 = 0x204;
pub const BOOL_ERR: u16 = 0x205;
pub const STRING: u16 = 0x207;
pub const ROW: u16 = 0x208;
pub const INDEX: u16 = 0x20B;
pub const ARRAY: u16 = 0x221;
pub const TABLE: u16 = 0x236;
pub const WINDOW_2: u16 = 0x23E;
pub const RK: u16 = 0x27E;
pub const STYLE: u16 = 0x293;
pub const FORMAT: u16 = 0x41E;
pub const SHR_FMLA: u16 = 0x4BC;
pub const BOF: u16 = 0x809;
pub const FEAT_HDR_11: u16 = 0x871;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    pub kind: u16,
    pub data: Vec<u8>,
}

impl Record {
    pub fn of(kind: u16, words: &[u16]) -> Self {
        Self { kind, data: words.iter().flat_map(|word| word.to_le_bytes()).collect() }
    }

    /// The start of a substream: 5 for the workbook's own records, 16 for a worksheet.
    pub fn begin(substream: u16) -> Self {
        Self::of(BOF, &[0x0600, substream, 0x0DBB, 0x07CC, 0, 0, 6, 0])
    }

    /// The 16 bits at a byte offset. A record that is too short has zeros there.
    pub fn word(&self, at: usize) -> u16 {
        word(&self.data, at)
    }

    pub fn long(&self, at: usize) -> u32 {
        u32::from(self.word(at)) | u32::from(self.word(at + 2)) << 16
    }

    pub fn set(&mut self, at: usize, bytes: &[u8]) {
        self.data.resize(self.data.len().max(at + bytes.len()), 0);
        self.data[at..at + bytes.len()].copy_from_slice(bytes);
    }

    pub fn set_word(&mut self, at: usize, word: u16) {
        self.set(at, &word.to_le_bytes());
    }

    /// Replaces the bits of `mask` in a word.
    pub fn set_bits(&mut self, at: usize, mask: u16, bits: u16) {
        self.set_word(at, self.word(at) & !mask | bits);
    }

    /// The text that ends the record: its length in `width` bytes at `at`, a flag for UTF-16, and the characters.
    pub fn text(&self, at: usize, width: usize) -> String {
        let length = usize::from(if width == 1 { self.word(at) & 0xFF } else { self.word(at) });
        let characters = self.data.get(at + width + 1..).unwrap_or_default();
        if self.word(at + width) & 1 == 0 {
            return characters.iter().take(length).copied().map(char::from).collect();
        }
        let units: Vec<u16> = characters.chunks(2).take(length).map(|unit| word(unit, 0)).collect();
        String::from_utf16_lossy(&units)
    }

    /// See [`text`](Self::text).
    pub fn with_text(mut self, at: usize, width: usize, text: &str) -> Self {
        self.data.resize(at, 0);
        self.data.extend(&text.encode_utf16().count().to_le_bytes()[..width]);
        self.data.push(1);
        self.data.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        self
    }

    pub fn write(&self, out: &mut Vec<u8>) {
        write(self.kind, &[&self.data], out);
    }
}

pub fn word(bytes: &[u8], at: usize) -> u16 {
    u16::from_le_bytes([at, at + 1].map(|index| bytes.get(index).copied().unwrap_or(0)))
}

pub fn write(kind: u16, parts: &[&[u8]], out: &mut Vec<u8>) {
    out.extend(kind.to_le_bytes());
    out.extend((parts.iter().map(|part| part.len()).sum::<usize>() as u16).to_le_bytes());
    parts.iter().for_each(|part| out.extend_from_slice(part));
}

/// The records from a `BOF` to its `EOF`, with those of the charts between them, and how many bytes they took.
///
/// Indexes are left out. They hold offsets that any edit makes wrong, and readers do without them.
pub fn substream(stream: &[u8], start: usize) -> Result<(Vec<Record>, usize)> {
    if word(stream, start) != BOF {
        return Err(damaged("a sheet does not start where it should"));
    }
    let (mut records, mut at, mut depth) = (Vec::new(), start, 0);
    while depth > 0 || at == start {
        let (kind, end) = (word(stream, at), at + 4 + usize::from(word(stream, at + 2)));
        let data = stream.get(at + 4..end).ok_or_else(|| damaged("it ends within a sheet"))?;
        depth += i32::from(kind == BOF) - i32::from(kind == EOF);
        if ![INDEX, DB_CELL].contains(&kind) {
            records.push(Record { kind, data: data.to_vec() });
        }
        at = end;
    }
    Ok((records, at - start))
}

/// The position of the first record of one of `kinds`, or else of the closing `EOF`.
pub fn position(records: &[Record], kinds: &[u16]) -> usize {
    records.iter().position(|record| kinds.contains(&record.kind)).unwrap_or(records.len() - 1)
}

pub fn of_kind(records: &[Record], kind: u16) -> impl Iterator<Item = &Record> {
    records.iter().filter(move |record| record.kind == kind)
}

pub fn each_of_kind(records: &mut [Record], kind: u16, edit: impl FnMut(&mut Record)) {
    records.iter_mut().filter(|record| record.kind == kind).for_each(edit);
}
