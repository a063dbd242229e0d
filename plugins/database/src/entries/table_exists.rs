//! Whether a table and its columns are there.

use samovar_plugin_api::LogLevel;
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use super::{ORDERS, connection, table_name};

/// Asks whether a database has a table or view, and whether that has some columns.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct TableExists {
    /// The name of one of the job's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The table's name.
    #[schemars(extend("format" = "table"))]
    table: Template,
    /// The schema to look in.
    #[serde(default)]
    schema: Option<Template>,
    /// The columns that it must all have.
    #[serde(default)]
    columns: Vec<Template>,
    /// What is missing is an error, and not only a false outcome.
    #[serde(default)]
    required: bool,
}

impl Entry for TableExists {
    const TYPE: &'static str = "table-exists";
    const CATEGORY: EntryCategory = EntryCategory::Database;
    const KETTLE: &'static [&'static str] = &["TABLE_EXISTS", "COLUMNS_EXIST"];

    fn examples() -> Vec<EntryExample> {
        let config = "connection = 'db'\ntable = 'orders'";
        let with_columns = format!("{config}\ncolumns = ['tea', 'price']");
        vec![
            EntryExample::new("The table is there.", config).given_sql(ORDERS),
            EntryExample::new("It has no price.", &with_columns).given_sql(ORDERS).is_false(),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        Ok(Self {
            connection: entry.required("connection")?,
            table: entry.required("tablename")?,
            schema: entry.optional("schemaname"),
            columns: entry.each("fields/field", |field| field.required("name"))?,
            required: entry.text("type").is_some_and(|id| id.eq_ignore_ascii_case("COLUMNS_EXIST")),
        })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (database, name) =
            (connection(turn, &self.connection)?, table_name(turn, self.schema.as_ref(), &self.table)?);
        let columns = self.columns.iter().map(|column| turn.text(column)).collect::<Result<Vec<_>>>()?;
        let found = database.find_table(&mut *database.session()?, &name)?;
        let missing = match found {
            Some(table) => Error::all(columns.iter().filter_map(|column| database.column(&table, column).err())),
            None => Some(Error::new(format!("the connection `{}` has no table `{name}`", database.name))),
        };
        match missing {
            Some(missing) if self.required => Err(missing),
            Some(missing) => {
                turn.host().log(LogLevel::Detail, &missing.message);
                Ok(false)
            }
            None => Ok(true),
        }
    }
}
