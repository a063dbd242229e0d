//! Empties tables before a load.

use samovar_plugin_api::database::{Statement, TableName, fill};
use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;
use samovar_toolkit::result_rows;

use super::{ORDERS, connection, named, table_name};

/// Removes all rows of some tables, each in a transaction of its own. A table that is missing or cannot be emptied is an
/// error, and the others are still emptied.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct TruncateTables {
    /// The name of one of the job's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The tables, in order.
    #[serde(default)]
    tables: Vec<Listed>,
    /// Also those of the result rows, whose first field is a table's name, and whose second, if any, is its schema.
    #[serde(default)]
    from_rows: bool,
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a table's name, or a table with `schema` and `table`")]
enum Listed {
    Named(Template),
    InSchema {
        /// The schema that holds the table.
        schema: Template,
        /// The table's name.
        #[schemars(extend("format" = "table"))]
        table: Template,
    },
}

impl Entry for TruncateTables {
    const TYPE: &'static str = "truncate-tables";
    const CATEGORY: EntryCategory = EntryCategory::Database;
    const KETTLE: &'static [&'static str] = &["TRUNCATE_TABLES"];
    const HARMLESS: Harmless = &[("fields", "the list counts only without `arg_from_previous`")];

    fn examples() -> Vec<EntryExample> {
        let example = |about, tables| EntryExample::new(about, &format!("connection = 'db'\ntables = {tables}"));
        vec![
            example("Empties one table.", "['orders']").given_sql(ORDERS),
            example("The second is missing.", "['orders', 'returns']").given_sql(ORDERS).fails_with("`returns`"),
        ]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let from_rows = entry.flag("arg_from_previous");
        let listed = |field: &Element| {
            let table = field.optional("name")?;
            Some(match field.optional("schemaname") {
                Some(schema) => Listed::InSchema { schema, table },
                None => Listed::Named(table),
            })
        };
        let tables = entry.all("fields/field").filter(|_| !from_rows).filter_map(listed).collect();
        Ok(Self { connection: entry.required("connection")?, tables, from_rows })
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let (database, rows) = (connection(turn, &self.connection)?, &turn.outcome.rows);
        let listed = self.tables.iter().map(|listed| match listed {
            Listed::Named(table) => table_name(turn, None, table),
            Listed::InSchema { schema, table } => table_name(turn, Some(schema), table),
        });
        let of_rows = (0..rows.batch.len).filter(|_| self.from_rows).map(|row| {
            let mut texts = result_rows::texts(rows, row)?.into_iter();
            named(texts.next().unwrap_or_default(), texts.next())
        });
        let names: Vec<TableName> = listed.chain(of_rows).collect::<Result<_>>()?;
        let mut failures = Vec::new();
        for name in &names {
            turn.go_on()?;
            let mut session = database.session()?;
            let emptied = database.table(&mut *session, name).and_then(|table| {
                let truncate = Statement::plain(fill(&database.dialect().truncate, &[("table", &table.sql)]));
                session.execute(&truncate, &Batch::default())
            });
            failures.extend(emptied.err().map(|error| error.with_key("tables")));
        }
        (turn.outcome.errors, turn.outcome.lines.deleted) =
            (failures.len() as u64, (names.len() - failures.len()) as u64);
        Error::all(failures).map_or(Ok(true), Err)
    }
}
