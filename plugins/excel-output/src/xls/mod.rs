//! `.xls`: BIFF8 records in a compound file. Records and streams that need no change are kept as they are.

mod records;
mod strings;
mod styles;
mod worksheet;

use std::fs::File;
use std::io::{self, Cursor, Read, Write};

use cfb::{CompoundFile, Version};
use samovar_plugin_api::{Error, Result};

use self::records::*;
use self::worksheet::{Grid, Worksheet};
use crate::address::Address;
use crate::workbook::{OpenSheet, StyleId, Workbook, cannot_copy, damaged, not_a_worksheet};

const STREAM: &str = "/Workbook";
const WORKSHEET: u16 = 0x10;
/// The flags of `WINDOW_2` for the sheet that is selected and shown.
const SELECTED: u16 = 0x0600;

pub struct Book {
    /// The compound file that was read, for its other streams, such as macros.
    file: Option<Vec<u8>>,
    /// The workbook's own records, in which one `BOUND_SHEET` holds the place of all.
    globals: Vec<Record>,
    sheets: Vec<Sheet>,
}

struct Sheet {
    /// Its `BOUND_SHEET`: its offset, whether it is hidden, and its name.
    entry: Record,
    records: Vec<Record>,
}

impl Book {
    pub fn open(file: Option<Vec<u8>>) -> Result<Self> {
        let Some(bytes) = file else { return Ok(Self { file, globals: blank_globals(), sheets: Vec::new() }) };
        let mut compound = CompoundFile::open(Cursor::new(bytes.as_slice())).map_err(damaged)?;
        let mut stream = Vec::new();
        if let Ok(found) = compound.open_stream(STREAM) {
            found.take(bytes.len() as u64).read_to_end(&mut stream).map_err(damaged)?;
        }
        if (word(&stream, 0), word(&stream, 4)) != (BOF, 0x0600) {
            let error = Error::new("the file is not a workbook of Excel 97 to 2003");
            return Err(error.with_help("save it in that format, with no password"));
        }
        let (mut globals, mut taken) = substream(&stream, 0)?;
        if of_kind(&globals, FILE_PASS).next().is_some() {
            return Err(Error::new("the workbook is encrypted").with_help("save it with no password"));
        }
        let mut sheets = Vec::new();
        for entry in of_kind(&globals, BOUND_SHEET).cloned() {
            let (records, length) = substream(&stream, entry.long(0) as usize)?;
            taken += length;
            if taken > stream.len() {
                return Err(damaged("its sheets overlap"));
            }
            sheets.push(Sheet { entry, records });
        }
        let place = position(&globals, &[BOUND_SHEET]);
        globals.insert(place, Record::of(BOUND_SHEET, &[]));
        // `EXT_SST` is an index of offsets. Without `RECALC_ID`, Excel calculates the formulas anew.
        globals.retain(|record| match record.kind {
            BOUND_SHEET => record.data.is_empty(),
            kind => ![EXT_SST, RECALC_ID].contains(&kind),
        });
        drop(compound);
        Ok(Self { file: Some(bytes), globals, sheets })
    }

    fn worksheet(&mut self, sheet: usize) -> Result<&mut Vec<Record>> {
        Some(&mut self.sheets[sheet].records)
            .filter(|records| records[0].word(2) == WORKSHEET)
            .ok_or_else(not_a_worksheet)
    }

    /// `sheet` is the position of the sheet whose records are `written`.
    fn save(self, sheet: usize, written: &[u8], to: &mut File) -> io::Result<()> {
        let mut bodies = Vec::new();
        let mut entries = Vec::new();
        for (index, Sheet { entry, mut records }) in self.sheets.into_iter().enumerate() {
            entries.push((bodies.len(), entry));
            if index == sheet {
                bodies.extend_from_slice(written);
            } else {
                recalculate_on_load(&mut records);
                records.iter().for_each(|record| record.write(&mut bodies));
            }
        }
        let others = self.globals.iter().filter(|record| record.kind != BOUND_SHEET);
        let start: usize =
            others.chain(entries.iter().map(|(_, entry)| entry)).map(|record| 4 + record.data.len()).sum();
        let mut head = Vec::new();
        for record in &self.globals {
            if record.kind != BOUND_SHEET {
                record.write(&mut head);
                continue;
            }
            for (offset, mut entry) in entries.drain(..) {
                let offset = i32::try_from(start + offset).map_err(|_| io::Error::other("an .xls file holds 2 GiB"))?;
                entry.set(0, &offset.to_le_bytes());
                entry.write(&mut head);
            }
        }
        let mut compound = match self.file {
            Some(bytes) => CompoundFile::open(Cursor::new(bytes))?,
            None => CompoundFile::create_with_version(Version::V3, Cursor::new(Vec::new()))?,
        };
        // A shorter stream would be kept among the small ones, where some readers do not look.
        bodies.resize(bodies.len().max(4096usize.saturating_sub(head.len())), 0);
        let mut stream = compound.create_stream(STREAM)?;
        stream.write_all(&head)?;
        stream.write_all(&bodies)?;
        stream.flush()?;
        drop(stream);
        compound.flush()?;
        to.write_all(compound.into_inner().get_ref())
    }
}

