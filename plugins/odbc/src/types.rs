//! The field that a column of a result gives.

use odbc_api::sys::SqlDataType as Sql;
use samovar_plugin_api::{Field, Format, Type};
use samovar_sql::results::decimal_field;

use crate::product::Product;

/// The size that PostgreSQL's driver is told to report for a `varchar` that has none. No real one is as large.
pub const UNSIZED_TEXT: usize = 10_485_761;

const SQL_SERVER_TIME: Sql = Sql(-154);
const SQL_SERVER_OFFSET: Sql = Sql(-155);
const BOOLEAN: Sql = Sql(16);
const DB2_DECFLOAT: Sql = Sql(-360);
const DB2_BLOB: Sql = Sql(-98);

/// What a driver says of a column.
#[derive(Clone, Debug)]
pub struct Described {
    pub name: String,
    pub type_name: String,
    pub sql_type: Sql,
    pub size: usize,
    pub digits: i16,
    pub unsigned: bool,
}

impl Described {
    pub fn is_time(&self) -> bool {
        matches!(self.sql_type, Sql::TIME | SQL_SERVER_TIME)
    }

    pub fn is_decimal(&self) -> bool {
        matches!(self.sql_type, Sql::NUMERIC | Sql::DECIMAL)
    }

    /// The most characters or bytes of a value, if the type has a limit.
    pub fn longest(&self) -> Option<usize> {
        match self.sql_type {
            Sql::CHAR | Sql::VARCHAR | Sql::EXT_W_CHAR | Sql::EXT_W_VARCHAR | Sql::EXT_BINARY | Sql::EXT_VAR_BINARY => {
                Some(self.size).filter(|size| (1..UNSIZED_TEXT).contains(size))
            }
            Sql::EXT_GUID => Some(36),
            _ => None,
        }
    }

    pub fn field(&self, product: Product) -> Field {
        let sized = |kind, length: Option<u32>| {
            let precision = (kind == Type::Integer).then_some(0);
            Field::new(&self.name, kind).with_format(Format { length, precision, ..Format::default() })
        };
        let (is_oracle, type_name) = (product == Product::Oracle, self.type_name.to_uppercase());
        // What drivers report for a decimal that has no declared size, and so any scale.
        let is_unsized = match product {
            Product::Oracle => self.size >= 38 && self.digits == 0,
            Product::Postgres => (self.size, self.digits) == (28, 6),
            _ => false,
        };
        let kind = match self.sql_type {
            Sql::EXT_TINY_INT | Sql::SMALLINT => return sized(Type::Integer, Some(4)),
            Sql::INTEGER => return sized(Type::Integer, Some(9)),
            Sql::EXT_BIG_INT if self.unsigned && product == Product::Standard => Type::BigNumber,
            Sql::EXT_BIG_INT => return sized(Type::Integer, Some(15)),
            Sql::NUMERIC | Sql::DECIMAL if is_unsized || self.size == 0 || self.digits < 0 => Type::BigNumber,
            Sql::NUMERIC | Sql::DECIMAL => return decimal_field(&self.name, self.size as u32, self.digits as u32),
            Sql::FLOAT | Sql::DOUBLE if is_oracle && !type_name.starts_with("BINARY_") => Type::BigNumber,
            DB2_DECFLOAT => Type::BigNumber,
            Sql::FLOAT | Sql::DOUBLE | Sql::REAL => Type::Number,
            Sql::EXT_BIT | BOOLEAN => Type::Boolean,
            Sql::TIMESTAMP if is_oracle && type_name == "DATE" => Type::Date,
            Sql::DATE | Sql::TIME | SQL_SERVER_TIME => Type::Date,
            Sql::TIMESTAMP | SQL_SERVER_OFFSET => Type::Timestamp,
            Sql::EXT_BINARY | Sql::EXT_VAR_BINARY | Sql::EXT_LONG_VAR_BINARY | DB2_BLOB => Type::Binary,
            _ => return sized(Type::String, self.longest().map(|size| size as u32)),
        };
        Field::new(&self.name, kind)
    }

    /// The type as a cast would spell it.
    pub fn declared(&self, product: Product) -> String {
        let name = self.type_name.trim_end_matches(" identity").trim_end_matches("()");
        let is_sized = name.to_lowercase().contains("char") || name.to_lowercase().ends_with("binary") || name == "RAW";
        match (self.field(product).format, self.longest()) {
            _ if name.contains('(') || name.contains("money") => name.to_owned(),
            (Format { length: Some(length), precision: Some(scale), .. }, _) if self.is_decimal() => {
                format!("{name}({length},{scale})")
            }
            (_, Some(size)) if is_sized => format!("{name}({size})"),
            _ if is_sized && product == Product::SqlServer => format!("{name}(max)"),
            _ => name.to_owned(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column(type_name: &str, sql_type: Sql, size: usize, digits: i16) -> Described {
        Described { name: "a".into(), type_name: type_name.into(), sql_type, size, digits, unsigned: false }
    }

    #[test]
    fn oracle_s_bare_number_has_any_scale_and_its_date_has_a_time() {
        let columns = [
            column("NUMBER", Sql::FLOAT, 38, 0),
            column("NUMBER", Sql::DECIMAL, 38, 0),
            column("NUMBER", Sql::DECIMAL, 9, 0),
            column("BINARY_DOUBLE", Sql::DOUBLE, 15, 0),
            column("DATE", Sql::TIMESTAMP, 19, 0),
        ];
        let fields =
            columns.map(|column| column.field(Product::Oracle)).map(|field| (field.kind, field.format.precision));
        let expected =
            [(Type::BigNumber, None), (Type::BigNumber, None), (Type::Integer, Some(0)), (Type::Number, None)];
        assert_eq!((&fields[..4], fields[4].0), (&expected[..], Type::Date));
    }

    #[test]
    fn sql_server_s_types_are_spelled_for_a_cast() {
        let columns = [
            column("nvarchar", Sql::EXT_W_VARCHAR, 0, 0),
            column("varchar", Sql::VARCHAR, 20, 0),
            column("bigint identity", Sql::EXT_BIG_INT, 19, 0),
            column("decimal", Sql::DECIMAL, 9, 2),
            column("money", Sql::DECIMAL, 19, 4),
        ];
        assert_eq!(
            columns.map(|column| column.declared(Product::SqlServer)),
            ["nvarchar(max)", "varchar(20)", "bigint", "decimal(9,2)", "money"]
        );
    }
}
