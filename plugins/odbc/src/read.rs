//! From the rows of a result to columns. No value is ever cut: one that may not fit its cell is read in pieces.

use odbc_api::sys::CDataType as C;
use samovar_plugin_api::{Error, Field, Fields, Result, Type};
use samovar_sql::results::Building;
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, days_from_civil, nanos_of};
use samovar_toolkit::values::{parse_big_number, stored_text};

use crate::buffer::Buffer;
use crate::handles::{Handled, Outcome};
use crate::product::Product;
use crate::types::Described;

const BLOCK_BYTES: usize = 2 << 20;
const BLOCK_ROWS: usize = 2048;
/// The widest cell of a block, in bytes.
const WIDEST: usize = 32_000;
/// The cell for a value of unknown length, where a longer one can be read again.
const GUESS: usize = 256;
/// Room for a decimal of any product whose decimals have a limit, written out in full.
const DECIMAL: usize = 200;

/// How the cells of one column become values.
pub struct Decoder {
    pub field: Field,
    /// It has no date, for which drivers put today's.
    pub is_time: bool,
    pub zone: Zone,
}

impl Decoder {
    pub fn new(field: &Field) -> Self {
        Self { field: field.clone(), is_time: false, zone: Zone::process() }
    }

    /// Appends a value of the C type `kind`.
    #[inline]
    pub fn push(&self, column: &mut Building, kind: C, cell: &[u8]) -> Result<()> {
        self.try_push(column, kind, cell).ok_or_else(|| {
            let cause = format!("the column is read as {}, and holds a value that is not one", self.field.kind);
            Error::new(cause).with_field(&self.field.name).with_value(String::from_utf8_lossy(cell))
        })
    }

    #[inline]
    fn try_push(&self, column: &mut Building, kind: C, cell: &[u8]) -> Option<()> {
        let text = || str::from_utf8(cell).ok();
        match (column, kind) {
            (Building::Text(texts), C::WChar) => texts.push_with(|text| {
                let units = cell.as_chunks().0.iter().map(|unit| u16::from_ne_bytes(*unit));
                char::decode_utf16(units).try_for_each(|letter| letter.map(|letter| text.push(letter))).ok()
            })?,
            (Building::Text(texts), _) if self.field.kind == Type::String => texts.push(text()?),
            (Building::Text(texts), _) => texts.push(&stored_text(&parse_big_number(text()?)?)),
            (Building::Integer(values), C::Char) => values.append_value(text()?.parse().ok()?),
            (Building::Integer(values), _) => values.append_value(i64::from_ne_bytes(cell.try_into().ok()?)),
            (Building::Number(values), C::Char) => values.append_value(text()?.parse().ok()?),
            (Building::Number(values), _) => values.append_value(f64::from_ne_bytes(cell.try_into().ok()?)),
            (Building::Boolean(flags), _) => flags.append_value(cell != [0]),
            (Building::Date(dates), _) => {
                let (whole, nanos) = self.instant(cell)?;
                dates.append_value(whole + i64::from(nanos / 1_000_000))
            }
            (Building::Timestamp(instants), _) => {
                let (whole, nanos) = self.instant(cell)?;
                instants.append_value(nanos_of(whole) + i128::from(nanos))
            }
            (Building::Binary(values), _) => values.append_value(cell),
        }
        Some(())
    }

    /// The whole second in milliseconds, and the nanoseconds after it.
    fn instant(&self, cell: &[u8]) -> Option<(i64, u32)> {
        let [year, month, day, hour, minute, second, low, high]: [u16; 8] =
            bytemuck::try_pod_read_unaligned(cell).ok()?;
        let days = match self.is_time {
            true => 0,
            false if (1..=12).contains(&month) && day > 0 => {
                days_from_civil((year as i16).into(), month.into(), day.into())
            }
            false => return None,
        };
        let seconds = (i64::from(hour) * 60 + i64::from(minute)) * 60 + i64::from(second);
        Some((self.zone.to_instant(days * MILLIS_PER_DAY + seconds * 1000), bytemuck::cast([low, high])))
    }
}

/// Reads the results of one statement.
pub struct Reader {
    decoders: Vec<Decoder>,
    /// For each column, where a piece of a value is read to.
    pieces: Vec<Buffer>,
    whole: Vec<u8>,
    /// Rows come many at a time, in the statement's buffers.
    in_blocks: bool,
    /// The driver can go back to a row of a block. Most cannot on a cursor that only moves forward.
    rereads: bool,
}

