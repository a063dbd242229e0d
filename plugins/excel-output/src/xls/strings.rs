//! The table of shared strings: one `SST` record, and as many `CONTINUE` records as it needs.

use std::collections::HashMap;

use samovar_plugin_api::Result;

use super::records::*;
use crate::workbook::damaged;

/// The strings that were there keep their bytes, and so their numbers and formatting.
pub struct Strings {
    records: Vec<Record>,
    count: u32,
    uses: u32,
    added: HashMap<Box<str>, u32>,
}

impl Strings {
    /// Takes the table out of the workbook's records, and leaves an empty `SST` in its place.
    pub fn take(globals: &mut Vec<Record>) -> Result<Self> {
        let empty = Record::of(SST, &[0; 4]);
        let start = position(globals, &[SST]);
        if globals[start].kind != SST {
            globals.insert(start, empty.clone());
        }
        let more = globals[start + 1..].iter().take_while(|record| record.kind == CONTINUE).count();
        let records: Vec<Record> = globals.splice(start..=start + more, [empty]).collect();
        let count = count(&records).ok_or_else(|| damaged("its table of strings is cut short"))?;
        Ok(Self { uses: records[0].long(0), count, records, added: HashMap::new() })
    }

    /// The number of `text` in the table.
    pub fn add(&mut self, text: &str) -> u32 {
        self.uses = self.uses.saturating_add(1);
        if let Some(index) = self.added.get(text) {
            return *index;
        }
        let flag = u8::from(!text.is_ascii());
        // The length, the flag and the first character must stand in one record.
        self.room(7, &[]).extend((text.encode_utf16().count() as u16).to_le_bytes().into_iter().chain([flag]));
        for character in text.chars() {
            if flag == 0 {
                self.room(1, &[flag]).push(character as u8);
            } else {
                let mut units = [0; 2];
                let units = character.encode_utf16(&mut units);
                self.room(2 * units.len(), &[flag]).extend(units.iter().flat_map(|unit| unit.to_le_bytes()));
            }
        }
        self.added.insert(text.into(), self.count);
        self.count += 1;
        self.count - 1
    }

    /// The last record, or a new one that starts with `opening` if that lacks room for `bytes`.
    fn room(&mut self, bytes: usize, opening: &[u8]) -> &mut Vec<u8> {
        if self.records.last().is_none_or(|last| last.data.len() + bytes > MAX_LENGTH) {
            self.records.push(Record { kind: CONTINUE, data: opening.to_vec() });
        }
        let last = self.records.len() - 1;
        &mut self.records[last].data
    }

    pub fn put_back(mut self, globals: &mut Vec<Record>) {
        self.records[0].set(0, &self.uses.to_le_bytes());
        self.records[0].set(4, &self.count.to_le_bytes());
        let start = position(globals, &[SST]);
        globals.splice(start..=start, self.records);
    }
}

/// Walks the table, because some writers state a wrong count, and new strings would then get wrong numbers.
fn count(records: &[Record]) -> Option<u32> {
    const WIDE: u8 = 1;
    const PHONETIC: u8 = 4;
    const RICH: u8 = 8;
    let mut later = records[1..].iter().map(|record| record.data.as_slice());
    let (mut data, mut count) = (records[0].data.get(8..)?, 0);
    loop {
        while data.is_empty() {
            let Some(next) = later.next() else { return Some(count) };
            data = next;
        }
        let mut characters = usize::from(word(data.split_off(..2)?, 0));
        let mut flags = *data.split_off_first()?;
        let runs = if flags & RICH == 0 { 0 } else { word(data.split_off(..2)?, 0) };
        let phonetic =
            if flags & PHONETIC == 0 { 0 } else { u32::from_le_bytes(data.split_off(..4)?.try_into().ok()?) };
        loop {
            let width = 1 + usize::from(flags & WIDE);
            let here = characters.min(data.len() / width);
            (data, characters) = (&data[here * width..], characters - here);
            if characters == 0 {
                break;
            }
            data = later.next()?;
            flags = *data.split_off_first()?;
        }
        let mut trailer = 4 * usize::from(runs) + phonetic as usize;
        while trailer > data.len() {
            trailer -= data.len();
            data = later.next()?;
        }
        data = &data[trailer..];
        count += 1;
    }
}
