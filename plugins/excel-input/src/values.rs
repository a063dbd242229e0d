//! From cells to the values of a field.

use std::fmt::Write;

use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::{Error, Field, Format, Result, Type};
use samovar_reading::{Conversions, ReadField};
use samovar_toolkit::calendar::{MILLIS_PER_DAY, Zone, nanos_of};
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::values::{Conversion, Parser, Rules, Value, round_to_integer, trim};

use crate::cells::Content::{self, Boolean, Date, Number, Text, Time, Uncalculated};
use crate::dates::DAY_ZERO;

type Cell<'a> = Content<&'a str>;

/// The options that say what a cell becomes.
#[derive(Clone, Copy)]
pub struct Manner {
    pub conversions: Conversions,
    pub strict_types: bool,
    pub errors_as_null: bool,
}

pub struct Converter {
    read: ReadField,
    manner: Manner,
    zone: Zone,
    /// Kettle's ways from each kind of cell. That there is none is an error only if such a cell turns up.
    from_number: Result<Conversion>,
    from_date: Result<Conversion>,
    from_boolean: Result<Conversion>,
    /// Reads the text of an Integer that may lose its fraction.
    with_fraction: Option<Parser>,
}

impl Converter {
    pub fn new(read: &ReadField, manner: Manner) -> Result<Self> {
        let Field { name, kind, format, .. } = &read.field;
        let format = Format { length: None, precision: None, zero_pad: false, ..format.clone() };
        let as_type = |source| Field::new(name, source).with_format(format.clone());
        let from = |source| Conversion::new(&as_type(source), *kind);
        let drops_fraction = manner.conversions == Conversions::Kettle && *kind == Type::Integer;
        Ok(Self {
            read: read.clone(),
            manner,
            zone: Zone::named_or_process(format.time_zone.as_deref())?,
            from_number: from(Type::Number),
            from_date: from(Type::Date),
            from_boolean: from(Type::Boolean),
            with_fraction: drops_fraction.then(|| Parser::new(&as_type(Type::Number), Rules::TextFile)).transpose()?,
        })
    }

    /// A bad value is null, and goes to `reject` with its row.
    pub fn column(
        &self,
        cells: &[Option<Cell>],
        is_wanted: bool,
        reject: &mut dyn FnMut(usize, Error),
    ) -> Option<ArrayRef> {
        let Field { name, kind, format, .. } = &self.read.field;
        let mut value = |row: usize, cell: Cell| {
            self.value(cell).unwrap_or_else(|error| {
                let error = if cell == Uncalculated { error } else { error.with_value(cell) };
                reject(row, error.with_field(name));
                Value::Null
            })
        };
        let cells = cells.iter().map(|cell| cell.unwrap_or(Text(""))).enumerate();
        if *kind != Type::String {
            return Some(Value::column(*kind, cells.map(|(row, cell)| value(row, cell))));
        }
        let is_plain = self.manner.conversions == Conversions::Exact
            && !self.read.cleans()
            && format.mask.is_none()
            && format.decimal.is_none();
        let mut column = TextBuilder::with_capacity(cells.len());
        for (row, cell) in cells {
            match cell {
                Text(_) | Number(_) | Boolean(_) | Date(_) | Time(_) if !is_wanted => {}
                Text(text) => column.push(self.text(text)),
                Number(_) | Boolean(_) | Date(_) | Time(_) if is_plain => {
                    _ = column.push_with(|out| write!(out, "{cell}"))
                }
                _ => match value(row, cell) {
                    Value::String(text) => column.push(&text),
                    _ => column.push_null(),
                },
            }
        }
        is_wanted.then(|| column.finish_empty_as_null())
    }

    #[inline]
    fn text<'a>(&'a self, text: &'a str) -> &'a str {
        let text = trim(text, self.read.field.format.trim);
        if self.read.cleans() { self.read.cleaned(text) } else { text }
    }