fn recalculate_on_load(sheet: &mut Vec<Record>) {
    if of_kind(sheet, FORMULA).next().is_some() && of_kind(sheet, UNCALCED).next().is_none() {
        sheet.insert(1, Record::of(UNCALCED, &[0]));
    }
}

fn select(sheet: &mut [Record], selected: bool) {
    each_of_kind(sheet, WINDOW_2, |window| window.set_bits(0, SELECTED, if selected { SELECTED } else { 0 }));
}

fn blank_globals() -> Vec<Record> {
    const UTF_16: u16 = 1200;
    let mut author = Record { kind: WRITE_ACCESS, data: b"\x07\0\0Samovar".to_vec() };
    author.data.resize(112, b' ');
    let mut records = vec![
        Record::begin(5),
        Record::of(INTERFACE_HDR, &[UTF_16]),
        Record::of(MMS, &[0]),
        Record::of(INTERFACE_END, &[]),
        author,
        Record::of(CODE_PAGE, &[UTF_16]),
        Record::of(WINDOW_1, &[0, 0, 0x4000, 0x2000, 0x38, 0, 0, 1, 600]),
        Record::of(DATE_1904, &[0]),
    ];
    records.extend(styles::blank());
    records.extend([Record::of(BOUND_SHEET, &[]), Record::of(EOF, &[])]);
    records
}

fn blank_sheet() -> Vec<Record> {
    vec![
        Record::begin(WORKSHEET),
        Record::of(WS_BOOL, &[0x04C1]),
        Record::of(DEF_COL_WIDTH, &[8]),
        Record::of(DIMENSIONS, &[0; 7]),
        Record::of(WINDOW_2, &[0xB6, 0, 0, 64, 0, 0, 0, 0, 0]),
        Record::of(EOF, &[]),
    ]
}

impl Workbook for Book {
    fn sheet_names(&self) -> Vec<String> {
        self.sheets.iter().map(|sheet| sheet.entry.text(6, 1)).collect()
    }

    fn add_sheet(&mut self, name: &str) -> Result<()> {
        self.sheets.push(Sheet { entry: Record::of(BOUND_SHEET, &[]).with_text(6, 1, name), records: blank_sheet() });
        each_of_kind(&mut self.globals, RR_TAB_ID, |ids| {
            let last = ids.data.chunks(2).map(|id| word(id, 0)).max().unwrap_or(0);
            ids.data.extend(last.saturating_add(1).to_le_bytes());
        });
        self.globals.retain(|record| record.kind != RR_TAB_ID || record.data.len() <= MAX_LENGTH);
        const THIS_WORKBOOK: u16 = 0x0401;
        each_of_kind(&mut self.globals, SUP_BOOK, |book| {
            if book.word(2) == THIS_WORKBOOK {
                book.set_word(0, self.sheets.len() as u16);
            }
        });
        Ok(())
    }

    fn reset_sheet(&mut self, sheet: usize, like: Option<usize>) -> Result<()> {
        let mut records = like.map_or(Ok(blank_sheet()), |like| self.worksheet(like).cloned())?;
        let uncopied = [(OBJ, "drawings, comments or filters"), (SX_VIEW, "a pivot table"), (FEAT_HDR_11, "a table")];
        if let Some((_, what)) = uncopied.iter().find(|(kind, _)| of_kind(&records, *kind).next().is_some()) {
            return Err(cannot_copy(what));
        }
        records.retain(|record| record.kind != CODE_NAME);
        select(&mut records, self.active_sheet()? == sheet);
        *self.worksheet(sheet)? = records;
        self.sheets[sheet].entry.set(4, &[0]);
        Ok(())
    }

    fn rename_sheet(&mut self, sheet: usize, name: &str) -> Result<()> {
        self.sheets[sheet].entry = self.sheets[sheet].entry.clone().with_text(6, 1, name);
        Ok(())
    }

    fn hide_sheet(&mut self, sheet: usize) {
        self.sheets[sheet].entry.set(4, &[1]);
    }

    fn active_sheet(&mut self) -> Result<usize> {
        Ok(of_kind(&self.globals, WINDOW_1).next().map_or(0, |window| window.word(10).into()))
    }

    fn activate_sheet(&mut self, sheet: usize) -> Result<()> {
        self.sheets.iter_mut().enumerate().for_each(|(index, other)| select(&mut other.records, index == sheet));
        self.sheets[sheet].entry.set(4, &[0]);
        each_of_kind(&mut self.globals, WINDOW_1, |window| {
            window.set_word(10, sheet as u16);
            window.set_word(14, 1);
        });
        Ok(())
    }

    fn style_at(&mut self, sheet: usize, address: Address) -> Result<Option<StyleId>> {
        Ok(Grid::take(&mut self.worksheet(sheet)?.clone())?.style_at(address))
    }

    fn open_sheet(mut self: Box<Self>, sheet: usize, _: File) -> Result<Box<dyn OpenSheet>> {
        let mut records = std::mem::take(self.worksheet(sheet)?);
        recalculate_on_load(&mut records);
        Ok(Box::new(Worksheet::open(*self, sheet, records)?))
    }
}
