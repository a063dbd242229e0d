//! From a column of a file to the field that reads it, whose type may be another.

use samovar_plugin_api::arrow::array::{Array, ArrayRef, BooleanArray, new_null_array};
use samovar_plugin_api::arrow::schema::Field as ArrowField;
use samovar_plugin_api::{Error, Field, Reject, Result, Type};
use samovar_reading::ReadField;
use samovar_toolkit::values::{Conversion, Formatter, Parser, Rules, Value};

use super::columns::{Clock, decode};
use super::stored::Stored;
use super::text;

pub struct Fitting {
    /// Under the name of the field.
    column: ArrowField,
    stored: Stored,
    field: Field,
    clock: Clock,
    way: Way,
}

enum Way {
    Same,
    Nulls,
    /// To text, for a field that has no mask.
    Plain,
    Parse(Box<Parser>),
    Convert(Conversion),
    /// A value is bad unless it comes back as it was.
    ThereAndBack(Conversion, Conversion),
}

impl Fitting {
    pub fn new(column: &ArrowField, read: &ReadField) -> Result<Self> {
        use Type::*;
        let (stored, field) = (Stored::of(column)?, &read.field);
        let (from, to) = (stored.kind(), field.kind);
        let there = || Conversion::new(&Field { kind: from, ..field.clone() }, to);
        let way = match (from, to) {
            _ if stored == Stored::Nulls => Way::Nulls,
            _ if from == to => Way::Same,
            (String, _) => Way::Parse(read.parser.clone().into()),
            (Binary, String) | (Integer | Number, BigNumber) | (Date, Timestamp) => Way::Convert(there()?),
            (_, String) if field.format.mask.is_none() => Way::Plain,
            (_, String) => Way::Convert(there()?),
            (BigNumber, Integer | Number) => {
                Way::Parse(Parser::new(&Field::new(&field.name, to), Rules::TextFile)?.into())
            }
            (Integer, Number | Boolean) | (Number | Boolean, Integer) | (Timestamp, Date) => {
                Way::ThereAndBack(there()?, Conversion::new(field, from)?)
            }
            _ => {
                let error = Error::new(format!("the column is of the type {from}, which cannot be read as {to}"));
                return Err(error.with_field(&field.name).with_help("give it the `type` `string` in `fields`"));
            }
        };
        let column = column.clone().with_name(&field.name);
        Ok(Self { column, stored, field: field.clone(), clock: Clock::of(field)?, way })
    }

    /// If not, a column that nothing wants need not be read at all.
    pub fn can_reject(&self) -> bool {
        let has_dates = self.stored.kind().is_instant();
        match &self.way {
            Way::Nulls => false,
            Way::Same | Way::Plain => has_dates,
            Way::Convert(conversion) => has_dates || !conversion.is_total(),
            Way::Parse(_) | Way::ThereAndBack(..) => true,
        }
    }

    pub fn column(&self, array: &ArrayRef, rejects: &mut Vec<Reject>) -> Result<ArrayRef> {
        let own = |rejects: &mut _| decode(&self.column, array, &self.clock, rejects);
        Ok(match &self.way {
            Way::Same => own(rejects)?,
            Way::Nulls => new_null_array(&self.field.kind.storage(), array.len()),
            Way::Plain => text::plain(&self.column, array, rejects)?,
            Way::Parse(parser) => parser.strings(&own(rejects)?, rejects),
            Way::Convert(conversion) => conversion.column(&own(rejects)?, rejects),
            Way::ThereAndBack(there, back) => {
                let own = own(rejects)?;
                let converted = there.column(&own, rejects);
                self.unless_changed(&own, converted.clone(), &back.column(&converted, &mut Vec::new()), rejects)?
            }
        })
    }

    fn unless_changed(
        &self,
        own: &ArrayRef,
        converted: ArrayRef,
        back: &ArrayRef,
        rejects: &mut Vec<Reject>,
    ) -> Result<ArrayRef> {
        if own == back {
            return Ok(converted);
        }
        let (from, Field { name, kind: to, .. }) = (self.stored.kind(), &self.field);
        let is_changed = |row| converted.is_valid(row) && Value::at(own, from, row) != Value::at(back, from, row);
        let changed: BooleanArray = (0..own.len()).map(is_changed).collect();
        let formatter = Formatter::new(&Field::new(name, from))?;
        for row in changed.values().set_indices() {
            let error = Error::new(format!("the type {to} cannot hold this {from} unchanged"))
                .with_field(name)
                .with_value(formatter.text(&Value::at(own, from, row)))
                .with_help("give it a wider `type` in `fields`");
            rejects.push(Reject { row, error });
        }
        Ok(arrow_select::nullif::nullif(&converted, &changed)?)
    }
}
