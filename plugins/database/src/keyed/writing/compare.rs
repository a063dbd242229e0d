//! Tells whether a row's values are those that the table has, so that nothing is written in vain.

use samovar_plugin_api::{Batch, Field, Result, Type};
use samovar_sql::{Database, Sending};
use samovar_toolkit::keys::Keys;
use samovar_toolkit::values::Conversion;

use crate::keyed::{Identity, batch_of};

/// Brings the values of one side, the stored or the sent, to the types in which they are compared.
pub struct Side {
    /// Where the types have no conversion, values always differ.
    columns: Option<Vec<(Sending, Conversion)>>,
    identity: Identity,
}

/// Rows as bytes, which are equal if their values are. Null equals null, and case counts.
pub struct Comparable {
    rows: Keys,
    /// The rows that equal none, which rise.
    unfit: Vec<usize>,
}

/// The stored and the sent side of columns that are each `(stored, sent)`.
pub fn sides(database: &Database, columns: &[(Type, Type)]) -> (Side, Side) {
    let side = |of: fn(&(Type, Type)) -> Type| {
        let column = |pair: &(Type, Type)| {
            // Where an empty text is sent as null, a stored one counts as null too.
            let field = Field::new("", of(pair));
            let sending = database
                .sending(&Field::new("", if field.kind == Type::String { field.kind } else { Type::Binary }), None);
            Some((sending, Conversion::new(&field, common_type(*pair)).ok()?))
        };
        Side {
            columns: columns.iter().map(column).collect(),
            identity: Identity::new(columns.iter().copied().map(common_type)),
        }
    };
    (side(|pair| pair.0), side(|pair| pair.1))
}

/// The column's type, unless that would hide a difference.
fn common_type((stored, sent): (Type, Type)) -> Type {
    match (stored, sent) {
        (Type::Integer, Type::Number | Type::BigNumber | Type::String) | (Type::Date, Type::Timestamp) => sent,
        (Type::Boolean, _) if sent.is_numeric() => sent,
        _ => stored,
    }
}

impl Side {
    /// It takes the first columns of `rows`.
    pub fn comparable(&self, rows: &Batch) -> Result<Comparable> {
        let Some(conversions) = &self.columns else {
            return Ok(Comparable { rows: Keys::default(), unfit: (0..rows.len).collect() });
        };
        let (mut faults, mut columns) = (Vec::new(), Vec::new());
        for ((sending, conversion), column) in conversions.iter().zip(rows.columns.iter().flatten()) {
            columns.push(conversion.column(&sending.column(column)?, &mut faults));
        }
        let mut unfit: Vec<usize> = faults.iter().map(|fault| fault.row).collect();
        unfit.sort_unstable();
        Ok(Comparable { rows: self.identity.written(&batch_of(rows.len, columns))?, unfit })
    }
}

impl Comparable {
    pub fn differs(&self, row: usize, other: &Self, other_row: usize) -> bool {
        self.get(row).is_none_or(|values| Some(values) != other.get(other_row))
    }

    fn get(&self, row: usize) -> Option<&[u8]> {
        self.unfit.binary_search(&row).is_err().then(|| self.rows.get(row))
    }
}
