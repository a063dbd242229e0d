//! A job's own SQL.

use samovar_plugin_api::entry::{Entry, EntryCategory, EntryExample, Turn};
use samovar_plugin_api::prelude::*;

use super::{ORDERS, connection, transactions};
use crate::user_sql::Variables;

/// Runs SQL statements in order, up to the first that fails. Each is committed by itself, so the earlier ones stay done.
/// Those between `BEGIN` and `COMMIT` are done together or not at all, and those between `BEGIN` and `ROLLBACK` are undone.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub struct Sql {
    /// The name of one of the job's connections.
    #[schemars(extend("format" = "connection"))]
    connection: String,
    /// The statements, with `;` between them.
    #[serde(default)]
    #[schemars(extend("format" = "sql"))]
    sql: Option<String>,
    /// A file in UTF-8 that holds them, in place of `sql`.
    #[serde(default)]
    #[schemars(extend("format" = "path"))]
    file: Option<Template>,
    /// What is filled into the text.
    #[serde(default)]
    variables: Variables,
    /// Send the text as one statement, such as a procedure with `;` in its body.
    #[serde(default)]
    whole: bool,
}

impl Entry for Sql {
    const TYPE: &'static str = "sql";
    const CATEGORY: EntryCategory = EntryCategory::Database;
    const KETTLE: &'static [&'static str] = &["SQL"];
    const HARMLESS: Harmless = &[("sqlfilename", "it counts only with `sqlfromfile`")];

    fn examples() -> Vec<EntryExample> {
        let config = r#"
            connection = "db"
            sql = """
            BEGIN;
            CREATE TABLE orders_${YEAR} AS SELECT * FROM orders;
            DELETE FROM orders;
            COMMIT;
            """"#;
        let example = EntryExample::new("Moves the orders to an archive, all or none.", config);
        vec![example.given_sql(ORDERS).given_variable("YEAR", "2024")]
    }

    fn from_kettle(entry: &Element) -> Result<Self> {
        let is_on = |tag| entry.text(tag).is_some_and(|flag| flag.eq_ignore_ascii_case("T"));
        let file = is_on("sqlfromfile").then(|| entry.required("sqlfilename")).transpose()?;
        let sql: Option<String> = file.is_none().then(|| entry.optional("sql").unwrap_or_default());
        let variables = Variables::from_kettle(is_on("useVariableSubstitution"), sql.as_deref());
        Ok(Self { connection: entry.required("connection")?, sql, file, variables, whole: is_on("sendOneStatement") })
    }

    fn check(&self) -> Result<()> {
        if self.sql.is_some() == self.file.is_some() { Err(Error::new("give either `sql` or `file`")) } else { Ok(()) }
    }

    fn run(self, turn: &mut Turn) -> Result<bool> {
        let database = connection(turn, &self.connection)?;
        let text = self.file.map(|file| turn.read_text(&file)).transpose()?.or(self.sql).unwrap_or_default();
        let text = self.variables.fill(&text, &**turn.host())?;
        for transaction in transactions::of(&text, database.dialect(), self.whole)? {
            transaction.run(&database)?;
        }
        Ok(true)
    }
}