    #[inline]
    fn value(&self, cell: Cell) -> Result<Value> {
        let kind = self.read.field.kind;
        match cell {
            Text(own) => match self.text(own) {
                "" => Ok(Value::Null),
                _ if self.manner.strict_types && !own.is_empty() && !suits(cell, kind) => Err(self.mismatch(cell)),
                text => self.read.parser.value(text).or_else(|error| self.without_fraction(text).ok_or(error)),
            },
            Content::Error(_) if self.manner.errors_as_null => Ok(Value::Null),
            Uncalculated => Err(Error::new("it holds a formula with no saved result").with_help(
                "open the workbook in a spreadsheet program and save it, so that its formulas are calculated",
            )),
            _ if self.read.cleans() && self.read.cleaned(&cell.to_string()).is_empty() => Ok(Value::Null),
            Content::Error(_) => Err(Error::new("it holds an error")
                .with_help("to read it as null, set the field's `null-if`, or `errors-as-null`")),
            _ if self.manner.strict_types && !suits(cell, kind) => Err(self.mismatch(cell)),
            _ if self.manner.conversions == Conversions::Kettle => self.as_kettle(cell),
            _ => self.exactly(cell),
        }
    }

    fn without_fraction(&self, text: &str) -> Option<Value> {
        let Ok(Value::Number(number)) = self.with_fraction.as_ref()?.value(text) else { return None };
        round_to_integer(number.trunc()).map(Value::Integer)
    }

    fn as_kettle(&self, cell: Cell) -> Result<Value> {
        let (conversion, value) = match cell {
            Number(number) => (&self.from_number, Value::Number(number)),
            Boolean(is_true) => (&self.from_boolean, Value::Boolean(is_true)),
            Date(local) => (&self.from_date, Value::Date(self.zone.to_instant(local))),
            Time(millis) => (&self.from_date, Value::Date(self.zone.to_instant(DAY_ZERO * MILLIS_PER_DAY + millis))),
            _ => return Err(self.mismatch(cell)),
        };
        conversion.as_ref().map_err(Error::clone)?.value(value)
    }

    #[inline]
    fn exactly(&self, cell: Cell) -> Result<Value> {
        let Field { kind, format, .. } = &self.read.field;
        match (cell, kind) {
            (Number(number), Type::Number) => Ok(Value::Number(number)),
            // A spreadsheet shows 15 digits. What a formula leaves past them is no fraction.
            (Number(number), Type::Integer) if (number - number.round()).abs() > number.abs() * 1e-15 => {
                Err(Error::new("the number has a fraction").with_help("make the field a `number`"))
            }
            (Number(_), Type::Integer | Type::BigNumber) | (Number(0.0 | 1.0), Type::Boolean) => self.as_kettle(cell),
            (Boolean(_), Type::Boolean | Type::Integer | Type::Number | Type::BigNumber) => self.as_kettle(cell),
            (Date(local) | Time(local @ 0..MILLIS_PER_DAY), Type::Date | Type::Timestamp) => {
                match self.zone.resolve(local) {
                    time if time.skipped && local % MILLIS_PER_DAY != 0 => {
                        Err(Error::new("the clocks skipped that time").with_help("set the field's `time-zone`"))
                    }
                    time if *kind == Type::Date => Ok(Value::Date(time.instant)),
                    time => Ok(Value::Timestamp(nanos_of(time.instant))),
                }
            }
            (Time(millis), Type::Number | Type::BigNumber) => {
                self.as_kettle(Number(millis as f64 / MILLIS_PER_DAY as f64))
            }
            // Such as 20240301 under `yyyyMMdd`.
            (Number(_), Type::Date | Type::Timestamp) if format.mask.is_some() => {
                self.read.parser.value(&cell.to_string()).map_err(|_| self.mismatch(cell))
            }
            (_, Type::String) => match (cell, format.mask.as_deref().map(|mask| mask.contains(['#', '0']))) {
                (Number(_), Some(true)) | (Date(_) | Time(0..MILLIS_PER_DAY), Some(false)) => self.as_kettle(cell),
                (Number(_), _) => {
                    Ok(Value::String(cell.to_string().replace('.', format.decimal.as_deref().unwrap_or("."))))
                }
                _ => Ok(Value::String(cell.to_string())),
            },
            _ => Err(self.mismatch(cell)),
        }
    }

    fn mismatch(&self, cell: Cell) -> Error {
        let error = Error::new(format!("it holds {}, which is no {}", cell.noun(), self.read.field.kind));
        error.with_help("change the type of the field, or the format of the cell")
    }
}

/// Whether a cell is of its field's type. A String takes any.
fn suits(cell: Cell, kind: Type) -> bool {
    match cell {
        _ if kind == Type::String => true,
        Text(_) => matches!(kind, Type::BigNumber | Type::Timestamp | Type::Binary),
        Number(_) => kind.is_numeric(),
        Boolean(_) => kind == Type::Boolean,
        _ => kind.is_instant(),
    }
}
