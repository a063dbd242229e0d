//! Gathers what a script gives into columns, converting as Kettle does.

use std::sync::Arc;

use rquickjs::{Array, Function, Value as Js};
use samovar_expr::Callable;
use samovar_plugin_api::arrow::array::ArrayRef;
use samovar_plugin_api::arrow::array::builder::{Float64Builder, Int64Builder};
use samovar_plugin_api::{Batch, Error, Field, Host, Result, Rows, Type};
use samovar_toolkit::calendar::nanos_of;
use samovar_toolkit::columns::TextBuilder;
use samovar_toolkit::values::{Value, big_number_of};

use super::Program;
use super::glue::is_lossy;
use crate::quickjs::crossing::{to_bytes, with_text};

/// An exception from the script's own `toString`, say, or a value that does not fit its field.
pub enum Unfit {
    Thrown(rquickjs::Error),
    Value(Error),
}

enum Cells {
    Text(TextBuilder),
    Numbers(Float64Builder),
    Integers(Int64Builder),
    Other(Vec<Value>),
}

impl Cells {
    fn push(&mut self, value: Value) {
        match (self, value) {
            (Self::Numbers(cells), Value::Number(number)) => cells.append_value(number),
            (Self::Integers(cells), Value::Integer(whole)) => cells.append_value(whole),
            (Self::Numbers(cells), _) => cells.append_null(),
            (Self::Integers(cells), _) => cells.append_null(),
            (Self::Text(cells), _) => cells.push_null(),
            (Self::Other(cells), value) => cells.push(value),
        }
    }
}

/// The output of one batch so far.
pub struct Columns {
    program: Arc<Program>,
    cells: Vec<Cells>,
    /// The input row of each output row.
    taken: Vec<u32>,
    /// The batch and the row that the script has, or had last.
    pub batch: Batch,
    pub row: usize,
    /// About how much the rows take that came from that row.
    pub bytes: usize,
    conversions: Conversions,
}

/// The functions that a rewritten script converts with, and so with the same errors.
struct Conversions {
    to_integer: Callable,
    round: Callable,
    parse_long: Callable,
    parse_double: Callable,
    parse_decimal: Callable,
}

impl Columns {
    pub fn new(program: &Arc<Program>, host: &Arc<dyn Host>) -> Self {
        let names = ["js_to_integer", "js_round", "java_parse_long", "java_parse_double", "java_big_decimal"];
        let [to_integer, round, parse_long, parse_double, parse_decimal] = names.map(|name| Callable::new(name, host));
        let conversions = Conversions { to_integer, round, parse_long, parse_double, parse_decimal };
        let (cells, taken, batch) = Default::default();
        Self { program: program.clone(), cells, taken, batch, row: 0, bytes: 0, conversions }
    }

    pub fn begin(&mut self, rows: usize) {
        let cells = self.program.made.iter().map(|made| match self.program.layout[made.index].field.kind {
            Type::String => Cells::Text(TextBuilder::with_capacity(rows)),
            Type::Number => Cells::Numbers(Float64Builder::with_capacity(rows)),
            Type::Integer => Cells::Integers(Int64Builder::with_capacity(rows)),
            _ => Cells::Other(Vec::with_capacity(rows)),
        });
        self.cells = cells.collect();
    }

