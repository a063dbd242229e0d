//! The type of a new column, and whether a column that exists suits its field.
//!
//! A field's length is often a guess from a sample, and never cuts a value. So a new column goes by the type alone, and
//! the length only tells that a column is too short. The exception is a number that would stand in a column of text, where
//! it compares wrongly.

use samovar_plugin_api::database::{Dialect, TableColumn};
use samovar_plugin_api::{Error, Field, Format, Result, Type};

/// The least length of a text column in an index, where that needs one.
const INDEXED_LENGTH: u32 = 255;
/// The length that drivers give to a column of 64-bit integers.
const BIGINT_LENGTH: u32 = 15;

pub enum Fit {
    Suits,
    /// With a type that holds both the column's values and the field's, if there is one.
    Short(Option<String>),
    OtherType,
}

fn sized(kind: Type, length: Option<u32>, precision: Option<u32>) -> Field {
    Field::new("", kind).with_format(Format { length, precision, ..Format::default() })
}

pub fn new_type(dialect: &Dialect, field: &Field, indexed: bool) -> Result<String> {
    let bounded = indexed && dialect.indexed_text.is_none() && matches!(field.kind, Type::String | Type::Binary);
    let length = bounded.then(|| field.format.length.unwrap_or(0).max(INDEXED_LENGTH));
    let unknown = || Error::new(format!("{} has no column type for a {}", dialect.name, field.kind));
    let suits = |kind: &String| !(field.kind.is_numeric() && kind.contains("TEXT"));
    let kind = dialect.column_type(&sized(field.kind, length, None)).filter(suits);
    kind.or_else(|| dialect.column_type(field)).ok_or_else(|| unknown().with_field(&field.name))
}

pub fn fit(dialect: &Dialect, field: &Field, column: &TableColumn) -> Fit {
    let (given, held) = (&field.format, &column.field.format);
    let takes = match (field.kind, column.field.kind) {
        (Type::Number | Type::BigNumber, Type::Integer) => given.precision == Some(0),
        (from, to) if from.is_numeric() && to.is_numeric() || from.is_instant() && to.is_instant() => true,
        (Type::Boolean, Type::Integer) => true,
        (from, to) => from == to || to == Type::String && from != Type::Binary,
    };
    let (Some(wanted), Some(length), true) = (given.length, held.length.filter(|length| *length > 0), takes) else {
        return if takes { Fit::Suits } else { Fit::OtherType };
    };
    let is_declared = |words: &[&str]| words.iter().any(|word| column.declared.to_lowercase().contains(word));
    let (whole, scale) = (wanted.saturating_sub(given.precision.unwrap_or(0)), held.precision.unwrap_or(0));
    match column.field.kind {
        Type::String if field.kind == Type::String && wanted > length && is_declared(&["char"]) => {
            Fit::Short(dialect.column_type(&sized(Type::String, Some(wanted), None)))
        }
        _ if !field.kind.is_numeric() || !column.field.kind.is_numeric() || whole <= length.saturating_sub(scale) => {
            Fit::Suits
        }
        // The count of decimals stays, since it is how the table's owner has values rounded.
        _ if is_declared(&["numeric", "decimal", "number"]) => {
            let digits = whole.saturating_add(scale);
            let wider = dialect.column_type(&sized(Type::BigNumber, Some(digits), Some(scale)));
            Fit::Short(wider.filter(|wider| wider.contains(&format!("({digits},")) || !wider.contains('(')))
        }
        Type::Integer if length < BIGINT_LENGTH => Fit::Short(dialect.column_type(&sized(Type::Integer, None, None))),
        _ => Fit::Suits,
    }
}

/// A field that holds the values of both.
pub fn joined(first: &Field, second: &Field) -> Field {
    let kind = match (first.kind, second.kind) {
        (one, other) if one == other => one,
        (one, other) if one.is_numeric() && other.is_numeric() => Type::BigNumber,
        (one, other) if one.is_instant() && other.is_instant() => Type::Timestamp,
        _ => Type::String,
    };
    let (one, other) = (&first.format, &second.format);
    let precision = one.precision.zip(other.precision).map(|(one, other)| one.max(other));
    sized(kind, one.length.max(other.length), precision).renamed(&first.name)
}

#[cfg(test)]
mod tests {
    use samovar_plugin_api::database::ColumnType;

    use super::*;

    fn dialect() -> Dialect {
        let column_types = vec![
            ColumnType::new(Type::String, "VARCHAR({length})"),
            ColumnType::new(Type::String, "TEXT"),
            ColumnType::new(Type::Integer, "SMALLINT").up_to(4),
            ColumnType::new(Type::Integer, "BIGINT"),
            ColumnType::new(Type::BigNumber, "DECIMAL({length}, {precision})").up_to(38),
            ColumnType::new(Type::BigNumber, "DECIMAL(38, 10)"),
        ];
        Dialect { column_types, ..Dialect::default() }
    }

    #[test]
    fn a_new_column_does_not_trust_the_length() {
        let new = |kind, indexed| new_type(&dialect(), &sized(kind, Some(3), None), indexed).unwrap();
        let types = [new(Type::Integer, false), new(Type::String, false), new(Type::String, true)];
        assert_eq!(types, ["BIGINT", "TEXT", "VARCHAR(255)"]);
    }

    #[test]
    fn a_number_is_stored_as_text_only_if_its_length_fits_nothing_else() {
        let short = ColumnType::new(Type::BigNumber, "DECIMAL({length}, {precision})").up_to(15);
        let dialect = Dialect { column_types: vec![short, ColumnType::new(Type::BigNumber, "TEXT")], ..dialect() };
        let new = |length| new_type(&dialect, &sized(Type::BigNumber, length, Some(2)), false).unwrap();
        assert_eq!([Some(15), Some(16), None].map(new), ["DECIMAL(15, 2)", "TEXT", "TEXT"]);
    }

    #[test]
    fn a_column_only_ever_grows() {
        let change = |field: Field, declared: &str, held: Field| match fit(
            &dialect(),
            &field,
            &TableColumn { field: held, declared: declared.into() },
        ) {
            Fit::Suits => "suits".into(),
            Fit::Short(wider) => wider.unwrap_or("short".into()),
            Fit::OtherType => "other".into(),
        };
        let (text, whole) = (|n| sized(Type::String, Some(n), None), |n| sized(Type::Integer, Some(n), Some(0)));
        let decimal = |digits, scale| sized(Type::Number, Some(digits), Some(scale));
        assert_eq!(change(text(9), "varchar(5)", text(5)), "VARCHAR(9)");
        assert_eq!(change(text(3), "varchar(5)", text(5)), "suits");
        assert_eq!(change(whole(9), "smallint", whole(4)), "BIGINT");
        assert_eq!(change(whole(18), "bigint", whole(15)), "suits");
        assert_eq!(change(decimal(9, 1), "numeric(8,4)", decimal(8, 4)), "DECIMAL(12, 4)");
        assert_eq!(change(decimal(40, 1), "numeric(38,20)", decimal(38, 20)), "short");
        assert_eq!(change(text(3), "bigint", whole(15)), "other");
    }
}