impl Reader {
    /// It fails with the driver's reason, or gives nothing if the result does not have the columns of `fields`.
    pub fn new(statement: &mut Handled, fields: &Fields, product: Product) -> Outcome<Option<Self>> {
        let described = statement.describe()?;
        if described.len() != fields.len() {
            return Ok(None);
        }
        let rereads = product == Product::Postgres;
        let cell = |(field, column): (&Field, &Described)| match field.kind {
            Type::String if product == Product::Sqlite => (C::Char, None),
            Type::String => (C::WChar, column.longest().map(|letters| 4 * letters)),
            Type::Binary => (C::Binary, column.longest()),
            Type::BigNumber => (C::Char, Some(DECIMAL)),
            // As text, a fraction or a word is an error, where the driver would make a number of it.
            Type::Integer | Type::Number if column.is_decimal() => (C::Char, Some(DECIMAL)),
            Type::Integer if product == Product::Oracle || column.field(product).kind != Type::Integer => {
                (C::Char, Some(DECIMAL))
            }
            Type::Integer | Type::Number if product == Product::Sqlite => (C::Char, None),
            Type::Integer => (C::SBigInt, Some(8)),
            Type::Number => (C::Double, Some(8)),
            Type::Boolean => (C::Bit, Some(1)),
            Type::Date | Type::Timestamp => (C::TypeTimestamp, Some(16)),
        };
        let cells: Vec<(C, Option<usize>)> = fields.iter().zip(&described).map(cell).collect();
        let width = |(_, longest): &(C, Option<usize>)| match rereads {
            true => Some(longest.map_or(GUESS, |longest| longest.min(GUESS))),
            false => longest.filter(|longest| *longest <= WIDEST && product != Product::Sqlite),
        };
        let widths: Option<Vec<usize>> = cells.iter().map(width).collect();
        if let Some(widths) = &widths {
            let rows = (BLOCK_BYTES / widths.iter().sum::<usize>().max(1)).clamp(1, BLOCK_ROWS);
            statement.bind_columns(
                cells.iter().zip(widths).map(|(cell, width)| Buffer::new(cell.0, *width, rows)).collect(),
            )?;
        }
        let decoder =
            |(field, column): (&Field, &Described)| Decoder { is_time: column.is_time(), ..Decoder::new(field) };
        Ok(Some(Self {
            decoders: fields.iter().zip(&described).map(decoder).collect(),
            pieces: cells.iter().map(|(kind, _)| Buffer::new(*kind, WIDEST, 1)).collect(),
            whole: Vec::new(),
            in_blocks: widths.is_some(),
            rereads,
        }))
    }

    /// Appends a row of the last fetch, and returns about how many bytes it takes.
    #[inline]
    pub fn push_row(&mut self, statement: &Handled, row: usize, columns: &mut [Building]) -> Outcome<Result<usize>> {
        let mut bytes = 0;
        for (index, column) in columns.iter_mut().enumerate() {
            let (decoder, piece) = (&self.decoders[index], &mut self.pieces[index]);
            let cell = match statement.columns().get(index) {
                Some(block) if !block.is_cut(row) => (!block.is_null(row)).then(|| block.get(row)),
                Some(_) if !self.rereads => {
                    let error = Error::new("a value is longer than the ODBC driver said that it could be");
                    let help = "cast the column to a type for long values in the query";
                    return Ok(Err(error.with_field(&decoder.field.name).with_help(help)));
                }
                _ => {
                    if self.in_blocks {
                        statement.go_to(row)?;
                    }
                    read_whole(statement, index, piece, &mut self.whole)?.then_some(&self.whole[..])
                }
            };
            bytes += 16 + cell.map_or(0, <[u8]>::len);
            match cell.map(|cell| decoder.push(column, piece.kind, cell)) {
                None => column.push_null(),
                Some(Ok(())) => {}
                Some(Err(error)) => return Ok(Err(error)),
            }
        }
        Ok(Ok(bytes))
    }
}

/// Reads a value of the current row piece by piece, and says whether there is one.
fn read_whole(statement: &Handled, column: usize, piece: &mut Buffer, whole: &mut Vec<u8>) -> Outcome<bool> {
    whole.clear();
    while statement.piece(column, piece)? {
        if piece.is_null(0) {
            return Ok(false);
        }
        whole.extend(piece.get(0));
        if !piece.is_cut(0) {
            break;
        }
    }
    Ok(true)
}