    /// Adds a row of `values`, which have been through `kit.plain`. `given` is what the script was handed. A row that
    /// does not fit is added too, and must be rejected.
    pub fn push<'js>(&mut self, values: &[Js<'js>], given: Option<&Array<'js>>) -> Result<(), Unfit> {
        let mut first_unfit = None;
        self.taken.push(self.row as u32);
        for ((made, cells), value) in self.program.made.iter().zip(&mut self.cells).zip(values) {
            let converted = match &mut *cells {
                Cells::Numbers(cells) if let Some(number) = value.as_number() => {
                    cells.append_value(number);
                    continue;
                }
                Cells::Integers(cells) if let Some(whole) = value.as_int() => {
                    cells.append_value(whole.into());
                    continue;
                }
                _ if value.is_null() || value.is_undefined() => Ok(Value::Null),
                Cells::Text(cells) => match with_text(value, |text| (cells.push(text), text.len())) {
                    Ok(((), bytes)) => {
                        self.bytes += bytes;
                        continue;
                    }
                    Err(error) => Err(Unfit::Thrown(error)),
                },
                _ => {
                    let field = &self.program.layout[made.index].field;
                    match made.given.zip(given).filter(|_| is_lossy(field.kind) && made.variable.is_none()) {
                        Some((at, given)) if given.get(at).is_ok_and(|given| is_same(&given, value)) => {
                            let column = self.batch.column(made.index).map_err(Unfit::Value);
                            column.map(|column| Value::at(column, field.kind, self.row))
                        }
                        _ => self.conversions.convert(value, field),
                    }
                }
            };
            cells.push(converted.unwrap_or_else(|unfit| {
                first_unfit.get_or_insert(unfit);
                Value::Null
            }));
        }
        self.bytes += size_of::<Value>() * values.len() + size_of::<u32>();
        first_unfit.map_or(Ok(()), Err)
    }

    /// The rows so far. They are new ones if no input row is at hand.
    pub fn finish(&mut self, are_new: bool) -> Rows {
        let taken = std::mem::take(&mut self.taken);
        let mut rows = match are_new {
            true => Rows::new(taken.len()),
            false if taken.iter().copied().eq(0..self.batch.len as u32) => Rows::same(),
            false => Rows::picked(taken),
        };
        for (made, cells) in self.program.made.iter().zip(self.cells.drain(..)) {
            let column: ArrayRef = match cells {
                Cells::Text(cells) => cells.finish(),
                Cells::Numbers(mut cells) => Arc::new(cells.finish()),
                Cells::Integers(mut cells) => Arc::new(cells.finish()),
                Cells::Other(cells) => Value::column(self.program.layout[made.index].field.kind, cells),
            };
            rows.set(made.index, column);
        }
        rows
    }

    pub fn is_empty(&self) -> bool {
        self.taken.is_empty()
    }
}

/// Puts the value of each column that the step makes into `values`, as a primitive. `at` gives its place in `array`.
pub fn take_values<'js>(
    program: &Program,
    array: &Array<'js>,
    at: impl Fn(usize) -> usize,
    plain: &Function<'js>,
    values: &mut Vec<Js<'js>>,
) -> rquickjs::Result<()> {
    values.clear();
    for (number, made) in program.made.iter().enumerate() {
        let (value, kind): (Js, _) = (array.get(at(number))?, program.layout[made.index].field.kind);
        values.push(if value.is_object() { plain.call((value, kind.name()))? } else { value });
    }
    Ok(())
}

fn is_same(given: &Js, value: &Js) -> bool {
    given.get::<rquickjs::Coerced<f64>>().is_ok_and(|given| !given.is_nan() && Some(given.0) == value.as_number())
}

impl Conversions {
    fn convert(&mut self, value: &Js, field: &Field) -> Result<Value, Unfit> {
        let plain = match (value.as_number(), value.as_bool(), value.as_big_int()) {
            _ if field.kind == Type::Binary => return to_bytes(value).map_err(Unfit::Thrown),
            (Some(number), ..) => Value::Number(number),
            (_, Some(truth), _) => Value::Boolean(truth),
            _ => Value::String(with_text(value, str::to_owned).map_err(Unfit::Thrown)?),
        };
        self.fit(plain, field.kind).map_err(|error| Unfit::Value(error.with_field(&field.name)))
    }

    fn fit(&mut self, value: Value, kind: Type) -> Result<Value> {
        match (value, kind) {
            (value @ Value::Number(_), Type::Number) | (value @ Value::Boolean(_), Type::Boolean) => Ok(value),
            (Value::Number(number), Type::Integer) if number.abs() < 1e18 => Ok(Value::Integer(number as i64)),
            (value @ Value::Number(_), Type::Integer) => self.to_integer.call(&mut [value]),
            (Value::Number(number), Type::BigNumber) => big_number_of(number).map(Value::BigNumber).ok_or_else(|| {
                Error::new("the script's result is not a number that a BigNumber can hold").with_value(number)
            }),
            (value @ Value::Number(_), Type::Date | Type::Timestamp) => {
                Ok(match self.to_integer.call(&mut [self.round.call(&mut [value])?])? {
                    Value::Integer(millis) if kind == Type::Date => Value::Date(millis),
                    Value::Integer(millis) => Value::Timestamp(nanos_of(millis)),
                    _ => Value::Null,
                })
            }
            (value @ Value::String(_), Type::Integer) => self.parse_long.call(&mut [value]),
            (value @ Value::String(_), Type::BigNumber) => self.parse_decimal.call(&mut [value]),
            (value @ Value::String(_), Type::Number | Type::Date | Type::Timestamp) => {
                let number = self.parse_double.call(&mut [value])?;
                self.fit(number, kind)
            }
            (value, _) => {
                let given = value.kind().map_or("null", Type::name);
                Err(Error::new(format!("the script's result is a {given}, and the field is of type {kind}")))
            }
        }
    }
}
