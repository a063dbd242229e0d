//! The options that the keyed steps share, and how a batch's fields become keys.

use samovar_plugin_api::database::{TableColumn, TableName};
use samovar_plugin_api::kettle::Element;
use samovar_plugin_api::{Batch, Column, Error, Field, Planner, Reject, Result, Template, Type};
use samovar_sql::{Database, KnownTable, Sending};
use samovar_toolkit::values::{Conversion, Formatter, Parser, Rules, Value};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Comparator, Condition, Keyed, batch_of};
use crate::named::{connection, table_name};

/// A table, and how its rows are found.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Search {
    /// The name of one of the pipeline's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table's name.
    #[schemars(extend("format" = "table"))]
    table: Template,
    /// The schema that holds the table.
    #[serde(default)]
    schema: Option<Template>,
    /// The tests that a row of the table must all pass. A name alone means that the column equals the field of that name.
    keys: Vec<Key>,
}

/// A test of a column.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
struct Key {
    /// The column's name.
    #[schemars(extend("format" = "column"))]
    column: String,
    /// How the column is compared with the field.
    #[serde(default)]
    #[schemars(extend("x-everyday" = true))]
    test: Comparator,
    /// The field, if its name is not the column's.
    #[serde(default)]
    #[schemars(extend("format" = "field", "x-everyday" = true))]
    field: Option<String>,
    /// The field with the upper end, for `between`.
    #[serde(default)]
    #[schemars(extend("format" = "field"))]
    to: Option<String>,
}

/// A [`Search`] whose fields are known.
#[derive(Clone)]
pub struct PlannedSearch {
    pub database: Database,
    pub name: TableName,
    pub keys: Vec<PlannedKey>,
}

#[derive(Clone)]
pub struct PlannedKey {
    pub column: String,
    pub comparator: Comparator,
    pub sources: Vec<Column>,
}

impl Search {
    /// `table` is the step's `lookup/table`, which not every step requires.
    pub fn from_kettle(step: &Element, table: Template) -> Result<Self> {
        let keys = step.each("lookup/key", |key| {
            let column: String = key.required("field")?;
            let test = key.choice("condition", &Comparator::KETTLE)?.unwrap_or_default();
            let named = |tag, arity| (test.arity() >= arity).then(|| key.required(tag)).transpose();
            Ok(Key { field: named("name", 1)?.filter(|field| *field != column), to: named("name2", 2)?, test, column })
        })?;
        Ok(Self { connection: step.required("connection")?, schema: step.optional("lookup/schema"), table, keys })
    }

    pub fn plan(&self, planner: &mut Planner) -> Result<PlannedSearch> {
        let keys = match self.keys.len() {
            0 => Err(Error::new("there are no keys").with_key("keys").with_help("list them, as in `keys = [\"id\"]`")),
            _ => planner.each(self.keys.iter().enumerate(), |planner, (position, key)| {
                key.plan(planner).map_err(|error| error.with_key(format!("keys[{position}]")))
            }),
        };
        let (database, keys) = Error::both(connection(planner, &self.connection), keys)?;
        Ok(PlannedSearch { database, name: table_name(planner, self.schema.as_ref(), &self.table)?, keys })
    }
}

impl Key {
    fn plan(&self, planner: &mut Planner) -> Result<PlannedKey> {
        let names = match (self.test.arity(), &self.field, &self.to) {
            (0, None, None) => Vec::new(),
            (0, ..) => return Err(Error::new("a test for null takes no field")),
            (1, field, None) => vec![field.as_ref().unwrap_or(&self.column)],
            (1, ..) => return Err(Error::new("only the test `between` takes `to`")),
            (_, field, Some(to)) => vec![field.as_ref().unwrap_or(&self.column), to],
            (_, _, None) => return Err(Error::new("the test `between` needs `to`, the field with its upper end")),
        };
        let sources = planner.each(names, |planner, name| planner.read(name))?;
        Ok(PlannedKey { column: self.column.clone(), comparator: self.test, sources })
    }
}

/// Makes the keys of a [`Keyed`] from the fields of a batch.
pub struct KeyMaker {
    parts: Vec<Part>,
}

struct Part {
    source: Column,
    change: Change,
    sending: Sending,
    formatter: Formatter,
}

enum Change {
    None,
    Parse(Box<Parser>),
    Convert(Conversion),
}

impl PlannedSearch {
    /// A value whose type cannot be compared with its column's is converted. If `always`, any other is too, as by Select
    /// values.
    pub fn bind(&self, table: &KnownTable, always: bool) -> Result<(Keyed, KeyMaker)> {
        let (mut conditions, mut parts) = (Vec::new(), Vec::new());
        for (position, PlannedKey { column, comparator, sources }) in self.keys.iter().enumerate() {
            let at_key = |error: Error| error.with_key(format!("keys[{position}]"));
            let (column, mut values) = (self.database.column(table, column).map_err(at_key)?, Vec::new());
            for source in sources {
                let kind = key_type(source.field.kind, *comparator, column, always);
                let change = Change::new(&source.field, kind, always).map_err(at_key)?;
                let sending = self.database.sending(&Field { kind, ..source.field.clone() }, Some(column));
                values.push(sending.field.clone());
                parts.push(Part { source: source.clone(), change, sending, formatter: Formatter::new(&source.field)? });
            }
            conditions.push(Condition { column: column.field.name.clone(), comparator: *comparator, values });
        }
        Ok((Keyed::new(&self.database, table, conditions), KeyMaker { parts }))
    }
}

fn key_type(kind: Type, comparator: Comparator, column: &TableColumn, always: bool) -> Type {
    match column.field.kind {
        _ if comparator == Comparator::Like => Type::String,
        // Such a column of SQLite holds values of any type.
        _ if column.declared.is_empty() => kind,
        Type::Integer if always => Type::Integer,
        other if (kind.is_numeric() && other.is_numeric()) || (kind.is_instant() && other.is_instant()) => kind,
        other => other,
    }
}

impl Change {
    fn new(from: &Field, to: Type, by_kettles_rules: bool) -> Result<Self> {
        Ok(match from.kind {
            kind if kind == to => Self::None,
            _ if by_kettles_rules => Self::Convert(Conversion::new(from, to)?),
            Type::String => Self::Parse(Parser::new(&Field { kind: to, ..from.clone() }, Rules::TextFile)?.into()),
            kind => Self::Convert(Conversion::new(&Field::new(&from.name, kind), to)?),
        })
    }
}

impl KeyMaker {
    /// A value that cannot be converted is null, and is added to `rejects`.
    pub fn keys(&self, batch: &Batch, rejects: &mut Vec<Reject>) -> Result<Batch> {
        let column = |part: &Part| {
            let column = batch.column(part.source.index)?;
            part.sending.column(&match &part.change {
                Change::None => column.clone(),
                Change::Parse(parser) => parser.strings(column, rejects),
                Change::Convert(conversion) => conversion.column(column, rejects),
            })
        };
        Ok(batch_of(batch.len, self.parts.iter().map(column).collect::<Result<Vec<_>>>()?))
    }

    /// For each column of the keys, the position of the field that it comes from.
    pub(super) fn sources(&self) -> impl Iterator<Item = usize> {
        self.parts.iter().map(|part| part.source.index)
    }

    /// An error that names the values of a row's key after `cause`.
    pub fn error(&self, cause: &str, batch: &Batch, row: usize) -> Result<Error> {
        let shown = |Part { source, formatter, .. }: &Part| {
            Ok(match Value::at(batch.column(source.index)?, source.field.kind, row) {
                Value::Null => format!("{} = null", source.field.name),
                value => format!("{} = {:?}", source.field.name, formatter.text(&value)),
            })
        };
        let values = self.parts.iter().map(shown).collect::<Result<Vec<_>>>()?;
        Ok(Error::new(format!("{cause} ({})", values.join(", "))))
    }
}
